"""Running a strategy, by its name."""

from collections.abc import Mapping, Sequence
from random import Random

from bannerveil.banner import Banner
from bannerveil.core.errors import InputError
from bannerveil.core.table import suggestion
from bannerveil.scanners.detector import Detector
from bannerveil.scanners.scanner import Scanner, Scorer
from bannerveil.search.baselines import Heuristic, RandomChange, RegexChange, Replay, TextFooler
from bannerveil.search.problem import Problem
from bannerveil.search.shadow import Shadow
from bannerveil.search.strategy import Strategy
from bannerveil.search.swarm import Swarm
from bannerveil.search.thrifty import Thrifty
from bannerveil.spaces.lexicon import Lexicon
from bannerveil.veil import Veil

STRATEGIES: Mapping[str, Strategy] = {
    "default": Thrifty(),
    "swarm": Swarm(),
    "shadow": Shadow(),
    "textfooler": TextFooler(),
    "heuristic": Heuristic(),
    "random": RandomChange(),
    "regex": RegexChange(),
    "replay": Replay(),
}


def strategy_named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise InputError(f"unknown strategy {name!a}; {suggestion(name, STRATEGIES)}")
    return STRATEGIES[name]


def search(
    start: Veil,
    banners: Sequence[Banner],
    scanners: Sequence[Scanner],
    *,
    strategy: str | Strategy = "default",
    seed: int = 0,
    lexicon: Lexicon | None = None,
    shadows: Sequence[Scorer] = (),
    stealth: Detector | None = None,
) -> Veil:
    """`start`, with the further edits after which no scanner names the device, or as few as can be.

    The result is a best effort: the audit says whether it succeeds.
    """
    chosen = strategy_named(strategy) if isinstance(strategy, str) else strategy
    if not banners or not scanners:
        return start
    problem = Problem(
        start,
        banners,
        scanners,
        limit=chosen.limit,
        lexicon=lexicon,
        shadows=shadows,
        stealth=stealth,
    )
    return solved(problem, chosen, Random(seed))


def solved(problem: Problem, strategy: Strategy, random: Random) -> Veil:
    """A strategy that breaks the similarity limit has found nothing."""
    veil = strategy.solve(problem, random)
    return veil if problem.admits(veil) else problem.start
