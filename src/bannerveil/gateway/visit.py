"""One client's use of its device: waiting for a seat, connected, or resting between requests."""

import asyncio
from enum import Enum, auto
from typing import Protocol

from bannerveil.core.errors import DeviceError, InputError
from bannerveil.gateway.front import Front
from bannerveil.gateway.link import Link
from bannerveil.relay.relay import Ending, Relay

QUEUE_SECONDS, REST_SECONDS, LONG_POLL_SECONDS, HANDSHAKE_SECONDS = 60, 2, 10, 30

STALL_SECONDS = 15
"""How long a client may keep a seat without moving a byte, while others wait for it."""

_NUDGE, _MAX_TRIES = 0.1, 12


class Visitor(Protocol):
    household: str
    relay: Relay
    congested: bool
    closing: bool
    endless: bool
    quiet: int

    @property
    def stalls(self) -> bool: ...

    def balance(self) -> None: ...

    def stream(self, *, endless: bool = True) -> None: ...

    def expel(self, reason: str) -> None: ...

    def fault(self, error: Exception) -> None: ...

    def report(self, event: str, **details: object) -> None: ...


class _State(Enum):
    AWAY = auto()
    QUEUED = auto()
    DIALLING = auto()
    BUSY = auto()
    RESTING = auto()


_AWAY, _QUEUED, _DIALLING, _BUSY, _RESTING = _State


class Visit:
    link: Link | None = None
    _state = _AWAY
    _age = _company = _tries = 0
    _held = False

    def __init__(self, visitor: Visitor, front: Front) -> None:
        self._visitor, self._front, self._seats = visitor, front, front.seats
        self._to = front.service.to
        self.household = visitor.household

    @property
    def busy(self) -> bool:
        return self._state is _BUSY

    @property
    def congested(self) -> bool:
        return self.link is not None and self.link.congested

    def connect(self) -> None:
        self._age = 0
        if self._state is _RESTING and self._to is self._front.service.to:
            self._state = _BUSY
            self._seats.wake(self)
            self._visitor.relay.device_ready(True)
        elif not self._visitor.closing:
            self.hang_up()
            self._state, self._seats, self._to = _QUEUED, self._front.seats, self._front.service.to
            if not self._seats.ask(self):
                self._end(Ending.BUSY)

    def write(self, *parts: bytes) -> None:
        if self.link and self._state is _BUSY:
            self.link.write(*parts)

    def start_tls(self) -> None:
        if self.link:
            self._state, self._age = _DIALLING, 0
            self.link.start_tls()

    def rest(self) -> None:
        if self._state is _BUSY and self._seats.rest(self, self.hang_up):
            self._state, self._age = _RESTING, 0
        else:
            self.hang_up()

    def hang_up(self, *, cut: bool = False) -> None:
        if self._state is _AWAY:
            return
        link, self.link, self._held = self.link, None, False
        state, self._state, self._visitor.endless = self._state, _AWAY, False
        if link:
            link.close(cut=cut and state is _BUSY)
        self._seats.leave(self, hung_up=bool(link and link.connected))
        self._visitor.balance()

    def hold(self, held: bool) -> None:
        self._held = held
        self.pace()

    def pace(self) -> None:
        if self.link and self.link.connected:
            self.link.pause(self._held or self._visitor.congested)

    def crowded(self) -> bool:
        self._tries += 1
        self._seats.shed(self._company)
        return self._company > 0 and self._tries < _MAX_TRIES

    def tick(self) -> None:
        self._age += 1
        if self._state is _RESTING and self._age > REST_SECONDS:
            self.hang_up()
        elif self._state is _QUEUED and self._age > QUEUE_SECONDS:
            self._end(Ending.BUSY)
        elif self._state is _DIALLING and self._age > HANDSHAKE_SECONDS:
            self.link_failed(TimeoutError("the TLS handshake did not finish"))
        elif self._state is _BUSY and self._age == LONG_POLL_SECONDS and not self._visitor.endless:
            self._visitor.stream(endless=False)
        elif (
            self._visitor.quiet > STALL_SECONDS
            and self._seats.is_awaited(self)
            and self._visitor.stalls
        ):
            self._visitor.expel("stalls a device that others wait for")

    def seated(self) -> None:
        self._state, self._age, self._company = _DIALLING, 0, self._seats.open - 1
        self.link = Link(self, self._to, self._front.shared.config.state)
        self.link.dial(self._to.port, tls=self._to.tls)
        if self._company:
            asyncio.get_running_loop().call_later(_NUDGE, self._nudge, self.link)

    def link_ready(self) -> None:
        self._state, self._age = _BUSY, 0
        self._front.reached(None)
        self._visitor.relay.device_ready(False)

    def link_data(self, data: bytes) -> None:
        self._visitor.quiet = self._tries = 0
        if self._state is _BUSY:
            self._visitor.relay.from_device(data)
        else:
            self.hang_up()  # more than its last reply said

    def link_ended(self, reset: bool) -> None:
        if self._state is _RESTING:
            self.hang_up()
        else:
            self._company = max(self._company, self._seats.open - 1)
            self._end(Ending.RESET if reset else Ending.CLOSED)

    def link_failed(self, error: Exception) -> None:
        refused = isinstance(error, ConnectionError)
        self._company = max(self._company, self._seats.open - 1) if refused else 0
        if isinstance(error, DeviceError | InputError):
            self._visitor.report("certificate_refused", reason=str(error))
        if not self._company:
            self._front.reached(error)
        self._end(Ending.UNREACHABLE)

    def balance(self) -> None:
        self._visitor.quiet = 0
        self._visitor.balance()

    def fault(self, error: Exception) -> None:
        self._visitor.fault(error)

    def _nudge(self, link: Link) -> None:
        """A device that serves one connection at a time is silent while another rests on it."""
        if link is self.link and not link.heard and self._age < LONG_POLL_SECONDS:
            self._seats.clear_resting()
            asyncio.get_running_loop().call_later(_NUDGE, self._nudge, link)

    def _end(self, ending: Ending) -> None:
        self.hang_up()
        self._visitor.relay.device_ended(ending)
