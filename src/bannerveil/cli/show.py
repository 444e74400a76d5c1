"""Audits as text and as JSON."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from bannerveil.audit import Audit, Reading
from bannerveil.cli.output import say, table, toned
from bannerveil.core.edit import Cover, Look
from bannerveil.core.printable import counted
from bannerveil.veil import Veil

_ROWS = 20


def show_device(audit: Audit, *, edits: bool = False) -> None:
    say(toned(audit.device, "strong"), f"({counted(len(audit.banners), 'banner')})")
    say()
    if audit.veil:
        table(("scanner", "before", "after"), (_before_after(r) for r in audit.readings))
    else:
        table(("scanner", "sees", "from these bytes"), (_sees(r) for r in audit.readings))
    if audit.noticed:
        alarms = [(name, "noticed" if alarm else "not noticed") for name, alarm in audit.noticed]
        _section(("detector", "a veil is"), alarms)
    if audit.veil and edits:
        _section(("edit", "words", "where", "why"), _edits(audit.veil))
        plain, cover = asdict(Cover()), asdict(audit.veil.cover or Cover())
        _section(("cover", "says"), [(k, str(v)) for k, v in cover.items() if v != plain[k]])
    places: dict[tuple[str, str], dict[str, None]] = {}
    spellings: dict[str, str] = {}
    for leak in audit.leaks:
        where = audit.banners[leak.banner].origin if audit.veil else leak.place.value
        word = spellings.setdefault(leak.word.lower(), leak.word)
        places.setdefault((word, leak.reason), {})[where] = None
    rows = [(word, _brief(where), reason) for (word, reason), where in places.items()]
    _section(("still readable", "in", "because") if audit.veil else ("name", "in", "why"), rows)
    say()
    say(*_outcome(audit))


class Fleet:
    """A summary of many devices, which keeps only counts and the first rows."""

    def __init__(self) -> None:
        self.devices = self.exposed = 0
        self._by_scanner: Counter[str] = Counter()
        self._rows: list[Sequence[str]] = []

    def add(self, audit: Audit) -> None:
        self.devices += 1
        self.exposed += audit.identified or audit.stale
        naming = [reading for reading in audit.readings if reading.identified]
        self._by_scanner.update({r.scanner: int(bool(r.identified)) for r in audit.readings})
        if len(self._rows) >= 5 * _ROWS:
            return
        if naming:
            verdict = naming[0].clearest([reading.still for reading in naming])
            by = _brief(reading.scanner for reading in naming)
            self._rows.append((audit.device, str(verdict.identity), by, _brief(verdict.evidence)))
        elif audit.stale:
            self._rows.append(
                (audit.device, "has new names", "", _brief(x.word for x in audit.leaks))
            )

    def show(self) -> None:
        say(toned(f"{self.exposed:,} of {counted(self.devices, 'device')} exposed", "strong"))
        _section(("scanner", "names"), [(name, f"{n:,}") for name, n in self._by_scanner.items()])
        if self._rows:
            say()
            table(("device", "seen as", "by", "from these bytes"), self._rows)
        if self.exposed > len(self._rows):
            say(f"  and {self.exposed - len(self._rows):,} more: --json lists them all")
        say()


def as_data(audit: Audit) -> dict[str, object]:
    origins = [banner.origin for banner in audit.banners]
    return {
        "device": audit.device,
        "identified": audit.identified,
        "stale": audit.stale,
        "banners": origins,
        "scanners": [
            {
                "scanner": reading.scanner,
                "before": asdict(reading.clearest(reading.before)),
                "after": asdict(reading.still) if audit.veil else None,
                "identified_by": [origins[index] for index in reading.identified],
            }
            for reading in audit.readings
        ],
        "noticed": dict(audit.noticed),
        "leaks": [asdict(leak) | {"banner": origins[leak.banner]} for leak in audit.leaks],
    }


def veil_as_data(veil: Veil) -> dict[str, object]:
    edits = [asdict(edit) | {"places": sorted(edit.places)} for edit in veil.edits]
    return {"edits": edits, "cover": veil.cover and asdict(veil.cover)}


def _before_after(reading: Reading) -> Sequence[str]:
    after = str(reading.still)
    return (
        reading.scanner,
        str(reading.clearest(reading.before)),
        toned(f"STILL {after}", "bad") if reading.identified else toned(after, "good"),
    )


def _sees(reading: Reading) -> Sequence[str]:
    verdict = reading.still
    sees = toned(str(verdict), "bad" if reading.identified else "good")
    return reading.scanner, sees, _brief(verdict.evidence if verdict.identity else ())


def _edits(veil: Veil) -> list[Sequence[str]]:
    words: dict[tuple[str, str, str], list[str]] = {}
    for edit in veil.edits:
        where = _brief(sorted(edit.places)) or "everywhere"
        where = where if veil.rewriter.matcher.find(edit.word) else "nowhere: kept"
        words.setdefault((edit.action.value, where, edit.why), []).append(edit.word)
    return [(action, _brief(some), where, why) for (action, where, why), some in words.items()]


def _outcome(audit: Audit) -> Sequence[str]:
    if audit.identified:
        return (toned("Still identified." if audit.veil else "Identified.", "bad"),)
    if audit.stale:
        return toned("Stale:", "bad"), "the device says names that the veil does not know."
    if not audit.veil:
        rest = "" if not audit.leaks else "A person could, from the words above."
        return toned("None of these scanners names it.", "good"), rest
    limit = {
        Look.EXACT: "A reader that parses the page can still find the names.",
        Look.INVISIBLE: "A reader that undoes the edits can still find the names: see --look.",
    }
    is_page = any(banner.kind == "html" for banner in audit.banners)
    return toned("Hidden from these scanners.", "good"), limit.get(audit.veil.look, "") * is_page


def _section(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        say()
        table(header, rows[:_ROWS])
    if rows[_ROWS:]:
        say(f"  and {len(rows) - _ROWS:,} more: --json lists them all")


def _brief(texts: Iterable[str]) -> str:
    joined = " ".join(", ".join(texts).split())
    return joined if len(joined) <= 60 else f"{joined[:57]}..."
