"""One device's part of a report: the verdicts, what is left, and the banners themselves."""

from collections.abc import Iterator, Sequence

from bannerveil.audit import Audit, Leak, Reading
from bannerveil.banner import Banner
from bannerveil.core.edit import Action, Edit
from bannerveil.core.printable import counted
from bannerveil.core.slot import Place
from bannerveil.report.importance import importance
from bannerveil.report.listing import listing, mark
from bannerveil.report.markup import Content, Html, aside, pill, short, table, tag
from bannerveil.scanners.scanner import Scanner

MAX_BANNERS, MAX_ROWS = 8, 60
_HEATED, _HOT_WORDS = 3, 16


def standing(audit: Audit) -> tuple[str, str]:
    """A device's state in a word or two, and its tone."""
    if audit.identified:
        return "still identified" if audit.veil else "identified", "bad"
    if audit.stale:
        return "veil out of date", "warn"
    if audit.leaks:
        return "hidden, with leaks" if audit.veil else "names readable", "warn"
    return "hidden" if audit.veil else "not identified", "good"


def device_section(
    audit: Audit, scanners: Sequence[Scanner], pictures: Content, anchor: str
) -> Html:
    telling = {n for r in audit.readings for n, verdict in enumerate(r.before) if verdict.identity}
    leaking = {leak.banner for leak in audit.leaks}
    order = sorted(range(len(audit.banners)), key=lambda n: (n not in telling, n not in leaking))
    heat = {n: _heat(audit, n, scanners) for n in order[:_HEATED] if n in telling}
    omitted = len(order) - MAX_BANNERS
    return tag(
        "section",
        tag("h2", short(audit.device), " ", pill(*standing(audit))),
        _verdicts(audit),
        pictures,
        _leaks(audit),
        _hot_words(list(heat.values())),
        tag("h3", "What scanners read"),
        _legend(audit, any(heat.values())),
        [_banner(audit, n, heat.get(n, {}), n == order[0]) for n in order[:MAX_BANNERS]],
        aside(f"and {counted(omitted, 'more banner')}") if omitted > 0 else None,
        _edits(audit.veil.edits) if audit.veil else None,
        id=anchor,
    )


def _verdicts(audit: Audit) -> Content:
    header = ["Scanner", *(["Before", "After"] if audit.veil else ["Verdict", "From"]), ""]
    remarks = (
        aside(f"The {name} detector {'notices a' if alarmed else 'sees no'} veil.")
        for name, alarmed in audit.noticed
    )
    return table(header, (_verdict(reading) for reading in audit.readings)), remarks


def _verdict(reading: Reading) -> list[Content]:
    before = reading.clearest(reading.before)
    if reading.after:
        after = reading.still
        second: Content = short(str(after))
        state = "misled" if after.identity else "silenced" if before.identity else ""
    else:
        second, state = tag("code", short(" | ".join(before.evidence), 120)), ""
    outcome = (
        pill("names it", "bad") if reading.identified else pill(state, "good") if state else ""
    )
    return [
        reading.scanner,
        tag("b" if before.identity else "span", short(str(before))),
        second,
        outcome,
    ]


def _leaks(audit: Audit) -> Content:
    if not audit.leaks:
        return None
    rows = (
        [
            tag("code", short(leak.word, 80)),
            [f"{leak.place}, in ", _name(audit.banners[leak.banner])],
            tag("code", _context(leak, audit.banners[leak.banner])),
            leak.reason,
        ]
        for leak in audit.leaks[:MAX_ROWS]
    )
    listed = table(["Name", "Where", "Context", "Why"], rows, len(audit.leaks) - MAX_ROWS)
    return tag("h3", "What still leaks" if audit.veil else "Names that anyone can read"), listed


def _context(leak: Leak, banner: Banner) -> str:
    cookies = banner.head.values("set-cookie") if banner.head else []
    is_secret = leak.place is Place.FIXED and any(leak.context in cookie for cookie in cookies)
    return "a cookie's value" if is_secret else short(leak.context)


def _heat(audit: Audit, index: int, scanners: Sequence[Scanner]) -> dict[str, float]:
    verdicts = [reading.before[index] for reading in audit.readings]
    suspects = [text for v in verdicts for text in (str(v.identity), *v.evidence)]
    suspects += [edit.word for edit in audit.veil.edits] if audit.veil else []
    return importance(audit.banners[index], scanners, suspects)


def _hot_words(heats: list[dict[str, float]]) -> Content:
    falls = dict(sorted((pair for heat in heats for pair in heat.items()), key=lambda p: p[1]))
    hottest = sorted(falls.items(), key=lambda pair: -pair[1])[:_HOT_WORDS]
    if not hottest:
        return None
    chips = (
        mark(short(word, 40), " ", tag("small", f"{fall:.0%}"), importance=fall)
        for word, fall in hottest
    )
    return (
        tag("h3", "The words that give it away"),
        aside("How much of their verdicts the scanners lose when one word is masked."),
        tag("div", chips, class_="heat"),
    )


def _legend(audit: Audit, heated: bool) -> Html:
    keys = [mark("tells a scanner much", importance=0.8)] * heated
    if audit.veil:
        keys += [
            mark("edited or dropped", classes="old"),
            mark("written by the veil", classes="new"),
        ]
    keys += [mark("readable name", classes="leak")] * bool(audit.leaks)
    return tag("p", keys, class_="aside legend")


def _name(banner: Banner) -> str:
    return f"{banner.protocol.upper()} {short(banner.path, 80) if banner.head else ''}".strip()


def _banner(audit: Audit, index: int, heat: dict[str, float], first: bool) -> Html:
    banner = audit.banners[index]
    panes = (
        tag("figure", tag("figcaption", caption), text)
        for caption, text in _panes(audit, index, heat)
    )
    summary = tag("summary", tag("b", _name(banner)), " ", tag("small", short(banner.origin, 120)))
    return tag("details", summary, tag("div", panes, class_="pair"), open="open" * first)


def _panes(audit: Audit, index: int, heat: dict[str, float]) -> Iterator[tuple[str, Html]]:
    banner = audit.banners[index]
    leaks = {leak.word for leak in audit.leaks if leak.banner == index}
    if audit.veil is None:
        yield "From the device", listing(banner, leaks=leaks, heat=heat)
        return
    veiled = audit.veiled[index]
    edited = audit.veil.rewriter.matcher if veiled != banner else None
    yield "From the device", listing(banner, other=veiled, change="old", edited=edited, heat=heat)
    yield "Through the veil", listing(veiled, other=banner, change="new", leaks=leaks)


def _edits(edits: Sequence[Edit]) -> Content:
    rows = (
        [
            tag("code", short(edit.word, 80)),
            f"replace with {short(edit.to, 80)!a}"
            if edit.action is Action.REPLACE
            else edit.action,
            ", ".join(sorted(edit.places)) or "everywhere",
            short(edit.why),
        ]
        for edit in edits[:MAX_ROWS]
    )
    listed = table(["Word", "Edit", "Where", "Why"], rows, len(edits) - MAX_ROWS)
    return (tag("h3", f"The veil's {counted(len(edits), 'edit')}"), listed) if edits else None
