"""What an RTSP device sends: replies, which are veiled, and media frames, which are not."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bannerveil.core.errors import InputError
from bannerveil.protocols.content import Kind, kind_of
from bannerveil.protocols.head import Head
from bannerveil.relay.addresses import Origin
from bannerveil.relay.framing import reply_head_length, stated_length
from bannerveil.relay.site import Site
from bannerveil.rewrite.envelope import ordered

MAX_BODY = 1024 * 1024

_BASE = re.compile(r"(?:rtsp://)+[^/\s;,]*", re.I)
_CONTROL = re.compile(r"^a=control:[^\r\n]*", re.M)
_SDP_ADDRESS = re.compile(r"^([oc]=[^\r\n]*?IN )IP[46] [^\r\n]*", re.M)
_ELSEWHERE = re.compile(r";\s*(?:destination|source|dest_addr|src_addr)\b[^;,]*", re.I)
_REQUEST = re.compile(rb"[A-Z_]+ \S+ RTSP/")
_METHODS = ("OPTIONS", "DESCRIBE", "ANNOUNCE", "SETUP", "PLAY", "PAUSE", "RECORD", "TEARDOWN")


class Message(NamedTuple):
    head: Head
    body: bytes


def frames_length(data: bytes) -> int:
    """The size of the whole interleaved frames at the start (RFC 2326 10.12)."""
    at, size = 0, len(data)
    while at + 4 <= size and data[at] == 0x24:
        if (end := at + 4 + (data[at + 2] << 8 | data[at + 3])) > size:
            break
        at = end
    return at


def without_addresses(transport: str) -> str:
    return _ELSEWHERE.sub("", transport)


class Replies:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._held = b""

    def feed(self, data: bytes) -> Iterator[Message | bytes]:
        """Replies and runs of whole frames, so that a reply of ours can go between any two."""
        data = self._held + data
        while data := data.lstrip(b"\r\n\0 "):
            if data[0] == 0x24:
                size = frames_length(data)
                if not size:
                    break
                yield data[:size]
            elif size := reply_head_length(data):
                asks = _REQUEST.match(data)  # a request of the device's own, which we leave out
                head = Head.parse(b"RTSP/1.0 100 " + data[:size] if asks else data[:size])
                if (length := stated_length(head) or 0) > MAX_BODY:
                    raise InputError(f"the reply is over the limit of {MAX_BODY >> 20} MB")
                if len(data) < size + length:
                    break
                if head.status >= 200:
                    yield Message(head, data[size : size + length])
                size += length
            else:
                break
            data = data[size:]
        self._held = data

    def veiled(self, message: Message, public: Origin) -> bytes:
        site, (head, body) = self._site, message
        base = f"rtsp://{public.authority}"
        fields = []
        for name, value in head.without("content-length", "transfer-encoding").fields:
            key = name.lower()
            if key in ("content-base", "content-location", "rtp-info"):
                value = _BASE.sub(lambda _: base, value)
            elif key == "location":
                value = site.addresses.outward(value, public)
            elif key == "transport":
                value = without_addresses(value)
            elif key in ("public", "allow") and site.veil.cover:
                # The order of the methods is a fingerprint, and so are a maker's own.
                offered = value.upper().replace(",", " ").split()
                known = (*_METHODS, "GET_PARAMETER", "SET_PARAMETER")
                value = ", ".join(method for method in known if method in offered)
            elif key == "date" and site.veil.cover:
                continue
            fields.append((name, value))
        kind = Kind.SDP if body.lstrip().startswith(b"v=") else kind_of(head, body)
        if kind is Kind.SDP:
            text = _CONTROL.sub(
                lambda line: _BASE.sub(lambda _: base, line[0]), body.decode("latin-1")
            )
            body = _SDP_ADDRESS.sub(r"\1IP4 0.0.0.0", text).encode("latin-1")
        body = site.rewriter.body(kind, head, body).body if body else body
        head = site.rewriter.head(head._replace(version="RTSP/1.0", fields=tuple(fields)))
        if body:
            head = head.plus(("Content-Length", str(len(body))))
        return bytes(ordered(head) if site.veil.cover else head) + body
