"""Anyone's own classifier, as a scanner."""

import math
from collections.abc import Callable, Iterable, Sequence

from bannerveil.banner import Banner
from bannerveil.core.errors import InputError
from bannerveil.core.identity import LEVELS, Level, Verdict
from bannerveil.core.table import suggestion

Predict = Callable[[list[bytes]], Iterable[Iterable[float]]]

_ROUNDING = 1e-3


class BlackBox:
    """Wraps a function from banners, as bytes, to one row of probabilities each.

    Rows may be lists, a numpy array or a tensor; their columns are in the order of `labels`.
    """

    def __init__(
        self,
        predict_proba: Predict,
        labels: Iterable[object],
        *,
        level: Level = "vendor",
        name: str = "black box",
    ) -> None:
        self._predict = predict_proba
        self.labels = tuple(map(str, labels))
        self.level, self.name = level, name
        if level not in LEVELS:
            raise InputError(f"{name}: unknown level {level!a}; {suggestion(level, LEVELS)}")
        if len(self.labels) < 2 or len(set(self.labels)) < len(self.labels):
            raise InputError(f"{name}: give two or more labels, all different, one for each column")

    def confidences(self, banners: Sequence[Banner]) -> list[list[float]]:
        if not banners:
            return []
        answer = self._predict([bytes(banner) for banner in banners])
        try:
            rows = [[float(value) for value in row] for row in answer]
        except (TypeError, ValueError) as error:
            raise self._misshapen("something other than rows of numbers") from error
        if len(rows) != len(banners):
            raise self._misshapen(f"{len(rows)} rows for {len(banners)} banners")
        for row in rows:
            if len(row) != len(self.labels):
                raise self._misshapen(f"a row of {len(row)} for {len(self.labels)} labels")
            if not math.isfinite(sum(row)) or min(row) < -_ROUNDING or max(row) > 1 + _ROUNDING:
                raise self._misshapen("a number outside 0 to 1 (apply softmax to logits)")
        return rows

    def identify(self, banners: Sequence[Banner]) -> list[Verdict]:
        return [likeliest(row, self.labels, self.level) for row in self.confidences(banners)]

    def _misshapen(self, what: str) -> InputError:
        return InputError(
            f"{self.name} returned {what}; "
            "return one row for each banner, with one probability for each label"
        )


def likeliest(row: Sequence[float], labels: Sequence[str], level: Level) -> Verdict:
    """A classifier's verdict, from its confidence in each label."""
    best = max(range(len(row)), key=row.__getitem__)
    return Verdict.of(level, labels[best], row[best])
