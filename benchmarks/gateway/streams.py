"""Bulk streams: the CPU time for a gigabyte, in each framing and direction."""

import argparse
import random
import socket
import ssl
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bannerveil.core.tls import device_context
from bannerveil.relay.framing import LAST_CHUNK, chunk
from benchmarks.gateway.pages import page
from benchmarks.gateway.proxies import compare, mock, proxies
from tests.support.gateway import certificate, connect, read_head
from tests.support.wires import OK, get, reply

BLOCK, BLOCKS = random.Random(0).randbytes(1 << 20), 512
SIZE = len(BLOCK) * BLOCKS
STATED, CHUNKED = f"Content-Length: {SIZE}", "Transfer-Encoding: chunked"
MJPEG = "Content-Type: multipart/x-mixed-replace; boundary=frame"
UPGRADE = "Connection: upgrade\r\nUpgrade: websocket"


class Stream(NamedTuple):
    framing: str = STATED
    chunk: int = 0
    upload: bool = False
    tls: bool = False
    device_tls: bool = False

    def send(self, peer: socket.socket) -> None:
        cuts = range(0, len(BLOCK), self.chunk) if self.chunk else ()
        block = (
            b"".join(part for at in cuts for part in chunk(BLOCK[at : at + self.chunk])) or BLOCK
        )
        for _ in range(BLOCKS):
            peer.sendall(block)
        peer.sendall(LAST_CHUNK * bool(self.chunk))


STREAMS = {
    "download": Stream(),
    "download, 4 kB chunks": Stream(CHUNKED, 4096),
    "download, 64 kB chunks": Stream(CHUNKED, 65536),
    "download, MJPEG": Stream(MJPEG),
    "download, WebSocket": Stream(UPGRADE),
    "download, TLS": Stream(tls=True),
    "download, TLS to the device too": Stream(tls=True, device_tls=True),
    "upload": Stream(upload=True),
    "upload, 64 kB chunks": Stream(CHUNKED, 65536, upload=True),
    "upload, TLS": Stream(upload=True, tls=True),
}


def receive(peer: socket.socket) -> None:
    """At least the payload. Any framing comes on top, so a little of it is left unread."""
    buffer, left = bytearray(1 << 20), SIZE
    while left > 0:
        count = peer.recv_into(buffer)
        assert count, "the stream was cut short"
        left -= count


def play_device(stream: Stream, context: ssl.SSLContext, peer: socket.socket) -> None:
    peer = context.wrap_socket(peer, server_side=True) if stream.device_tls else peer
    if b" /bulk " not in read_head(peer):
        peer.sendall(reply(page(1000), "Connection: close"))
    elif stream.upload:
        receive(peer)
        peer.sendall(reply(b"{}", "Connection: close"))
    else:
        start = b"HTTP/1.1 101 X\r\n" if stream.framing == UPGRADE else OK
        label = b"Content-Type: a/b\r\n" * (stream.framing != MJPEG)
        peer.sendall(start + label + stream.framing.encode() + b"\r\n\r\n")
        stream.send(peer)
    peer.shutdown(socket.SHUT_WR)
    while peer.recv(1 << 20):
        pass


def thousands_of_gigabytes(stream: Stream, port: int) -> float:
    with ExitStack() as stack:
        peer = stack.enter_context(connect(port))
        peer = stack.enter_context(device_context().wrap_socket(peer)) if stream.tls else peer
        if stream.upload:
            peer.sendall(get("/bulk", stream.framing, method="PUT"))
            stream.send(peer)
            assert read_head(peer).startswith(b"HTTP/1.1 200")
        else:
            peer.sendall(get("/bulk", *[UPGRADE] * (stream.framing == UPGRADE)))
            receive(peer)
    return SIZE / 1e12


def streams(args: argparse.Namespace) -> None:
    for title, stream in STREAMS.items():
        if args.only not in title:
            continue
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(
                certificate(folder)
            )
            port = stack.enter_context(mock(partial(play_device, stream, context)))
            to = f"http{'s' * stream.device_tls}://127.0.0.1:{port}"
            among = stack.enter_context(proxies(folder, to, tls=stream.tls))
            compare(title, "ms/GB", among, partial(thousands_of_gigabytes, stream), args.rounds)
