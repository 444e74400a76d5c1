"""Where a message ends. We read the sender's framing, and always write our own."""

import re

from bannerveil.core.errors import InputError
from bannerveil.protocols.body import Dechunker
from bannerveil.protocols.head import END, MAX_HEAD, Head

LAST_CHUNK = b"0\r\n\r\n"
ENDLESS = 1 << 62

_LENGTH = re.compile(rb"\nContent-[Ll]ength: (\d{1,18})\r?\n(?![ \t])")


def chunk(data: bytes) -> tuple[bytes, ...]:
    """In parts, so that the data is not copied."""
    return (b"%x\r\n" % len(data), data, b"\r\n") if data else ()


def reply_head_length(received: bytes) -> int:
    """Where a device's head ends, or 0 if more must come."""
    if end := END.search(received, 0, MAX_HEAD):
        return end.end()
    if len(received) >= MAX_HEAD:
        raise InputError(f"the reply's head is over the limit of {MAX_HEAD >> 10} kB")
    return 0


def stated_length(head: Head) -> int | None:
    """A device's Content-Length. Equal repeats are merged (RFC 9110 8.6)."""
    lengths = set(head.tokens("content-length"))
    if not lengths:
        return None
    length = lengths.pop()
    if lengths or not (length.isascii() and length.isdigit() and len(length) < 19):
        raise InputError("the reply has an invalid Content-Length, or two that differ")
    return int(length)


def length_apart(head: bytes) -> tuple[bytes, int | None]:
    """A head with 0 for its length, and that length, if it is in the usual form."""
    if found := _LENGTH.search(head):
        return head[: found.start(1)] + b"0" + head[found.end(1) :], int(found[1])
    return head, None


class Framing:
    """One body: of a known length, chunked, or lasting until the connection closes."""

    __slots__ = ("_chunks", "done", "left", "surplus")

    def __init__(self, length: int | None, *, chunked: bool) -> None:
        self.left, self.done, self.surplus = length, length == 0, b""
        self._chunks = Dechunker() if chunked else None

    @property
    def plain(self) -> int:
        """How many of the next bytes need no look. The last one does, to end the body."""
        if self.left is None:
            return 0 if self._chunks else ENDLESS
        return self.left - 1

    def skip(self, count: int) -> None:
        """So much of the body has passed unseen."""
        if self.left is not None:
            self.left -= count

    def feed(self, data: bytes) -> bytes:
        """The part of `data` that is body. Once it is `done`, the rest is in `surplus`."""
        if self.left is not None:
            if len(data) > self.left:
                data, self.surplus = data[: self.left], data[self.left :]
            self.left -= len(data)
            self.done = not self.left
        elif self._chunks and data:
            data = self._chunks.feed(data)
            self.done, self.surplus = self._chunks.done, self._chunks.surplus
        return data
