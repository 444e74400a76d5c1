"""Shodan's banners, as `shodan download` and the API give them (https://datapedia.shodan.io)."""

from collections.abc import Iterator

from bannerveil.banner import Banner
from bannerveil.core.protocol import known_protocol
from bannerveil.corpus import wire
from bannerveil.corpus.entry import Entry
from bannerveil.corpus.pem import pem_banner
from bannerveil.corpus.record import Record
from bannerveil.corpus.source import Source


def shodan_records(source: Source, line: int, service: Entry) -> Iterator[Record]:
    """Shodan's own `product` and `devicetype` are a scanner's guesses, and so are not labels."""
    host, port = service.text("ipv6", "ip_str"), service.number("port")
    banners = list(_banners(service, source.protocol))
    if not banners:
        source.remark("left out, as Shodan has no banner in a protocol that we read", line)
    for banner in banners:
        yield source.record(line, banner, host=host, port=port)


def _banners(service: Entry, protocol: str | None) -> Iterator[Banner]:
    if reply := _reply(service, protocol):
        yield reply
    if icon := service.entry("http", "favicon").base64("data"):
        raw = wire.response("", 200, "", [("Content-Type", "image/x-icon")], icon)
        yield Banner.parse(raw, "http", "/favicon.ico")
    if chain := service.entry("ssl").values("chain"):
        yield pem_banner(wire.encoded(str(chain[0])))


def _reply(service: Entry, protocol: str | None) -> Banner | None:
    data = wire.encoded(service.text("data"))
    if not data.strip():
        return None
    if data.lstrip().startswith((b"HTTP/", b"RTSP/")):  # the head alone; the page is kept apart
        head = wire.with_wire_line_ends(data, "http")
        page = wire.encoded(service.entry("http").text("html"))
        return Banner.parse(head + page if head.endswith(b"\r\n\r\n") else head)
    if data.startswith(b"SSH-"):  # Shodan adds the host key and the ciphers
        return Banner.parse(data.splitlines()[0] + b"\r\n")
    if description := service.entry("snmp").text("description"):
        return Banner("snmp", wire.encoded(description))
    module = service.entry("_shodan").text("module")
    if module in ("", "auto"):
        return wire.recognised(data, protocol)
    named = known_protocol(module)
    return Banner.parse(data, named) if named and named != "http" else None
