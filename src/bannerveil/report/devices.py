"""The report of `scan` and `plan`: one device or a fleet, on a page of bounded size."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from bannerveil.audit import Audit
from bannerveil.browser import is_page
from bannerveil.core.edit import Look
from bannerveil.core.errors import Notice
from bannerveil.core.printable import counted
from bannerveil.report.device import device_section, standing
from bannerveil.report.markup import Content, aside, pill, short, table, tag
from bannerveil.report.page import figures, write_page
from bannerveil.report.screenshots import screenshots
from bannerveil.scanners.scanner import Scanner

MAX_LISTED, MAX_DETAILED = 200, 12


@dataclass
class Fleet:
    """Counts of every device, and as many audits as a page can show."""

    devices: int = 0
    banners: int = 0
    veiled: int = 0
    named_before: int = 0
    named_now: int = 0
    before: Counter[str] = field(default_factory=Counter)
    now: Counter[str] = field(default_factory=Counter)
    _exposed: list[Audit] = field(default_factory=list)
    _others: list[Audit] = field(default_factory=list)

    def add(self, audit: Audit) -> None:
        before = {r.scanner: int(any(v.identity for v in r.before)) for r in audit.readings}
        self.before.update(before)
        self.now.update({r.scanner: int(bool(r.identified)) for r in audit.readings})
        self.devices += 1
        self.banners += len(audit.banners)
        self.veiled += audit.veil is not None
        self.named_before += any(before.values())
        self.named_now += audit.identified
        if len(kept := self._exposed if audit.identified else self._others) < MAX_LISTED:
            kept.append(audit)

    def listed(self) -> list[Audit]:
        """The identified ones first, and then those with leaks."""
        return [*self._exposed, *sorted(self._others, key=lambda a: not a.leaks)][:MAX_LISTED]


def write_report(
    path: str | os.PathLike[str],
    audits: Iterable[Audit],
    *,
    scanners: Sequence[Scanner] = (),
    notice: Notice = warnings.warn,
    unreachable: Sequence[object] = (),
    pictures: bool = True,
) -> None:
    """`scanners` are asked which words matter. `notice` is told if there are no `pictures`.

    `unreachable` says why other devices have no audit. It is read after the last audit.
    """
    fleet = Fleet()
    for audit in audits:
        fleet.add(audit)
    listed = fleet.listed()
    detailed = listed[:MAX_DETAILED]
    shots = screenshots(detailed, notice) if pictures else {}
    leaks = any(audit.leaks for audit in listed)
    steps = _list("What to do next", list(_steps(listed)))
    write_page(
        path,
        _headline(fleet, listed),
        "bad" if fleet.named_now else "warn" if leaks or unreachable else "good",
        figures(_figures(fleet, listed)),
        _list("Not reached, and so not counted", [short(str(e)) for e in unreachable[:MAX_LISTED]]),
        (steps, _overview(fleet, listed)) if fleet.devices > 1 else None,
        [device_section(a, scanners, shots.get(n), f"device-{n}") for n, a in enumerate(detailed)],
        steps if fleet.devices == 1 else None,
    )


def _list(title: str, items: Sequence[Content]) -> Content:
    listed = tag("ul", (tag("li", item) for item in items))
    return tag("section", tag("h2", title), listed) if items else None


def _headline(fleet: Fleet, listed: list[Audit]) -> str:
    still = "still " * (fleet.veiled == fleet.devices)
    if fleet.devices != 1:
        if fleet.named_now:
            return f"Scanners {still}identify {fleet.named_now:,} of {fleet.devices:,} devices"
        return f"These scanners identify none of {fleet.devices:,} devices"
    device = short(listed[0].device, 80)
    if fleet.named_now:
        return f"Scanners {still}identify {device}"
    return (
        f"{device} is hidden from these scanners"
        if fleet.veiled
        else f"None of these scanners identifies {device}"
    )


def _figures(fleet: Fleet, listed: list[Audit]) -> Iterator[tuple[str, str]]:
    def change(before: int, now: int) -> str:
        return f"{before:,} \N{RIGHTWARDS ARROW} {now:,}" if fleet.veiled else f"{now:,}"

    if fleet.devices == 1:
        tried = len(fleet.before)
        yield change(fleet.before.total(), fleet.now.total()), f"of {tried} scanners name it"
        yield f"{len(listed[0].leaks):,}", "leaks left" if fleet.veiled else "readable names"
        if veil := listed[0].veil:
            yield f"{len(veil.edits):,}", f"edits, with the {veil.look} look"
    else:
        yield change(fleet.named_before, fleet.named_now), "devices identified"
        yield f"{fleet.devices:,}", "devices read"
        yield f"{fleet.veiled:,}", "with a veil"
    yield f"{fleet.banners:,}", "banners read"


def _overview(fleet: Fleet, listed: list[Audit]) -> Content:
    columns = ["Before", "After"] if fleet.veiled else ["Devices identified"]
    scanners = (
        [name, *[f"{count:,}" for count in (before, fleet.now[name])][-len(columns) :]]
        for name, before in fleet.before.items()
    )
    devices = table(
        ["Device", "State", "Taken for", "By", "Readable names"],
        (_row(n, audit) for n, audit in enumerate(listed)),
        fleet.devices - len(listed),
    )
    cut = f"The first {MAX_DETAILED} are shown in full below, and --json lists every one."
    return tag(
        "section",
        tag("h2", "The fleet"),
        table(["Scanner", *columns], scanners),
        tag("h3", "Devices, the identified ones first"),
        aside(cut) if fleet.devices > MAX_DETAILED else None,
        devices,
    )


def _row(number: int, audit: Audit) -> list[Content]:
    naming = [reading for reading in audit.readings if reading.identified]
    verdicts = [reading.still for reading in naming]
    name = short(audit.device, 80)
    return [
        tag("a", name, href=f"#device-{number}") if number < MAX_DETAILED else name,
        pill(*standing(audit)),
        short(str(naming[0].clearest(verdicts))) if naming else "",
        ", ".join(reading.scanner for reading in naming),
        tag("code", short(", ".join(dict.fromkeys(leak.word for leak in audit.leaks)), 80)),
    ]


def _steps(audits: list[Audit]) -> Iterator[Content]:
    exposed = [audit for audit in audits if audit.identified or audit.leaks]
    if bare := sum(audit.veil is None for audit in exposed):
        command = tag("code", "bannerveil serve --from :8080 --to ADDRESS")
        yield f"Put the gateway in front of {'it' if bare == 1 else 'each one'}: ", command
    if stale := sum(audit.stale for audit in audits):
        yield f"Plan again for {counted(stale, 'device')} with names that the veil does not know."
    if any(audit.veil and audit.identified for audit in audits):
        yield (
            "Where a scanner still names a device, give ",
            tag("code", "plan"),
            (" more words with --names, or try --look visible."),
        )
    elif any(
        a.veil and a.veil.look is not Look.VISIBLE and any(map(is_page, a.banners)) for a in audits
    ):
        yield (
            "A person can still read the names on the pages, and so can a scanner "
            "that undoes escapes and invisible characters. Use --look visible to stop those too."
        )
    fixed = {
        audit.banners[index].unchangeable
        for audit in exposed
        for index in [leak.banner for leak in audit.leaks]
        + [index for reading in audit.readings for index in reading.identified]
    }
    for reason in sorted(filter(None, fixed)):
        yield f"No veil can change this; {reason}."
    if exposed or any(audit.veil for audit in audits):
        yield "Close the device's own ports to outsiders, who could otherwise go round the veil."
    yield "Scan again after a firmware update, which can bring new names."
