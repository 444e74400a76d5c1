"""The scanners of one evaluation, loaded alike in every process that takes part."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

from bannerveil.banner import Banner
from bannerveil.core.errors import InputError
from bannerveil.core.files import read_bytes
from bannerveil.core.identity import Identity, Level
from bannerveil.rewrite.matcher import squashed
from bannerveil.scanners.detector import Detector
from bannerveil.scanners.folding import folding
from bannerveil.scanners.load import default_scanners, load_rules
from bannerveil.scanners.nmap import installed_probes
from bannerveil.scanners.scanner import Scanner
from bannerveil.scanners.unusual import UnusualCharacters
from bannerveil.spaces.lexicon import FILE_NAME, Lexicon, default_lexicon

RULES = "rules"
"""The name for all rule scanners together."""
FOLDING, UNSEEN = "folding ", "unseen "
"""Before a name: behind the filter, and from the second folder of models."""

_SHORTEST_PART = 4


@dataclass(frozen=True)
class Sources:
    models: Path
    unseen: Path | None = None
    """Models from another seed, which no search ever queries."""
    rules: tuple[Path, ...] = ()

    def fingerprint(self) -> str:
        """It changes with anything that could change a result, our own code included."""
        paths = (self.models, self.unseen, *self.rules, installed_probes())
        return _digest(
            " ".join([_own_digest(), *(_contents(p) if p else "" for p in paths)]).encode()
        )


class Bench:
    def __init__(self, sources: Sources) -> None:
        from bannerveil.learned import store

        self.sources = sources
        manifest = store.load_manifest(sources.models)
        self.split_seed, self._manifests = manifest.split_seed, [manifest]
        self.learned = {scanner.name: scanner for scanner in store.load_scanners(sources.models)}
        detectors = {"informed": store.load_detector(sources.models)}
        if unseen := sources.unseen:
            self._manifests.append(second := store.load_manifest(unseen))
            if second.seed == manifest.seed:
                raise InputError(
                    f"{unseen} has the same seed as {sources.models}; train it with another --seed"
                )
            if second.split_seed != self.split_seed:
                raise InputError(
                    f"{unseen} and {sources.models} hold out different banners; "
                    "train both on the same corpus with the same --split-seed"
                )
            self.learned |= {UNSEEN + other.name: other for other in store.load_scanners(unseen)}
            detectors[UNSEEN + "informed"] = store.load_detector(unseen)
        self.detectors: dict[str, Detector] = {n: each for n, each in detectors.items() if each}
        self.detectors[UnusualCharacters.name] = UnusualCharacters()
        keywords = [path for path in [sources.models / store.KEYWORDS] if path.is_file()]
        self.rules = [*default_scanners(), *map(load_rules, [*keywords, *sources.rules])]

    @cached_property
    def lexicon(self) -> Lexicon:
        path = self.sources.models / FILE_NAME
        return Lexicon.load(path) if path.is_file() else default_lexicon()

    def taught(self, level: Level) -> set[str]:
        """The marks of the banners that any of the models was trained on."""
        return {mark for each in self._manifests for mark in each.taught.get(level, "").split()}

    def has(self, name: str) -> bool:
        return name == RULES or name.removeprefix(FOLDING) in self.learned

    def scanners(self, name: str) -> list[Scanner]:
        if name.startswith(FOLDING):
            return [folding(scanner) for scanner in self.scanners(name.removeprefix(FOLDING))]
        return self.rules if name == RULES else [self.learned[name]]

    def said(self, name: str, level: Level, banners: Sequence[Banner], truth: str) -> list[str]:
        """Each banner's label, or "". Any rule scanner that is right speaks for them all."""
        columns = [scanner.identify(banners) for scanner in self.scanners(name)]
        labels = ([v.identity.at(level) or "" for v in row] for row in zip(*columns, strict=True))
        if name != RULES:
            return [row[0] for row in labels]
        return [
            truth if any(_agrees(label, truth) for label in row) else max(row) for row in labels
        ]

    def is_right(self, name: str, level: Level, banner: Banner, identity: Identity) -> bool:
        truth = identity.at(level) or ""
        return self.said(name, level, [banner], truth) == [truth]


@lru_cache(maxsize=1)
def bench_for(sources: Sources, fingerprint: str) -> Bench:
    if sources.fingerprint() != fingerprint:
        raise InputError(
            "the models, the rules or bannerveil itself are not the same here as where the run "
            "began; give every worker the same files at the same paths, and run it again"
        )
    return Bench(sources)


@cache
def _own_digest() -> str:
    return _contents(Path(__file__).parent.parent)


def _contents(root: Path) -> str:
    files = (
        [path for path in sorted(root.rglob("*")) if path.is_file()] if root.is_dir() else [root]
    )
    return "".join(_digest(read_bytes(path)) for path in files if "__pycache__" not in path.parts)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _agrees(label: str, truth: str) -> bool:
    """Rules spell labels their own way: "D-Link Systems" is "dlink"."""
    shorter, longer = sorted((squashed(x) for x in (label, truth)), key=len)
    return shorter == longer or (len(shorter) >= _SHORTEST_PART and shorter in longer)
