"""The slots of XML and SVG. Only SVG text is for people: the rest is data for programs."""

import re
from collections.abc import Iterator

from bannerveil.core.slot import Place, Slot, Syntax
from bannerveil.protocols.tag import tag_slots
from bannerveil.protocols.wanted import Wanted

_TOKEN = re.compile(
    r"<!--(?P<comment>.*?)(?:-->|\Z)"
    r"|<!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)"
    r"|<\?(?P<instruction>.*?)(?:\?>|\Z)"
    r"""|<!(?P<declaration>(?:[^"'<>\[]++|"[^"<]*+"|'[^'<]*+')*+)"""
    r"""|(?P<tag><(?P<name>[^\s<>/]*+)(?:[^"'<>]++|"[^"<]*+"|'[^'<]*+')*+>?)"""
    r"|(?P<text>[^<]++)",
    re.S,
)
_SVG_TEXT = frozenset({"text", "tspan", "textPath", "title", "desc", "a"})


def cuts(text: str) -> list[int]:
    """The offsets of the start tags, from which the slots depend on nothing before."""
    tags = (token for token in _TOKEN.finditer(text) if token.lastgroup == "tag")
    return [tag.start() for tag in tags if tag["name"]]


def xml_slots(text: str, wanted: Wanted, *, svg: bool = False) -> Iterator[Slot]:
    element = ""
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup or ""
        start, end = token.span(kind)
        if kind == "tag":
            element = token["name"].rpartition(":")[2]
        if kind == "comment":
            yield Slot(start, end, Place.COMMENT, note="markup")
        elif not wanted(start, end):
            continue
        elif kind == "tag":
            yield from tag_slots(text, start, end, shown=False)
        elif kind == "text":
            place = Place.TEXT if svg and element in _SVG_TEXT else Place.VALUE
            yield Slot(start, end, place, Syntax.MARKUP, element)
        elif kind == "cdata":
            yield Slot(start, end, Place.VALUE, Syntax.CDATA, element)
        elif text.startswith("xml-stylesheet", start):  # its pseudo-attributes allow references
            yield from tag_slots(text, token.start(), end, shown=False)
        else:
            yield Slot(start, end, Place.FIXED, note="an XML declaration has no other spelling")
