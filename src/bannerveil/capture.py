"""Collecting a live service's banners: one connection at a time, to its own address only."""

import re
import socket
import ssl
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from urllib.parse import quote, urljoin, urlsplit

from bannerveil.banner import Banner
from bannerveil.core.address import Address
from bannerveil.core.errors import DeviceError, InputError
from bannerveil.core.protocol import PROTOCOLS
from bannerveil.core.tls import certificate_text, device_context
from bannerveil.protocols import telnet
from bannerveil.protocols.body import MAX_PAGE
from bannerveil.protocols.content import Kind, is_stream
from bannerveil.protocols.head import END, MAX_HEAD, Head
from bannerveil.protocols.links import loaded_by

MAX_REQUESTS = 24

_MISSING = "/no-such-page"
_PATIENCE = 3
"""How many timeouts one service may take in all."""
_LINGER, _TELNET_PAUSE = 0.15, 1.0


def capture(address: Address, timeout: float = 10.0) -> list[Banner]:
    """What the service tells a stranger. Raises DeviceError if it tells nothing."""
    try:
        if address.protocol == "http":
            banners = list(_crawl(address, timeout))
        elif address.protocol == "rtsp":
            banners = list(_rtsp(address, timeout))
        else:
            banners = [_greeting(address, timeout)]
    except (OSError, InputError) as error:
        raise DeviceError(f"cannot read {address}: {_explain(error, timeout)}") from error
    if address.tls:
        with suppress(OSError, ValueError), _connect(address, timeout) as peer:
            assert isinstance(peer, ssl.SSLSocket)
            text = certificate_text(peer.getpeercert(binary_form=True) or b"")
            banners.append(Banner("tls", text, origin=f"{address} certificate"))
    return banners


def _explain(error: Exception, timeout: float) -> str:
    match error:
        case TimeoutError():
            return f"no answer in {timeout:g} s; check the address, and that the device is on"
        case ssl.SSLError():
            return f"TLS failed ({error.reason}); check the scheme and the port"
        case OSError(strerror=str(reason)):
            return f"{reason.lower()}; check the address, and that the device is on"
    return f"{error}; check the scheme and the port"


@contextmanager
def _connect(address: Address, timeout: float) -> Iterator[socket.socket]:
    with socket.create_connection((address.host, address.port), timeout) as peer:
        if address.tls:
            with device_context().wrap_socket(peer, server_hostname=address.host) as secure:
                yield secure
        else:
            yield peer


def _receive(peer: socket.socket, seconds: float, received: bytearray) -> bytes:
    """Add one read to `received`. Once something has come, a stall or a reset is just the end."""
    try:
        peer.settimeout(max(seconds, 0.001))
        received += (data := peer.recv(1 << 16))
    except OSError:
        if not received:
            raise
        return b""
    if not received:
        raise InputError("it closed the connection without a word")
    return data


def _crawl(address: Address, timeout: float) -> Iterator[Banner]:
    deadline = time.monotonic() + _PATIENCE * timeout
    waiting = deque(dict.fromkeys([address.path, "/", "/favicon.ico", _MISSING, "/robots.txt"]))
    seen, refusals = set(waiting), 0
    for count in range(MAX_REQUESTS):
        # Some devices ban a client after three refusals.
        if not waiting or refusals == 2 or time.monotonic() > deadline:
            return
        target = replace(address, path=waiting.popleft())
        request = f"GET {target.path} HTTP/1.1\r\nHost: {target.authority}\r\nAccept: */*\r\n"
        try:
            fields = "Accept-Encoding: gzip\r\nConnection: close\r\n"
            banner = _exchange(target, request + fields, timeout)
        except (OSError, InputError):
            if count:
                continue
            raise
        assert banner.head
        refusals += banner.head.status == 401
        yield banner
        links = loaded_by(banner.head, banner.text if banner.kind is Kind.HTML else "")
        for path in reversed([_own_path(target, link) for link in links]):
            if path and path not in seen:
                seen.add(path)
                (waiting.append if re.search(r"\.(js|css)\b", path) else waiting.appendleft)(path)


def _own_path(page: Address, link: str) -> str | None:
    """The path that a link leads to, if it stays on the same service."""
    try:
        url = urljoin(f"{page.scheme}://{page.authority}{page.path}", link)
        target = Address.parse(quote(url, safe="!#$%&'()*+,/:;=?@[]"))
    except ValueError:
        return None
    is_own = urlsplit(url).netloc and replace(target, path=page.path) == page
    return target.path if is_own else None


def _rtsp(address: Address, timeout: float) -> Iterator[Banner]:
    url = f"rtsp://{address.authority}{address.path}"
    yield _exchange(address, f"OPTIONS {url} RTSP/1.0\r\nCSeq: 1\r\n", timeout)
    with suppress(OSError, InputError):
        request = f"DESCRIBE {url} RTSP/1.0\r\nCSeq: 1\r\nAccept: application/sdp\r\n"
        yield _exchange(address, request, timeout)


def _exchange(address: Address, request: str, timeout: float) -> Banner:
    received, deadline = bytearray(), time.monotonic() + timeout
    with _connect(address, timeout) as peer:
        peer.sendall(f"{request}\r\n".encode())
        while _receive(peer, deadline - time.monotonic(), received):
            if len(received) > MAX_PAGE or _is_whole(received):
                break
    raw = bytes(received)
    if address.protocol == "http" and re.match(
        rb"\d{3}[ -]|SSH-|RTSP/|\xff[\xfb-\xfe]|\x15\x03", raw
    ):
        raise InputError(f"its reply {raw[:24]!r} is not HTTP")
    return Banner.parse(raw, address.protocol, address.path, str(address))


def _is_whole(received: bytearray) -> bool:
    end = END.search(received, 0, MAX_HEAD)
    if not end or not received.lstrip().startswith((b"HTTP/", b"RTSP/")):
        return False
    head = Head.parse(bytes(received[: end.start()]))
    if is_stream(head) or head.status in (204, 304):
        return True
    if "chunked" in head.tokens("transfer-encoding"):
        return received.endswith(b"\n0\r\n\r\n")
    length = head.get("content-length") or ("0" if head.version.startswith("RTSP") else "")
    return length.isdecimal() and len(length) < 20 and len(received) - end.end() >= int(length)


def _greeting(address: Address, timeout: float) -> Banner:
    received, whole = bytearray(), re.compile(PROTOCOLS[address.protocol].greeting)
    deadline, wait = time.monotonic() + timeout, timeout
    with _connect(address, timeout) as peer:
        while len(received) < MAX_HEAD and time.monotonic() < deadline:
            if not (data := _receive(peer, wait, received)):
                break
            if address.protocol == "telnet":
                with suppress(OSError):
                    peer.sendall(telnet.refusals(data))
                wait = _TELNET_PAUSE if telnet.without_commands(received).strip() else 3.0
            if whole.search(received):
                wait = _LINGER
    if address.protocol != "telnet" and not whole.search(received):
        raise InputError(f"its greeting {bytes(received[:24])!r} is not {address.protocol.upper()}")
    return Banner.parse(bytes(received), address.protocol, origin=str(address))
