"""The words that the default search may hide, in the order in which it would rather hide them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from bannerveil.banner import Banner
from bannerveil.core.edit import Action, Edit
from bannerveil.core.slot import FREE, PARSED, SHOWN, Place
from bannerveil.protocols.copied import SECRET_LABEL
from bannerveil.protocols.references import Decoded
from bannerveil.rewrite.matcher import squashed
from bannerveil.spaces.lexicon import WORD

_COPIED_FROM = frozenset({Place.TEXT, Place.FOCUS})
_LABEL = re.compile(rf"(?:{SECRET_LABEL}|\baddress\b)[^:=]{{0,20}}(?:[:=]|\bis\b|$)", re.I)
_CODE = re.compile(r"\d|@|://|\w\.\w")
_LONGEST = 64


@dataclass
class Word:
    """A word of one banner, in any letter case."""

    text: str
    places: set[Place] = field(default_factory=set)
    free: str = ""
    """How it is spelt in a place where nobody looks, if it stands in one."""


class Words:
    """The words of a device's banners that the first veil leaves readable."""

    def __init__(self, originals: Sequence[Banner], started: Sequence[Banner]) -> None:
        self._originals, self._started = originals, started
        self._found: dict[int, list[Word]] = {}

    def of(self, index: int) -> list[Word]:
        if index not in self._found:
            self._found[index] = _words(self._originals[index], self._started[index])
        return self._found[index]

    def gentle(self, word: Word, why: str) -> list[Edit]:
        """Edits that leave what people copy as it is."""
        spared = word.places & _COPIED_FROM if self.is_copied(word) else set()
        hidden = frozenset(word.places - spared)
        edits = [Edit(word.text, Action.HIDE, hidden, why=why)] if hidden else []
        return edits + [Edit(word.text, Action.ESCAPE, frozenset(spared), why=why)] * bool(spared)

    def last_resort(self, word: Word, why: str) -> list[Edit]:
        places = frozenset(word.places & _COPIED_FROM)
        return [Edit(word.text, Action.HIDE, places, why=why)] * bool(
            places and self.is_copied(word)
        )

    def is_copied(self, word: Word) -> bool:
        """Within a longer word too, and however it is hyphenated, as an edit would match it."""
        return squashed(word.text) in self._copied

    @cached_property
    def _copied(self) -> str:
        return " ".join(squashed(text) for banner in self._originals for text in _copied(banner))


def in_evidence(words: Iterable[Word], evidence: Sequence[str], labels: str) -> list[Word]:
    """The words that a rule matched, or all where it does not say. Its own labels come first."""
    matched = Decoded(" ".join(evidence)).text.lower()
    pieces = {piece for piece in WORD.findall(matched) if len(piece) > 2}
    found = [
        word
        for word in words
        if not evidence
        or (lower := word.text.lower()) in matched
        or (len(pieces) < _LONGEST and any(piece in lower for piece in pieces))
    ]
    named = squashed(labels)
    return sorted(found, key=lambda word: (squashed(word.text) not in named, *_promise(word)))


def by_weight(words: Iterable[Word], weights: Counter[str]) -> list[Word]:
    return sorted(words, key=lambda word: (-weights[word.text.lower()], *_promise(word)))


def plainly(edit: Edit) -> list[Edit]:
    """The same edit, with escapes wherever it would write an invisible character."""
    places = edit.where
    if edit.action is not Action.HIDE or places.isdisjoint(SHOWN):
        return [edit]
    unseen = [replace(edit, places=places & FREE)] if places & FREE else []
    return [replace(edit, action=Action.ESCAPE), *unseen]


def _promise(word: Word) -> tuple[bool, bool, int]:
    """Titles and headers tell the most; code, the least; and longer words more than short ones."""
    return word.places.isdisjoint(FREE | {Place.TITLE}), word.places <= PARSED, -len(word.text)


def _words(original: Banner, started: Banner) -> list[Word]:
    head = bytes(started.head).decode("latin-1") if started.head else ""
    readable = f"{head} {Decoded(started.text).text}".lower()
    whole = set(WORD.findall(readable))
    words: dict[str, Word] = {}
    for passage in original.passages:
        for text in WORD.findall(passage.text) if passage.place is not Place.FIXED else ():
            if 1 < len(text) <= _LONGEST and text.lower() in whole:
                word = words.setdefault(text.lower(), Word(text))
                word.places.add(passage.place)
                word.free = word.free or (text if passage.place in FREE else "")
    return list(words.values())


def _copied(banner: Banner) -> Iterator[str]:
    """Codes and addresses, and whatever follows a label such as "Password:"."""
    is_labelled = False
    for passage in banner.passages:
        if passage.place in _COPIED_FROM:
            label = _LABEL.search(passage.text)
            yield passage.text if is_labelled else passage.text[label.end() :] if label else ""
            yield from (token for token in passage.text.split() if _CODE.search(token))
            is_labelled = bool(label and not WORD.search(passage.text, label.end()))
