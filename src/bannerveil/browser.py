"""Pages opened in Chromium, which is given the captured banners and cut off from all else."""

import os
import shutil
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from bannerveil.banner import Banner
from bannerveil.core.errors import InputError, MissingExtra
from bannerveil.protocols.content import Kind

if TYPE_CHECKING:
    from playwright import sync_api

WIDTH, HEIGHT = 1024, 768

_HOST = "device.invalid"
_TIMEOUT_MS, _SETTLE_MS = 15_000, 250
_MAX_HEIGHT = 4 * HEIGHT
_MAX_FRAMES = 16
# Requests are answered before they reach the network. These close the ways around that:
# sockets, preconnects and WebRTC find no address, not even one written in digits.
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-partial-raster",
)
_HEADERS = ("content-type", "content-security-policy", "x-content-type-options")
_STEADY = "Math.random = (seed => () => (seed = seed * 48271 % 2147483647) / 2147483647)(7)"
_FORM_VALUES = """JSON.stringify(
    [...document.querySelectorAll('input, select, textarea, button, option')]
        .map(field => [field.name, field.value, field.checked]))"""


class Change(StrEnum):
    PIXELS = "pixels"
    TITLE = "title"
    FORM_VALUES = "form values"
    SCRIPTS = "script behaviour"


@dataclass(frozen=True)
class View:
    """What one load of a page showed and did."""

    pixels: bytes
    """A PNG of the page, down to four screens."""
    title: str
    """Without the characters that a tab does not draw."""
    form_values: tuple[str, ...]
    """One entry for each frame."""
    events: frozenset[str]
    """Script errors, dialogs, and attempts to leave the page."""
    loaded: frozenset[Banner]
    """The other banners that the page asked for."""

    def changes(self, other: "View | None") -> frozenset[Change]:
        """A page that did not load differs in every way."""
        if other is None:
            return frozenset(Change)
        same = {
            Change.PIXELS: self.pixels == other.pixels,
            Change.TITLE: self.title == other.title,
            Change.FORM_VALUES: self.form_values == other.form_values,
            Change.SCRIPTS: self.events == other.events,
        }
        return frozenset(change for change in Change if not same[change])


def is_page(banner: Banner) -> bool:
    """Would a person see this? Browsers skip the body of a redirect."""
    status = banner.head.status if banner.head and banner.protocol == "http" else 0
    return status >= 200 and status // 100 != 3 and banner.kind is Kind.HTML


class Browser:
    """One running Chromium, from `chromium()`. Every load starts with empty storage."""

    def __init__(self, browser: "sync_api.Browser") -> None:
        self._browser = browser
        self.loads = 0

    def view(self, page: Banner, others: Iterable[Banner] = ()) -> View | None:
        """`others` answer for its scripts, styles and frames, by path. None if the page hangs."""
        from playwright.sync_api import Error

        self.loads += 1
        try:
            with self._browser.new_context(
                viewport={"width": WIDTH, "height": HEIGHT},
                service_workers="block",
                accept_downloads=False,
            ) as context:
                return _Load(page, others).view(context)
        except Error as error:
            if not self._browser.is_connected():
                raise InputError("Chromium stopped midway; free some memory, and retry") from error
            return None


@contextmanager
def chromium() -> Iterator[Browser]:
    """Raises `MissingExtra` without Playwright, and `InputError` without a Chromium that starts."""
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError as error:
        raise MissingExtra("opening pages in Chromium", "browser") from error
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    if program is None or not (program := shutil.which(program)):
        raise InputError("Chromium was not found; install it, or set CHROMIUM to its path")
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root, nor in most containers.
        for sandbox in (True, False):
            with suppress(Error):
                browser = playwright.chromium.launch(
                    executable_path=program, args=_FLAGS, chromium_sandbox=sandbox
                )
                break
        else:
            raise InputError(f"{program} did not start; set CHROMIUM to a Chromium that does")
        try:
            yield Browser(browser)
        finally:
            with suppress(Error):
                browser.close()


