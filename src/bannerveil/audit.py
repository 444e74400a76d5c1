"""The audit: what scanners and plain searches learn of one device, before a veil and after.

It alone decides whether a device is hidden. Text, JSON, HTML and the exit code are views of it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress, count, islice
from typing import NamedTuple, TypeVar

from bannerveil.banner import Banner
from bannerveil.core.edit import Action, Cover, Edit, Look
from bannerveil.core.identity import Verdict
from bannerveil.core.slot import PARSED, SHOWN, Passage, Place
from bannerveil.names.find import find_names
from bannerveil.protocols.slots import MARKUP
from bannerveil.rewrite.matcher import Matcher
from bannerveil.rewrite.patches import Hits
from bannerveil.scanners.detector import Detector, noticed
from bannerveil.scanners.scanner import Scanner, Scorer
from bannerveil.veil import Veil

T = TypeVar("T")

_BATCH = 128
_CONTEXT = 24
_UNKNOWN = "this veil does not know it: plan again"


class Subject(NamedTuple):
    """A device to audit, with its veil if it has one."""

    device: str
    banners: tuple[Banner, ...]
    veil: Veil | None = None


@dataclass(frozen=True)
class Reading:
    """What one scanner says of each banner, in the order of `Audit.banners`."""

    scanner: str
    before: tuple[Verdict, ...]
    after: tuple[Verdict, ...]
    """Empty where no veil was audited."""
    identified: tuple[int, ...]
    """The banners by which the scanner names the device: through the veil, if there is one."""

    @property
    def still(self) -> Verdict:
        """The clearest verdict on what is sent, among those that name the device if any do."""
        return self.clearest(self.after or self.before, self.identified)

    def clearest(self, verdicts: Sequence[Verdict], among: Iterable[int] = ()) -> Verdict:
        """The verdict that says the most."""
        chosen = [verdicts[index] for index in among] or verdicts
        return max(chosen, key=_detail, default=Verdict())


@dataclass(frozen=True)
class Leak:
    """A name that a reader can find in what is sent."""

    word: str
    banner: int
    place: Place
    reason: str
    """Why the veil leaves it there. Without a veil: why we take the word for a name."""
    context: str


@dataclass(frozen=True)
class Audit:
    device: str
    banners: tuple[Banner, ...]
    veil: Veil | None
    veiled: tuple[Banner, ...]
    """The banners through the veil, or empty."""
    readings: tuple[Reading, ...]
    noticed: tuple[tuple[str, bool], ...] = ()
    """Each detector's name, and whether it takes what is sent for a veiled banner."""

    @property
    def identified(self) -> bool:
        return any(reading.identified for reading in self.readings)

    @property
    def stale(self) -> bool:
        """Does the device now say a name that its veil does not know?"""
        return self.veil is not None and any(leak.reason == _UNKNOWN for leak in self.leaks)

    @cached_property
    def leaks(self) -> tuple[Leak, ...]:
        names = [*find_names(self.banners), *(self.veil.edits if self.veil else ())]
        matcher = Matcher(edit for edit in names if edit.action is Action.HIDE and not edit.places)
        leaks: dict[tuple[str, int, Place], Leak] = {}
        for index, banner in enumerate(self.veiled or self.banners):
            for leak in _leaks(banner, index, matcher, self.veil):
                leaks.setdefault((leak.word.lower(), index, leak.place), leak)
        return tuple(leaks.values())


def audit(
    banners: Iterable[Banner],
    veil: Veil | None,
    scanners: Sequence[Scanner],
    *,
    detectors: Sequence[Detector] = (),
    device: str = "",
) -> Audit:
    originals = tuple(banners)
    name = device or next((banner.origin for banner in originals), "")
    return next(audit_fleet([Subject(name, originals, veil)], scanners, detectors))


