"""Everything that `bannerveil train` makes from one corpus."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bannerveil.core.errors import Notice
from bannerveil.core.identity import LEVELS, Identity, Level
from bannerveil.corpus.record import Record
from bannerveil.learned import store
from bannerveil.learned.informed import Informed
from bannerveil.learned.intake import Intake, take_in
from bannerveil.learned.keywords import keyword_rules
from bannerveil.learned.lexicon import build_lexicon
from bannerveil.learned.networks import ARCHITECTURES, Architecture
from bannerveil.learned.opponents import TooFewBanners, harden, inform
from bannerveil.learned.reading import Example
from bannerveil.learned.scanner import LearnedScanner
from bannerveil.learned.split import Split, mark, split
from bannerveil.learned.staging import staged
from bannerveil.learned.training import Schedule, train_scanner
from bannerveil.learned.veiling import veiled_copies
from bannerveil.scanners.plain import write_rules
from bannerveil.spaces.lexicon import FILE_NAME, Lexicon

Splits = dict[Level, Split[Example]]


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: int = 0
    split_seed: int = 0
    """Apart from `seed`, so that scanners with other weights can be tested on the same banners."""
    levels: Sequence[Level] | None = None
    """None means every level that the corpus can teach."""
    architectures: Sequence[Architecture] = ARCHITECTURES
    schedule: Schedule = field(default_factory=Schedule)
    opponents: bool = True
    """Whether to train the robust and the informed scanner, which takes about half the time."""


@dataclass(frozen=True)
class Accuracy:
    scanner: str
    level: Level
    labels: int
    held_out: int
    accuracy: float | None
    """None where no label has a banner to spare."""


@dataclass(frozen=True)
class Summary:
    records: int
    scanners: list[Accuracy]
    keyword_rules: int
    lexicon_words: int
    informed: str | None
    """The scanner whose layers the detector reads, if one was fitted."""


def train_suite(
    records: Iterable[Record],
    folder: store.Folder,
    settings: Settings | None = None,
    *,
    progress: bool = False,
    notice: Notice = warnings.warn,
) -> Summary:
    """Train, test and save. The folder's earlier models stay until all the new ones are ready."""
    settings = settings or Settings()
    with staged(Path(folder)) as draft:
        intake = take_in(records, settings.levels, settings.seed, notice)
        splits = {
            level: split(intake.examples, level, seed=settings.split_seed)
            for level in intake.levels
        }
        scanners = [
            train_scanner(
                parts.train,
                architecture,
                level,
                seed=settings.seed,
                schedule=settings.schedule,
                progress=progress,
            )
            for level, parts in splits.items()
            for architecture in dict.fromkeys(settings.architectures)
        ]
        lessons = _without_held_out_labels(splits)
        leading = {scanner.level: scanner for scanner in reversed(scanners)}
        lexicon = build_lexicon(
            lessons, [leading[level] for level in splits], seed=settings.seed, progress=progress
        )
        lexicon.save(draft / FILE_NAME)
        if rules := keyword_rules(lessons, seed=settings.seed):
            write_rules(draft / store.KEYWORDS, rules)

        informed = None
        if settings.opponents:
            target = leading.get("vendor", scanners[0])
            train = splits[target.level].train
            robust, informed = _opponents(
                target, train, intake, lexicon, settings, progress, notice
            )
            scanners.append(robust)
        taught = {str(level): " ".join(map(mark, parts.train)) for level, parts in splits.items()}
        store.save_models(draft, scanners, informed, settings.seed, settings.split_seed, taught)
    return Summary(
        intake.records,
        [_accuracy(scanner, splits[scanner.level].test) for scanner in scanners],
        len(rules),
        len(lexicon.neighbours),
        informed.scanner.name if informed else None,
    )


def _opponents(
    target: LearnedScanner,
    train: Sequence[Example],
    intake: Intake,
    lexicon: Lexicon,
    settings: Settings,
    progress: bool,
    notice: Notice,
) -> tuple[LearnedScanner, Informed | None]:
    seed, schedule, kept = settings.seed, settings.schedule, intake.kept(train)
    copies = veiled_copies(kept, target, lexicon, seed=seed, progress=progress)
    robust = harden(target, train, copies, seed=seed, schedule=schedule, progress=progress)
    try:
        return robust, inform(
            target.level, train, kept, copies, seed=seed, schedule=schedule, progress=progress
        )
    except TooFewBanners as error:
        notice(f"no informed scanner: {error}")
        return robust, None


def _without_held_out_labels(splits: Splits) -> list[Example]:
    """A banner may be in training at one level and held out at another."""
    taught = {level: dict.fromkeys(parts.train) for level, parts in splits.items()}

    def known(example: Example, level: Level) -> str | None:
        return example.identity.at(level) if example in taught.get(level, ()) else None

    return [
        Example(example.text, Identity(*(known(example, level) for level in LEVELS)), example.group)
        for example in {example: None for examples in taught.values() for example in examples}
    ]


def _accuracy(scanner: LearnedScanner, test: Sequence[Example]) -> Accuracy:
    share = sum(scanner.correct(test)) / len(test) if test else None
    return Accuracy(scanner.name, scanner.level, len(scanner.labels), len(test), share)
