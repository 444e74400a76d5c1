"""Read a stream of records once, keeping their words and a bounded sample of their bytes."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from bannerveil.banner import Banner
from bannerveil.core.errors import InputError, Notice
from bannerveil.core.identity import LEVELS, Identity, Level
from bannerveil.corpus.record import Record
from bannerveil.learned.reading import Example, example_of

MOST_KEPT, MOST_KEPT_BYTES = 8000, 16 * 1024

_KEYS = {"type": "'type' or 'device_type'", "vendor": "'vendor' or 'brand'", "product": "'product'"}


@dataclass(frozen=True)
class Intake:
    examples: list[Example]
    """The distinct labelled ones."""
    banners: dict[Example, Banner]
    """A random sample of them as they were sent, for the steps that veil banners."""
    levels: list[Level]
    """Those that have two or more labels."""
    records: int

    def kept(self, examples: Iterable[Example]) -> list[Record]:
        """Those of the examples whose bytes are in the sample."""
        return [Record(self.banners[e], e.identity, e.group) for e in examples if e in self.banners]


def take_in(
    records: Iterable[Record], levels: Sequence[Level] | None, seed: int, notice: Notice
) -> Intake:
    """A level that is asked for must be learnable. Without `levels`, at least one must be."""
    examples: dict[Example, None] = {}
    identities: dict[Identity, tuple[Identity, str]] = {}
    sample: list[tuple[Example, Banner]] = []
    chance, count, unlabelled = random.Random(seed), 0, 0
    for count, record in enumerate(records, 1):  # noqa: B007 (it is read after the loop)
        identity, _ = identities.setdefault(record.identity, (record.identity, record.where))
        unlabelled += not identity
        if identity and (example := replace(example_of(record), identity=identity)) not in examples:
            examples[example] = None
            place = len(sample) if len(sample) < MOST_KEPT else chance.randrange(len(examples))
            if place < MOST_KEPT and len(record.banner.data) <= MOST_KEPT_BYTES:
                sample[place : place + 1] = [(example, replace(record.banner))]
    firsts = dict(identities.values())
    problems = {level: _problem(level, firsts) for level in levels or LEVELS}
    usable = [level for level, problem in problems.items() if not problem]
    if not usable or (levels and len(usable) < len(problems)):
        raise InputError(problems.get("vendor") or next(filter(None, problems.values())))
    if unlabelled:
        more = f" (and {unlabelled - 1:,} more like it)" * (unlabelled > 1)
        notice(f"{firsts[Identity()]}{more}: left out, as it has no label")
    for level, problem in problems.items():
        if problem:
            notice(f"no {level} scanners: {problem}")
    return Intake(list(examples), dict(sample), usable, count)


def _problem(level: Level, firsts: dict[Identity, str]) -> str:
    """Why nothing can be learned at a level, given where each identity first occurs."""
    labels = {identity.at(level): where for identity, where in reversed(firsts.items())}
    missing = labels.pop(None, "the corpus")
    if not labels:
        return f"{missing} has no {level} label, nor has any other record; add {_KEYS[level]}"
    if len(labels) == 1:
        [(label, where)] = labels.items()
        return (
            f"{where} has the {level} {label!a}, and no record has another; "
            "add banners of other devices"
        )
    return ""
