"""Train the two scanners that know about veils: one sees through them, and one notices them."""

import random
from collections.abc import Sequence
from dataclasses import replace

from bannerveil.core.errors import InputError
from bannerveil.core.identity import Identity, Level
from bannerveil.corpus.record import Record
from bannerveil.learned.informed import VEILED_LABEL, Informed, fit_detector
from bannerveil.learned.reading import Example, example_of
from bannerveil.learned.scanner import LearnedScanner
from bannerveil.learned.split import groups_of, split
from bannerveil.learned.training import Schedule, train_scanner
from bannerveil.learned.veiling import Veiled

_UNSEEN = 0.4
_FEWEST = 20


class TooFewBanners(InputError):
    """The corpus is enough for a scanner, but not to fit and calibrate a detector."""


def harden(
    scanner: LearnedScanner,
    examples: Sequence[Example],
    copies: Sequence[Veiled],
    *,
    seed: int = 0,
    schedule: Schedule | None = None,
    progress: bool = False,
) -> LearnedScanner:
    """Adversarial training: the scanner afresh, also on veiled `copies` with their true labels."""
    lessons = [*examples, *(Example(copy.text, copy.source.identity) for copy in copies)]
    architecture, level = scanner.architecture, scanner.level
    trained = train_scanner(
        lessons, architecture, level, seed=seed, schedule=schedule, progress=progress
    )
    return replace(trained, role="robust")


def inform(
    level: Level,
    examples: Sequence[Example],
    records: Sequence[Record],
    copies: Sequence[Veiled],
    *,
    seed: int = 0,
    schedule: Schedule | None = None,
    progress: bool = False,
) -> Informed:
    """Train a CNN on most groups of `examples`, then fit and calibrate a detector on the others.

    `records` are some or all of the same banners with their bytes, and `copies` were made of them.
    """
    parts = split(examples, level, seed=seed, share=_UNSEEN)
    veilable = {example_of(record): not record.banner.unchangeable for record in records}
    unseen = [example for example in parts.test if example in veilable]
    groups = groups_of(unseen)
    names = sorted(set(groups))
    spared = set(random.Random(seed).sample(names, len(names) // 2))
    fitting = [e for e, group in zip(unseen, groups, strict=True) if group not in spared]
    positions = {example: position for position, example in enumerate(fitting)}
    veiled = [(positions[copy.source], copy.text) for copy in copies if copy.source in positions]
    # Banners that cannot be veiled would hardly ever be flagged, and so lower the threshold.
    calibration = [e.text for e in unseen if e not in positions and veilable[e]]
    seen, mark = set(parts.train), Identity(**{level: VEILED_LABEL})
    marked = [Example(copy.text, mark) for copy in copies if copy.source in seen]
    if min(len(calibration), len({position for position, _ in veiled}), len(marked)) < _FEWEST:
        raise TooFewBanners(
            "it needs about 200 HTTP, FTP, Telnet or RTSP banners that are not near-duplicates"
        )
    lessons = [*parts.train, *marked]
    scanner = train_scanner(lessons, "cnn", level, seed=seed, schedule=schedule, progress=progress)
    clean = [example.text for example in fitting]
    return fit_detector(
        replace(scanner, role="informed"), parts.train, clean, veiled, calibration, seed=seed
    )
