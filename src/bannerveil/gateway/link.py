"""A connection to a device. Nothing else in the gateway opens one, and only to its own host."""

import asyncio
import os
import ssl
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Protocol

from bannerveil.core.address import Address
from bannerveil.core.errors import DeviceError, InputError
from bannerveil.core.tls import device_context
from bannerveil.gateway.end import HIGH_WATER, End
from bannerveil.gateway.pins import check_pin

CONNECT_SECONDS = 10

_shared_context = cache(device_context)
"""One for all, because a session can be resumed only in the context that made it."""


class User(Protocol):
    def link_ready(self) -> None: ...

    def link_data(self, data: bytes) -> None: ...

    def link_ended(self, reset: bool) -> None: ...

    def link_failed(self, error: Exception) -> None: ...

    def fault(self, error: Exception) -> None: ...

    def balance(self) -> None:
        """Someone's congestion has changed."""


class Link(End):
    """It tells its user that it is ready, or that it failed. Once closed, it tells nothing."""

    connected = heard = False
    _dialling: asyncio.Task[None] | None = None

    def __init__(self, user: User, to: Address, state: Path) -> None:
        self._user, self._to, self._state = user, to, state

    def dial(self, port: int, *, tls: bool) -> None:
        self._tls_at_once = tls
        self._dialling = asyncio.ensure_future(self._dial(port))

    def start_tls(self, resume: ssl.SSLSession | None = None) -> None:
        self.secure(_shared_context(), self._to.host, resume)

    def close(self, *, cut: bool = False, linger: bool = False) -> None:
        if not self.connected:
            self.closing = True
            if self._dialling:
                self._dialling.cancel()
        elif cut:
            self.cut()
        else:
            self.finish(linger=linger)
            if linger or self.transport.get_write_buffer_size():  # it may never read them
                asyncio.get_running_loop().call_later(60, self.transport.abort)

    async def _dial(self, port: int) -> None:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await loop.create_connection(lambda: self, self._to.host, port)
        except OSError as error:
            if not self.closing:
                self.closing = True
                self.guarded(self._user.link_failed, error)
        self._dialling = None

    def began(self) -> None:
        self.connected = True
        if self.closing:
            self.transport.abort()
        elif self._tls_at_once:
            self.start_tls()
        else:
            self._user.link_ready()

    def secured(self) -> None:
        assert self.tls
        try:
            check_pin(self._to, self._state, self.tls.getpeercert(binary_form=True) or b"")
        except (DeviceError, InputError) as error:
            self.cut()
            self._user.link_failed(error)
        else:
            self._user.link_ready()

    def received(self, data: bytes) -> None:
        self.heard = True
        self._user.link_data(data)

    def ended(self, reset: bool) -> None:
        if self._shaking:
            self.cut()
            self._user.link_failed(ConnectionError("the TLS handshake failed"))
        else:
            self._user.link_ended(reset)

    def connection_lost(self, exc: Exception | None) -> None:
        """A device may refuse an upload and close. Our write then fails before we have read why."""
        if exc:
            with suppress(OSError, AttributeError, ValueError):
                handle = self.transport.get_extra_info("socket").fileno()
                while not self.closing and (data := os.read(handle, HIGH_WATER)):
                    self.data_received(data)
        super().connection_lost(exc)
        del self._user  # which may refer back to us

    def fault(self, error: Exception) -> None:
        self._user.fault(error)

    def flow_changed(self) -> None:
        if not self.closing:
            self._user.balance()
