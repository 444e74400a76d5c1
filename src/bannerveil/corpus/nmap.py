"""Nmap's XML output (nmap.dtd), a host at a time.

Nmap keeps a service's own bytes only where no rule matched them, or where a script printed them.
"""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from bannerveil.banner import Banner
from bannerveil.core.errors import InputError
from bannerveil.core.protocol import known_protocol
from bannerveil.corpus import wire
from bannerveil.corpus.pem import pem_banner
from bannerveil.corpus.record import Record
from bannerveil.corpus.source import MAX_RECORD, PEEK, Source

_LINE = " line"  # no real attribute has a space in its name
_PROBE = re.compile(r'%r\((\w+),[0-9A-F]+,"((?:[^"\\]|\\.)*+)"\)')
_PROBES = ("NULL", "GetRequest", "RTSPRequest")
_PROBE_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|(.))")
_SCRIPT_ESCAPE = re.compile(rb"\\x([0-9A-F]{2})")
_CONTROLS = {b"0": b"\0", b"r": b"\r", b"n": b"\n", b"t": b"\t"}
_HEADER = re.compile(r"^  ([\w-]+): (.*)", re.M)
_REBUILT = (
    "rebuilt from Nmap's verdict, as it kept none of the service's bytes; "
    "scan the device itself, or run Nmap with -v --script banner,http-headers,http-title"
)


def nmap_records(source: Source) -> Iterator[Record]:
    for host in _hosts(source):
        addresses = [each for each in host.iterfind("address") if each.get("addrtype") != "mac"]
        address = addresses[0].get("addr", "") if addresses else ""
        for port in host.iterfind("ports/port"):
            if port.find("state[@state='open']") is None:
                continue
            line = int(port.attrib[_LINE])
            with source.at(line):
                banners = list(_banners(source, line, port))
            if not banners:
                source.remark("left out, as Nmap has no banner that we read for this port", line)
            for banner in banners:
                yield source.record(line, banner, host=address, port=port.get("portid"))


def _hosts(source: Source) -> Iterator[Element]:
    parser, builder = expat.ParserCreate(), TreeBuilder()
    path: list[Element] = []
    finished: list[Element] = []
    piece = source.stream.read(PEEK).removeprefix(b"\xef\xbb\xbf")
    above = piece[: len(piece) - len(piece := piece.lstrip())].count(b"\n")
    held_from = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        path.append(builder.start(tag, attributes | {_LINE: str(above + parser.CurrentLineNumber)}))

    def end(tag: str) -> None:
        nonlocal held_from
        builder.end(tag)
        element = path.pop()
        if len(path) == 1:
            path[0].remove(element)
            held_from = read
            finished.extend([element] * (tag == "host"))

    def refuse_entities(*_: object) -> None:
        raise source.error("Nmap declares no entities; use the file as Nmap wrote it")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entities
    read = 0
    while True:
        if (read := read + len(piece)) - held_from > MAX_RECORD:
            raise source.too_large(above + parser.CurrentLineNumber)
        try:
            parser.Parse(piece, not piece)
        except expat.ExpatError as error:
            problem = f"not valid XML ({expat.ErrorString(error.code)})"
            advice = "if the scan was stopped, run it again"
            raise source.error(f"{problem}; {advice}", above + error.lineno) from error
        except (LookupError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise source.error("its declared encoding is not one we read; use UTF-8") from error
        yield from finished
        finished.clear()
        if not piece:
            return
        piece = source.stream.read(PEEK)


def _banners(source: Source, line: int, port: Element) -> Iterator[Banner]:
    service = next((each.attrib for each in port.iterfind("service")), {})
    scripts = {each.get("id", ""): each.get("output", "") for each in port.iterfind("script")}
    protocol = known_protocol(service.get("name", ""))
    assumed = protocol if protocol in ("ftp", "telnet") else source.protocol
    verdict = " ".join(filter(None, map(service.get, ("product", "version", "extrainfo"))))
    if replies := list(_probed(service.get("servicefp", ""), assumed)):
        yield from replies
    elif greeting := wire.recognised(
        _unescaped(scripts.get("banner", "").replace("\n", "")), assumed
    ):
        yield Banner(greeting.protocol, wire.with_wire_line_ends(greeting.data, greeting.protocol))
    elif page := _page(port, scripts):
        yield page
    elif description := scripts.get("snmp-sysdescr", "").partition("\n  System uptime")[0]:
        yield Banner("snmp", _unescaped(description.strip()))
    elif protocol and protocol != "tls" and verdict:
        source.remark(_REBUILT, line)
        yield Banner(protocol, wire.carrying(protocol, "server", verdict))
    if pem := port.findtext("script[@id='ssl-cert']/elem[@key='pem']"):
        yield pem_banner(pem.encode())


def _probed(fingerprint: str, protocol: str | None) -> Iterator[Banner]:
    """The replies to the probes that we would send too, or else to the first one answered."""
    unwrapped = re.sub(r"\s+SF:|\s", "", fingerprint)
    replies = {
        probe: _PROBE_ESCAPE.sub(_escaped_byte, text.encode())
        for probe, text in _PROBE.findall(unwrapped)
    }
    chosen = [replies[probe] for probe in _PROBES if probe in replies] or [*replies.values()][:1]
    banners = filter(None, (wire.recognised(reply, protocol) for reply in chosen))
    seen = set()
    for banner in banners:
        if banner.protocol not in seen:
            seen.add(banner.protocol)
            yield banner


def _page(port: Element, scripts: dict[str, str]) -> Banner | None:
    """What the HTTP scripts printed, as one response."""
    fields = _HEADER.findall(scripts.get("http-headers", ""))
    if not fields and (server := scripts.get("http-server-header", "").strip()):
        fields = [("Server", line.strip()) for line in server.splitlines()]
    names = {name.lower() for name, _ in fields}
    realm = port.findtext("script[@id='http-auth']//elem[@key='realm']")
    if realm and "www-authenticate" not in names:
        scheme = port.findtext("script[@id='http-auth']//elem[@key='scheme']", "Basic")
        fields.append(("WWW-Authenticate", f'{scheme} realm="{realm}"'))
    title = port.findtext("script[@id='http-title']/elem[@key='title']")
    if not fields and not title:
        return None
    status = 401 if realm or "www-authenticate" in names else 302 if "location" in names else 200
    head = wire.response("", status, "", fields).decode()
    return Banner.parse(_unescaped(head + (f"<title>{title}</title>" if title else "")))


def _unescaped(output: str) -> bytes:
    return _SCRIPT_ESCAPE.sub(_escaped_byte, output.encode())


def _escaped_byte(escape: re.Match[bytes]) -> bytes:
    return bytes.fromhex(escape[1].decode()) if escape[1] else _CONTROLS.get(escape[2], escape[2])
