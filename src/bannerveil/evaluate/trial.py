"""One experiment on one banner. It is a pure function, so it may run anywhere, or twice."""

import hashlib
import time
from base64 import b64encode
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from bannerveil.banner import Banner
from bannerveil.core.edit import Action
from bannerveil.evaluate.bench import RULES, Bench, Sources, bench_for
from bannerveil.evaluate.experiments import VARIANTS, Experiment, Start
from bannerveil.planner import plan
from bannerveil.scanners.blackbox import BlackBox
from bannerveil.scanners.folding import fold
from bannerveil.scanners.scanner import Scanner, Scorer
from bannerveil.search.problem import Problem
from bannerveil.search.run import solved
from bannerveil.search.similarity import distance, word_set
from bannerveil.spaces.lexicon import default_lexicon
from bannerveil.veil import Veil

CUTS = (2, 4, 6)
"""A veil is also read with only this many of its edits, for the paper's table on filtering."""


@dataclass(frozen=True)
class Job:
    sources: Sources
    fingerprint: str
    experiment: Experiment
    readers: tuple[str, ...]
    banner: Banner
    truth: str
    seed: int
    cut: bool = False
    watched: bool = False
    """Whether the detectors read it too."""
    shown: bool = False
    """Whether a browser will open it."""

    @property
    def key(self) -> str:
        """The same for the same work, wherever the files lie."""
        placeless = vars(self) | {"sources": None, "banner": replace(self.banner, origin="")}
        return hashlib.sha256(ascii(placeless).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Trial:
    """Plain data, as the journal keeps it."""

    said: dict[str, list[str]]
    """For each reader, its label of the original, of each cut if any, and of the veiled banner."""
    suspicion: dict[str, list[float]]
    """For each detector, how far above its threshold it puts the original and the veiled banner."""
    queries: int
    distance: float
    edits: dict[str, int]
    seconds: float
    page: str = ""
    """The veiled banner in base64, if a browser will open it."""


def run_trial(job: Job) -> Trial:
    bench = bench_for(job.sources, job.fingerprint)
    banner = replace(job.banner)  # a copy, so that no trial finds it already parsed
    start, veil, queries, seconds = _searched(bench, job, banner)
    cuts = [replace(veil, edits=veil.edits[:count]) for count in CUTS if job.cut]
    read = [banner, *(each.apply(banner) for each in [*cuts, veil])]
    watching = bench.detectors.items() if job.watched else ()
    return Trial(
        said={
            name: bench.said(name, job.experiment.level, read, job.truth) for name in job.readers
        },
        suspicion={
            name: [score - each.threshold for score in each.suspicion([banner, read[-1]])]
            for name, each in watching
        },
        queries=queries,
        distance=distance(word_set(banner), word_set(read[-1])),
        edits=_edits(start, veil),
        seconds=seconds,
        page=b64encode(read[-1].data).decode() if job.shown else "",
    )


def _searched(bench: Bench, job: Job, banner: Banner) -> tuple[Veil, Veil, int, float]:
    experiment, strategy = job.experiment, VARIANTS[job.experiment.strategy]
    targets = [each for name in experiment.targets for each in bench.scanners(name)]
    if experiment.black_box:
        targets = [_boxed(target, banner.protocol) for target in targets]
    lexicon = default_lexicon() if experiment.black_box else bench.lexicon
    shadows = [s for s in bench.learned.values() if s.level == experiment.level][:1]
    began = time.thread_time()
    start = (
        plan([banner], [], seed=job.seed) if experiment.start is Start.PLAN else Veil(cover=None)
    )
    if not experiment.queried:
        return start, start, 0, time.thread_time() - began
    problem = Problem(
        start,
        [banner],
        targets,
        limit=strategy.limit,
        lexicon=lexicon,
        shadows=shadows if RULES in experiment.targets else (),
        stealth=bench.detectors["informed"] if experiment.stealth else None,
    )
    veil = solved(problem, strategy, Random(b"%d %s" % (job.seed, banner.data)))
    return start, veil, problem.queries, time.thread_time() - began


def _boxed(scanner: Scanner, protocol: str) -> Scanner:
    assert isinstance(scanner, Scorer)

    def predict_proba(sent: list[bytes]) -> list[list[float]]:
        return list(map(list, scanner.confidences(list(map(partial(Banner, protocol), sent)))))

    return BlackBox(predict_proba, scanner.labels, level=scanner.level)


def _edits(start: Veil, veil: Veil) -> dict[str, int]:
    """What the search added: respelt words are visual edits, and other words semantic ones."""
    added = [edit for edit in veil.edits if edit not in start.edits]
    others = [e.to for e in added if e.action is Action.REPLACE and fold(e.to) != e.word]
    return {
        "visual": len(added) - len(others),
        "semantic": len(others) + (veil.cover != start.cover),
    }
