"""A banner: one thing that a device says to a stranger."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from bannerveil.core.errors import InputError
from bannerveil.core.protocol import PROTOCOLS, protocol_named
from bannerveil.core.slot import Passage, Place, Slot, Syntax
from bannerveil.protocols import telnet
from bannerveil.protocols.body import Dechunker, Inflater, inflate
from bannerveil.protocols.content import Kind, kind_of
from bannerveil.protocols.fields import field_slots
from bannerveil.protocols.head import END, Head
from bannerveil.protocols.lines import line_slots
from bannerveil.protocols.references import Decoded
from bannerveil.protocols.slots import body_slots
from bannerveil.protocols.text import charset_of, decode
from bannerveil.protocols.wanted import Wanted, everything

_STATUS_LINE = re.compile(rb"\s*(?:HTTP|RTSP)/", re.I)
_CHUNK = re.compile(rb"[0-9a-fA-F]+[ \t]*(?:;[^\r\n]*)?\r?\n")


@dataclass(frozen=True)
class Banner:
    """A whole reply. `data` is what a scanner reads: as sent, but not chunked or compressed."""

    protocol: str
    data: bytes
    path: str = "/"
    """For HTTP and RTSP, what was asked for."""
    origin: str = field(default="", compare=False)
    """The address or file that it came from, for reports."""

    @classmethod
    def parse(
        cls, raw: bytes, protocol: str | None = None, path: str = "/", origin: str = ""
    ) -> "Banner":
        """Read a reply as it came off the wire. A page without a head is given one."""
        protocol = protocol or next(
            (name for name, t in PROTOCOLS.items() if t.opening and re.match(t.opening, raw)), None
        )
        if protocol is None:
            raise InputError(
                f"cannot tell the protocol of a banner that starts with {raw[:24]!r}; name it"
            )
        protocol = protocol_named(protocol)
        if protocol == "http" and not _STATUS_LINE.match(raw):
            raw = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + raw
        if protocol in ("http", "rtsp"):
            raw = _without_codings(raw.lstrip())
        return cls(protocol, raw, path, origin)

    def __bytes__(self) -> bytes:
        return self.data

    @property
    def unchangeable(self) -> str:
        """Why no veil can change a banner of this protocol, if none can."""
        return PROTOCOLS[self.protocol].unchangeable

    @cached_property
    def _split(self) -> tuple[Head | None, bytes]:
        return _split(self.data) if self.protocol in ("http", "rtsp") else (None, self.data)

    @property
    def head(self) -> Head | None:
        """The status and headers, for HTTP and RTSP."""
        return self._split[0]

    @property
    def body(self) -> bytes:
        """What follows the head, or everything where the protocol has none."""
        return self._split[1]

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.head, self.body, self.path) if self.head else Kind.PROSE

    @cached_property
    def text(self) -> str:
        """The body in its own charset, without Telnet's commands."""
        if self.head:
            return decode(self.body, charset_of(self.head.get("content-type"), self.body))
        return decode(
            telnet.without_commands(self.data) if self.protocol == "telnet" else self.data
        )

    @cached_property
    def passages(self) -> tuple[Passage, ...]:
        """Every piece of text with its place, headers first."""
        return self.read(everything)

    def read(self, wanted: Wanted) -> tuple[Passage, ...]:
        """The passages of the head, and at least those at the wanted offsets of `text`."""
        passages: list[Passage] = []
        for name, sent in self.head.fields if self.head else ():
            value = decode(sent.encode("latin-1"))
            passages += _read(value, field_slots(name.lower(), value))
        return (*passages, *_read(self.text, self._body_slots(wanted)))

    def _body_slots(self, wanted: Wanted) -> Iterable[Slot]:
        if self.head:
            return body_slots(self.kind, self.head, self.text, wanted)
        if self.unchangeable:
            return [Slot(0, len(self.text), Place.FIXED, note=self.unchangeable)]
        return line_slots(self.protocol, self.text)


def _read(text: str, slots: Iterable[Slot]) -> Iterator[Passage]:
    for start, end, place, syntax, note in slots:
        if (source := text[start:end]).strip():
            yield Passage(Decoded(source).text if syntax is Syntax.MARKUP else source, place, note)


def _split(raw: bytes) -> tuple[Head, bytes]:
    end = END.search(raw)
    return Head.parse(raw[: end.start()] if end else raw), raw[end.end() :] if end else b""


def _without_codings(raw: bytes) -> bytes:
    """Saved replies often keep the header of a coding that the saving tool has undone."""
    head, body = _split(raw)
    chunked, codings = (
        "chunked" in head.tokens("transfer-encoding"),
        head.tokens("content-encoding"),
    )
    if not chunked and not codings:
        return raw
    if chunked and _CHUNK.match(body):
        body = Dechunker().feed(body)
    for coding in reversed(codings):
        if coding in ("identity", "none") or body[:512].lstrip(b"\xef\xbb\xbf").isascii():
            break
        if coding in Inflater.CODINGS:
            body = inflate(body) if coding == "deflate" or body[:2] == b"\x1f\x8b" else body
        elif not body.lstrip().startswith(b"<"):
            raise InputError(f"the body is in the {coding!a} coding; save it decoded")
    head = head.without("transfer-encoding", "content-encoding", "content-length")
    return bytes(head.plus(("Content-Length", str(len(body))))) + body
