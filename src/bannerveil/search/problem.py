"""The search problem. It alone queries scanners and counts the queries, and it knows the limit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from bannerveil.banner import Banner
from bannerveil.core.edit import Edit
from bannerveil.core.identity import Identity
from bannerveil.protocols.references import Decoded
from bannerveil.rewrite.matcher import RUN
from bannerveil.scanners.detector import Detector
from bannerveil.scanners.scanner import Scanner, Scorer
from bannerveil.search.judge import judge_for
from bannerveil.search.outcome import Outcome
from bannerveil.search.similarity import is_within, word_set
from bannerveil.spaces.lexicon import Lexicon, default_lexicon
from bannerveil.veil import Veil


class Problem:
    """One device's banners, the scanners to defeat, and the veil to start from.

    `limit` is the least similarity to the banners as `start` leaves them; 0 sets none.
    `shadows` are classifiers of our own, which stand in for scanners that give no confidences.
    """

    def __init__(
        self,
        start: Veil,
        banners: Sequence[Banner],
        scanners: Sequence[Scanner],
        *,
        limit: float = 0.0,
        lexicon: Lexicon | None = None,
        shadows: Sequence[Scorer] = (),
        stealth: Detector | None = None,
    ) -> None:
        self.start, self.banners, self.limit = start, tuple(banners), limit
        self.shadows, self.stealth, self._lexicon = shadows, stealth, lexicon
        self.has_own_lexicon = lexicon is not None
        self._judges = [judge_for(scanner, self.banners) for scanner in scanners]
        self._texts = [_searchable(banner) for banner in self.banners]
        self._touched: dict[str, list[bool]] = {}
        self._veiled: dict[tuple[object, ...], Banner] = {}
        self._word_sets: dict[Banner, frozenset[str]] = {}
        self._suspicion: dict[Banner, float] = {}
        self._outcomes: dict[Veil, Outcome] = {}

    @property
    def queries(self) -> int:
        """Each different banner that a scanner was shown, the originals too. (QN)"""
        return sum(len(judge.asked) for judge in self._judges)

    @property
    def lexicon(self) -> Lexicon:
        return self._lexicon or default_lexicon()

    @property
    def identities(self) -> list[Identity]:
        """All that the scanners said of the device without a veil."""
        return [identity for judge in self._judges for identity in judge.identities]

    def adding(self, edits: Iterable[Edit]) -> Veil:
        return replace(self.start, edits=(*self.start.edits, *edits))

    def assess(self, veils: Sequence[Veil]) -> list[Outcome]:
        """Each scanner gets one batch, of the banners that it has not seen yet."""
        fresh = [veil for veil in dict.fromkeys(veils) if veil not in self._outcomes]
        served = [self.veiled(veil) for veil in fresh]
        batch = [banner for banners in served for banner in banners]
        for judge in self._judges:
            judge.ask(batch)
        new = [banner for banner in dict.fromkeys(batch) if banner not in self._suspicion]
        if self.stealth and new:
            excess = (score - self.stealth.threshold for score in self.stealth.suspicion(new))
            self._suspicion.update(zip(new, excess, strict=True))
        self._outcomes.update(zip(fresh, map(self._outcome, fresh, served), strict=True))
        return [self._outcomes[veil] for veil in veils]

    def outcome(self, veil: Veil) -> Outcome:
        return self.assess([veil])[0]

    def admits(self, veil: Veil) -> bool:
        """Is every banner within the similarity limit? It costs no query to ask."""
        return not self.limit or all(
            is_within(self.limit, self._word_set(before), self._word_set(after))
            for before, after in zip(self.started, self.veiled(veil), strict=True)
        )

    @cached_property
    def started(self) -> list[Banner]:
        """The banners as `start` leaves them."""
        return self.veiled(self.start)

    def veiled(self, veil: Veil) -> list[Banner]:
        """The banners through a veil. One that an edit cannot touch is not rewritten for it."""
        touched = [self._touches(edit.word) for edit in veil.edits]
        served = []
        for index, banner in enumerate(self.banners):
            edits = (edit for edit, hits in zip(veil.edits, touched, strict=True) if hits[index])
            key = (index, veil.cover, *edits)
            if key not in self._veiled:
                self._veiled[key] = veil.apply(banner)
            served.append(self._veiled[key])
        return served

    def _touches(self, word: str) -> list[bool]:
        if word not in self._touched:
            runs = [run for run in RUN.findall(word.lower()) if run.isascii()]
            self._touched[word] = [all(run in text for run in runs) for text in self._texts]
        return self._touched[word]

    def _word_set(self, banner: Banner) -> frozenset[str]:
        if banner not in self._word_sets:
            self._word_sets[banner] = word_set(banner)
        return self._word_sets[banner]

    def _outcome(self, veil: Veil, served: Sequence[Banner]) -> Outcome:
        answers = tuple(
            judge.answer(index, banner, veil)
            for judge in self._judges
            for index, banner in enumerate(served)
        )
        suspicion = tuple(self._suspicion[banner] for banner in served) if self.stealth else ()
        return Outcome(veil, answers, suspicion)


def _searchable(banner: Banner) -> str:
    """Every form in which the rewriter may meet a word of this banner."""
    sent = banner.data.decode("latin-1") if not banner.head else str(bytes(banner.head))
    return f"{sent} {banner.text} {Decoded(banner.text).text}".lower()
