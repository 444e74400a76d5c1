"""Trying a veil in Chromium, and backing off each edit that changes what a page shows or does."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from bannerveil.banner import Banner
from bannerveil.browser import Browser, Change, View, chromium, is_page
from bannerveil.core.edit import Action, Edit, Look
from bannerveil.core.errors import Notice
from bannerveil.core.slot import Place
from bannerveil.veil import Veil

T = TypeVar("T")


@dataclass(frozen=True)
class BackOff:
    """An edit that changed a page, and what is left of it."""

    edit: Edit
    changes: str
    """What it changed, and on which page."""
    instead: tuple[Edit, ...]

    def __str__(self) -> str:
        escaped = [edit.where for edit in self.instead if edit.action is not self.edit.action]
        left = self.edit.where.difference(*(edit.where for edit in self.instead))
        outcomes = [f"only escaped in {', '.join(sorted(places))}" for places in escaped]
        outcomes += [f"left as it is in {', '.join(sorted(left))}"] if left else []
        outcome = " and ".join(outcomes) if self.instead else "left as it is"
        return f"editing {self.edit.word!a} changed {self.changes}, so it is {outcome}"


def checked(
    veil: Veil, banners: Iterable[Banner], notice: Notice = warnings.warn
) -> tuple[Veil, list[BackOff]]:
    """The veil with as much of it as leaves these pages alone, and what was backed off.

    `notice` is told of whatever could not be checked. A sound veil costs two loads a page, and
    each harmful edit about log2(edits) more.
    """
    web = list(dict.fromkeys(banner for banner in banners if banner.protocol == "http"))
    if not any(map(is_page, web)):
        notice("there is no web page to check")
        return veil, []
    with chromium() as browser:
        trial = _Trial(browser, veil, web, notice)
        kept = _most(veil.edits, lambda edits: not trial.harm(edits))
        backed_off = []
        for edit in [edit for edit in veil.edits if edit not in kept]:
            changes = trial.harm([*kept, edit])
            instead = _weakened(edit, kept, trial) if changes else [edit]
            backed_off += [BackOff(edit, changes, tuple(instead))] if changes else []
            kept += instead
    return replace(veil, edits=tuple(kept)), backed_off


def _most(
    wanted: Sequence[T], is_safe: Callable[[list[T]], bool], base: Sequence[T] = ()
) -> list[T]:
    """`base` and as many of `wanted` as are safe with it, found by halving."""
    if not wanted or is_safe([*base, *wanted]):
        return [*base, *wanted]
    if len(wanted) == 1:
        return [*base]
    half = len(wanted) // 2
    return _most(wanted[half:], is_safe, _most(wanted[:half], is_safe, base))


def _weakened(edit: Edit, kept: Sequence[Edit], trial: "_Trial") -> list[Edit]:
    """The edit in the places where it is harmless, and only escapes in the others."""
    steps = [edit]
    if edit.action is Action.HIDE:
        steps.append(replace(edit, action=Action.ESCAPE, to=""))
    result: list[Edit] = []
    places = sorted(edit.where)
    for step in steps:

        def is_safe(some: list[Place], step: Edit = step) -> bool:
            return not trial.harm([*kept, *result, replace(step, places=frozenset(some))])

        if safe := _most(places, is_safe):
            result.append(replace(step, places=frozenset(safe)))
        places = [place for place in places if place not in safe]
    return result


@dataclass
class _Page:
    banner: Banner
    reference: View
    ignored: frozenset[Change]
    confirmed: bool = False
    """Has a second load shown which of its differences are the page's own?"""


class _Trial:
    """Judges sets of edits. Bytes that were loaded once are not loaded again."""

    def __init__(self, browser: Browser, veil: Veil, banners: list[Banner], notice: Notice) -> None:
        self._browser, self._veil, self._banners, self._notice = browser, veil, banners, notice
        self._views: dict[tuple[bytes, ...], View | None] = {}
        self._pages: list[_Page] = []
        meant = [Change.PIXELS, Change.TITLE] if veil.look is Look.VISIBLE else []
        for banner in filter(is_page, banners):
            if view := browser.view(banner, banners):
                self._pages.append(_Page(banner, view, frozenset(meant)))
            else:
                notice(
                    f"{banner.path} leaves at once or never finishes loading, so it was not checked"
                )

    def harm(self, edits: Iterable[Edit]) -> str:
        """What these edits change on the first page that they change, or nothing."""
        veil = replace(self._veil, edits=tuple(edits))
        for page in self._pages:
            if self._changes(page, veil) and not page.confirmed:
                self._confirm(page)
            if changes := self._changes(page, veil):
                return f"the {_listed(changes)} of {page.banner.path}"
        return ""

    def _changes(self, page: _Page, veil: Veil) -> frozenset[Change]:
        parts = [page.banner, *(each for each in self._banners if each in page.reference.loaded)]
        key = (page.banner.path.encode(), *(veil.apply(part).body for part in parts))
        if key not in self._views:
            served = [veil.apply(banner) for banner in self._banners]
            load = partial(self._browser.view, veil.apply(page.banner), served)
            self._views[key] = load() or load()  # a busy machine must not cost an edit
        return page.reference.changes(self._views[key]) - page.ignored

    def _confirm(self, page: _Page) -> None:
        """Blame no edit for what differs without it."""
        page.confirmed, path = True, page.banner.path
        again = self._browser.view(page.banner, self._banners)
        if unsteady := page.reference.changes(again) - page.ignored:
            self._notice(f"{path} varies by itself, so its {_listed(unsteady)} went unchecked")
            page.ignored |= unsteady
        if changes := self._changes(page, replace(self._veil, edits=())):
            self._notice(
                f"the {_listed(changes)} of {path} changed even without edits: "
                "it may rely on its comments or headers; try it through the gateway"
            )
            page.ignored |= changes


def _listed(changes: Iterable[Change]) -> str:
    return " and ".join(sorted(changes))
