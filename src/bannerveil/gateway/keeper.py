"""When each device is planned: at first start, until it answers, and when it may have changed."""

import asyncio
import json
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from bannerveil.gateway.seats import Seats
from bannerveil.gateway.veils import Order

RECHECK = 3600
"""Seconds between looks for new names. The first is at once."""
HOLD_SECONDS = 15
"""The longest that a page with unknown words waits for the planner."""

_SHORTEST_PAUSE, _LONGEST_PAUSE, _LONGEST_RETRY, _CALM = 2, 900, 60, 30


@dataclass(frozen=True)
class Planned:
    unreachable: dict[str, str] = field(default_factory=dict)
    new: int = 0
    notes: list[str] = field(default_factory=list)
    error: str = ""


@dataclass
class _Schedule:
    due: float = 0
    not_before: float = 0
    pause: float = 0
    """Grows while planning finds nothing, so that a changing page cannot keep us at it."""
    waiting: list[Callable[[], object]] | None = None
    """Who waits for the planning that is under way."""


class _Planner:
    """Takes a seat like any client, so that capturing stays within the device's cap."""

    household = "planner"

    def __init__(self) -> None:
        self.ready = asyncio.Event()

    def seated(self) -> None:
        self.ready.set()


class Keeper:
    def __init__(self, seats: dict[str, Seats], planned: Callable[[Order, Planned], bool]) -> None:
        """`planned` is told each outcome, and says whether all that order's services are open."""
        self._seats, self._planned = seats, planned
        self._schedules: dict[Order, _Schedule] = {}
        self._one_child = asyncio.Lock()
        self._tasks: set[asyncio.Task[object]] = set()

    def keep(self, orders: Iterable[Order]) -> None:
        self._schedules = {o: self._schedules.get(o) or _Schedule() for o in orders}

    def soon(self, order: Order, seconds: float = 0) -> None:
        if schedule := self._schedules.get(order):
            schedule.due = min(schedule.due, max(time.monotonic() + seconds, schedule.not_before))

    def hurry(self, order: Order, then: Callable[[], None]) -> bool:
        """True if planning starts now or is under way. `then` follows it, or the time limit."""
        self.soon(order)
        self.tick()
        if not (schedule := self._schedules.get(order)) or schedule.waiting is None:
            return False
        done = asyncio.get_running_loop().create_future()
        done.add_done_callback(lambda _: then())
        schedule.waiting.append(done.cancel)
        asyncio.get_running_loop().call_later(HOLD_SECONDS, done.cancel)
        return True

    def tick(self) -> None:
        now = time.monotonic()
        if due := [o for o, s in self._schedules.items() if s.due <= now and s.waiting is None]:
            for order in due:
                self._schedules[order].waiting = []
            self._tasks.add(task := asyncio.ensure_future(self.plan(due)))
            task.add_done_callback(self._tasks.discard)

    async def stop(self) -> None:
        self._schedules = {}
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def plan(self, orders: list[Order]) -> dict[Order, Planned]:
        outcomes: dict[Order, Planned] = {}
        guests = {order.host: _Planner() for order in orders if order.host in self._seats}
        seats = {host: self._seats[host] for host in guests}

        def done(order: Order, outcome: Planned) -> None:
            outcomes[order] = outcome
            if order.host in seats:
                seats[order.host].leave(guests[order.host])
            self._reschedule(order, outcome)

        async with self._one_child:
            try:
                for host, guest in guests.items():
                    seats[host].ask(guest)
                with suppress(TimeoutError):
                    async with asyncio.timeout(HOLD_SECONDS):
                        for guest in guests.values():
                            await guest.ready.wait()
                seated = [
                    o for o in orders if o.host not in guests or guests[o.host].ready.is_set()
                ]
                problem = await _run_child(seated, done) if seated else ""
            finally:
                for host, guest in guests.items():
                    seats[host].leave(guest)
        for order in orders:
            if order not in outcomes:
                done(order, Planned(error=f"cannot plan {order.host}: {problem or 'it is busy'}"))
        return outcomes

    def _reschedule(self, order: Order, outcome: Planned) -> None:
        all_open = self._planned(order, outcome)
        if schedule := self._schedules.get(order):
            now = time.monotonic()
            calm = all_open and (outcome.new or now > schedule.not_before + _CALM)
            longer = min(max(2 * schedule.pause, _SHORTEST_PAUSE), _LONGEST_PAUSE)
            schedule.pause = 0 if calm else longer
            schedule.not_before = now + schedule.pause
            schedule.due = now + (RECHECK if all_open else min(longer, _LONGEST_RETRY))
            waiting, schedule.waiting = schedule.waiting or [], None
            for release in waiting:
                release()


async def _run_child(orders: list[Order], done: Callable[[Order, Planned], None]) -> str:
    """Why some orders were left undone, if any were."""
    pipe = asyncio.subprocess.PIPE
    command = (sys.executable, "-P", "-m", "bannerveil.gateway.planning")
    try:
        child = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True, limit=1 << 22
        )
    except OSError as error:
        return str(error)
    assert child.stdin and child.stdout and child.stderr
    complaints = asyncio.ensure_future(child.stderr.read())
    try:
        child.stdin.write(json.dumps([asdict(order) for order in orders]).encode())
        child.stdin.close()
        async for line in child.stdout:
            result = json.loads(line)
            done(orders[result.pop("order")], Planned(**result))
        return (await complaints).decode(errors="replace").strip().rpartition("\n")[2]
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