def audit_fleet(
    subjects: Iterable[Subject], scanners: Sequence[Scanner], detectors: Sequence[Detector] = ()
) -> Iterator[Audit]:
    """An audit for each device. Devices stream through, and scanners get them in batches."""
    remaining = iter(subjects)
    while batch := list(islice(remaining, _BATCH)):
        veiled = [tuple(map(s.veil.apply, s.banners)) if s.veil else () for s in batch]
        sent = [after or subject.banners for subject, after in zip(batch, veiled, strict=True)]
        before = [_ask(scanner.identify, [s.banners for s in batch]) for scanner in scanners]
        after = [_ask(scanner.identify, veiled) for scanner in scanners]
        alarms = [_ask(partial(noticed, detector), sent) for detector in detectors]
        for n, (device, banners, veil) in enumerate(batch):
            readings = zip(scanners, before, after, strict=True)
            yield Audit(
                device,
                banners,
                veil,
                veiled[n],
                tuple(_reading(scanner, old[n], new[n], veil) for scanner, old, new in readings),
                tuple((d.name, any(a[n])) for d, a in zip(detectors, alarms, strict=True)),
            )


def _ask(
    question: Callable[[list[Banner]], Sequence[T]], groups: Sequence[tuple[Banner, ...]]
) -> list[tuple[T, ...]]:
    banners = [banner for group in groups for banner in group]
    answers = iter(question(banners) if banners else ())
    return [tuple(islice(answers, len(group))) for group in groups]


def _detail(verdict: Verdict) -> tuple[int, float, bool]:
    identity = verdict.identity
    labels = sum(map(bool, (identity.type, identity.vendor, identity.product)))
    return labels, verdict.confidence or 0.0, bool(verdict.software)


def _reading(
    scanner: Scanner, before: tuple[Verdict, ...], after: tuple[Verdict, ...], veil: Veil | None
) -> Reading:
    if not veil:
        named = [bool(verdict.identity) for verdict in before]
    elif isinstance(scanner, Scorer):
        named = [new.identity == old.identity for old, new in zip(before, after, strict=True)]
    elif veil.cover and veil.cover != Cover():  # it speaks as another device, and may be believed
        true = {label for old in before for label in (old.identity.vendor, old.identity.product)}
        named = [bool(true & {new.identity.vendor, new.identity.product} - {None}) for new in after]
    else:
        named = [bool(verdict.identity) for verdict in after]
    return Reading(scanner.name, before, after, tuple(compress(count(), named)))


def _leaks(banner: Banner, index: int, matcher: Matcher, veil: Veil | None) -> Iterator[Leak]:
    hits = Hits(banner.text, matcher, markup=banner.kind in MARKUP)
    for passage in banner.read(hits.wanted):
        reached = 0
        for start, end, edit in sorted(matcher.find(passage.text), key=lambda h: (h.start, -h.end)):
            if end <= reached:
                continue
            word, reached = passage.text[start:end], end
            if reason := _reason(word, passage, edit, banner, veil):
                context = passage.text[max(start - _CONTEXT, 0) : end + _CONTEXT]
                yield Leak(word, index, passage.place, reason, " ".join(context.split()))


def _reason(word: str, passage: Passage, edit: Edit, banner: Banner, veil: Veil | None) -> str:
    """Why this occurrence is readable, or nothing if it is not a leak."""
    if veil is None:
        return passage.note if passage.place is Place.FIXED and not banner.head else edit.why
    if passage.place is Place.FIXED:
        return passage.note
    if passage.place is Place.COOKIE:
        return "the device's scripts read this cookie by its name"
    if veil.rewriter.is_hashed(banner.path, banner.kind):
        return "an integrity hash covers this file"
    if veil.cover and passage.place not in PARSED and word.lower() in str(veil.cover).lower():
        return ""  # we wrote it
    edits = [hit.edit for hit in veil.rewriter.matcher.find(word)]
    if not edits:
        return "you asked to keep it" if Matcher(veil.edits).find(word) else _UNKNOWN
    if not any(passage.place in edit.where for edit in edits):
        return "the veil leaves it alone in this place"
    is_text = passage.place in SHOWN or (passage.place is Place.VALUE and " " not in passage.note)
    if is_text and veil.look is not Look.EXACT:
        return "programs read it or people copy it, so it is only respelt: a parser can find it"
    return ""
