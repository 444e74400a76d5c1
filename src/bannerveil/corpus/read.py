"""The one reader of users' files: it finds each file's format, and streams its records."""

import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from bannerveil.core.errors import InputError, Notice
from bannerveil.core.protocol import protocol_named
from bannerveil.corpus import pem, saved, sheet, snmp
from bannerveil.corpus.har import har_records
from bannerveil.corpus.record import Record
from bannerveil.corpus.rows import json_records
from bannerveil.corpus.source import Source, Unrecognised, opened

__all__ = ["Record", "read_records"]

Paths = Iterable[str | os.PathLike[str]] | str | os.PathLike[str]

_NOTES = re.compile(r"^(?:readme|licen[cs]e)(?:\.txt)?$|\.(?:md|rst|toml)$", re.I)
_HAR = re.compile(rb'\{\s*"log"\s*:\s*\{', re.I)
_DER = re.compile(rb"\x30[\x81\x82]")
_JSON = re.compile(rb'(?:\[\s*)?\{\s*"')
# What tells a file of records from a JSON file that a device served.
_RECORDS = re.compile(
    rb'"(?:banner|data_b64|ip_str|httpVersion)"\s*:|"field:|\}\r?\n\s*\{'
    rb'|"data"\s*:\s*(?:"(?:HTTP/|RTSP/|SSH-|220)'
    rb'|\{\s*"[^"]*"\s*:\s*\{\s*"(?:status|port|protocol|error)")',
    re.I,
)


def read_records(
    paths: Paths, protocol: str | None = None, notice: Notice = warnings.warn
) -> Iterator[Record]:
    """Every banner in these files, folders and `-`, which is standard input.

    `protocol` is for banners whose file does not tell theirs. `notice` is given one line for each
    kind of record that a file has and that is left out. A broken record raises `InputError`.
    """
    names = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    protocol, found = protocol_named(protocol) if protocol else None, False
    for name in names:
        read = _folder if Path(name).is_dir() else _file
        for record in read(name, protocol, notice):
            found = True
            yield record
    if names and not found:
        raise InputError(f"no banners in {', '.join(names)}; see the formats in docs/input.md")


def _folder(name: str, protocol: str | None, notice: Notice) -> Iterator[Record]:
    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}; check its permissions")

    others: list[str] = []
    for parent, folders, files in os.walk(name, onerror=refuse):
        folders[:] = sorted(folder for folder in folders if not folder.startswith("."))
        others += [str(path) for folder in folders if (path := Path(parent, folder)).is_symlink()]
        for path in [Path(parent, file) for file in sorted(files) if not file.startswith(".")]:
            try:
                if _NOTES.search(path.name) or not path.is_file():
                    raise Unrecognised
                yield from _file(str(path), protocol, notice, Path(name))
            except Unrecognised:
                others.append(str(path))
    if others:
        more = f" (and {len(others) - 1:,} more like it)" if others[1:] else ""
        notice(f"{others[0]}{more}: left out, as it is not a file of banners")


def _file(
    name: str, protocol: str | None, notice: Notice, folder: Path | None = None
) -> Iterator[Record]:
    with opened(name, protocol, folder) as source:
        empty = True
        for record in _format(source)(source):
            empty = False
            yield record
        for remark in list(source.remarks()) or ([f"{source.name}: no records"] * empty):
            notice(remark)


def _format(source: Source) -> Callable[[Source], Iterator[Record]]:
    """Content decides, as names are often wrong. The suffix settles what content leaves open."""
    start, suffix = source.start, source.suffix
    if start.startswith((b"\xff\xfe", b"\xfe\xff")) and b"\0" in start[:4]:
        start = start[2:].replace(b"\0", b"")
        if start[:1] != b"<" or b"<nmaprun" in start:  # only pages keep their charset
            raise source.error("this is UTF-16 text; save it as UTF-8")
    start = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start:
        raise Unrecognised(f"{source.name} is empty; save it again")
    if saved.STATUS_LINE.match(start):
        return saved.saved_records
    if start.startswith(b"<") or suffix == ".xml":
        return _nmap_records if b"<nmaprun" in start[:4096] else saved.saved_records
    if _HAR.match(start) or suffix == ".har":
        return har_records
    if suffix in (".jsonl", ".ndjson") or (suffix == ".json" and _RECORDS.search(start)):
        return json_records
    if suffix in (".csv", ".tsv"):
        return sheet.sheet_records
    if suffix in saved.TYPES:
        return saved.saved_records
    if _JSON.match(start):
        return json_records
    if sheet.has_banner_column(start) and not re.match(rb"\xff|220[ -]", start):
        return sheet.sheet_records
    if pem.OPENING in start or _DER.match(start):
        return pem.certificate_records
    return snmp.snmp_records if snmp.DESCRIPTION.search(start) else saved.saved_records


def _nmap_records(source: Source) -> Iterator[Record]:
    from bannerveil.corpus.nmap import nmap_records  # the XML parser is slow to import

    return nmap_records(source)
