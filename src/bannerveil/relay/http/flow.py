"""A body that is passed on as it comes: a download, JSON or an endless stream."""

from collections import deque
from collections.abc import Callable, Iterator

from bannerveil.protocols.body import Inflater
from bannerveil.relay.framing import LAST_CHUNK, chunk
from bannerveil.relay.http.ask import RTSP_TUNNEL, Ask
from bannerveil.relay.http.reply import Reply
from bannerveil.relay.http.tunnel import TunnelReplies
from bannerveil.relay.http.validators import our_tag
from bannerveil.relay.relay import Wires


class Flow:
    _decode: Callable[[bytes], Iterator[bytes]] | None = None

    def __init__(
        self, wires: Wires, reply: Reply, ask: Ask, length: int | None, keep_alive: bool
    ) -> None:
        self._wires, tag, coding = wires, reply.our_tag, reply.coding
        if tunnels := reply.label == RTSP_TUNNEL:
            self._decode = TunnelReplies(wires, ask).feed
        elif reply.compressed and reply.status != 206:
            understood = ask.takes_gzip and coding != "deflate"
            self._decode = None if understood or reply.is_archive(ask.path) else Inflater().feed
        if self._decode:
            self._backlog: deque[Iterator[bytes]] = deque()
            length, coding = None, ""
            tag = our_tag(reply.head, reply.site, changed=True).encode()
        # Players and event readers are often too simple for chunks that the device did not use.
        as_it_came = tunnels or (reply.streams and not reply.chunked)
        self._chunked = length is None and ask.request.head.version == "HTTP/1.1" and not as_it_came
        self.verbatim = not (self._decode or self._chunked)
        self.delimited = self._chunked or length is not None
        """Can the client tell the body's end from a broken connection?"""
        keep_alive &= self.delimited
        self.start = self._unsent = reply.start(
            length, tag, coding, keep_alive, chunked=self._chunked
        )

    def send(self, data: bytes) -> None:
        if self._decode:
            self._backlog.append(self._decode(data))
        self._write(b"" if self._decode else data)

    def drain(self) -> bool:
        """Write one more decoded piece, so that a bomb waits its turn. True once none is left."""
        if not self._decode:
            return True
        wrote = False
        while self._backlog and not (self._wires.congested or wrote):
            size = 0
            for piece in self._backlog[0]:
                self._write(piece)
                if wrote := (size := size + len(piece)) >= 256 * 1024:
                    break
            else:
                self._backlog.popleft()
        self._wires.hold_device(bool(self._backlog))
        if self._backlog and not self._wires.congested:
            self._wires.wake_in(0)
        return not self._backlog

    def end(self) -> None:
        if self._chunked:
            self._wires.to_client(LAST_CHUNK)

    def _write(self, data: bytes) -> None:
        parts = chunk(data) if self._chunked else (data,)
        if self._unsent:
            parts, self._unsent = (self._unsent, *parts), b""
        self._wires.to_client(*parts)
