"""The demo's steps: start mock devices, scan them, put the gateway in front, and scan again."""

import shutil
import socket
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

from bannerveil.audit import Audit, audit
from bannerveil.capture import capture
from bannerveil.config import Config
from bannerveil.core.address import Address
from bannerveil.demo.devices import DEVICES, mock_device
from bannerveil.gateway.run import running
from bannerveil.planner import plan
from bannerveil.scanners.load import default_scanners
from bannerveil.service import Listen, Service

_NMAP_SECONDS = 16


@dataclass(frozen=True)
class Scene:
    """One device, scanned over the network twice."""

    name: str
    direct: Audit
    through: Audit
    nmap: tuple[str, str] | None
    """What the real Nmap says of the device and of the gateway, where it ran."""


def play(progress: Callable[[str], None]) -> list[Scene]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        scanners, services, direct = default_scanners(), [], []
        for file in DEVICES:
            name, address = file.partition(".")[0], stack.enter_context(mock_device(file))
            direct.append(audit(capture(address), None, scanners))
            plan(direct[-1].banners, scanners).save(veil := folder / f"{name}.veil.toml")
            services.append(Service(name, Listen(address.host, _free_port()), address, veil))
            progress(f"mock {name} at {address}, veiled at port {services[-1].listen.port}")
        stack.enter_context(running(Config(tuple(services), state=folder)))
        fronts = [replace(service.to, port=service.listen.port) for service in services]
        through = [audit(capture(front), None, scanners) for front in fronts]
        says = _nmap([*(service.to for service in services), *fronts], progress)
    return [
        Scene(s.name, before, after, (says[s.to.port], says[s.listen.port]) if says else None)
        for s, before, after in zip(services, direct, through, strict=True)
    ]


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _nmap(addresses: list[Address], progress: Callable[[str], None]) -> dict[int, str]:
    if not (nmap := shutil.which("nmap")):
        progress("Nmap is not installed, so only our own scanners run")
        return {}
    progress("running the real nmap -sV on all of them, which takes about 12 seconds")
    ports = ",".join(str(address.port) for address in addresses)
    options = ["-n", "-Pn", "-sT", "-sV", "--version-intensity", "2", "-oX", "-", "-p", ports]
    try:
        done = subprocess.run(
            [nmap, *options, "127.0.0.1"], capture_output=True, check=True, timeout=_NMAP_SECONDS
        )
    except subprocess.SubprocessError:
        progress("Nmap did not finish, so only our own scanners are shown")
        return {}
    says = dict.fromkeys((address.port for address in addresses), "nothing")
    for port in ElementTree.fromstring(done.stdout).iterfind(".//port[service]"):
        found = port.findall("service")[0].attrib
        product = found.get("product") or f"only {found['name']}"
        says[int(port.attrib["portid"])] = product
    return says
