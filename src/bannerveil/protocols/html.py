"""The slots of an HTML page, found by a tokenizer that follows the HTML Standard."""

import re
from collections.abc import Container, Iterator

from turbohtml import Token, TokenType, tokenize

from bannerveil.core.slot import SHOWN, Place, Slot, Syntax
from bannerveil.protocols.copied import is_labelled, near_labels
from bannerveil.protocols.script import script_slots
from bannerveil.protocols.style import style_slots
from bannerveil.protocols.tag import shown_slots, tag_slots
from bannerveil.protocols.wanted import Wanted

_FOCUS = frozenset(
    {"h1", "h2", "h3", "h4", "h5", "h6", "a", "b", "strong", "li", "td", "th", "dt", "dd"}
)
_FALLBACK = frozenset({"noscript", "noframes", "noembed", "iframe"})
_VOID = frozenset({"br", "img", "input", "wbr"})
_ISLANDS = frozenset({"svg", "math", "select"})
_JAVASCRIPT = re.compile(r"^\s*$|java|ecma|jscript|livescript|module|json|importmap", re.I)
_COMMENT = re.compile(r"<!--(?:-?>|(.*?)(?:--!?>)?)|<[!/?](.*?)>?", re.S)
CSP_HASH = re.compile(r"'sha(?:256|384|512)-", re.I)
_MAX_DEPTH = 4


def has_hashes(policy: str) -> bool:
    """Does this Content-Security-Policy admit inline scripts or styles by their hash?"""
    return CSP_HASH.search(policy) is not None


def _tokens(text: str) -> Iterator[Token]:
    """Tokens carry a line and a column. With everything on one line, `col` is the offset."""
    return tokenize(text.replace("\n", " ").replace("\r", " "), capture_source=True)


def cuts(text: str) -> list[int]:
    """The offsets of the tags from which a page's slots depend on nothing before."""
    offsets, foreign, near = [], 0, near_labels(text)
    for token in _tokens(text):
        kind, tag = token.type, token.tag
        if kind is TokenType.START_TAG:
            if tag in ("frameset", "template"):  # these change how later tags are read
                break
            if not (foreign or tag in _VOID):
                offsets.append(token.col)
            foreign += tag in _ISLANDS and not token.self_closing
        elif tag in _ISLANDS and foreign:
            foreign -= 1
        elif tag in ("body", "html") and kind is TokenType.END_TAG and not foreign:
            offsets.append(token.col)
    return [at for at in offsets if not (near(at, at + 1) and is_labelled(text, at))]


class HtmlSlots:
    """One pass over a page. Afterwards, `hashed` holds the URLs that have an integrity hash."""

    def __init__(
        self, text: str, wanted: Wanted, spared: Container[str], *, inline_hashes: bool
    ) -> None:
        self._spared = spared
        self.hashed: list[str] = []
        self.inline_hashes = inline_hashes
        self.ends_in_markup = False
        """Whether the page ends with a whole tag, and not inside a script, say."""
        self.open: Token | None = None
        """The start tag whose content the pass is in, while no other tag has followed it."""
        self._text, self._wanted = text, wanted

    def __iter__(self) -> Iterator[Slot]:
        slots = self._slots(0, len(self._text), depth=0)
        return map(self._unless_spared, slots) if self._spared else slots

    def _unless_spared(self, slot: Slot) -> Slot:
        """Shown text that a script or a style reads counts as a value."""
        if slot.place is Place.LABEL:
            selectors = [f"[{slot.note.rpartition(' ')[2]}]"]
        elif slot.place in SHOWN and self.open:
            selectors = [f"#{self.open.attr('id')}", slot.note]
        else:
            return slot
        is_spared = any(selector in self._spared for selector in selectors)
        return slot._replace(place=Place.VALUE) if is_spared else slot

    def _slots(self, base: int, end: int, depth: int) -> Iterator[Slot]:
        text, wanted, at = self._text, self._wanted, base
        for token in _tokens(text[base:end]):
            if (source := token.source) is None:
                continue
            start = base + token.col
            if at < start and wanted(at, start):
                yield from self._content(at, start, depth)
            at, kind = start + len(source), token.type
            if kind is TokenType.START_TAG:
                self._enter(token)
                if wanted(start, at):
                    yield from tag_slots(text, start, at, shown=True)
            elif kind is TokenType.END_TAG:
                self.open = None
            elif kind is TokenType.TEXT:  # a CDATA section, inside SVG or MathML
                yield Slot(start + len("<![CDATA["), at, Place.VALUE, Syntax.CDATA)
            elif kind is TokenType.DOCTYPE:
                yield from self._doctype(start, at)
            elif (comment := _COMMENT.fullmatch(text, start, at)) and comment.lastindex:
                note = "markup" if comment.lastindex == 1 else "bogus"
                yield Slot(*comment.span(comment.lastindex), Place.COMMENT, note=note)
        self.ends_in_markup = self.open is None and not text[at:end].strip()
        if at < end and wanted(at, end):
            yield from self._content(at, end, depth)

    def _enter(self, token: Token) -> None:
        tag = token.tag
        if tag not in _VOID:
            self.open = token
        if tag in ("script", "link") and token.attr("integrity"):
            self.hashed.append(token.attr("src") or token.attr("href") or "")
        elif tag == "meta" and has_hashes(token.attr("content") or ""):
            self.inline_hashes = True

    def _content(self, start: int, end: int, depth: int) -> Iterator[Slot]:
        text, element = self._text, self.open
        tag = (element and element.tag) or ""
        if tag in ("script", "style") and self.inline_hashes:
            yield Slot(start, end, Place.FIXED, note="a Content-Security-Policy hash covers it")
        elif tag == "style":
            yield from style_slots(text, start, end, self._wanted)
        elif element and tag == "script":
            yield from self._script(element, start, end, depth)
        elif tag in _FALLBACK and depth < _MAX_DEPTH and text.find("<", start, end) >= 0:
            yield from self._nested(start, end, depth)
        elif tag in ("xmp", "plaintext"):
            yield Slot(start, end, Place.REPLY, note=tag)
        elif tag == "textarea" or (element and tag == "option" and element.attr("value") is None):
            yield Slot(start, end, Place.VALUE, Syntax.MARKUP, tag)
        else:
            place = Place.TITLE if tag == "title" else Place.FOCUS if tag in _FOCUS else Place.TEXT
            yield from shown_slots(text, start, end, place, tag)

    def _script(self, element: Token, start: int, end: int, depth: int) -> Iterator[Slot]:
        language = element.attr("type") or element.attr("language") or ""
        if _JAVASCRIPT.search(language):
            yield from script_slots(self._text, start, end, self._wanted)
        elif "vbs" in language.lower() or depth >= _MAX_DEPTH:
            yield Slot(start, end, Place.FIXED, note="this script's language has no escapes")
        else:  # a template, whose expressions are evaluated before any reference is decoded
            for slot in self._nested(start, end, depth):
                if slot.place is Place.VALUE and self._text[slot.start] in "{<$":
                    yield slot._replace(place=Place.FIXED, note="a template expression")
                else:
                    yield slot

    def _nested(self, start: int, end: int, depth: int) -> Iterator[Slot]:
        """Raw text that some browser or script will read as markup."""
        outer, self.open = self.open, None
        yield from self._slots(start, end, depth + 1)
        self.open = outer

    def _doctype(self, start: int, end: int) -> Iterator[Slot]:
        if self._wanted(start, end):
            yield Slot(start, end, Place.FIXED, note="the doctype decides how the page is laid out")
