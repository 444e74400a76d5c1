"""Rewriting without repeating work, for a gateway that serves the same pages all day.

An answer depends only on the bytes handed in, which are compared in full every time. So it always
equals the rewriter's own, and can hold nothing of another client's page.
"""

from typing import NamedTuple

from bannerveil.core.recent import Recent
from bannerveil.protocols.content import Kind
from bannerveil.protocols.head import Head
from bannerveil.rewrite.outline import Outline
from bannerveil.rewrite.rewriter import Rewriter, Rewritten

CAPACITY = 512 * 1024
"""Bytes of the device's pages. With what is kept beside them, memory is up to four times this."""

_OVERHEAD = 512


class _Entry(NamedTuple):
    source: bytes
    result: Rewritten
    outline: Outline | None


class Memo:
    def __init__(self, rewriter: Rewriter, capacity: int = CAPACITY) -> None:
        self._rewriter = rewriter
        self._entries: Recent[object, _Entry] = Recent(capacity)

    def body(self, kind: Kind, head: Head, body: bytes, path: str = "/") -> Rewritten:
        """What `Rewriter.body` returns. For an unchanged page, the very same object."""
        key = (kind, path, head.get("content-type"), *head.values("content-security-policy"))
        source, result, outline = self._entries.get(key) or (None, None, None)
        if result and source == body:
            return result
        if outline and (filled := outline.filled(body)):
            return filled
        result = self._rewriter.body(kind, head, body, path)
        if source is not None:
            earlier = outline.runs if outline else [source]
            outline = Outline.of(self._rewriter, kind, head, path, body, earlier)
        weight = len(body) + len(str(key)) + _OVERHEAD * (1 + len(outline.runs if outline else ()))
        self._entries.put(key, _Entry(body, result, outline), weight)
        return result
