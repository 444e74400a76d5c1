"""An evaluation, from a corpus and trained models to its tables."""

import math
from base64 import b64decode
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, replace

from tqdm import tqdm

from bannerveil.core.errors import InputError, MissingExtra, Notice
from bannerveil.corpus.record import Record
from bannerveil.evaluate import tables
from bannerveil.evaluate.bench import RULES, Bench, Sources, bench_for
from bannerveil.evaluate.evaluation import Evaluation, Row, Table
from bannerveil.evaluate.experiments import Experiment, Line, Start, lines
from bannerveil.evaluate.journal import Journal
from bannerveil.evaluate.looks import same_looks
from bannerveil.evaluate.sample import Samples
from bannerveil.evaluate.titles import TITLES
from bannerveil.evaluate.trial import Job, Trial
from bannerveil.evaluate.workers import finished

_ROWS = {"filtering": tables.filtering, "transfer": tables.transfer, "noticed": tables.noticed}


@dataclass(frozen=True, kw_only=True)
class Settings:
    sample: int | None = 200
    """The most banners in a row. None takes all that are held out."""
    pages: int = 10
    """The pages of a row that Chromium opens."""
    largest: int | None = None
    """In kB: larger banners are left out. Algorithm 1 takes thousands of queries on a long page."""
    seed: int = 0
    strategies: Collection[str] = ()
    """Empty means all."""
    only: Collection[str] = tuple(TITLES)
    progress: bool = False


def evaluate(
    records: Sequence[Record],
    sources: Sources,
    journal: Journal,
    settings: Settings,
    *,
    executor: Executor | None = None,
    notice: Notice,
) -> Evaluation:
    fingerprint = sources.fingerprint()
    bench = bench_for(sources, fingerprint)
    samples = Samples(bench, records, settings.seed, 1000 * (settings.largest or math.inf))
    if not sum(len(samples.held_out(scanner.level)) for scanner in bench.learned.values()):
        raise InputError(
            "no labelled banner of this corpus is held out; give the corpus that trained the models"
        )
    if samples.trained_on:
        notice(
            f"this is not the corpus that trained the models: {samples.trained_on:,} test banners "
            "that they had seen are left out, but their near-duplicates may remain"
        )
    layout = lines(bench)
    wanted = {
        key: [line for line in table if _is_chosen(line.experiment, settings.strategies)]
        for key, table in layout.items()
        if key in settings.only
    }
    experiments = {line.experiment for table in wanted.values() for line in table}
    jobs = {
        experiment: [*_jobs(experiment, layout, samples, settings, sources, fingerprint)]
        for experiment in dict.fromkeys(x.experiment for table in layout.values() for x in table)
        if experiment in experiments
    }
    _run([job for some in jobs.values() for _, job in some], journal, executor, settings, notice)
    trials = {
        experiment: [(r, Trial(**journal.entries[job.key])) for r, job in some if not job.shown]
        for experiment, some in jobs.items()
    }
    results = tables.Results(trials, _looks(jobs, journal, settings, notice))
    rows = {
        key: [row for line in table for row in _ROWS.get(key, tables.success)(line, results)]
        for key, table in wanted.items()
    }
    rows["accuracy"] = [*_accuracy(bench, samples)] if "accuracy" in settings.only else []
    rows["lexicon"] = [*tables.lexicon_size(bench.lexicon)] if "lexicon" in settings.only else []
    if not any(rows.values()):
        raise InputError(
            "there is no row to show: 'noticed' needs models with a detector, 'transfer' needs "
            "--unseen, and every row needs banners that its scanner gets right"
        )
    plotted = [x for x in wanted.get("learned", ()) if x.experiment.start is Start.EMPTY]
    return Evaluation(
        settings={
            "banners": len(records),
            "models": str(sources.models),
            "rules": ", ".join(scanner.name for scanner in bench.rules),
            "sample": settings.sample or "all",
            "pages": settings.pages,
            "largest banner, kB": settings.largest or "any",
            "seed": settings.seed,
        },
        tables=tuple(Table(key, *TITLES[key], tuple(rows[key])) for key in TITLES if rows.get(key)),
        edit_counts=tables.edit_counts(_using(plotted, "swarm", "default"), results),
        confusions=tables.confusions(_using(plotted, "swarm"), results),
    )


def _is_chosen(experiment: Experiment, strategies: Collection[str]) -> bool:
    return not strategies or experiment.strategy.partition(",")[0] in strategies


def _using(table: Sequence[Line], *strategies: str) -> list[Line]:
    return [line for line in table if line.experiment.strategy in strategies]


def _jobs(
    experiment: Experiment,
    layout: Mapping[str, Sequence[Line]],
    samples: Samples,
    settings: Settings,
    sources: Sources,
    fingerprint: str,
) -> Iterator[tuple[Record, Job]]:
    """A job serves every table that has its experiment, whichever of them this run asks for."""
    uses = [(key, x.reader) for key in layout for x in layout[key] if x.experiment == experiment]
    keys, readers = {key for key, _ in uses}, tuple(sorted({reader for _, reader in uses}))

    def job(record: Record) -> Job:
        truth = record.identity.at(experiment.level) or ""
        return Job(sources, fingerprint, experiment, readers, record.banner, truth, settings.seed)

    for record in samples.banners(experiment, settings.sample):
        yield record, replace(job(record), cut="filtering" in keys, watched="noticed" in keys)
    if keys - _ROWS.keys():
        for record in samples.pages(experiment, settings.pages):
            yield record, replace(job(record), shown=True)


def _run(
    jobs: Sequence[Job],
    journal: Journal,
    executor: Executor | None,
    settings: Settings,
    notice: Notice,
) -> None:
    left = [job for job in jobs if job.key not in journal.entries]
    if done := len(jobs) - len(left):
        notice(f"resuming: {done:,} of {len(jobs):,} trials are done")
    ended = finished(left, executor)
    for job, trial in tqdm(ended, "trials", len(left), leave=False, disable=not settings.progress):
        journal.add(job.key, asdict(trial))


def _looks(
    jobs: Mapping[Experiment, Sequence[tuple[Record, Job]]],
    journal: Journal,
    settings: Settings,
    notice: Notice,
) -> dict[Experiment, list[bool]]:
    pairs = {
        experiment: [
            (job.banner, replace(job.banner, data=b64decode(journal.entries[job.key]["page"])))
            for _, job in some
            if job.shown
        ]
        for experiment, some in jobs.items()
    }
    try:
        same = same_looks(
            (pair for some in pairs.values() for pair in some), journal, settings.progress
        )
    except (MissingExtra, InputError) as error:
        notice(f"VC is left out: {error}")
        return {}
    return {key: [same[pair] for pair in some if pair in same] for key, some in pairs.items()}


def _accuracy(bench: Bench, samples: Samples) -> Iterator[Row]:
    named = [(name, scanner.level) for name, scanner in bench.learned.items()]
    for name, level in [*named, *dict.fromkeys((RULES, level) for _, level in named)]:
        held_out = samples.held_out(level)
        marks = [(r.banner.protocol, samples.is_right(name, level, r)) for r in held_out]
        yield from tables.accuracy(name, level, marks)
