"""The gateway's settings, from a TOML file or from flags of the same names."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

from bannerveil.core.errors import InputError
from bannerveil.core.files import read_toml
from bannerveil.core.table import Table
from bannerveil.service import (
    KEYS,
    Listen,
    Service,
    read_count,
    read_listen,
    read_path,
    read_service,
)

_ANYWHERE = ("", "0.0.0.0", "::")


def default_state() -> Path:
    """The folder that systemd gives a unit, or else the user's XDG state folder."""
    if given := os.environ.get("STATE_DIRECTORY"):
        return Path(given.split(":")[0])
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "bannerveil")


@dataclass(frozen=True, slots=True)
class Config:
    services: tuple[Service, ...]
    state: Path = field(default_factory=default_state)
    """Where planned veils, our certificates and the devices' pins are kept."""
    workers: int = 1
    metrics: Listen | None = None
    log_requests: bool = False
    max_connections: int = 4096
    max_per_client: int = 1024
    idle_seconds: int = 3600

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, passwords: bool = True) -> "Config":
        """Paths in the file are relative to it. Without `passwords`, those are left unread."""
        document = read_toml(file := Path(path))
        if "format" in document and "service" not in document:
            raise InputError(f"{path} is a veil, not a config; name it under 'veil' in a service")
        return cls.parse(document, str(path), file.absolute().parent, passwords=passwords)

    @classmethod
    def parse(
        cls, document: Mapping[str, object], where: str, folder: Path, *, passwords: bool = True
    ) -> "Config":
        top = Table(document, where, ("service", "gateway"))
        tables = top.raw("service")
        if not tables or not isinstance(tables, dict) or isinstance(tables.get("to"), str):
            raise top.error("no services; add a [service.NAME] table with 'from' and 'to'")
        services = tuple(
            read_service(name, Table(values, _place(where, name), KEYS), folder, passwords)
            for name, values in tables.items()
        )
        _check_ports(services, top)
        return cls(services).overridden(top.raw("gateway") or {}, f"{where}, [gateway]", folder)

    def overridden(
        self, values: object, where: str = "the flags", folder: Path = Path()
    ) -> "Config":
        """With the settings of a [gateway] table."""
        table = Table(values, where, [part.name for part in fields(self)][1:])
        metrics = read_listen(table, "metrics", "http", tls=False) if "metrics" in table else None
        if metrics and (metrics.tls or not metrics.loopback):
            raise table.error("'metrics' is served on loopback only; write it like \"9100\"")
        workers, metrics = read_count(table, "workers", self.workers), metrics or self.metrics
        for service in self.services:
            if metrics and 0 <= service.listen.port - metrics.port < workers:
                raise table.error(f"'metrics' needs the port of {service.name!a}; change one")
        return Config(
            self.services,
            state=(read_path(table, "state", folder) or self.state).absolute(),
            workers=workers,
            metrics=metrics,
            log_requests=table.get("log_requests", self.log_requests),
            max_connections=read_count(table, "max_connections", self.max_connections),
            max_per_client=read_count(table, "max_per_client", self.max_per_client),
            idle_seconds=read_count(table, "idle_seconds", self.idle_seconds),
        )

    @property
    def devices(self) -> dict[str, tuple[Service, ...]]:
        """A device is a host address: its services share their names and a connection cap."""
        devices: dict[str, tuple[Service, ...]] = {}
        for service in self.services:
            devices[service.to.host] = (*devices.get(service.to.host, ()), service)
        return devices


def _place(where: str, name: str) -> str:
    return f"{where}, [service.{name}]" if where else "the flags"


def _check_ports(services: tuple[Service, ...], top: Table) -> None:
    by_port: dict[int, list[Service]] = {}
    for service in services:
        for other in by_port.setdefault(service.listen.port, []):
            hosts = {service.listen.host, other.listen.host}
            if len(hosts) == 1 or hosts.intersection(_ANYWHERE):
                pair = f"{other.name!a} and {service.name!a}"
                raise top.error(f"{pair} both listen on {service.listen}; change one 'from'")
        by_port[service.listen.port].append(service)
    for service in services:
        host = service.to.host.replace("localhost", "127.0.0.1")
        for other in by_port.get(service.to.port, []):
            if other.listen.host == host or (other.listen.host in _ANYWHERE and host[:4] == "127."):
                raise InputError(f"{service.to} is the gateway's own listener; name the device")
