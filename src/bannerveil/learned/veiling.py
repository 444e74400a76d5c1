"""Veil labelled banners, as lessons for the scanners that know about veils."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tqdm import tqdm

from bannerveil.banner import Banner
from bannerveil.corpus.record import Record
from bannerveil.learned.reading import Example, example_of, text_of
from bannerveil.learned.scanner import LearnedScanner
from bannerveil.planner import plan
from bannerveil.search.run import search
from bannerveil.spaces.lexicon import Lexicon
from bannerveil.veil import Veil

PLAN = "plan"
"""Beside the strategies' names: all three layers, as `bannerveil plan` makes them."""
MIXTURE = (
    ("default", "swarm"),
    (PLAN, "textfooler"),
    ("default", "shadow"),
    (PLAN, "heuristic"),
    ("default", "random"),
)
"""Banners take turns, and each gets one veil of ours and one of the paper's."""

_MOST_BANNERS = 3000
# These rewrite a banner hundreds of times, so they get only the short ones.
_SLOW, _MOST_BYTES_IF_SLOW = frozenset({"swarm", "textfooler", "heuristic"}), 1024


@dataclass(frozen=True, slots=True)
class Veiled:
    source: Example
    text: str


def veiled_copies(
    records: Iterable[Record],
    target: LearnedScanner,
    lexicon: Lexicon,
    *,
    turns: Sequence[Sequence[str]] = MIXTURE,
    seed: int = 0,
    progress: bool = False,
) -> list[Veiled]:
    """Veils against `target`, won or lost. A copy that reads the same as its source is left out."""
    chosen = [record for record in records if not record.banner.unchangeable]
    chosen = random.Random(seed).sample(chosen, min(len(chosen), _MOST_BANNERS))
    copies = []
    for turn, record in enumerate(tqdm(chosen, "veiling", leave=False, disable=not progress)):
        source, banner = example_of(record), record.banner
        texts = dict.fromkeys(
            text_of(_veil(banner, strategy, target, lexicon, seed + turn).apply(banner))
            for strategy in turns[turn % len(turns)]
            if strategy not in _SLOW or len(banner.data) <= _MOST_BYTES_IF_SLOW
        )
        copies += [Veiled(source, text) for text in texts if text != source.text]
    return copies


def _veil(
    banner: Banner, strategy: str, target: LearnedScanner, lexicon: Lexicon, seed: int
) -> Veil:
    if strategy == PLAN:
        return plan([banner], [target], seed=seed)
    return search(
        Veil(cover=None),
        [banner],
        [target],
        strategy=strategy,
        seed=seed,
        lexicon=lexicon,
        shadows=[target],
    )
