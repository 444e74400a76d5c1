"""Links that name the device's own address, turned into links through the gateway."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick

from bannerveil.core.address import PORTS, Address

_URL = r"(https?|wss?|rtsp|ftps?)(:(?:\\?/){2})(\[[\da-f:.]+\]|[\w.-]+)(?::(\d{1,5}))?(?![\w@])"
_ANYWHERE = re.compile(_URL, re.I | re.A)
# In a page, an address that is shown or submitted must stay as the device wrote it.
_LINKED = re.compile(rf"""(?:(?<=[="'`(])(?<!value=)(?<!value=["'])){_URL}""", re.I | re.A)
_WEB = {"ws": "http", "wss": "https"}


@cache
def _slashes() -> BytesAhoCorasick:
    """Ten times quicker than `in` on a page without links."""
    return BytesAhoCorasick([b"://", b":\\/\\/"])


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        return str(Address(*self))

    @property
    def authority(self) -> str:
        return Address(*self).authority


class Addresses:
    def __init__(self, to: Address, others: Mapping[int, tuple[str, int]] | None = None) -> None:
        """`others` has our scheme and port for each port of the device that we serve."""
        self._to, self._others = to, others or {}

    def outward(self, text: str, public: Origin) -> str:
        """A header, or an XML document such as an ONVIF reply."""
        return self._mapped(_ANYWHERE, text, public)

    def unserved(self, link: str, public: Origin) -> str:
        """The origin of a link that still names the device after mapping, or nothing."""
        url = _ANYWHERE.match(link)
        return url[0] if url and url[3].strip("[]") == self._to.host != public.host else ""

    def may_link(self, body: bytes, public: Origin) -> bool:
        """False for most pages, and much quicker than `body`."""
        if not (slashes := _slashes().find_matches_as_indexes(body)):
            return False
        hosts = (self._to.host.encode(), public.host.encode(), b"[")
        return any(body.startswith(hosts, end) for *_, end in slashes)

    def body(self, body: bytes, public: Origin, *, links_only: bool) -> bytes:
        pattern = _LINKED if links_only else _ANYWHERE
        return self._mapped(pattern, body.decode("latin-1"), public).encode("latin-1")

    def _mapped(self, pattern: re.Pattern[str], text: str, public: Origin) -> str:
        if public == (self._to.scheme, self._to.host, self._to.port):
            return text  # a firewall rule sends the device's own address to us
        return pattern.sub(lambda url: self._url(url, public), text)

    def _url(self, url: re.Match[str], public: Origin) -> str:
        written, host = url[1].lower(), url[3].strip("[]").lower()
        scheme = _WEB.get(written, written)
        port = int(url[4] or PORTS[scheme])
        if host not in (self._to.host, public.host):
            return url[0]
        # Devices leave their port out, or take it from the Host that we passed on.
        ours = (host, port) == (public.host, public.port) or port == self._to.port
        if scheme == self._to.scheme and (ours or not (url[4] or port in self._others)):
            target = public
        elif port in self._others:
            target = Origin(self._others[port][0], public.host, self._others[port][1])
        else:
            return url[0]
        scheme = target.scheme.replace("http", "ws") if written in _WEB else target.scheme
        return f"{scheme}{url[2]}{target.authority}"
