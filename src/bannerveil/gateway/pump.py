"""A fast stream, moved from socket to socket inside the kernel, where Linux can do that."""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress

_PIPE = 1024 * 1024


class Pump:
    """Stops after `size` bytes, or at an end or error, which the sockets' owners then meet."""

    def __init__(
        self,
        source: asyncio.Transport,
        sink: asyncio.Transport,
        size: int,
        moved: Callable[[], None],
        done: Callable[[int], None],
    ) -> None:
        """Raises OSError where it cannot work. The source must not be read meanwhile."""
        if sys.platform != "linux":
            raise OSError("no splice")
        import fcntl

        self._loop, self._moved, self._done = asyncio.get_running_loop(), moved, done
        self._size, self._left, self._piped = size, size, 0
        self.blocked = False
        """The sink is full."""
        with ExitStack() as stack:
            handles = []
            for transport in (source, sink):  # the loop lets nobody else watch a transport's own
                handles.append(os.dup(transport.get_extra_info("socket").fileno()))
                stack.callback(os.close, handles[-1])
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
        try:
            with suppress(BlockingIOError):
                if not self._piped:
                    self._piped = os.splice(self._source, self._in, min(self._left, _PIPE))
                    if not self._piped:
                        raise ConnectionError
                sent = os.splice(self._out, self._sink, self._piped)
                self._piped, self._left = self._piped - sent, self._left - sent
        except OSError:
            self._finish()
            return
        if not self._left:
            self._finish()
            return
        if self._piped and not self.blocked:
            self._loop.remove_reader(self._source)
            self._loop.add_writer(self._sink, self._step)
        elif self.blocked and not self._piped:
            self._loop.remove_writer(self._sink)
            self._loop.add_reader(self._source, self._step)
        self.blocked = bool(self._piped)
        self._moved()

    def _finish(self) -> None:
        self.stop()
        self._done(self._size - self._left)
