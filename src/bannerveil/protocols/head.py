"""The head of an HTTP or RTSP response, read as tolerantly as real devices require."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bannerveil.core.errors import InputError

MAX_HEAD = 64 * 1024

Field = tuple[str, str]
"""A name and a value. Heads are Latin-1 text, so that every byte survives."""

END = re.compile(rb"\n\r*\n")
_STATUS = re.compile(r"\s*((?:HTTP|RTSP)/[\d.]+)[ \t]+(\d{3})(?!\d)[ \t]*([^\r\0]*)", re.I)
_FIELD = re.compile(r"[ \t]*([!#$%&'*+.^_`|~\w-]+)[ \t]*:(.*)", re.A | re.S)
_FRAMING = re.compile(r"content-length|transfer-encoding", re.I)
_CONTROL = re.compile(r"[\0-\x08\n-\x1f\x7f]")


class _Parts(NamedTuple):
    version: str
    status: int
    reason: str
    fields: tuple[Field, ...] = ()


class Head(_Parts):
    _by_name: dict[str, list[str]] | None = None

    @classmethod
    def parse(cls, raw: bytes) -> "Head":
        """Read a head with any line ends, stray spaces, folded lines or lines without a name."""
        first, *lines = raw.decode("latin-1").lstrip("\r\n").split("\n")
        if not (status := _STATUS.match(first)):
            raise InputError(f"the reply starts with {first[:40]!a}, not with a status line")
        fields: list[Field] = []
        for line in lines:
            field, indented = _FIELD.match(line), line[:1] in (" ", "\t")
            # RFC 9112 5.2 folds an indented line, but devices also indent whole fields.
            if indented and fields and not (field and "-" in field[1]):
                fields[-1] = (fields[-1][0], f"{fields[-1][1]} {_clean(line)}".strip())
            elif field:
                fields.append((field[1], _clean(field[2])))
            elif _FRAMING.search(line):
                raise InputError(f"the reply has a broken framing header: {line[:40]!a}")
        return cls(status[1].upper(), int(status[2]), status[3].strip(), tuple(fields))

    def values(self, name: str) -> Sequence[str]:
        """Every value of a field, whose name is given in lower case."""
        return (self._by_name or self._indexed()).get(name, ())

    def get(self, name: str) -> str:
        """The last value of a field, as browsers choose, or an empty string."""
        values = (self._by_name or self._indexed()).get(name)
        return values[-1] if values else ""

    def tokens(self, name: str) -> list[str]:
        """The members of a comma-separated field, in lower case."""
        values = self.values(name)
        return ",".join(values).lower().replace(",", " ").split() if values else []

    def _indexed(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for name, value in self.fields:
            by_name.setdefault(name.lower(), []).append(value)
        self._by_name = by_name
        return by_name

    def without(self, *names: str) -> "Head":
        return self.having([field for field in self.fields if field[0].lower() not in names])

    def plus(self, *fields: Field) -> "Head":
        return self.having(self.fields + fields)

    def having(self, fields: Iterable[Field]) -> "Head":
        """With these fields in place of its own."""
        return Head(self.version, self.status, self.reason, tuple(fields))

    def __bytes__(self) -> bytes:
        fields = "".join([f"{name}: {value}\r\n" for name, value in self.fields])
        return f"{self.version} {self.status} {self.reason}\r\n{fields}\r\n".encode("latin-1")


def _clean(value: str) -> str:
    return _CONTROL.sub(" ", value).strip(" \t")