class _Load:
    def __init__(self, page: Banner, others: Iterable[Banner]) -> None:
        self._page = page
        self._opened = False
        # Two ports of a device may both have a path: the page's own port has the last word.
        near = sorted(others, key=lambda other: other.origin == page.origin)
        served = [other for other in near if other.head and other.head.status == 200]
        self._others = {unquote(other.path).partition("?")[0]: other for other in served}
        self._others |= {unquote(other.path): other for other in served}
        self._events: set[str] = set()
        self._loaded: set[Banner] = set()

    def view(self, context: "sync_api.BrowserContext") -> View:
        from playwright.sync_api import TimeoutError

        context.set_default_timeout(_TIMEOUT_MS)
        context.route("**/*", _heedless(lambda route: route.abort()))  # of pop-ups
        context.add_init_script(_STEADY)
        context.clock.set_fixed_time("2024-01-01T12:00:00")
        tab = context.new_page()
        tab.on("pageerror", lambda error: self._events.add(f"error {error.name} {error.message}"))
        tab.on("dialog", _heedless(self._dismiss))
        tab.route("**/*", _heedless(self._answer))
        tab.goto(f"http://{_HOST}/{self._page.path.lstrip('/')}", wait_until="commit")
        with suppress(TimeoutError):  # a page that leaves its document open is shown all the same
            _value(tab.main_frame, "document.readyState == 'complete'")
        tab.wait_for_timeout(_SETTLE_MS)
        pixels = tab.screenshot(
            animations="disabled",
            full_page=True,
            clip={"x": 0, "y": 0, "width": WIDTH, "height": _MAX_HEIGHT},
        )
        title = _drawn(_value(tab.main_frame, "' ' + document.title"))
        frames = [frame for frame in tab.frames if frame.url][:_MAX_FRAMES]
        values = sorted(_value(frame, _FORM_VALUES) for frame in frames)
        return View(pixels, title, tuple(values), frozenset(self._events), frozenset(self._loaded))

    def _answer(self, route: "sync_api.Route") -> None:
        url, request = urlsplit(route.request.url), route.request
        if not self._opened:
            self._opened = True
            return _fulfil(route, self._page)
        path = unquote(url.path)
        if request.is_navigation_request() and request.frame.parent_frame is None:
            self._events.add(f"go to {url.netloc}{path}")
            return route.fulfill(status=204)  # keeps a page that redirects itself on screen
        other = self._others.get(f"{path}?{unquote(url.query)}") or self._others.get(path)
        if other is None or url.hostname != _HOST:
            return route.fulfill(status=404)
        self._loaded.add(other)
        return _fulfil(route, other)

    def _dismiss(self, dialog: "sync_api.Dialog") -> None:
        self._events.add(f"{dialog.type} {_drawn(dialog.message)}")
        dialog.dismiss()


def _heedless(handler: Callable[[Any], None]) -> Callable[[Any], None]:
    """A page may be gone before it is answered, and Playwright would raise that at a later call."""
    from playwright.sync_api import Error

    def handle(event: Any) -> None:
        with suppress(Error):
            handler(event)

    return handle


def _fulfil(route: "sync_api.Route", banner: Banner) -> None:
    """Always as 200: a redirect would escape our routing, and a 401 would ask for a login."""
    head = banner.head
    headers = {name: head.get(name) for name in _HEADERS if head and head.get(name)}
    if banner.kind is Kind.HTML:
        headers.setdefault("content-type", "text/html")
    route.fulfill(status=200, headers=headers, body=banner.body)


def _value(frame: "sync_api.Frame", expression: str) -> str:
    """Unlike `evaluate`, this gives up on a page whose script never ends."""
    return str(frame.wait_for_function(f"() => {expression}", polling=20).json_value())


def _drawn(text: str) -> str:
    return " ".join("".join(c for c in text if unicodedata.category(c) != "Cf").split())
