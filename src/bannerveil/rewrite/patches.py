"""Turning the hits in a text, and its slots, into patches."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from bannerveil.core.edit import Action, Look
from bannerveil.core.slot import FREE, Place, Slot
from bannerveil.protocols.copied import CODE, is_labelled
from bannerveil.protocols.references import Decoded
from bannerveil.protocols.text import Patch
from bannerveil.protocols.wanted import Wanted, touching
from bannerveil.rewrite.matcher import Hit, Matcher
from bannerveil.rewrite.spelling import replacement, respelt

_BODY = frozenset({Place.TEXT, Place.FOCUS})
_LONGEST_CODE = 64
_STRENGTH = {Action.REPLACE: 0, Action.HIDE: 1, Action.ESCAPE: 2}
# Comments that programs read: conditional, Knockout, Angular, React and server-side includes.
_DIRECTIVE = re.compile(r"\s*(?:\[|<!\[|/?ko\b|directive:|/?\$|#)")


class Hits:
    """The hits in one text. With `markup`, words match through character references."""

    def __init__(self, text: str, matcher: Matcher, *, markup: bool = False) -> None:
        self._source = text
        decoded = Decoded(text) if markup else None
        self._text = decoded.text if decoded else text
        self._offset: Callable[[int], int] = decoded.offset if decoded else int
        self._hits = matcher.find(self._text)
        self._spans = [(self._offset(hit.start), self._offset(hit.end)) for hit in self._hits]
        self.wanted: Wanted = touching(self._spans)

    def __bool__(self) -> bool:
        return bool(self._hits)

    def patches(
        self, slots: Iterable[Slot], look: Look, *, empty_comments: bool = False
    ) -> Iterator[Patch]:
        spans, upcoming = self._spans, 0
        current: list[int] = []
        for slot in slots:
            if empty_comments and slot.place is Place.COMMENT and self._is_remark(slot):
                # Emptied, not removed: scripts count nodes, and neighbours must not run together.
                yield Patch(slot.start, slot.end, "")
                continue
            while upcoming < len(spans) and spans[upcoming][0] < slot.end:
                current.append(upcoming)
                upcoming += 1
            current = [index for index in current if spans[index][1] > slot.start]
            if current and slot.place is not Place.FIXED:
                yield from self._in_slot(slot, [self._hits[index] for index in current], look)

    def _is_remark(self, slot: Slot) -> bool:
        return slot.note == "markup" and not _DIRECTIVE.match(self._source, slot.start, slot.end)

    def _in_slot(self, slot: Slot, hits: list[Hit], look: Look) -> Iterator[Patch]:
        source, last = self._source, None
        for start, end, edit in self._chosen(slot, hits):
            offsets = [self._offset(at) for at in range(start, end + 1)]
            first, final = offsets[0], offsets[-1]
            new = replacement(edit, slot, look)
            if new is None:
                sources = [source[a:b] for a, b in pairwise(offsets)]
                new = respelt(self._text[start:end], sources, edit, slot, look)
            elif not new and slot.place in FREE:
                # What stood on either side of a dropped word must not join into a new token.
                filler = "-" if slot.note == "sdp" else " "  # RFC 8866 5.2 and 5.3
                new = "" if first > slot.start and source[first - 1] == " " else filler
            elif last and edit.action is Action.HIDE and _repeats(source, last, first, new):
                first, last = last.start, None  # "Device", not "Device Device"
            if last:
                yield last
            last = Patch(first, final, new)
        if last:
            yield last

    def _chosen(self, slot: Slot, hits: list[Hit]) -> Iterator[Hit]:
        """Give each character of the slot to the strongest, then longest, hit that covers it."""
        owners: dict[int, Hit] = {}
        for hit in sorted(hits, key=lambda h: (_STRENGTH[h.edit.action], h.start - h.end)):
            if slot.place not in hit.edit.where:
                continue
            if (
                hit.edit.action is Action.REPLACE
                and replacement(hit.edit, slot, Look.EXACT) is None
            ):
                continue
            for at in range(hit.start, hit.end):
                if slot.start <= self._offset(at) and self._offset(at + 1) <= slot.end:
                    owners.setdefault(at, hit)
        for at in sorted(owners):
            if owners.get(at - 1) is not (hit := owners[at]):
                start = at
            if owners.get(at + 1) is not hit:
                edit = hit.edit
                may_be_copied = edit.action is Action.HIDE and slot.place in _BODY
                if may_be_copied and self._is_copied(start, at + 1, owners):
                    edit = replace(edit, action=Action.ESCAPE)
                yield Hit(start, at + 1, edit)

    def _is_copied(self, start: int, end: int, named: Container[int]) -> bool:
        """As the maker's name is in the key "netgear-sunny881", or after "Password:"."""
        for code in CODE.finditer(self._text, max(start - _LONGEST_CODE, 0), end + _LONGEST_CODE):
            if code.end() > start and code.start() < end:
                rest = (self._text[at] for at in range(*code.span()) if at not in named)
                if any(character.isdigit() or character == "_" for character in rest):
                    return True
        return is_labelled(self._source, self._offset(start))


def _repeats(source: str, last: Patch, start: int, new: str) -> bool:
    return last.new == new and not source[last.end : start].strip(" -_/")


def patched(text: str, patches: Iterable[Patch]) -> str:
    pieces, at = [], 0
    for start, end, new in patches:
        pieces += [text[at:start], new]
        at = end
    return "".join([*pieces, text[at:]])
