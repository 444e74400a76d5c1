"""What all connections to one service share: its veil, its policy and what it has learnt."""

from collections import Counter
from dataclasses import dataclass, field
from email.utils import formatdate
from typing import Any
from weakref import WeakValueDictionary

from bannerveil.core.address import Address
from bannerveil.core.edit import Cover
from bannerveil.core.recent import Recent
from bannerveil.relay.addresses import Addresses
from bannerveil.relay.digest import DigestLogin
from bannerveil.relay.throttle import Throttle
from bannerveil.relay.watch import Watch
from bannerveil.rewrite.memo import Memo
from bannerveil.veil import Veil

PAGE_CACHE = 16 * 1024 * 1024
"""Bytes of finished pages, for all services together."""

_REMEMBERED = 512 * 1024


@dataclass(frozen=True, slots=True)
class Policy:
    """The settings that relays act on. docs/config.md explains each."""

    hosts: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    user: str = ""
    password: str = field(default="", repr=False)
    login_attempts: int = 2
    forwarded_for: bool = False
    repair_length: bool = False
    passive_address: str = ""
    log_requests: bool = False


@dataclass(slots=True)
class Learnt:
    """What outlives a reload. Every table is bounded by the size of its text."""

    hashed: Recent[str, bool] = field(default_factory=lambda: Recent(_REMEMBERED))
    """Paths that some page loads under an integrity hash."""
    tags: Recent[str, str] = field(default_factory=lambda: Recent(_REMEMBERED))
    """The device's ETag for each of ours."""
    downloads: Recent[str, tuple[str, int | None]] = field(
        default_factory=lambda: Recent(_REMEMBERED)
    )
    """The type and length of targets that were seen to be data, and so may be sent in ranges."""
    tunnels: WeakValueDictionary[object, Any] = field(default_factory=WeakValueDictionary)
    """RTSP tunnels, for as long as either of their connections lasts."""
    warned: set[str] = field(default_factory=set)
    answers: Counter[int] = field(default_factory=Counter)
    """How many responses had each status."""


class Heads(dict[object, Any]):
    """What we made of the heads that came in this second, by their bytes. They hold its date."""

    def offer(self, key: object, reading: object, size: int) -> None:
        if size <= 4096 and len(self) < 64:
            self[key] = reading


@dataclass(eq=False)
class Site:
    to: Address
    veil: Veil
    addresses: Addresses
    policy: Policy = field(default_factory=Policy)
    trusted: bool = False
    """These clients get the device as it is."""
    learnt: Learnt = field(default_factory=Learnt)
    throttle: Throttle = field(default_factory=Throttle)
    watch: Watch = field(default_factory=Watch)
    pages: Recent[object, Any] = field(default_factory=lambda: Recent(PAGE_CACHE))

    def __post_init__(self) -> None:
        self.rewriter = self.veil.rewriter
        self.cover = self.veil.cover or Cover()
        self.memo = Memo(self.rewriter)
        self.login = self.new_login()
        self.asks, self.replies = Heads(), Heads()
        self.tick(0)

    def new_login(self, *, rtsp: bool = False) -> DigestLogin:
        return DigestLogin(self.cover.realm, self.policy.user, self.policy.password, rtsp)

    def tick(self, now: float) -> None:
        self.date = formatdate(now, usegmt=True)
        self.asks.clear()
        self.replies.clear()
        self.login.now = self.throttle.now = int(now)
        self.watch.tick()

    def is_news(self, warning: str) -> bool:
        """True once for each of a few fixed kinds of warning."""
        is_new = warning not in self.learnt.warned
        self.learnt.warned.add(warning)
        return is_new
