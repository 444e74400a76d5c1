"""A device's bytes, put back together from the parts that a tool kept of them."""

import re
from collections.abc import Iterable
from http import HTTPStatus

from bannerveil.banner import Banner
from bannerveil.core.errors import InputError
from bannerveil.protocols.head import END, Head

_SPELLINGS = {"Www-Authenticate": "WWW-Authenticate", "Etag": "ETag", "Cseq": "CSeq"}
_REASONS = {status.value: status.phrase for status in HTTPStatus}
_LINE_END = re.compile(rb"(?<!\r)\r*\n")
_INDENT = re.compile(rb"[\r\n]*( +)")
_NEWER_HTTP = re.compile(rb"HTTP/[23]", re.I)


def recognised(raw: bytes, otherwise: str | None = None) -> Banner | None:
    """The banner, if its first bytes tell its protocol or there is one to assume `otherwise`."""
    try:
        return Banner.parse(raw)
    except InputError:
        if raw.lstrip()[:5].upper() in (b"HTTP/", b"RTSP/"):
            raise
        return Banner.parse(raw, otherwise) if otherwise and raw.strip() else None


def encoded(text: str) -> bytes:
    """JSON can hold half of a surrogate pair, where a tool cut a page short."""
    return text.encode(errors="surrogatepass")


def response(
    version: str, status: int, reason: str, fields: Iterable[tuple[str, str]], body: bytes = b""
) -> bytes:
    """An HTTP/1 response: the version that scanners ask for, and that their rules describe."""
    if not version.upper().startswith(("HTTP/1", "RTSP/")):
        version = "HTTP/1.1"
    lines = [f"{version.upper()} {status} {reason or _REASONS.get(status, '')}"]
    for name, values in fields:
        spelt = _SPELLINGS.get(name.title(), name.title()) if name.islower() else name
        lines += [f"{spelt}: {value}" for value in re.split(r"[\r\n]+", values.strip())]
    return encoded("\r\n".join(lines)) + b"\r\n\r\n" + body


def without_bare_returns(text: bytes) -> bytes:
    """Text that was saved with CR alone gets CRLF. Telnet's commands may hold any byte."""
    return text if b"\n" in text or b"\xff" in text else text.replace(b"\r", b"\r\n")


def with_wire_line_ends(raw: bytes, protocol: str) -> bytes:
    """Editors and spreadsheets change line ends, and scanners' rules expect CRLF."""
    if protocol in ("ftp", "ssh"):
        return _LINE_END.sub(b"\r\n", raw.strip()) + b"\r\n"
    if protocol == "telnet":
        return raw if b"\r" in raw or b"\xff" in raw else raw.replace(b"\n", b"\r\n")
    if not raw.lstrip()[:5].upper().startswith((b"HTTP/", b"RTSP/")):
        return raw
    head, body = [*END.split(raw.lstrip(), maxsplit=1), b""][:2]
    if indent := _INDENT.match(raw):  # as `wget -S` prints a head
        head = head.replace(b"\n" + indent[1], b"\n")
    if _NEWER_HTTP.match(head):
        version, status, reason, fields = Head.parse(head)
        texts = [(name, value.encode("latin-1").decode(errors="replace")) for name, value in fields]
        return response(version, status, reason, texts, body)
    return _LINE_END.sub(b"\r\n", head.rstrip(b"\r\n")) + b"\r\n\r\n" + body


def carrying(protocol: str, field: str, value: str) -> bytes:
    """The least banner that carries one field."""
    if protocol in ("http", "rtsp"):
        version = "RTSP/1.0" if protocol == "rtsp" else "HTTP/1.1"
        if field == "title":
            page = encoded(f"<title>{value}</title>")
            return response(version, 200, "", [("Content-Type", "text/html")], page)
        return response(version, 401 if field == "www-authenticate" else 200, "", [(field, value)])
    opening = {"ftp": "220 ", "ssh": "SSH-2.0-"}.get(protocol)
    return encoded(f"{opening}{value}\r\n" if opening else value)
