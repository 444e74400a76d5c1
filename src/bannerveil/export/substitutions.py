"""A veil's edits as plain string substitutions, which is all that nginx can do to a page.

nginx cannot tell text from script. So each substitution is an edit that we really made to a
captured page, with enough of its surroundings that it fits nowhere else.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bannerveil.banner import Banner
from bannerveil.core.edit import Action
from bannerveil.protocols.text import Patch
from bannerveil.rewrite.patches import patched
from bannerveil.veil import Veil

MAX_RULES = 255
"""The most sub_filter lines that nginx takes in one block."""

_MAX_LENGTH = 1500  # nginx reads no word of its config past 4 kB
_REACHES = (6, 16, 48, 160)
_BEFORE = re.compile(r"[\t\n\r -/:-~]*\Z")  # digits are left out: they may be a time or a nonce
_AFTER = re.compile(r"[\t\n\r -/:-~]*")
_WRITABLE = re.compile(r"[\t\n\r -~\w]+")


def from_pages(veil: Veil, banners: Iterable[Banner]) -> dict[str, str]:
    """Substitutions that change these pages as the veil does, or else leave them as they are."""
    pages = [(banner.text, _patches(veil, banner)) for banner in banners if banner.head]
    kept: dict[str, str] = {}
    for reach in _REACHES:
        rules = [rule for text, patches in pages for rule in _rules(text, patches, reach)]
        kept = dict([rule for rule in dict.fromkeys(rules) if _is_safe(*rule, pages)][:MAX_RULES])
        if all(applied(kept, text) == patched(text, patches) for text, patches in pages):
            break
    return kept


def from_words(veil: Veil) -> dict[str, str]:
    """With no page to go by: each name where it starts or ends an element's text."""
    rules: dict[str, str] = {}
    for word in (edit.word for edit in veil.edits if edit.action is Action.HIDE):
        page = Banner.parse(f"<html><p>{word}</p>".encode(errors="replace"))
        if re.fullmatch(r"[\w ./-]{4,80}", word, re.A):
            new = patched(page.text, _patches(veil, page))[len("<html><p>") : -len("</p>")]
            rules |= {f">{word}": f">{new}", f"{word}</": f"{new}</"} if new != word else {}
    return dict(sorted(rules.items(), key=lambda rule: -len(rule[0]))[:MAX_RULES])


def applied(rules: Mapping[str, str], text: str) -> str:
    """What nginx makes of a text. It ignores letter case."""
    new = {old.lower(): new for old, new in reversed(list(rules.items()))}
    pattern = re.compile("|".join(map(re.escape, rules)) or "(?!)", re.I | re.A)
    return pattern.sub(lambda found: new[found[0].lower()], text)


def _patches(veil: Veil, banner: Banner) -> list[Patch]:
    patches = veil.rewriter.patches(banner)
    # The config is UTF-8, so in a page of another charset it can match only ASCII.
    is_utf8 = banner.text.encode(errors="replace") == banner.body
    return [p for p in patches if is_utf8 or banner.text[p.start : p.end].isascii()]


def _rules(text: str, patches: Sequence[Patch], reach: int) -> Iterator[tuple[str, str]]:
    """Edits whose surroundings touch go into one rule, since nginx's matches cannot overlap."""
    spans: list[tuple[int, int]] = []
    for start, end, _ in patches:
        before = _BEFORE.search(text[max(start - reach, 0) : start])
        after = _AFTER.match(text, end, end + reach)
        start, end = start - len(before[0] if before else ""), after.end() if after else end
        if spans and start < spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, end))
    for start, end in spans:
        old, new = text[start:end], _edited(text, patches, start, end)
        if len(new) < _MAX_LENGTH > len(old) and _WRITABLE.fullmatch(old + new):
            yield old, new


def _edited(text: str, patches: Sequence[Patch], start: int, end: int) -> str:
    inside = (p for p in patches if start <= p.start and p.end <= end)
    return patched(text[start:end], (Patch(p.start - start, p.end - start, p.new) for p in inside))


def _is_safe(old: str, new: str, pages: Sequence[tuple[str, list[Patch]]]) -> bool:
    """Wherever the old text stands, does the veil make just this of it?"""
    pattern = re.compile(re.escape(old), re.I | re.A)
    return all(
        _edited(text, patches, *found.span()) == new
        for text, patches in pages
        for found in pattern.finditer(text)
    )
