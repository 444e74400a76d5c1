"""Finding the words of many edits in one pass over a text."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from bannerveil.core.edit import Action, Edit

RUN = re.compile(r"[^\W_]+")
"""A run of letters and digits."""

# A dot between digits is fixed: version 1.23 is neither 12.3 nor 123.
_STRETCH = re.compile(r"[^\W_]+(?:(?<=\d)\.(?=\d)[^\W_]+)*")
_MAX_GAP = 24
_SEPARATOR = rf"[-_.\N{{NON-BREAKING HYPHEN}}\N{{EN DASH}}]|\s{{1,{_MAX_GAP}}}"
# People copy addresses, and a version or a model number may be part of one by chance.
_NUMBER = re.compile(r"[\d.]+")
_MORE_NUMBER = re.compile(r"(?<=\d\.)\d|\.\d")
# A short name inside a longer word is mostly chance, and the word may be somebody's password.
_JOINED_FROM, _INSIDE_FROM = 5, 7


class Hit(NamedTuple):
    start: int
    end: int
    edit: Edit


class Matcher:
    def __init__(self, edits: Iterable[Edit], keep: Iterable[str] = ()) -> None:
        self._keep = Matcher([Edit(word) for word in keep]) if keep else None
        by_anchor: dict[str, list[Edit]] = {}
        for edit in edits:
            if RUN.search(edit.word):
                anchor = _shape(edit.word, edit.action is Action.REPLACE).anchor
                by_anchor.setdefault(_valid(anchor), []).append(edit)
        self._edits = list(by_anchor.values())
        self._anchors = AhoCorasick(list(by_anchor))

    def keeps(self, text: str) -> bool:
        """Is all of this text one kept word?"""
        kept = self._keep.find(text) if self._keep else ()
        return any(hit.end - hit.start == len(text) for hit in kept)

    def find(self, text: str) -> list[Hit]:
        """Every occurrence that overlaps no kept word, by start. Hits may overlap each other."""
        lowered = _lower(text)
        anchors = self._anchors.find_matches_as_indexes(_valid(lowered), overlapping=True)
        if not anchors:
            return []
        hits = {
            hit: None
            for index, start, end in anchors
            for edit in self._edits[index]
            for hit in _confirm(edit, text, lowered, start, end)
        }
        kept = self._keep.find(text) if self._keep and hits else ()
        taken = {at for hit in kept for at in range(hit.start, hit.end)}
        return sorted(
            (hit for hit in hits if not taken or taken.isdisjoint(range(hit.start, hit.end))),
            key=lambda hit: hit.start,
        )


def squashed(word: str) -> str:
    """What all the spellings of a name have in common: its letters and digits, in lower case."""
    return "".join(RUN.findall(word.lower()))


def _lower(text: str) -> str:
    """Lower case, at the same offsets: only this one letter would grow."""
    return text.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "I").lower()


def _valid(text: str) -> str:
    """The automaton takes only valid Unicode, and undecodable bytes are lone surrogates."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _confirm(edit: Edit, text: str, lowered: str, start: int, end: int) -> Iterator[Hit]:
    """The whole occurrences of an edit's word around an occurrence of its anchor."""
    exact = edit.action is Action.REPLACE
    _, pattern, size, reach = _shape(edit.word, exact)
    window = (text if exact else lowered, max(start - reach, 0), end + reach)
    for found in _compiled(pattern).finditer(*window):
        first, last = found.span()
        if _NUMBER.fullmatch(found[0]) and any(_MORE_NUMBER.match(text, at) for at in found.span()):
            continue
        if first <= start < last and _is_edge(text, first, size) and _is_edge(text, last, size):
            yield Hit(first, last, edit)


_compiled = lru_cache(maxsize=8192)(re.compile)
"""Only a word that occurs is worth compiling."""


class _Shape(NamedTuple):
    anchor: str
    """The longest stretch that every spelling has, in lower case."""
    pattern: str
    size: int
    reach: int
    """How far a spelling may go beyond its anchor."""


@lru_cache(maxsize=8192)
def _shape(word: str, exact: bool) -> _Shape:
    if exact:
        return _Shape(_lower(word), re.escape(word), 0, 0)
    stretches = list(_STRETCH.finditer(word := _lower(word)))
    gaps = [word[left.end() : right.start()] for left, right in pairwise(stretches)]
    joints = [f"(?:{re.escape(gap)}|{_SEPARATOR})?" for gap in gaps]
    pattern = "".join(re.escape(s[0]) + j for s, j in zip(stretches, [*joints, ""], strict=True))
    size = 0 if (letters := "".join(RUN.findall(word))).isdigit() else len(letters)
    anchor = max((stretch[0] for stretch in stretches), key=len)
    return _Shape(anchor, pattern, size, len(word) + _MAX_GAP * len(gaps) if gaps else 0)


def _is_edge(text: str, at: int, size: int) -> bool:
    """May a name of this size start or end between `text[at - 1]` and `text[at]`?"""
    pair = text[at - 1 : at + 1] if at else ""
    if size >= _INSIDE_FROM or len(pair) < 2 or not (pair.isalnum() and pair.isascii()):
        return True
    before, after = pair[0], pair[1]
    return size >= _JOINED_FROM and (
        before.isdigit() != after.isdigit()
        or (after.isupper() and (before.islower() or text[at + 1 : at + 2].islower()))
    )
