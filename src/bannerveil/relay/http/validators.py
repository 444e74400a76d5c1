"""ETags and ranges. A device's own ETag is a fingerprint, and a range of a page is unveiled."""

import hashlib
import re

from bannerveil.protocols.content import media_type
from bannerveil.protocols.head import Field, Head
from bannerveil.relay.site import Site

CONDITIONS = ("if-match", "if-none-match", "if-modified-since")

_SINGLE = re.compile(r"bytes=(?:\d{1,18}-\d{0,18}|-\d{1,18})", re.I | re.A)
_TAG = re.compile(r'(?:W/)?"[^"]*"|[^\s,]+')
_OVERHEAD = 200


def salted_tag(version: str, site: Site) -> str:
    """It looks like any hash. Nobody can compute it, and so recognise us by it."""
    return f'"{hashlib.blake2s(f"{site.veil.salt} {version}".encode()).hexdigest()[:32]}"'


def our_tag(head: Head, site: Site, *, changed: bool = False) -> str:
    """What stands for the device's ETag on data. `changed` is for another coding."""
    theirs = head.get("etag")
    if not theirs or (site.trusted and not changed):
        return theirs
    ours = "W/" * theirs.startswith("W/") + salted_tag(f"{changed} {theirs}", site)
    return remembered(ours, theirs, site)


def remembered(ours: str, theirs: str, site: Site) -> str:
    if theirs:
        site.learnt.tags.put(ours.removeprefix("W/"), theirs, len(theirs) + _OVERHEAD)
    return ours


def device_tag(ours: str, site: Site) -> str | None:
    return site.learnt.tags.get(ours.removeprefix("W/"))


def device_condition(key: str, value: str, head: Head, site: Site) -> str:
    """A condition in the device's terms, or nothing where it must not be asked."""
    if key == "if-modified-since":  # RFC 9110 13.1.3: If-None-Match overrides it
        tags = head.get("if-none-match")
        return value if not tags or device_condition("if-none-match", tags, head, site) else ""
    # A tag that we never gave out is dropped, or a 304 would confirm a guess at the device's own.
    # In If-Match it must stay: dropping it would turn a guarded write into a blind one.
    keeps = site.trusted or key == "if-match" or value == "*"
    tags_known = (device_tag(tag, site) or (tag if keeps else "") for tag in _TAG.findall(value))
    return ", ".join(filter(None, tags_known))


def single_range(method: str, head: Head, site: Site) -> tuple[Field, ...]:
    """The fields that ask for one range. Anything else gets the whole, as RFC 9110 14.2 allows."""
    wanted, condition = head.get("range"), head.get("if-range")
    if not wanted or not (site.trusted or (method == "GET" and _SINGLE.fullmatch(wanted))):
        return ()
    if condition.endswith('"') and not site.trusted:
        if not (theirs := device_tag(condition, site)):
            return ()
        condition = theirs
    return (("Range", wanted), *([("If-Range", condition)] if condition else []))


def note_download(target: str, label: str, length: int | None, site: Site) -> None:
    site.learnt.downloads.put(target, (label[:64], length), len(target) + _OVERHEAD)


def is_same_download(target: str, head: Head, site: Site, *, just_seen: bool) -> bool:
    """Is this 206 a part of what we saw to be data?

    The whole length decides, since BusyBox labels every part as HTML. If we looked a moment ago
    the label will do, since a log grows.
    """
    if not (seen := site.learnt.downloads.get(target)):
        return False
    label, length = seen
    same_length = length is not None and head.get("content-range").endswith(f"/{length}")
    return same_length or (just_seen and media_type(head)[:64] == label)
