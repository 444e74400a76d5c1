"""Asking one scanner about veiled banners, once each, and telling whether it names the device."""

from collections.abc import Sequence
from functools import lru_cache
from heapq import nlargest

from bannerveil.banner import Banner
from bannerveil.core.edit import Cover
from bannerveil.core.identity import LEVELS, Verdict
from bannerveil.scanners.scanner import Scanner, Scorer
from bannerveil.search.outcome import Answer
from bannerveil.spaces.lexicon import WORD
from bannerveil.veil import Veil

_RIVALS = 24


class RuleJudge:
    """Rules name the device whenever they name anything, unless our own words misled them."""

    def __init__(self, scanner: Scanner, originals: Sequence[Banner]) -> None:
        self._scanner = scanner
        self.asked: dict[Banner, Verdict] = {}
        self.ask(originals)
        self.identities = [self.asked[banner].identity for banner in originals]

    def ask(self, banners: Sequence[Banner]) -> None:
        if new := [banner for banner in dict.fromkeys(banners) if banner not in self.asked]:
            self.asked.update(zip(new, self._scanner.identify(new), strict=True))

    def answer(self, index: int, veiled: Banner, veil: Veil) -> Answer:
        verdict = self.asked[veiled]
        labels = {level: label for level in LEVELS if (label := verdict.identity.at(level))}
        if labels and _planted(veil).intersection(WORD.findall(" ".join(verdict.evidence).lower())):
            if veil.cover and veil.cover.decoy:  # the user may choose a decoy of the same type
                labels.pop("type", None)
            labels = {
                level: label
                for level, label in labels.items()
                if any(identity.at(level) == label for identity in self.identities)
            }
        return Answer(self._scanner, index, verdict, len(labels), float(bool(labels)))


class ScorerJudge:
    """A classifier names the device when it repeats the label that it gave without a veil."""

    def __init__(self, scorer: Scorer, originals: Sequence[Banner]) -> None:
        self._scorer = scorer
        self.asked: dict[Banner, tuple[Sequence[float], list[int]]] = {}
        """Each banner's confidences, and the columns of the highest, in order."""
        self.ask(originals)
        self.identities = [self._verdict(banner).identity for banner in originals]
        first = [self.asked[banner] for banner in originals]
        # A wrong guess at an error page must not be turned into the right one.
        _, (surest, *_) = max(first, key=lambda asked: max(asked[0]))
        also = {surest} if len(scorer.labels) > 2 else set()
        self._own = [{order[0], *also} for _, order in first]

    def ask(self, banners: Sequence[Banner]) -> None:
        if new := [banner for banner in dict.fromkeys(banners) if banner not in self.asked]:
            for banner, row in zip(new, self._scorer.confidences(new), strict=True):
                self.asked[banner] = row, nlargest(_RIVALS, range(len(row)), key=row.__getitem__)

    def answer(self, index: int, veiled: Banner, veil: Veil) -> Answer:
        row, order = self.asked[veiled]
        own, labels = self._own[index], self._scorer.labels
        rivals = [(labels[column], row[column]) for column in order if column not in own]
        confidence = max(row[column] for column in own)
        named = int(order[0] in own)
        return Answer(self._scorer, index, self._verdict(veiled), named, confidence, rivals)

    def _verdict(self, banner: Banner) -> Verdict:
        row, (best, *_) = self.asked[banner]
        return Verdict.of(self._scorer.level, self._scorer.labels[best], row[best])


def judge_for(scanner: Scanner, originals: Sequence[Banner]) -> RuleJudge | ScorerJudge:
    if isinstance(scanner, Scorer):
        return ScorerJudge(scanner, originals)
    return RuleJudge(scanner, originals)


@lru_cache(maxsize=16)
def _planted(veil: Veil) -> frozenset[str]:
    """The words that this veil writes, beyond those of the plain cover."""
    written = " ".join([str(veil.cover or ""), *(edit.to for edit in veil.edits)])
    return frozenset(WORD.findall(written.lower())) - set(WORD.findall(str(Cover()).lower()))
