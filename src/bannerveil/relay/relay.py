"""The seam between a protocol and the sockets: the events that it gets, and its actions."""

from collections.abc import Callable
from enum import Enum, auto
from importlib import import_module
from typing import Protocol, TypeVar

from bannerveil.relay.addresses import Origin
from bannerveil.relay.site import Site

T = TypeVar("T")


class Ending(Enum):
    """How a connection to the device ended, or failed to begin."""

    CLOSED = auto()
    RESET = auto()
    UNREACHABLE = auto()
    BUSY = auto()  # no seat came free


class Wires(Protocol):
    """The actions: one client's connection, and at most one to the device."""

    site: Site
    """The settings in force for this client. A reload replaces them."""
    client: str
    front: Origin
    """The address and port that the client reached."""
    congested: bool
    """The client reads too slowly. The device is not read until `client_ready`."""

    def to_client(self, *parts: bytes) -> None: ...

    def to_device(self, *parts: bytes) -> None:
        """Only between `device_ready` and the end of that connection. Otherwise they are lost."""

    def connect(self) -> None:
        """Wait for a seat and reach the device. `device_ready` or `device_ended` follows."""

    def rest(self) -> None:
        """Keep the device's connection for this client's next request, while nobody needs it."""

    def hang_up(self) -> None:
        """Close the device's connection. No event from it follows."""

    def crowded(self) -> bool:
        """The device dropped us. If other connections may be why, use fewer and return True."""

    def stream(self, *, endless: bool = True) -> None:
        """This connection will last, or go at the client's pace: count it among the streams."""

    def hold_client(self, held: bool) -> None: ...

    def hold_device(self, held: bool) -> None: ...

    def close(self, *, cut: bool = False) -> None:
        """End both connections, after what is written. `cut` makes it an error to the client."""

    def wake_in(self, seconds: float) -> None:
        """Call `woken` once, in place of any earlier such wish."""

    def pump(
        self, size: int, then: Callable[[int], None] | None = None, *, upward: bool = False
    ) -> None:
        """The device's next `size` bytes, or the client's if `upward`, may pass on unseen.

        If any do, `then` is told how many, before the next event from that side.
        """

    def work(self, job: Callable[[], T], then: Callable[[T], None]) -> None:
        """Do something slow without stalling other clients."""

    def replan(self, then: Callable[[], None]) -> bool:
        """Have the device planned again. If that starts now, `then` follows it."""

    def report(self, event: str, **details: object) -> None: ...

    def secure_client(self) -> None:
        """Speak TLS to the client from here on."""

    def secure_device(self) -> None:
        """Speak TLS to the device from here on. `device_ready` or `device_ended` follows."""

    def open_data(self, port: int, *, secure_client: bool, secure_device: bool) -> int:
        """Join one connection from the client to this port of the device. Our port, or 0."""


class Relay:
    """The events. Each protocol overrides the three that raise, and any others that it needs."""

    answers_itself = True
    """Replies may come from us, so a client that does not read must not be read either."""

    def __init__(self, wires: Wires) -> None:
        self.wires = wires

    @property
    def idle(self) -> bool:
        """Would closing the connection interrupt nothing?"""
        return False

    @property
    def awaits_client(self) -> bool:
        """Is the device waiting for the rest of something that the client has begun?"""
        return False

    def opened(self) -> None:
        """A client has connected."""

    def from_client(self, data: bytes) -> None:
        raise NotImplementedError

    def from_device(self, data: bytes) -> None:
        raise NotImplementedError

    def device_ready(self, reused: bool) -> None:
        raise NotImplementedError

    def device_ended(self, ending: Ending) -> None:
        self.wires.close()

    def client_ended(self) -> None:
        """The client will send no more, but may still be reading."""
        self.wires.close()

    def client_ready(self) -> None:
        """The client is no longer congested."""

    def broke(self) -> None:
        """We have a bug, and the connection will now close. Say so if the protocol can."""

    def closed(self) -> None:
        """Let go of anything large, which would otherwise wait for the cycle collector."""

    def woken(self) -> None:
        """The time given to `wake_in` has passed."""

    def tick(self, quiet: int) -> None:
        """A second has passed. Nothing has moved either way for `quiet` of them."""


class TurnTaking(Relay):
    """A relay that keeps what the client has sent until it is that command's turn."""

    _unread = b""
    _leaving = False

    def from_client(self, data: bytes) -> None:
        self._unread += data
        self._read()

    def client_ended(self) -> None:
        self._leaving = True
        self._read()

    def _read(self) -> None:
        """Take from `_unread` whatever may be acted on now."""
        raise NotImplementedError


def relay_for(protocol: str) -> type[Relay]:
    """`FtpRelay` in `relay/ftp.py`, and so on."""
    relay: type[Relay] = getattr(
        import_module(f"bannerveil.relay.{protocol}"), f"{protocol.capitalize()}Relay"
    )
    return relay
