"""The banners that an evaluation uses: held out from training, and spread over the groups."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from random import Random

from bannerveil.browser import is_page
from bannerveil.core.identity import Level
from bannerveil.corpus.record import Record
from bannerveil.evaluate.bench import Bench
from bannerveil.evaluate.experiments import Experiment

_FULL_PAGE = 512


class Samples:
    """Experiments with the same targets get the same banners, so their rows compare directly."""

    def __init__(self, bench: Bench, records: Sequence[Record], seed: int, largest: float) -> None:
        self._bench, self._records, self._seed, self._largest = bench, records, seed, largest
        self.trained_on = 0
        """How many were left out because the models had seen them: the corpus is another."""
        self._held_out: dict[Level, list[Record]] = {}
        self._right: dict[tuple[str, Level, Record], bool] = {}

    def held_out(self, level: Level) -> list[Record]:
        """One of each group, then a second of each: near-duplicates would fake a tight interval."""
        from bannerveil.learned.split import mark, split

        if level not in self._held_out:
            test = split(self._records, level, seed=self._bench.split_seed).test
            taught, whole = self._bench.taught(level), len(test)
            test = [record for record in test if mark(record) not in taught]
            self.trained_on += whole - len(test)
            test.sort(key=lambda record: record.banner.data)
            Random(self._seed).shuffle(test)
            seen: Counter[str | None] = Counter()
            turns = {}
            for record in test:
                turns[record] = seen[record.group] if record.group else 0
                seen[record.group] += 1
            self._held_out[level] = sorted(test, key=turns.__getitem__)
        return self._held_out[level]

    def is_right(self, name: str, level: Level, record: Record) -> bool:
        if (key := (name, level, record)) not in self._right:
            self._right[key] = self._bench.is_right(name, level, record.banner, record.identity)
        return self._right[key]

    def banners(self, experiment: Experiment, count: int | None) -> list[Record]:
        """Those that can be veiled, and that the first target gets right."""
        veilable = (r for r in self.held_out(experiment.level) if not r.banner.unchangeable)
        return self._first(experiment, veilable, count)

    def pages(self, experiment: Experiment, count: int) -> list[Record]:
        """Whole pages come before bare titles, which have few pixels to keep."""
        pages = [record for record in self.held_out(experiment.level) if is_page(record.banner)]
        pages.sort(key=lambda record: len(record.banner.body) < _FULL_PAGE)
        return self._first(experiment, pages, count)

    def _first(
        self, experiment: Experiment, records: Iterable[Record], count: int | None
    ) -> list[Record]:
        fitting = (record for record in records if len(record.banner.data) <= self._largest)
        right = (r for r in fitting if self.is_right(experiment.targets[0], experiment.level, r))
        return list(islice(right, count))
