"""Each HTTP service with its veil and its pages, for a proxy that cannot plan for itself."""

from functools import cache
from typing import NamedTuple

from bannerveil.banner import Banner
from bannerveil.capture import capture
from bannerveil.config import Config
from bannerveil.core.address import Address
from bannerveil.core.errors import DeviceError, InputError
from bannerveil.gateway.veils import kept_veil, orders
from bannerveil.planner import plan
from bannerveil.service import Service
from bannerveil.veil import Veil


class Upstream(NamedTuple):
    service: Service
    veil: Veil
    banners: tuple[Banner, ...] = ()
    """What the device says today. Empty if it could not be reached."""


def upstreams(config: Config) -> list[Upstream]:
    """With the veil that `serve` would use. One that is planned here is not kept."""
    services = [service for service in config.services if service.to.protocol == "http"]
    if not services:
        raise InputError("nginx can veil only HTTP, and the config has no such service")

    @cache
    def captured(address: Address) -> tuple[Banner, ...] | DeviceError:
        try:
            return tuple(banner for banner in capture(address) if banner.protocol != "tls")
        except DeviceError as error:
            return error

    result = []
    for service in services:
        veil, pages = kept_veil(config, service), captured(service.to)
        if veil is None:
            if isinstance(pages, DeviceError):
                raise pages
            order = orders(config)[service.name]
            replies = (captured(other.to) for other in config.devices[service.to.host])
            banners = [b for reply in replies if not isinstance(reply, DeviceError) for b in reply]
            veil = plan(
                banners, look=order.look, names=order.names, keep=order.keep, decoy=order.decoy
            )
        result.append(Upstream(service, veil, () if isinstance(pages, DeviceError) else pages))
    return result
