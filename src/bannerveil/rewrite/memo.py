"""Rewriting without repeating work, for a gateway that serves the same pages all day.

An answer depends only on the bytes handed in, which are compared in full every time. So it always
equals the rewriter's own, and can hold nothing of another client's page.
"""

from dataclasses import dataclass

from bannerveil.core.recent import Recent
from bannerveil.protocols.content import Kind
from bannerveil.protocols.head import Head
from bannerveil.rewrite.outline import Outline
from bannerveil.rewrite.rewriter import Rewriter, Rewritten

CAPACITY = 512 * 1024
"""Bytes of the device's pages. With what is kept beside them, memory is up to four times this."""

_OVERHEAD = 512
_WORTH, _LONGEST_PAUSE = 8, 64
"""An outline costs a few rewrites, so a page that defeats them gets one ever more rarely."""


@dataclass(slots=True)
class _Entry:
    source: bytes
    result: Rewritten
    outline: Outline | None = None
    uses: int = 0
    """Of the outline."""
    misses: int = 0
    """Since an outline last paid for itself."""


class Memo:
    def __init__(self, rewriter: Rewriter, capacity: int = CAPACITY) -> None:
        self._rewriter = rewriter
        self._entries: Recent[object, _Entry] = Recent(capacity)

    def body(self, kind: Kind, head: Head, body: bytes, path: str = "/") -> Rewritten:
        """What `Rewriter.body` returns. For an unchanged page, the very same object."""
        key = (kind, path, head.get("content-type"), *head.values("content-security-policy"))
        if (entry := self._entries.get(key)) is None:
            entry = _Entry(body, self._rewriter.body(kind, head, body, path))
        elif entry.source == body:
            return entry.result
        elif entry.outline and (filled := entry.outline.filled(body)):
            entry.uses += 1
            return filled
        else:
            result = self._rewriter.body(kind, head, body, path)
            entry.misses = 1 if entry.uses >= _WORTH else entry.misses + 1
            if entry.misses.bit_count() == 1 or not entry.misses % _LONGEST_PAUSE:
                earlier = entry.outline.runs if entry.outline else [entry.source]
                entry.outline = Outline.of(self._rewriter, kind, head, path, body, earlier)
                entry.uses = 0
            entry.source, entry.result = body, result
        runs = entry.outline.runs if entry.outline else []
        size = max(len(body), sum(map(len, runs))) + len(str(key)) + _OVERHEAD * (1 + len(runs))
        self._entries.put(key, entry, size)
        return entry.result
