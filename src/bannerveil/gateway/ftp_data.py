"""One passive FTP data connection, joined to the device's."""

import asyncio
import secrets
import socket
import ssl
from collections.abc import Callable

from bannerveil.gateway.end import End
from bannerveil.gateway.link import Link
from bannerveil.relay.framing import ENDLESS

_LAST_WORDS = 60


def listening(host: str, ports: range) -> socket.socket | None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    start = secrets.randbelow(len(ports))
    for offset in range(min(len(ports), 256)):
        try:
            return socket.create_server((host, ports[(start + offset) % len(ports)]), family=family)
        except OSError:
            continue
    return None


class Channel(End):
    """The client's end. The device is reached only once the client has come."""

    link: Link
    joined = over = False
    _link_ready = _link_over = False
    _timer: asyncio.TimerHandle | None = None

    def __init__(
        self,
        listener: socket.socket,
        client: str,
        moved: Callable[[], None],
        context: ssl.SSLContext | None,
    ) -> None:
        self._listener, self._client, self._moved, self._context = listener, client, moved, context
        self._early: list[bytes] = []
        self._resume: Callable[[], ssl.SSLSession | None] | None = None
        listener.setblocking(False)
        self._accepting = asyncio.ensure_future(self._accept())
        self._accepting.add_done_callback(lambda _: listener.close())

    def dial(
        self, link: Link, port: int, resume: Callable[[], ssl.SSLSession | None] | None
    ) -> None:
        """With `resume`, the device gets TLS. Many insist on the control connection's session."""
        self.link, self._port, self._resume = link, port, resume

    def close(self) -> None:
        """The control connection is gone, or wants a new channel. What is over still drains."""
        self._accepting.cancel()
        if self.joined and not self.over:
            self._abort()

    async def _accept(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            peer, address = await loop.sock_accept(self._listener)
            if address[0] == self._client:  # anyone else would be stealing the transfer
                await loop.connect_accepted_socket(lambda: self, peer)
                return
            peer.close()

    def began(self) -> None:
        self.joined = True
        self.link.dial(self._port, tls=False)
        if self._context:
            self.secure(self._context)

    def link_ready(self) -> None:
        if self._resume and not self.link.tls:
            self.link.start_tls(self._resume())
            return
        self._link_ready = True
        self.link.write(b"".join(self._early))
        self._early = []
        self.balance()
        if self._peer_ended:
            self._finish()

    def secured(self) -> None:
        if self._link_over:
            self._finish()
        self.balance()

    def received(self, data: bytes) -> None:
        self._moved()
        if self._link_ready:
            self.link.write(data)
            self.pour(self.link, ENDLESS, self._moved)
        else:
            self._early.append(data)
            self.balance()

    def link_data(self, data: bytes) -> None:
        self._moved()
        self.write(data)
        self.link.pour(self, ENDLESS, self._moved)
        if self._shaking:
            self.balance()

    def ended(self, reset: bool) -> None:
        if reset:
            self._abort()
        elif self._link_ready:
            self._finish()

    def link_ended(self, reset: bool) -> None:
        self._link_over = True
        if reset:
            self._abort()
        elif not self._shaking:
            self._finish()

    def link_failed(self, error: Exception) -> None:
        self._abort()

    def fault(self, error: Exception) -> None:
        self._abort()
        raise error

    def balance(self) -> None:
        if not self.over:
            self.pause(self.link.congested or bool(self._early))
            if self.link.connected:
                self.link.pause(self.congested or bool(self._unsent))

    def flow_changed(self) -> None:
        self.balance()

    def _finish(self) -> None:
        self.over = True
        self.finish(linger=True)
        self.link.close(linger=True)
        self._watch(-1)

    def _watch(self, backlog: int) -> None:
        """Close for good once the client has stopped reading what is left."""
        if (left := self.transport.get_write_buffer_size()) == backlog:
            self.transport.abort()
        else:
            self._timer = asyncio.get_running_loop().call_later(_LAST_WORDS, self._watch, left)

    def gone(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _abort(self) -> None:
        self.over = True
        self.cut()
        self.link.close(cut=True)
