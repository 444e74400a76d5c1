"""A fast stream, moved from socket to socket inside the kernel, where Linux can do that."""

import asyncio
import os
import select
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

_PIPE = 1024 * 1024


class Handover(NamedTuple):
    """What the sockets' owners need, to go on from where a pump stopped."""

    taken: int
    """From the source."""
    unsent: bytes
    broken: asyncio.Transport | None
    """Its error was given to us, so its owner will read a plain end."""


class Pump:
    """Stops after `size` bytes, or at an end or error, which the sockets' owners then meet."""

    def __init__(
        self,
        source: asyncio.Transport,
        sink: asyncio.Transport,
        size: int,
        moved: Callable[[], None],
        done: Callable[[Handover], None],
    ) -> None:
        """Raises OSError where it cannot work. The source must not be read meanwhile."""
        if sys.platform != "linux":
            raise OSError("no splice")
        import fcntl

        self._loop, self._moved, self._done = asyncio.get_running_loop(), moved, done
        self._size, self._left, self._piped = size, size, 0
        self._transports, self._errors = (source, sink), select.poll()
        self.blocked = False
        """The sink is full."""
        with ExitStack() as stack:
            handles = []
            for transport in (source, sink):  # the loop lets nobody else watch a transport's own
                handles.append(os.dup(transport.get_extra_info("socket").fileno()))
                stack.callback(os.close, handles[-1])
                self._errors.register(handles[-1], select.POLLERR)
            self._source, self._sink = handles
            self._out, self._in = pipe = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
            for handle in pipe:
                stack.callback(os.close, handle)
            fcntl.fcntl(self._in, fcntl.F_SETPIPE_SZ, _PIPE)
            stack.callback(self._loop.remove_reader, self._source)
            stack.callback(self._loop.remove_writer, self._sink)
            self._loop.add_reader(self._source, self._step)
            self.stop = stack.pop_all().close

    def _step(self) -> None:
        # After an error, uvloop calls us once and never again.
        if self._errors.poll(0):
            return self._finish()
        source, sink = self._transports
        using = source
        try:
            if not self._piped:
                self._piped = os.splice(self._source, self._in, min(self._left, _PIPE))
                self._left -= self._piped
                if not self._piped:
                    return self._finish()
            using = sink
            self._piped -= os.splice(self._out, self._sink, self._piped)
        except BlockingIOError:
            pass
        except OSError:
            return self._finish(using)
        if not (self._left or self._piped):
            return self._finish()
        if self._piped and not self.blocked:
            self._loop.remove_reader(self._source)
            self._loop.add_writer(self._sink, self._step)
        elif self.blocked and not self._piped:
            self._loop.remove_writer(self._sink)
            self._loop.add_reader(self._source, self._step)
        self.blocked = bool(self._piped)
        return self._moved()

    def _finish(self, broken: asyncio.Transport | None = None) -> None:
        unsent = os.read(self._out, self._piped) if self._piped else b""
        self.stop()
        self._done(Handover(self._size - self._left, unsent, broken))
