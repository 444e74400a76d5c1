"""zgrab2's JSON lines: one target a line, and under `data` one result for each module run."""

from collections.abc import Iterator

from bannerveil.banner import Banner
from bannerveil.core.protocol import PROTOCOLS
from bannerveil.corpus import wire
from bannerveil.corpus.entry import Entry
from bannerveil.corpus.pem import certificate_banner
from bannerveil.corpus.record import Record
from bannerveil.corpus.source import Source

_TELNET_VERBS = {"will": 251, "wont": 252, "do": 253, "dont": 254}  # RFC 854


def zgrab_records(source: Source, line: int, grab: Entry) -> Iterator[Record]:
    scans = grab.entry("data")
    for name in scans:
        scan = scans.entry(name)
        module = scan.text("protocol") or name
        banners = list(_banners(module, scan.entry("result"), source.protocol))
        if not banners and scan.text("status") != "success":
            source.remark("left out, as zgrab2 got no answer", line)
        elif not banners:
            source.remark(f"left out, as its {module[:20]!a} result has no banner we read", line)
        host, port = grab.text("ip", "domain"), scan.number("port") or grab.number("port")
        for banner in banners:
            yield source.record(line, banner, host=host, port=port)


def _banners(module: str, result: Entry, protocol: str | None) -> Iterator[Banner]:
    greeting, last = wire.encoded(result.text("banner")), result.entry("response")
    for response in (*result.entries("redirect_response_chain"), last):
        if response.number("status_code"):
            yield _response(response)
    if version := result.entry("server_id").text("raw"):
        yield Banner("ssh", wire.encoded(version.rstrip()) + b"\r\n")
    if module == "telnet" and (opening := _negotiation(result) + greeting):
        yield Banner("telnet", opening)
    elif module in PROTOCOLS and PROTOCOLS[module].kept and greeting:
        yield Banner(module, greeting)
    elif module == "banner" and (banner := wire.recognised(greeting, protocol)):
        yield banner
    for log in (result, result.entry("tls"), last.entry("request", "tls_log")):
        if der := log.entry("handshake_log", "server_certificates", "certificate").base64("raw"):
            yield certificate_banner(der)


def _response(response: Entry) -> Banner:
    """Names are in snake case, and those that zgrab2 does not know are listed under `unknown`."""
    headers = response.entry("headers")
    lists = [(name, headers.values(name)) for name in headers if name != "unknown"]
    lists += [(other.text("key"), other.values("value")) for other in headers.entries("unknown")]
    raw = wire.response(
        response.entry("protocol").text("name"),
        response.number("status_code"),
        response.text("status_line").partition(" ")[2],
        [(name.replace("_", "-"), str(value)) for name, values in lists for value in values],
        wire.encoded(response.text("body")),
    )
    return Banner.parse(raw, "http", response.entry("request", "url").text("path") or "/")


def _negotiation(result: Entry) -> bytes:
    """zgrab2 keeps the options, but not their order."""
    return b"".join(
        bytes([255, verb, option.number("value") & 255])
        for name, verb in _TELNET_VERBS.items()
        for option in result.entries(name)
    )
