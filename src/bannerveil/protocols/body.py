"""A response body's codings: chunks and compression, undone a piece at a time."""

import re
import zlib
from collections.abc import Iterator

from bannerveil.core.errors import InputError

MAX_PAGE = 16 * 1024 * 1024
"""The most that we hold of one decoded body."""

_MAX_LINE = 8 * 1024
_PIECE = 256 * 1024
_USUAL_SIZE = re.compile(rb"(?:\r\n)?([1-9a-fA-F][0-9a-fA-F]{0,7})\r\n")
_LAST = b"\r\n0\r\n\r\n"
_SIZE = re.compile(rb"[ \t]*([0-9a-fA-F]{1,16})[ \t]*(?:;.*)?")


class Dechunker:
    """Undoes the chunked coding (RFC 9112 7.1), with LF or CRLF line ends. Drops trailers."""

    done = _in_trailers = False
    surplus = _line = b""
    _left = 0

    def feed(self, data: bytes) -> bytes:
        view, pieces, at, size = memoryview(data), [], 0, len(data)
        while at < size and not self.done:
            if self._left:
                pieces.append(view[at : (end := at + self._left)])
                at, self._left = end, max(end - size, 0)
            if at < size and not (self._line or self._in_trailers):
                while usual := _USUAL_SIZE.match(data, at):
                    start = usual.end()
                    pieces.append(view[start : (at := start + int(usual[1], 16))])
                self._left = max(at - size, 0)
                if data.startswith(_LAST, at):
                    self.done, at = True, at + len(_LAST)
            if at < size and not self.done:
                at = self._take_line(data, at)
        self.surplus = data[at:]
        return b"".join(pieces)

    def _take_line(self, data: bytes, at: int) -> int:
        """A line that is cut between two reads, or not in the usual form."""
        end = data.find(b"\n", at) + 1 or len(data)
        self._line += data[at:end]
        if len(self._line) > _MAX_LINE:
            raise InputError("the body is not chunked as its head says")
        if self._line.endswith(b"\n"):
            self._read_line(self._line.rstrip(b"\r\n"))
            self._line = b""
        return end

    def _read_line(self, line: bytes) -> None:
        if self._in_trailers:
            self.done = not line
        elif line:
            if not (size := _SIZE.fullmatch(line)):
                raise InputError("the body is not chunked as its head says")
            self._left = int(size[1], 16)
            self._in_trailers = not self._left


class Inflater:
    """Undoes gzip or deflate in bounded pieces, so that a caller can stop a compression bomb."""

    CODINGS = frozenset({"gzip", "x-gzip", "deflate"})

    def __init__(self) -> None:
        self._held = b""
        self._stream: zlib._Decompress | None = None

    @property
    def done(self) -> bool:
        return self._stream is not None and self._stream.eof

    def feed(self, data: bytes) -> Iterator[bytes]:
        if self._stream is None:
            data = self._held = self._held + data
            if len(data) < 2:
                return
            # "deflate" is sent both with and without the zlib wrapper (RFC 9110 8.4.1.2).
            wrapped = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
            self._stream = zlib.decompressobj(47 if wrapped or data[:2] == b"\x1f\x8b" else -15)
        try:
            while not self._stream.eof and (piece := self._stream.decompress(data, _PIECE)):
                data = self._stream.unconsumed_tail
                yield piece
        except zlib.error as error:
            raise InputError("the body is not compressed as its head says") from error


def inflate(body: bytes) -> bytes:
    """A whole compressed body, decoded."""
    page = bytearray()
    for piece in Inflater().feed(body):
        page += piece
        if len(page) > MAX_PAGE:
            raise InputError(f"the page decodes to more than the limit of {MAX_PAGE >> 20} MB")
    return bytes(page)
