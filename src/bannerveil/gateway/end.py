"""One connection, with TLS that can start at any point, which asyncio's own cannot do for FTP."""

import asyncio
import socket
import ssl
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from bannerveil.gateway.pump import Handover, Pump

HIGH_WATER = 256 * 1024

_RECORD = 16 * 1024  # RFC 8446 5.1
_BULK = 128 * 1024
"""A read of this size shows a stream that is fast enough to be worth a pump."""
_RESET = struct.pack("ii", 1, 0)


class End(asyncio.Protocol):
    transport: asyncio.Transport
    tls: ssl.SSLObject | None = None
    congested = False
    closing = False
    """We have said all that we will, and no event but `gone` follows."""
    outflow: Pump | None = None
    """While there is one, it moves what the peer sends, and `received` sees nothing."""
    _feeder: "End | None" = None
    _last_read = 0
    _wants_pause = _paused = _peer_ended = _was_reset = _shaking = False
    _unsent = b""

    @property
    def pump_blocked(self) -> bool:
        """Has the other end stopped taking what this one pours?"""
        return self.outflow is not None and self.outflow.blocked

    def began(self) -> None:
        """The socket is connected."""

    def received(self, data: bytes) -> None:
        raise NotImplementedError

    def ended(self, reset: bool) -> None:
        """The peer will send no more. After a reset it cannot be written to either."""

    def secured(self) -> None:
        """The TLS handshake is done."""

    def flow_changed(self) -> None:
        """`congested` has changed."""

    def gone(self) -> None:
        """The socket is closed."""

    def fault(self, error: Exception) -> None:
        """One of the methods above has raised, which is a bug of ours."""
        self.cut()

    def guarded(self, event: Callable[..., object], *arguments: object) -> None:
        try:
            event(*arguments)
        except Exception as error:
            self.fault(error)

    def write(self, *parts: bytes) -> None:
        if self.closing or self.transport.is_closing():
            return
        if self.tls is None:
            self.transport.writelines(parts)
        elif self._shaking:
            self._unsent += b"".join(parts)
        elif data := b"".join(parts):
            try:
                self.tls.write(data)
            except ssl.SSLError:
                self.transport.abort()
            self._flush()

    def pause(self, paused: bool) -> None:
        self._wants_pause, paused = paused, paused or self.outflow is not None
        if paused != self._paused and not (self._peer_ended or self.transport.is_closing()):
            self._paused = paused
            self.transport.pause_reading() if paused else self.transport.resume_reading()

    def pour(
        self,
        sink: "End",
        size: int,
        moved: Callable[[], None],
        then: Callable[[int], None] | None = None,
    ) -> None:
        """Let the kernel move up to `size` bytes to `sink`, if that is possible and worth it."""

        def done(handover: Handover) -> None:
            for end in (self, sink):
                end._was_reset |= end.transport is handover.broken
            if not sink._was_reset:
                sink.write(handover.unsent)
            self._stop_pump()
            if then:
                self.guarded(then, handover.taken)

        if min(size, self._last_read) < _BULK or self.tls or sink.tls or self.outflow:
            return
        if not (
            self.closing
            or sink.closing
            or sink._was_reset
            or sink.transport.get_write_buffer_size()
        ):
            with suppress(OSError):
                self.outflow = Pump(self.transport, sink.transport, size, moved, done)
                sink._feeder = self
                self.pause(self._wants_pause)

    def secure(
        self, context: ssl.SSLContext, host: str | None = None, resume: ssl.SSLSession | None = None
    ) -> None:
        """Start TLS: as the client of `host`, or else as the server."""
        self._incoming, self._outgoing, self._shaking = ssl.MemoryBIO(), ssl.MemoryBIO(), True
        self.tls = context.wrap_bio(self._incoming, self._outgoing, host is None, host, resume)
        self._decrypt(self.tls, b"")

    def finish(self, *, linger: bool) -> None:
        """Close after what is written. Closing with input unread would reset, and lose, that."""
        if self.closing:
            return
        self._begin_closing()
        if self.tls and not self._shaking:
            with suppress(ssl.SSLError):
                self.tls.unwrap()
            self._flush()
        if linger and not (self._peer_ended or self.transport.is_closing()):
            self.pause(False)
            self.transport.write_eof()
        else:
            self.transport.close()

    def cut(self) -> None:
        """Reset the connection, so that the peer cannot take what it got for the whole."""
        self._begin_closing()
        with suppress(OSError, AttributeError, ValueError):
            peer = self.transport.get_extra_info("socket")
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET)
        self.transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.set_write_buffer_limits(HIGH_WATER)
        self.guarded(self.began)

    def data_received(self, data: bytes) -> None:
        if self.closing:
            return
        self._last_read = len(data)
        try:
            self._decrypt(self.tls, data) if self.tls else self.received(data)
        except Exception as error:
            self.fault(error)

    def eof_received(self) -> bool:
        if not (self.closing or self._peer_ended):
            self._peer_ended = True
            self.guarded(self.ended, self._shaking or self._was_reset)
            return True
        return not self.closing

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.closing:
            self._begin_closing()
            self.guarded(self.ended, True)
        self.gone()

    def pause_writing(self) -> None:
        self.congested = True
        self.flow_changed()

    def resume_writing(self) -> None:
        self.congested = False
        self.flow_changed()

    def _begin_closing(self) -> None:
        self.closing = True
        self._stop_pump()
        if feeder := self._feeder:
            self._feeder = None
            feeder._stop_pump()

    def _stop_pump(self) -> None:
        if pump := self.outflow:
            self.outflow = None
            pump.stop()
            self.pause(self._wants_pause)

    def _decrypt(self, tls: ssl.SSLObject, data: bytes) -> None:
        self._incoming.write(data)
        pieces, over = [], False
        try:
            if self._shaking:
                tls.do_handshake()
                self._shaking = False
                self._flush()
                unsent, self._unsent = self._unsent, b""
                self.write(unsent)
                self.secured()
            # Reading once too often raises, which costs more than a small request.
            while not over and (self._incoming.pending or tls.pending()):
                pieces.append(piece := tls.read(_RECORD))
                over = not piece
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLZeroReturnError:
            over = True
        except ssl.SSLError:
            self._flush()
            self.transport.close()
        self._flush()
        if (plain := b"".join(pieces)) and not self.closing:
            self.received(plain)
        if over:
            self.eof_received()

    def _flush(self) -> None:
        if self._outgoing.pending and not self.transport.is_closing():
            try:  # noqa: SIM105 (a context manager is slow for this path)
                self.transport.write(self._outgoing.read())
            except RuntimeError:  # we have already ended our side
                pass
