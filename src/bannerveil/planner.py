"""Planning: from one device's banners to its veil, in three layers."""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bannerveil.banner import Banner
from bannerveil.core.edit import Cover, Edit, Look
from bannerveil.core.errors import InputError
from bannerveil.names.find import find_names
from bannerveil.names.spared import spared
from bannerveil.names.words import parts
from bannerveil.rewrite.matcher import squashed
from bannerveil.scanners.detector import Detector
from bannerveil.scanners.load import default_scanners
from bannerveil.scanners.scanner import Scanner
from bannerveil.search.run import search
from bannerveil.spaces.lexicon import Lexicon
from bannerveil.veil import Veil

GIVEN = "given by you"


def plan(
    banners: Iterable[Banner],
    against: Sequence[Scanner] | None = None,
    *,
    look: Look | str = Look.INVISIBLE,
    names: Iterable[str] = (),
    keep: Iterable[str] = (),
    decoy: str | None = None,
    strategy: str = "default",
    seed: int | None = None,
    stealth: Detector | None = None,
    lexicon: Lexicon | None = None,
) -> Veil:
    """A veil for one device, from its banners in any protocols.

    `against` are the scanners to defeat: by default our own rules, and Nmap's if it is installed.
    `names` are more words to hide, and `keep` words that an app needs. The same `seed` gives the
    same veil. With `stealth`, the veil should also escape that detector's notice. A `lexicon`
    made from the scanners' own kind of corpus offers better words to borrow than the shipped one.
    """
    banners = list(dict.fromkeys(banners))
    if not banners:
        raise InputError("there are no banners to plan from; give an address or a saved reply")
    if not all(isinstance(banner, Banner) for banner in banners):
        raise TypeError("plan takes a list of Banners; make each with Banner.parse(raw)")
    scanners = default_scanners() if against is None else against
    if not isinstance(scanners, Sequence) or not all(hasattr(s, "identify") for s in scanners):
        raise TypeError("'against' takes a list of scanners; wrap a classifier in BlackBox")
    cover = Cover()
    if decoy:
        from bannerveil.decoy import cover_for

        cover = cover_for(decoy, scanners)
    edits = [*_given(_words(names, "names")), *find_names(banners)]
    veil = Veil(
        edits=tuple(replace(edit, to=edit.to or cover.decoy) for edit in edits),
        look=Look(look),
        cover=cover,
        keep=_words(keep, "keep"),
        salt=_salt(banners, seed),
    )
    veil = replace(
        veil, hashed=_hashed_paths(veil, banners), spared=spared(banners, veil.rewriter.matcher)
    )
    veilable = [banner for banner in banners if not banner.unchangeable]
    return search(
        veil,
        veilable,
        scanners,
        strategy=strategy,
        seed=seed or 0,
        stealth=stealth,
        lexicon=lexicon,
    )


def _words(given: Iterable[str], option: str) -> tuple[str, ...]:
    words = [" ".join(word.split()) for word in ([given] if isinstance(given, str) else given)]
    for word in words:
        if len(squashed(word)) < 2:
            raise InputError(f"{word!a} in '{option}' needs two or more letters or digits")
    return tuple(dict.fromkeys(words))


def _given(names: Iterable[str]) -> list[Edit]:
    words = dict.fromkeys(word for name in names for word in (name, *parts(name)))
    return [Edit(word, why=GIVEN) for word in words]


def _salt(banners: Sequence[Banner], seed: int | None) -> str:
    if seed is None:
        return secrets.token_hex(8)
    return hashlib.sha256(b"%d %s" % (seed, banners[0].data)).hexdigest()[:16]


def _hashed_paths(veil: Veil, banners: Iterable[Banner]) -> tuple[str, ...]:
    rewritten = (
        veil.rewriter.body(banner.kind, banner.head, banner.body, banner.path)
        for banner in banners
        if banner.head and "integrity" in banner.text.lower()
    )
    return tuple(sorted({path for page in rewritten for path in page.hashed}))
