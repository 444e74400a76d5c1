"""One client's connection: it gives a relay its events, and carries out the relay's actions."""

import asyncio
import traceback
from collections.abc import Callable
from concurrent.futures import Executor
from ipaddress import ip_address
from typing import Any, TypeVar

from bannerveil.core.errors import InputError
from bannerveil.gateway.end import HIGH_WATER, End
from bannerveil.gateway.front import Front
from bannerveil.gateway.ftp_data import Channel, listening
from bannerveil.gateway.link import Link
from bannerveil.gateway.visit import Visit
from bannerveil.relay.addresses import Origin
from bannerveil.relay.http import PlainOnTls
from bannerveil.relay.relay import Relay
from bannerveil.relay.throttle import household

T = TypeVar("T")

LINGER_SECONDS, LAST_READ_SECONDS = 5, 60

_TLS_HANDSHAKE = 0x16
_VISITS_ACTIONS = (
    "connect",
    "rest",
    "hang_up",
    "to_device",
    "hold_device",
    "crowded",
    "secure_device",
)


class Session(End):
    household = ""
    quiet = _last_backlog = 0
    endless = _held = _undecided = False
    _timer: asyncio.TimerHandle | None = None
    _job: asyncio.Future[Any] | None = None
    _channel: Channel | None = None
    relay: Relay

    def __init__(self, owner: Front, sessions: set["Session"], slow_work: Executor) -> None:
        self.owner, self._sessions, self._slow_work = owner, sessions, slow_work

    @property
    def idle(self) -> bool:
        return not (self.backlog or self.transferring) and (self.closing or self.relay.idle)

    @property
    def backlog(self) -> int:
        return self.transport.get_write_buffer_size()

    @property
    def transferring(self) -> bool:
        return bool(self._channel and self._channel.joined and not self._channel.over)

    @property
    def stalls(self) -> bool:
        """Is it the client's doing if nothing moves?"""
        link = self._visit.link
        if self.congested or (link and link.pump_blocked):
            return True
        device_is_full = self._visit.congested or self.pump_blocked
        return self.relay.awaits_client and not device_is_full

    def began(self) -> None:
        owner, service = self.owner, self.owner.service
        peer, own = (self.transport.get_extra_info(key) for key in ("peername", "sockname"))
        if not (peer and own):  # it has gone already
            self.cut()
            return
        self.client = peer[0].removeprefix("::ffff:")
        self.household, self.site = household(self.client), owner.site_for(self.client)
        self.front = Origin(service.scheme, own[0].removeprefix("::ffff:"), own[1])
        self.relay = owner.relay(self)
        self._visit = visit = Visit(self, owner)
        # The actions on the device's connection are the visit's.
        self.connect, self.rest, self.hang_up = visit.connect, visit.rest, visit.hang_up
        self.to_device, self.hold_device, self.crowded = visit.write, visit.hold, visit.crowded
        self.secure_device = visit.start_tls
        if not owner.shared.crowd.join(self):
            self.expel("too many connections")
            return
        self._sessions.add(self)
        self._undecided = service.scheme == "https"
        if service.listen.tls and not self._undecided:
            self.secure_client()
        self.relay.opened()

    def received(self, data: bytes) -> None:
        self.quiet = 0
        if self._undecided:
            self._undecided = False
            if data[0] == _TLS_HANDSHAKE:
                self.secure_client()
                self.data_received(data)
                return
            if ip_address(self.client).is_loopback:  # it crosses no network
                self.front = self.front._replace(scheme="http")
            else:
                self.relay = PlainOnTls(self)
        self.relay.from_client(data)

    def ended(self, reset: bool) -> None:
        if reset:
            self.close(cut=True)
        else:
            self.relay.client_ended()

    def flow_changed(self) -> None:
        self.quiet = 0
        self.balance()
        # Not from inside the relay's own write.
        asyncio.get_running_loop().call_soon(self.guarded, self._flow_settled)

    def _account(self, held: int) -> None:
        crowd = self.owner.shared.crowd
        crowd.fell_behind(self, held) if self.backlog else crowd.caught_up(self)

    def _flow_settled(self) -> None:
        self._account(self.backlog)
        if self.closing:
            return
        if not self.congested:
            self.relay.client_ready()
        elif self._visit.busy:
            self.stream(endless=False)

    def fault(self, error: Exception) -> None:
        where = traceback.extract_tb(error.__traceback__)[-1]
        message = f"{type(error).__name__} in {where.name}, line {where.lineno}; please report this"
        self.owner.shared.events.of_client(self.owner.service.name, "error", {"message": message})
        try:
            self.relay.broke()
            self.close()
        except Exception:
            self.cut()

    def gone(self) -> None:
        if self in self._sessions:
            self._release(cut=True)
            self.relay.closed()
            self._sessions.remove(self)
            self.owner.shared.crowd.leave(self)
        # These refer back to us. Left to the cycle collector, dead sessions would pile up.
        for name in ("relay", "_visit", "_channel", "_timer", *_VISITS_ACTIONS):
            vars(self).pop(name, None)

    def tick(self) -> None:
        self.quiet += 1
        if (backlog := self.backlog) != self._last_backlog:
            self.quiet, self._last_backlog = 0, backlog
        self._account(backlog)
        if self.closing:
            if self.quiet > (LAST_READ_SECONDS if backlog else LINGER_SECONDS):
                self.transport.abort()
        elif self.quiet > self.owner.shared.config.idle_seconds:
            self.close(cut=not self.idle)
        else:
            self._visit.tick()
            self.relay.tick(self.quiet)

    def balance(self) -> None:
        if not self.closing:
            unread = self.congested and self.relay.answers_itself
            self.pause(self._held or unread or self._visit.congested)
            self._visit.pace()

    def expel(self, reason: str) -> None:
        self.report("dropped", reason=reason)
        self.close(cut=True)

    def to_client(self, *parts: bytes) -> None:
        self.write(*parts)
        if parts and len(parts[-1]) > HIGH_WATER:
            self._account(len(parts[-1]))  # a page stays in memory until its last byte is sent

    def stream(self, *, endless: bool = True) -> None:
        self.endless |= endless
        if not self.owner.seats.stream(self._visit, endless=endless):
            self.expel("too many streams")

    def hold_client(self, held: bool) -> None:
        if held != self._held:
            self._held = held
            self.balance()

    def close(self, *, cut: bool = False) -> None:
        if cut:
            self.cut()
        else:
            self.finish(linger=True)
        self._release(cut=cut)

    def wake_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(
            seconds, self._unless_closed(self.relay.woken)
        )

    def pump(
        self, size: int, then: Callable[[int], None] | None = None, *, upward: bool = False
    ) -> None:
        if (link := self._visit.link) and self._visit.busy:
            source, sink = (self, link) if upward else (link, self)
            source.pour(sink, size, self._moved, then)

    def work(self, job: Callable[[], T], then: Callable[[T], None]) -> None:
        def finish(future: asyncio.Future[T]) -> None:
            self._job = None
            seats.unblock()
            if not self.closing:
                self.guarded(lambda: then(future.result()))

        seats = self.owner.seats
        seats.block()  # or pages would pile up in memory faster than we rewrite them
        self._job = asyncio.get_running_loop().run_in_executor(self._slow_work, job)
        self._job.add_done_callback(finish)

    def replan(self, then: Callable[[], None]) -> bool:
        order = self.owner.order
        return order is not None and self.owner.shared.keeper.hurry(
            order, self._unless_closed(then)
        )

    def report(self, event: str, **details: object) -> None:
        details = {"client": self.client, **details}
        self.owner.shared.events.of_client(self.owner.service.name, event, details)

    def secure_client(self) -> None:
        try:
            self.secure(self.owner.tls())
        except InputError as error:
            self.expel(str(error))

    def open_data(self, port: int, *, secure_client: bool, secure_device: bool) -> int:
        if self._channel:
            self._channel.close()
        if not (listener := listening(self.front.host, self.owner.service.passive_ports)):
            return 0
        context, control = self.owner.tls() if secure_client else None, self._visit.link
        self._channel = channel = Channel(listener, self.client, self._moved, context)
        link = Link(channel, self.site.to, self.owner.shared.config.state)
        tls = control.tls if control and secure_device else None
        channel.dial(link, port, (lambda: tls.session) if tls else None)
        return int(listener.getsockname()[1])

    def _moved(self) -> None:
        self.quiet = 0
        if not self.closing and (link := self._visit.link) and link.pump_blocked:
            self.stream(endless=False)

    def _unless_closed(self, event: Callable[[], None]) -> Callable[[], None]:
        return lambda: None if self.closing else self.guarded(event)

    def _release(self, *, cut: bool) -> None:
        self._visit.hang_up(cut=cut)
        if self._timer:
            self._timer.cancel()
        if self._job:
            self._job.cancel()
        if self._channel:
            self._channel.close()
