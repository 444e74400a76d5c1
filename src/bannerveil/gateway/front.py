"""One service's listener, and the settings and veil that its clients get."""

import asyncio
import errno
import socket
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from ipaddress import ip_address
from typing import Any

from bannerveil.config import Config
from bannerveil.core.errors import InputError
from bannerveil.core.recent import Recent
from bannerveil.gateway.certificates import server_context
from bannerveil.gateway.crowd import Crowd
from bannerveil.gateway.events import Events
from bannerveil.gateway.keeper import Keeper
from bannerveil.gateway.seats import Seats
from bannerveil.gateway.veils import Order
from bannerveil.relay.addresses import Addresses
from bannerveil.relay.relay import relay_for
from bannerveil.relay.site import PAGE_CACHE, Learnt, Policy, Site
from bannerveil.relay.throttle import Throttle
from bannerveil.relay.watch import Watch
from bannerveil.service import Listen, Service
from bannerveil.veil import Veil

_AFTER_REBOOT = 2
_ADVICE = {
    errno.EADDRINUSE: "the port is taken; stop what uses it, or choose another",
    errno.EACCES: "ports below 1024 need privileges; choose a higher one",
    errno.EADDRNOTAVAIL: "this machine has no such address; check it",
}


def bound(listen: Listen) -> socket.socket:
    """A socket that holds the port, but refuses clients until it listens."""
    both = not listen.host and socket.has_dualstack_ipv6()
    handle = socket.socket(socket.AF_INET6 if both or ":" in listen.host else socket.AF_INET)
    try:
        handle.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        handle.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        if both:
            handle.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, False)
        handle.bind((listen.host, listen.port))
    except OSError as error:
        handle.close()
        raise cannot_listen(listen, error) from error
    return handle


def cannot_listen(listen: Listen, error: OSError) -> InputError:
    return InputError(f"cannot listen on {listen}: {_ADVICE.get(error.errno or 0, error.strerror)}")


@dataclass
class Shared:
    """What all of a gateway's services have in common."""

    config: Config
    events: Events
    crowd: Crowd
    keeper: Keeper
    seats: dict[str, Seats]
    devices: dict[str, tuple[Service, ...]] = field(default_factory=dict)
    throttles: dict[str, Throttle] = field(default_factory=dict)
    pages: Recent[object, Any] = field(default_factory=lambda: Recent(PAGE_CACHE))


class Front:
    service: Service
    seats: Seats
    order: Order | None = None
    site: Site | None = None
    """None until there is a veil."""
    opening: asyncio.Task[None] | None = None
    _bare: Site | None = None
    _server: asyncio.Server | None = None

    def __init__(self, shared: Shared, handle: socket.socket | None) -> None:
        self.shared, self._socket = shared, handle
        self.learnt = Learnt()
        self.down = self.retired = False

    def configure(self, service: Service, order: Order | None, tls: ssl.SSLContext | None) -> None:
        self.service, self.order, self._tls = service, order, tls
        self.seats, self.relay = self.shared.seats[service.to.host], relay_for(service.to.protocol)

    def wear(self, veil: Veil, watch: Watch) -> None:
        shared, service = self.shared, self.service
        siblings = shared.devices[service.to.host]
        others = {other.to.port: (other.scheme, other.listen.port) for other in siblings}
        names = [part.name for part in fields(Policy) if part.name != "log_requests"]
        settings = {name: getattr(service, name) for name in names}
        policy = Policy(**settings, log_requests=shared.config.log_requests)
        old, throttle = self.site, shared.throttles.setdefault(service.to.host, Throttle())
        if old:
            shared.pages.clear()  # they would keep the old site alive
        if old and old.to != service.to:
            self.learnt = Learnt()
        self.site = site = Site(service.to, veil, Addresses(service.to, others), policy)
        site.learnt, site.throttle, site.pages = self.learnt, throttle, shared.pages
        site.watch = watch
        if old and (old.policy, old.cover, old.to) == (policy, site.cover, site.to):
            site.login = old.login  # nonces that we gave out stay good
        if service.trusted:
            policy = replace(policy, hosts=(), deny=())
            self._bare = replace(
                site, veil=Veil(cover=None), policy=policy, trusted=True, watch=Watch()
            )
        self.tick(time.time())

    def site_for(self, client: str) -> Site:
        assert self.site
        networks = self.service.trusted
        if self._bare and networks and any(ip_address(client) in net for net in networks):
            return self._bare
        return self.site

    def tls(self) -> ssl.SSLContext:
        """An FTP listener needs its certificate only if a client asks for TLS."""
        self._tls = self._tls or server_context(self.service, self.shared.config.state)
        return self._tls

    async def open(self, session: Callable[["Front"], asyncio.Protocol]) -> None:
        handle, self._socket = self._socket or bound(self.service.listen), None
        loop = asyncio.get_running_loop()
        try:
            self._server = await loop.create_server(
                lambda: session(self), sock=handle, backlog=2048
            )
        except OSError as error:
            raise cannot_listen(self.service.listen, error) from error
        if self.retired:
            self.close()

    def close(self) -> None:
        self.retired = True
        if handle := self._server or self._socket:
            handle.close()

    def reached(self, error: Exception | None) -> None:
        """Only a change is logged. A device that comes back may have new firmware."""
        if self.down == (error is not None):
            return
        self.down = error is not None
        details = {"service": self.service.name, "device": str(self.service.to)}
        if error:
            reason = getattr(error, "strerror", None) or str(error) or "no answer"
            self.shared.events.log("device_down", {**details, "reason": reason})
        else:
            self.shared.events.log("device_up", details)
            if self.order:
                self.shared.keeper.soon(self.order, _AFTER_REBOOT)

    def tick(self, now: float) -> None:
        for site in filter(None, (self.site, self._bare)):
            site.tick(now)
