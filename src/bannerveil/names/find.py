"""The veil's second layer: an edit for every word that gives the device away."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise

from bannerveil import catalogue
from bannerveil.banner import Banner
from bannerveil.core.edit import Edit
from bannerveil.core.slot import FREE, PARSED, SHOWN, Passage, Place
from bannerveil.names.evidence import (
    Evidence,
    Weight,
    evidence_in,
    evidence_in_code,
    unlabelled_prose,
)
from bannerveil.names.landmarks import landmarks
from bannerveil.names.words import MODEL, TOKEN, VERSION, is_ordinary, is_serial, is_striking, parts
from bannerveil.protocols.content import Kind
from bannerveil.protocols.copied import CODE
from bannerveil.protocols.wanted import nothing
from bannerveil.rewrite.matcher import Matcher, squashed

Lookup = Callable[[str], Iterable[catalogue.Mention]]

NEUTRAL_VERSION = "1.0"

_JOINER = "\N{WORD JOINER}"
_JOINED = re.compile(r"[\d_]")
_TITLE = frozenset({Place.TITLE})
_UNCOPIED = FREE | _TITLE
_NO_PROSE = frozenset({Kind.SCRIPT, Kind.STYLE, Kind.DATA, Kind.ICON})
# Scripts tell a login page or an error by these words of its title.
_SIGNALS = frozenset(
    {"login", "logon", "log", "sign", "in", "to", "redirect", "error", "not", "found", "page"}
    | {"unauthorized", "forbidden", "moved", "bad", "request", "home", "index", "status"}
)
_ROLES = {
    "vendor": "a known maker",
    "line": "a known product line",
    "model": "a known model",
    "software": "known server software",
}
_MAX_MODELS = 6
"""More model numbers than this in a page's prose are a table of something else."""


def find_names(banners: Iterable[Banner], lookup: Lookup | None = None) -> list[Edit]:
    """The names in one device's banners. `lookup` stands in for the catalogue."""
    found: dict[str, Edit] = {}
    for banner in (distinct := list(dict.fromkeys(banners))):
        for edit in _names(banner, lookup or catalogue.mentions):
            known = found.setdefault(key := squashed(edit.word), edit)
            if known.places and not (edit.places and edit.places <= known.places):
                found[key] = edit
    names = [edit for key, edit in found.items() if len(key) > 1]
    matcher = Matcher(edit for edit in names if not edit.places)
    compounds = [edit for edit in _compounds(distinct, matcher) if squashed(edit.word) not in found]
    return [*names, *compounds, *landmarks(distinct, matcher)]


def _compounds(banners: list[Banner], names: Matcher) -> Iterator[Edit]:
    """A name joined to digits is spared as a possible password, unless it is known as a whole."""
    pages = [banner for banner in banners if banner.kind is Kind.HTML]
    prose = " ".join(text for page in pages for text in unlabelled_prose(page.passages))
    for code in dict.fromkeys(CODE.findall(prose)):
        if _JOINED.search(code) and len(code) < 64 and names.find(code):
            yield Edit(code.strip("._@!#$%*+-"), why="built on a name")


def _names(banner: Banner, lookup: Lookup) -> Iterator[Edit]:
    is_code = banner.kind in _NO_PROSE
    passages = banner.read(nothing) if is_code else banner.passages
    if banner.unchangeable:
        passages = (Passage(banner.text, Place.REPLY, banner.protocol),)
    if any(_JOINER in passage.text for passage in passages):  # veiled: its pieces are no names
        passages = tuple(p._replace(text=_unjoined(p.text)) for p in passages)
    evidence = [*evidence_in(passages)]
    code = banner.text if banner.kind is not Kind.ICON and "\0" not in banner.text[:512] else ""
    evidence += evidence_in_code(code)

    prominent = "\n".join(item.text for item in evidence)
    prose = "\n".join(p.text for p in passages if p.place in SHOWN | FREE or p.place is Place.VALUE)
    head = bytes(banner.head).decode("latin-1") if banner.head else ""
    yield from _listed(lookup(prominent), prominent=True)
    yield from _listed(lookup(f"{prose}\n{head}"))
    # Minified code is full of chance strings in the shape of a model number.
    yield from _listed(mention for mention in lookup(code) if mention.role != "model")

    body = "\n".join(unlabelled_prose(passages))
    for item in evidence:
        yield from _unlisted(item, body)
    shapes = dict.fromkeys(MODEL.findall(body))
    if len(models := [word for word in shapes if not is_ordinary(word)]) <= _MAX_MODELS:
        yield from (Edit(word, why="shaped like a model number") for word in models)
    for passage in passages:
        if passage.place is Place.TITLE:
            yield from _title_phrases(passage.text[:200])


def _unjoined(text: str) -> str:
    return " ".join(word for word in text.split(" ") if _JOINER not in word)


def _listed(mentions: Iterable[catalogue.Mention], *, prominent: bool = False) -> Iterator[Edit]:
    makers = []
    for word, role, vendor, _, is_ambiguous in mentions:
        if is_ordinary(word) and (role == "software" or not prominent):
            continue
        if prominent or not is_ambiguous:
            yield Edit(word, why=_ROLES[role])
        if prominent and vendor and not is_ambiguous:
            makers.append(Edit(vendor, why=f"the maker of {word}"))
    yield from makers


def _unlisted(evidence: Evidence, body: str) -> Iterator[Edit]:
    text, weight, why = evidence
    tokens = TOKEN.findall(text)
    if weight is Weight.WHOLE and (len(tokens) > 1 or is_striking(text)) and "\n" not in text:
        yield Edit(text.strip(), why=why)
    for before, token in pairwise(["", *tokens]):
        if is_ordinary(token) or (weight is Weight.STRIKING and not is_striking(token)):
            continue
        if VERSION.fullmatch(token):
            # "1.0" alone may be anything, while "5.55.1" is this firmware.
            places = frozenset() if len(token) > 4 else _UNCOPIED
            yield Edit(token, places=places, to=NEUTRAL_VERSION, why=f"a version {why}")
        elif is_serial(token) or (len(token) < 3 and token.upper() != token):
            yield Edit(token, places=_UNCOPIED, why=why)
        elif token.isdecimal() and token not in body:  # elsewhere it may be a port or a PIN
            yield Edit(token, places=_UNCOPIED | PARSED - {Place.COOKIE}, why=why)
            yield from [Edit(f"{before} {token}", why=why)] if before else ()
        else:
            yield from (Edit(word, why=why) for word in (token, *parts(token)))


def _title_phrases(title: str) -> Iterator[Edit]:
    """Search engines index the title, and even one as plain as "Web Viewer" picks out a maker."""
    for ordinary, group in groupby(TOKEN.findall(title), key=is_ordinary):
        for telling, words in groupby(group, key=_is_telling):
            if ordinary and telling:
                yield Edit(" ".join(words), places=_TITLE, why="in the title")


def _is_telling(word: str) -> bool:
    return word[0].isalpha() and word.lower() not in _SIGNALS
