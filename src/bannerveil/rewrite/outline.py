"""A page that changes: runs that stay the same and are rewritten once, and the gaps between."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

from bannerveil.protocols import html, xml
from bannerveil.protocols.content import Kind
from bannerveil.protocols.copied import REACH, is_labelled
from bannerveil.protocols.head import Head
from bannerveil.protocols.references import Decoded
from bannerveil.protocols.text import charset_of, decode
from bannerveil.rewrite.rewriter import Rewriter, Rewritten

_CUTS = {Kind.HTML: html.cuts, Kind.XML: xml.cuts}
_SHORTEST_RUN, _LEAD, _LONGEST_FORM = 96, 48, 8192
_SENTINEL = "<p>"
_PAGE_WIDE = re.compile(rb"charset|encoding|" + html.CSP_HASH.pattern.encode())
# A counter, a time or a token. No word that markup acts on has a digit, unless it names a tag.
_FIGURE = rb"[A-Za-z]*+\d[A-Za-z\d]*+"
_FIGURES = re.compile(rb"(?<![A-Za-z\d<])(?<!</)" + _FIGURE)
_SUBTLE = re.compile(rb"<[!?]|</(?![A-Za-z])|integrity", re.I)  # edited or noted without a name


class _Gap:
    """What lies before a run. Once it twice needs no edit, its form is known."""

    form: re.Pattern[bytes] | None = None
    """The same markup with any figures, which therefore has the same tokens."""
    may_be_labelled = False
    _last: list[bytes] | None = None

    def needed_no_edit(self, source: bytes) -> None:
        if len(source) <= _LONGEST_FORM and not _SUBTLE.search(source):
            if (fixed := _FIGURES.split(source)) == self._last:
                self.form = re.compile(_FIGURE.join(map(re.escape, fixed)))
                self.may_be_labelled = len(source) >= REACH
            self._last = fixed


class _Run(NamedTuple):
    source: bytes
    lead: bytes
    """What to search for. Empty if the run begins or ends the page."""
    ends: bool
    result: Rewritten
    gap: _Gap


class Outline:
    def __init__(self, rewriter: Rewriter, kind: Kind, head: Head, path: str, codec: str) -> None:
        self._document: Callable[..., Rewritten] = partial(
            rewriter.document, kind, head, path=path, codec=codec
        )
        self._names, self._cuts = rewriter.matcher, _CUTS[kind]
        self._label, self._codec = head.get("content-type"), codec
        self._runs: list[_Run] = []
        self._declares_late = False

    @classmethod
    def of(
        cls,
        rewriter: Rewriter,
        kind: Kind,
        head: Head,
        path: str,
        page: bytes,
        earlier: Iterable[bytes],
    ) -> "Outline | None":
        """What a page shares with the runs of its earlier versions, if it can be cut at all."""
        codec = charset_of(head.get("content-type"), page)
        if kind not in _CUTS or codec.startswith(("utf-16", "iso2022")):
            return None
        if html.has_hashes(page.decode("latin-1")):
            return None
        outline = cls(rewriter, kind, head, path, codec)
        outline._find_runs(page, earlier)
        return outline if outline.runs else None

    @property
    def runs(self) -> list[bytes]:
        return [run.source for run in self._runs if run.source]

    def filled(self, page: bytes) -> Rewritten | None:
        """What the rewriter would make of this version, or None if the page has moved on."""
        parts, at = [], 0
        hashed: tuple[str, ...] = ()
        for source, lead, ends, result, gap in self._runs:
            start = page.find(lead, at) if lead else (len(page) - len(source)) * ends
            if start < at or not page.startswith(source, start):
                return None
            if start > at:
                between = page[at:start]
                if _PAGE_WIDE.search(between.lower()):
                    return None
                if not (
                    gap.form and gap.form.fullmatch(between) and self._is_nameless(between, gap)
                ):
                    if not (edited := self._edited(between, gap, at > 0, start == len(page))):
                        return None
                    between, hashed = edited.body, hashed + edited.hashed
                parts.append(between)
            parts.append(result.body)
            at, hashed = start + len(source), hashed + result.hashed
        # A longer or shorter gap may bring a charset declaration into view, or out of it.
        if self._declares_late and charset_of(self._label, page) != self._codec:
            return None
        return Rewritten(b"".join(parts), hashed)

    def _find_runs(self, page: bytes, earlier: Iterable[bytes]) -> None:
        steady, at = {chunk for source in earlier for chunk in self._chunks(source)}, 0
        for is_steady, chunks in groupby(self._chunks(page), key=steady.__contains__):
            source = b"".join(chunks)
            begins, ends, at = at == 0, at + len(source) == len(page), at + len(source)
            if is_steady and (len(source) >= _SHORTEST_RUN or begins or ends) and source != page:
                lead = b"" if begins or ends else source[:_LEAD]
                self._runs.append(
                    _Run(source, lead, ends, self._document(source, ends=ends), _Gap())
                )
                self._declares_late |= not begins and bool(_PAGE_WIDE.search(source.lower()))
        if not (self._runs and self._runs[-1].ends):
            self._runs.append(_Run(b"", b"", True, Rewritten(b""), _Gap()))

    def _chunks(self, page: bytes) -> list[bytes]:
        offsets = sorted({0, *self._cuts(page.decode("latin-1")), len(page)})
        return [page[start:end] for start, end in pairwise(offsets)]

    def _is_nameless(self, source: bytes, gap: _Gap) -> bool:
        text = decode(source, self._codec)
        if gap.may_be_labelled and is_labelled(text, len(text)):
            return False
        return not self._names.find(Decoded(text).text if "&" in text else text)

    def _edited(self, source: bytes, gap: _Gap, follows: bool, ends: bool) -> Rewritten | None:
        """None unless the gap begins and ends at a cut."""
        offsets = self._cuts(source.decode("latin-1") + ("" if ends else _SENTINEL))
        opens = offsets[:1] == [0] if follows else source[:1] < b"\x80"  # else a BOM may have come
        if not (opens and (ends or offsets[-1:] == [len(source)])):
            return None
        result = self._document(source, ends=ends)
        if result == (source, ()):
            gap.needed_no_edit(source)
        return result
