"""Rows of banners and labels: our own corpus format, the BanAdv authors', and spreadsheets."""

from collections.abc import Iterator
from unicodedata import normalize

from bannerveil.banner import Banner
from bannerveil.core.errors import InputError
from bannerveil.core.identity import Identity
from bannerveil.core.protocol import PROTOCOLS, known_protocol
from bannerveil.corpus import wire
from bannerveil.corpus.entry import Entry
from bannerveil.corpus.record import Record
from bannerveil.corpus.source import Source

BANNER_KEYS = ("banner", "data", "data_b64")

_PORTS = {str(t.port): name for name, t in PROTOCOLS.items() if t.port and name != "http"}


def labelled_records(
    source: Source, line: int, row: Entry, *, retyped: bool = False
) -> Iterator[Record]:
    """The row's record, unless it is left out. A `retyped` row's line ends are in doubt."""
    if not any(key in row for key in BANNER_KEYS):
        keys = ", ".join(list(row)[:8]) or "no keys"
        raise InputError(f"this record has no 'banner' or 'data', only {keys}; rename that key")
    if row.text("label_conflict").strip().lower() in ("true", "1", "yes"):
        return source.remark("left out, as its labels conflict (label_conflict)", line)
    named = row.text("protocol").strip().lower()
    protocol = known_protocol(named)
    if named not in ("", "tcp", "udp") and not protocol:
        return source.remark(f"left out, as {named[:20]!a} is not a protocol that we read", line)
    raw = _bytes(row, protocol or source.protocol or "http")
    if not raw.strip():
        return source.remark("left out, as its banner is empty", line)
    raw = wire.without_bare_returns(raw) if retyped else raw
    if retyped and b"\n" not in raw and rb"\r\n" in raw:
        raw = raw.replace(rb"\r", b"\r").replace(rb"\n", b"\n")
    port = row.text("port").strip()
    assumed = source.protocol or _PORTS.get(port)
    banner = Banner.parse(raw, protocol) if protocol else wire.recognised(raw, assumed)
    if banner is None:
        raise InputError(
            f"cannot tell the protocol of a banner that starts with {raw[:24]!r}; "
            "give the record a 'protocol', or use --protocol"
        )
    data = wire.with_wire_line_ends(banner.data, banner.protocol) if retyped else banner.data
    yield source.record(
        line,
        Banner(banner.protocol, data, row.text("path").strip() or "/"),
        host=row.text("host", "ip", "device").strip().lower(),
        port=port,
        identity=Identity(
            _label(row.text("type", "device_type")),
            _label(row.text("vendor", "brand")),
            _label(row.text("product", "model")),
        ),
        group=row.text("group").strip() or None,
        headless=banner.protocol == "http" and raw.lstrip()[:5].upper() != b"HTTP/",
    )


def _bytes(row: Entry, protocol: str) -> bytes:
    text = row.text("banner", "data")
    kind, _, field = row.text("kind").strip().lower().partition(":")
    if kind == "field" and text:
        return wire.carrying(protocol, field, text)
    return wire.encoded(text) or row.base64("data_b64")


def _label(text: str) -> str | None:
    return " ".join(normalize("NFKC", text).lower().split()) or None
