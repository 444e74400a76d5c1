"""The single fields that field-based scanners take from a banner."""

import html
import re
from collections.abc import Iterator
from hashlib import md5

from bannerveil.banner import Banner
from bannerveil.core.slot import Place
from bannerveil.protocols.content import Kind

_TITLE = re.compile(r"<title\b[^<>]*>([^<]*)", re.I)
_HEADERS = {
    "http": {
        "server": "http_header.server",
        "www-authenticate": "http_header.wwwauth",
        "set-cookie": "http_header.cookie",
        "x-powered-by": "http_header.x-powered-by",
    },
    "rtsp": {"server": "rtsp_header.server", "www-authenticate": "http_header.wwwauth"},
}
_REPLY_CODE = re.compile(r"^\d{3}[ -]", re.M)
_SSH_SOFTWARE = re.compile(r"^SSH-[\d.]+-([^\r\n]*)", re.M)
_CERTIFICATE_NAME = re.compile(r"^(Subject|Issuer): ([^\r\n]*)", re.M)
_APACHE_COMMENT = re.compile(r"Apache\S* (\(.*)")


def fields(banner: Banner) -> Iterator[tuple[str, str]]:
    """Each field's name, which is Recog's, and its text."""
    if banner.head:
        yield from _page_fields(banner)
        for name, value in banner.head.fields:
            if field := _HEADERS[banner.protocol].get(name.lower()):
                yield field, value
        if comment := _APACHE_COMMENT.match(banner.head.get("server")):
            yield "apache_os", comment[0]
    elif banner.protocol == "ftp":
        yield "ftp.banner", _REPLY_CODE.sub("", banner.text).strip()
    elif banner.protocol == "telnet":
        yield "telnet", banner.text.strip()
    elif banner.protocol == "ssh":
        yield from (("ssh.banner", line) for line in _SSH_SOFTWARE.findall(banner.text))
    elif banner.protocol == "snmp":
        yield "snmp.sys_description", banner.text.strip()
    elif banner.protocol == "tls":
        for part, name in _CERTIFICATE_NAME.findall(banner.text):
            yield f"x509.{part.lower()}", name
    else:
        free = (passage.text for passage in banner.passages if passage.place is Place.REPLY)
        yield f"{banner.protocol}.banner", "".join(free).strip()


def whole_text(banner: Banner) -> str:
    """The head as sent and the body in its own charset, with no reference or escape undone."""
    if not banner.head:
        return banner.text
    head = banner.data[: len(banner.data) - len(banner.body)].decode(errors="replace")
    return head if banner.kind is Kind.ICON else head + banner.text


def title(text: str) -> str:
    found = _TITLE.search(text)
    return found[1].strip() if found else ""


def _page_fields(banner: Banner) -> Iterator[tuple[str, str]]:
    if banner.kind in (Kind.ICON, Kind.SVG) or "favicon" in banner.path:
        yield "favicon.md5", md5(banner.body, usedforsecurity=False).hexdigest()
    if banner.kind is not Kind.ICON and (written := title(banner.text)):
        # Some collectors decode a title and some do not, and there are rules for both.
        for text in dict.fromkeys([written, html.unescape(written).strip()]):
            yield "html_title", text
