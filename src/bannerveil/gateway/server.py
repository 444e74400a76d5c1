"""The gateway as a whole: it starts, takes new settings, keeps time and drains."""

import asyncio
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from bannerveil.config import Config
from bannerveil.core.errors import DeviceError, InputError
from bannerveil.gateway.certificates import server_context
from bannerveil.gateway.crowd import Crowd
from bannerveil.gateway.events import Events, Log
from bannerveil.gateway.front import Front, Shared, bound
from bannerveil.gateway.keeper import Keeper, Planned
from bannerveil.gateway.metrics import Sample, answer_scrape, measured
from bannerveil.gateway.seats import Seats
from bannerveil.gateway.session import Session
from bannerveil.gateway.veils import Order, Seen, given_veil, make_state, orders, planned_veil
from bannerveil.relay.watch import Watch
from bannerveil.service import Listen, Service
from bannerveil.veil import Veil

DRAIN_SECONDS, STREAM_DRAIN_SECONDS = 30, 2


class Gateway:
    def __init__(self, config: Config, log: Log) -> None:
        seats: dict[str, Seats] = {}
        crowd = Crowd(config.max_connections, config.max_per_client)
        self._shared = Shared(config, Events(log), crowd, Keeper(seats, self._planned), seats)
        self._log = log
        self._fronts: dict[tuple[Listen, str], Front] = {}
        self._sessions: set[Session] = set()
        self._slow_work = ThreadPoolExecutor(1)
        self._metrics: asyncio.Server | None = None
        self._clock: asyncio.TimerHandle | None = None
        self._starting = True

    async def start(self, *, alone: bool = True) -> None:
        """Returns once every device has been tried. `alone`, with nothing to serve, is an error."""
        await self.reload(self._shared.config)
        self._tick()
        outcomes = await self._shared.keeper.plan(self._unplanned()) if self._unplanned() else {}
        _raise_errors(outcomes)
        await asyncio.gather(*(front.opening for front in self._fronts.values() if front.opening))
        self._starting = False
        reasons = [reason for got in outcomes.values() for reason in got.unreachable.values()]
        if alone and not any(front.site for front in self._fronts.values()):
            raise DeviceError(reasons[0])
        for order, outcome in outcomes.items():
            self._tell_waiting(order, outcome)
        self._shared.keeper.tick()  # a kept veil may be older than the firmware

    async def reload(self, config: Config) -> None:
        """Take these settings, or raise InputError and keep the ones in force."""
        wanted = orders(config)
        with ExitStack() as undo:
            if wanted:
                make_state(config.state)
            ports = {listen.port for listen, _ in self._fronts}
            sockets = {
                service.name: undo.enter_context(bound(service.listen))
                for service in config.services
                if service.listen.port not in ports
            }
            moves = config.metrics != self._shared.config.metrics or self._starting
            metrics = (
                undo.enter_context(bound(config.metrics)) if moves and config.metrics else None
            )
            secure = [s for s in config.services if s.listen.tls or s.cert]
            contexts = {s.name: server_context(s, config.state) for s in secure}
            if not self._starting:
                await self._plan_ahead(config, wanted)
            veils = {s.name: _worn(s, wanted.get(s.name)) for s in config.services}
            undo.pop_all()
        self._adopt(config)
        old, self._fronts = self._fronts, {}
        for service in config.services:
            key = (service.listen, service.to.protocol)
            front = old.pop(key, None) if veils[service.name] else None
            self._fronts[key] = front = front or Front(self._shared, sockets.get(service.name))
            front.configure(service, wanted.get(service.name), contexts.get(service.name))
        for front in old.values():
            front.close()
        for front in self._fronts.values():
            self._dress(front, veils[front.service.name])
        self._shared.keeper.keep(wanted.values())
        if moves and self._metrics:
            self._metrics.close()
        if metrics:
            answer = partial(answer_scrape, self._samples)
            self._metrics = await asyncio.start_server(answer, sock=metrics)

    async def drain(self, seconds: float = DRAIN_SECONDS) -> None:
        """Accept nobody new, and let requests and transfers finish."""
        for closable in filter(None, (*self._fronts.values(), self._metrics)):
            closable.close()
        await self._shared.keeper.stop()
        start = time.monotonic()
        while self._sessions:
            waited = time.monotonic() - start
            for session in list(self._sessions):
                endless = session.endless and not session.transferring
                if waited >= seconds or (endless and waited > STREAM_DRAIN_SECONDS):
                    session.close(cut=True)
                elif session.idle:
                    session.close()
                    session.transport.close()
            await asyncio.sleep(0.02)
        if self._clock:
            self._clock.cancel()
        self._slow_work.shutdown(wait=False, cancel_futures=True)

    def cut_short(self) -> None:
        for session in list(self._sessions):
            session.close(cut=True)

    async def _plan_ahead(self, config: Config, wanted: dict[str, Order]) -> None:
        """New settings must not cost a running service its veil."""
        missing = [service for service in config.services if not _is_planned(service, wanted)]
        if not missing:
            return
        outcomes = await self._shared.keeper.plan(list({wanted[s.name] for s in missing}))
        _raise_errors(outcomes)
        for service in missing:
            front = self._fronts.get((service.listen, service.to.protocol))
            reason = outcomes[wanted[service.name]].unreachable.get(str(service.to))
            if reason and front and front.site:
                raise InputError(f"{service.name!a} needs a new veil, but we {reason}")

    def _adopt(self, config: Config) -> None:
        shared = self._shared
        shared.config, shared.devices = config, config.devices
        shared.crowd.most, shared.crowd.most_each = config.max_connections, config.max_per_client
        for host, services in shared.devices.items():
            seats = shared.seats.setdefault(host, Seats(1, 0))
            seats.connections = min(service.connections for service in services)
            seats.streams = min(service.streams for service in services)

    def _dress(self, front: Front, worn: tuple[Veil, Watch] | None) -> None:
        if not worn:
            return
        is_new = front.site is None
        front.wear(*worn)
        for session in self._sessions:
            if session.owner is front:
                session.site = front.site_for(session.client)
        if is_new:
            front.opening = asyncio.ensure_future(self._open(front))

    async def _open(self, front: Front) -> None:
        service = front.service
        try:
            await front.open(lambda owner: Session(owner, self._sessions, self._slow_work))
        except InputError as error:
            if self._starting:
                raise
            self._log("error", {"service": service.name, "message": str(error)})
            return
        veil = service.veil or (front.order and front.order.path)
        where = {"from": f"{service.scheme}://{service.listen}", "to": str(service.to)}
        self._log("serving", {"service": service.name, **where, "veil": str(veil)})
        own = f"close port {service.to.port} of {service.to.host} to outsiders"
        self._log("notice", {"message": f"now {own}, or scanners will go round the gateway"})

    def _planned(self, order: Order, outcome: Planned) -> bool:
        fronts = [front for front in self._fronts.values() if front.order == order]
        problem = outcome.error
        try:
            for front in fronts:
                if outcome.new or not front.site:
                    self._dress(front, _worn(front.service, order))
        except InputError as error:
            problem = str(error)
        for front in fronts:
            if front.site and not outcome.error:
                reason = outcome.unreachable.get(str(front.service.to))
                front.reached(DeviceError(reason) if reason else None)
        if outcome.new:
            self._log("planned", {"device": order.host, "new_edits": outcome.new})
        for note in outcome.notes:
            self._log("warning", {"message": note})
        if problem and fronts and not self._starting:
            self._log("error", {"message": problem})
        if not self._starting:
            self._tell_waiting(order, outcome)
        return all(front.site for front in fronts)

    def _tell_waiting(self, order: Order, outcome: Planned) -> None:
        for front in self._fronts.values():
            reason = outcome.unreachable.get(str(front.service.to))
            if reason and front.order == order and not (front.site or front.down):
                front.down = True
                self._log("waiting", {"service": front.service.name, "reason": reason})

    def _unplanned(self) -> list[Order]:
        waiting = (front.order for front in self._fronts.values() if not front.site)
        return list(dict.fromkeys(filter(None, waiting)))

    def _tick(self) -> None:
        self._clock = asyncio.get_running_loop().call_later(1, self._tick)
        now, shared = time.time(), self._shared
        for front in self._fronts.values():
            front.tick(now)
        for session in list(self._sessions):
            session.guarded(session.tick)
            if session.owner.retired and session.idle:
                session.close()
        for seats in shared.seats.values():
            seats.tick()
        shared.events.tick()
        if not self._starting:
            shared.keeper.tick()

    def _samples(self) -> Iterator[Sample]:
        return measured(self._shared, self._fronts.values(), self._sessions)


def _raise_errors(outcomes: dict[Order, Planned]) -> None:
    for outcome in outcomes.values():
        if outcome.error:
            raise InputError(outcome.error)


def _is_planned(service: Service, wanted: dict[str, Order]) -> bool:
    return service.name not in wanted or str(service.to) in Seen.load(wanted[service.name]).paths


def _worn(service: Service, order: Order | None) -> tuple[Veil, Watch] | None:
    """A veil that the user named is theirs to change, so only planned ones are watched."""
    if order is None:
        return (veil, Watch()) if (veil := given_veil(service)) else None
    seen = Seen.load(order)
    if paths := seen.paths.get(str(service.to)):
        return planned_veil(order), Watch(paths, map(str.encode, seen.words))
    return None
