"""Firewall rules that send a device's own ports through the gateway.

They are for the machine that runs the gateway. Where `to` is a loopback address, that machine is
the device itself. Otherwise it is a router that the clients' packets cross.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from ipaddress import IPv4Address, IPv6Address, ip_address
from itertools import combinations

from bannerveil.config import Config
from bannerveil.core.errors import InputError
from bannerveil.export.exported import Exported, comment
from bannerveil.service import Listen, Service

_CHAIN = "BANNERVEIL"
_ANYWHERE = {"": (4, 6), "0.0.0.0": (4,), "::": (6,)}


@dataclass(frozen=True, slots=True)
class _Detour:
    service: str
    device: IPv4Address | IPv6Address | None
    """None stands for every address of this machine."""
    ports: range
    listen: Listen
    is_data: bool = False
    """FTP's data ports keep their numbers."""

    @property
    def versions(self) -> tuple[int, ...]:
        """The IP versions by which the device can be reached."""
        return (self.device.version,) if self.device else (4, 6)

    def listens(self, version: int) -> bool:
        host = self.listen.host
        return version in (_ANYWHERE.get(host) or (ip_address(host).version,))

    def span(self, dash: str) -> str:
        return dash.join(map(str, dict.fromkeys((self.ports[0], self.ports[-1]))))

    @property
    def target(self) -> str:
        """The listener's own address and port, or nothing if it listens everywhere."""
        if self.listen.host in _ANYWHERE:
            return ""
        return self.listen.host if self.is_data else str(self.listen)


def nftables(config: Config) -> Exported:
    detours = _detours(config)
    nat = [line for d in detours for line in (comment(d.service), *_nft_detour(d))]
    routed = [_nft_shut(d) for d in detours if d.device and not d.is_data]
    local = [_nft_shut(d) for d in detours if not d.device]
    lines = [
        "#!/usr/sbin/nft -f",
        "# Sends each device's ports through bannerveil. Load it on the gateway's machine.",
        "# To undo: nft delete table inet bannerveil",
        "",
        "table inet bannerveil",
        "delete table inet bannerveil",
        "table inet bannerveil {",
        *_nft_chain("prerouting", "nat", "dstnat - 1", nat),
        "    # Nothing may get past the detour to the device, not even an older port forward.",
        *_nft_chain("forward", "filter", "filter - 1", routed),
        *_nft_chain("input", "filter", "filter - 1", local),
        "}",
    ]
    return Exported("\n".join(lines) + "\n")


def _nft_chain(hook: str, kind: str, priority: str, rules: list[str]) -> Iterator[str]:
    if rules:
        yield f"    chain {hook} {{"
        yield f"        type {kind} hook {hook} priority {priority}; policy accept;"
        yield from (f"        {rule}" for rule in rules)
        yield "    }"


def _nft_match(detour: _Detour) -> str:
    address = 'iifname != "lo" fib daddr type local'
    if detour.device:
        address = f"{_nft_family(detour.device.version)} daddr {detour.device}"
    return f"{address} tcp dport {detour.span('-')}"


def _nft_family(version: int) -> str:
    return "ip" if version == 4 else "ip6"


def _nft_detour(detour: _Detour) -> Iterator[str]:
    for version in filter(detour.listens, detour.versions):
        action = "redirect" if detour.is_data else f"redirect to :{detour.listen.port}"
        if detour.target:
            action = f"dnat {_nft_family(version)} to {detour.target}"
        only = "" if detour.device else f"meta nfproto ipv{version} "
        yield f"{only}{_nft_match(detour)} {action}"


def _nft_shut(detour: _Detour) -> str:
    return f"{_nft_match(detour)} reject with tcp reset"


def iptables(config: Config) -> Exported:
    detours = _detours(config)
    lines = [
        "#!/bin/sh",
        "# Sends each device's ports through bannerveil. Run it as root on the gateway's machine.",
        f"# To undo: iptables -t nat -F {_CHAIN}; iptables -F {_CHAIN}; likewise for ip6tables.",
        "set -eu",
        "",
        "chain() {  # PROGRAM TABLE HOOK...: our own empty chain, first in each hook",
        "    program=$1 table=$2; shift 2",
        f'    $program -w -t "$table" -F {_CHAIN} 2>/dev/null ||',
        f'        $program -w -t "$table" -N {_CHAIN}',
        "    for hook; do",
        f'        $program -w -t "$table" -C "$hook" -j {_CHAIN} 2>/dev/null ||',
        f'            $program -w -t "$table" -I "$hook" -j {_CHAIN}',
        "    done",
        "}",
    ]
    for version, program in ((4, "iptables"), (6, "ip6tables")):
        if own := [detour for detour in detours if version in detour.versions]:
            rules = [f"chain {program} nat PREROUTING", f"chain {program} filter FORWARD INPUT"]
            rules += [rule for detour in own for rule in _iptables(detour, version, program)]
            if version == 6:
                rules = ["if [ -e /proc/net/if_inet6 ]; then", *(f"    {r}" for r in rules), "fi"]
            lines += ["", *rules]
    return Exported("\n".join(lines) + "\n")


def _iptables(detour: _Detour, version: int, program: str) -> Iterator[str]:
    address = f"-d {detour.device}" if detour.device else "! -i lo -m addrtype --dst-type LOCAL"
    rule = f"-A {_CHAIN} {address} -p tcp --dport {detour.span(':')}"
    action = "REDIRECT" if detour.is_data else f"REDIRECT --to-ports {detour.listen.port}"
    if detour.target:
        action = f"DNAT --to-destination '{detour.target}'"
    yield comment(detour.service)
    if detour.listens(version):
        yield f"{program} -w -t nat {rule} -j {action}"
    if not detour.is_data:
        # The gateway's own connections to a device at this machine's address arrive by loopback.
        outside = " ! -i lo" if detour.device else ""
        yield f"{program} -w {rule}{outside} -j REJECT --reject-with tcp-reset"


def _detours(config: Config) -> list[_Detour]:
    detours = [detour for service in config.services for detour in _for_service(service)]
    for one, other in combinations(detours, 2):
        if not (one.device or other.device) and one.ports == other.ports:
            raise InputError(
                f"{one.service} and {other.service} would both take port {one.ports[0]} of this "
                "machine; export a config with one of them"
            )
    listeners = {service.listen.port for service in config.services}
    # A device that listens on loopback alone may leave its outside port to the gateway itself.
    return [d for d in detours if d.device or d.ports[0] not in listeners]


def _for_service(service: Service) -> Iterator[_Detour]:
    to, listen, where = service.to, service.listen, f"service {service.name!a}"
    try:
        address = ip_address(to.host.replace("localhost", "127.0.0.1").partition("%")[0])
    except ValueError:
        raise InputError(
            f"{where}: rules need the IP address of {to.host}; put it in 'to'"
        ) from None
    if listen.loopback or "%" in listen.host:
        raise InputError(
            f'{where} listens where no rule can send a client; write from = ":{listen.port}"'
        )
    device = None if address.is_loopback else address
    detour = _Detour(f"{service.name}: {to}", device, range(to.port, to.port + 1), listen)
    if not any(map(detour.listens, detour.versions)):
        raise InputError(f'{where} listens on another IP version; write from = ":{listen.port}"')
    yield detour
    if to.protocol == "ftp" and device:
        if 0 in service.passive_ports:
            raise InputError(
                f'{where}: transfers need a detour too; add passive_ports = "50000-50099"'
            )
        name = f"{service.name}: data"
        yield replace(detour, service=name, ports=service.passive_ports, is_data=True)
