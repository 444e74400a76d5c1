"""The address of one of a device's services, as people type it."""

import re
from dataclasses import dataclass
from ipaddress import IPv6Address
from urllib.parse import quote, urlsplit

from bannerveil.core.errors import InputError
from bannerveil.core.protocol import PROTOCOLS
from bannerveil.core.table import suggestion

PORTS = {
    scheme: port
    for name, traits in PROTOCOLS.items()
    for scheme, port in ((name, traits.port), (f"{name}s", traits.tls_port))
    if port and traits.opening
}

_USUAL = {port: scheme for scheme, port in PORTS.items()} | {8443: "https", 8554: "rtsp"}
_HOST_NAME = re.compile(r"(?:\w[\w-]{0,62}\.)*\w[\w-]{0,62}\.?", re.A)
_IPV4 = re.compile(r"(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|$)){4}")
_RANGE = re.compile(r"[\d.]+/\d{1,2}|[\d.]+[-*][\d.*-]*")


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str
    host: str
    port: int
    path: str = "/"

    @classmethod
    def parse(cls, typed: str) -> "Address":
        """Without a scheme, a well-known port decides it, and otherwise it is HTTP."""
        text = typed.strip()
        if _RANGE.fullmatch(text):
            raise InputError(f"{typed!a} is a range; name each of your devices by its own address")
        try:
            url = urlsplit(text if "://" in text else f"//{_bracketed(text)}")
            host, port = (url.hostname or "").encode("idna").decode(), url.port
        except ValueError as error:
            raise _not_an_address(typed) from error
        if url.username is not None:
            raise InputError(f"the address of {host} holds a login; leave out the 'user:password@'")
        is_name = _HOST_NAME.fullmatch(host) and not host.replace(".", "").isdigit()
        if port == 0 or not (is_name or _IPV4.fullmatch(host) or _is_ipv6(host)):
            raise _not_an_address(typed)
        scheme = url.scheme or _USUAL.get(port or 80, "http")
        if scheme not in PORTS:
            raise InputError(f"unknown scheme in {typed!a}; {suggestion(scheme, PORTS)}")
        path = (url.path or "/") + (f"?{url.query}" if url.query else "")
        return cls(scheme, host, port or PORTS[scheme], quote(path, safe="!$%&'()*+,/:;=?@[]"))

    @property
    def protocol(self) -> str:
        return self.scheme[:-1] if self.tls else self.scheme

    @property
    def tls(self) -> bool:
        return self.scheme not in PROTOCOLS

    @property
    def authority(self) -> str:
        """As in a Host header: without the port where it is the scheme's own."""
        host = _bracketed(self.host)
        return host if self.port == PORTS[self.scheme] else f"{host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}{'' if self.path == '/' else self.path}"


def _is_ipv6(text: str) -> bool:
    try:
        IPv6Address(text)
    except ValueError:
        return False
    return True


def _bracketed(host: str) -> str:
    return f"[{host}]" if _is_ipv6(host) else host


def _not_an_address(typed: str) -> InputError:
    return InputError(f"{typed!a} is not an address; write it like http://192.168.1.20:8080")
