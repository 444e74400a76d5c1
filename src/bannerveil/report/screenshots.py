"""A device's page as people see it, before a veil and after."""

import base64
from collections.abc import Sequence

from bannerveil.audit import Audit
from bannerveil.browser import Browser, Change, View, chromium, is_page
from bannerveil.core.errors import InputError, MissingExtra, Notice
from bannerveil.report.markup import Html, aside, joined, pill, short, tag

MAX_DEVICES = 4
_MAX_PICTURE = 1_500_000


def screenshots(audits: Sequence[Audit], notice: Notice) -> dict[int, Html]:
    """By index, for the first few devices that have a page. Nothing without Chromium."""
    pages = [
        (n, page) for n, audit in enumerate(audits) if (page := _front_page(audit)) is not None
    ]
    if not pages:
        return {}
    try:
        with chromium() as browser:
            return {n: _pictures(browser, audits[n], page) for n, page in pages[:MAX_DEVICES]}
    except (MissingExtra, InputError) as error:
        notice(f"the report has no screenshots: {error}")
        return {}


def _front_page(audit: Audit) -> int | None:
    """The first page that is no error, and no mere stub that sends the browser on."""
    pages = [(n, banner) for n, banner in enumerate(audit.banners) if is_page(banner)]
    ranked = [(bool(b.head and b.head.status >= 400), len(b.body) < 300, n) for n, b in pages]
    return min(ranked)[-1] if ranked else None


def _pictures(browser: Browser, audit: Audit, index: int) -> Html:
    page = audit.banners[index]
    if (before := browser.view(page, audit.banners)) is None:
        return aside(f"{short(page.path)} did not finish loading in Chromium.")
    shown, verdict, advice = [_picture("From the device", before)], None, None
    if audit.veiled:
        after = browser.view(audit.veiled[index], audit.veiled)
        shown.append(_picture("Through the veil", after))
        changes = before.changes(after)
        unsteady = changes & before.changes(browser.view(page, audit.banners)) if changes else set()
        if changes - unsteady:
            verdict = pill(f"changed: {', '.join(sorted(changes - unsteady))}", "warn")
            advice = aside("Plan again with --check, which backs off the edits that cause this.")
        elif Change.PIXELS in unsteady:
            verdict = pill("the page varies by itself", "plain")
        else:
            verdict = pill("the same pixels", "good")
    remark = (
        aside("Pictures on the page were not captured.") if "<img" in page.text.lower() else None
    )
    return joined(
        [tag("h3", "What people see ", verdict), advice, remark, tag("div", shown, class_="pair")]
    )


def _picture(caption: str, view: View | None) -> Html:
    if view is None or len(view.pixels) > _MAX_PICTURE:
        picture = aside("The picture is too large to include." if view else "It did not load.")
    else:
        source = f"data:image/png;base64,{base64.b64encode(view.pixels).decode()}"
        picture = tag("img", src=source, alt=f"The page: {caption.lower()}")
    return tag("figure", tag("figcaption", caption), picture)
