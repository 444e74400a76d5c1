"""The parts of a veil: edits to words, and the cover that replaces a device's envelope."""

from dataclasses import dataclass
from enum import StrEnum, auto

from bannerveil.core.slot import Place

_EVERYWHERE = frozenset(Place) - {Place.COOKIE, Place.FIXED}


class Look(StrEnum):
    """How far a page may change."""

    EXACT = auto()  # the same DOM, comments aside
    INVISIBLE = auto()  # the same pixels
    VISIBLE = auto()  # a working page without the names


class Action(StrEnum):
    """What an edit does to its word."""

    HIDE = auto()
    """The most that the look allows in each place. Matches any letter case and hyphenation."""
    ESCAPE = auto()
    """Only spellings with exactly the same meaning, whatever the look. Matches like `hide`."""
    REPLACE = auto()
    """Write `to` instead, except where programs read it. Matches the whole word, case and all."""


@dataclass(frozen=True, slots=True)
class Edit:
    """One word, and what becomes of it."""

    word: str
    action: Action = Action.HIDE
    places: frozenset[Place] = frozenset()
    """Empty means everywhere, except in the names of cookies that scripts can read."""
    to: str = ""
    """The replacement. `hide` uses it under the visible look."""
    why: str = ""

    @property
    def where(self) -> frozenset[Place]:
        return self.places or _EVERYWHERE


@dataclass(frozen=True, slots=True)
class Cover:
    """What we say in place of the device, where nobody looks. The default is a plain nginx."""

    server: str = "nginx"
    realm: str = "Restricted"
    headers: tuple[tuple[str, str], ...] = ()
    """Added to every HTTP response."""
    comment: str = ""
    """Added to every page."""
    ftp_greeting: str = "FTP server ready."
    telnet_greeting: str = ""
    rtsp_server: str = ""
    decoy: str = ""
    """The device that these claim to be, if any."""
