"""The veils that the gateway plans for itself, as files in the state folder."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from bannerveil.config import Config
from bannerveil.core.edit import Edit
from bannerveil.core.errors import InputError
from bannerveil.core.files import write_atomically
from bannerveil.service import Service
from bannerveil.veil import Veil

FORMAT = 1


def make_state(state: Path) -> None:
    try:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        advice = "set 'state' to a folder that you can write to"
        raise InputError(f"cannot make the folder {state}: {error.strerror}; {advice}") from error


def state_file(state: Path, host: str, suffix: str) -> Path:
    return state / (re.sub(r"[^\w.-]", "_", host)[:200] + suffix)


@dataclass(frozen=True)
class Order:
    """What to plan. The veil's file is named by the host and a hash of the settings."""

    host: str
    addresses: Sequence[str]
    look: str
    decoy: str
    names: Sequence[str]
    keep: Sequence[str]
    state: str
    logs_in: Sequence[str]
    """The addresses where the gateway stands in for Digest logins, so that no realm shows."""

    @property
    def path(self) -> Path:
        settings = json.dumps([self.look, self.decoy, sorted(self.names), sorted(self.keep)])
        digest = hashlib.sha256(settings.encode()).hexdigest()[:8]
        return state_file(Path(self.state), self.host, f"-{digest}.veil.toml")


def orders(config: Config) -> dict[str, Order]:
    """By service, for those without a `veil`. A device's services share their names and decoy."""
    result = {}
    for host, services in config.devices.items():
        addresses = tuple(dict.fromkeys(str(service.to) for service in services))
        names = tuple(dict.fromkeys(name for service in services for name in service.names))
        shared = next((service.decoy for service in services if service.decoy), "")
        logs_in = tuple(str(s.to) for s in services if s.user or s.listen.tls)
        for service in services:
            if not service.veil:
                settings = service.look.value, service.decoy or shared, names, service.keep
                result[service.name] = Order(host, addresses, *settings, str(config.state), logs_in)
    return result


class Seen(NamedTuple):
    """What planning read, kept beside the veil."""

    paths: dict[str, list[str]]
    """For each service that answered, what was asked of it."""
    words: list[str]

    @classmethod
    def load(cls, order: Order) -> "Seen":
        """Empty if there is none that we can use, and the device is then planned again."""
        try:
            document = json.loads(order.path.with_suffix(".seen.json").read_bytes())
            if document["format"] == FORMAT and order.path.exists():
                return cls(dict(document["paths"]), list(document["words"]))
        except (OSError, ValueError, KeyError, TypeError):
            pass
        return cls({}, [])

    def save(self, order: Order) -> None:
        document = json.dumps({"format": FORMAT, **self._asdict()})
        write_atomically(order.path.with_suffix(".seen.json"), document.encode(), mode=0o600)


def planned_veil(order: Order) -> Veil:
    try:
        return Veil.load(order.path)
    except InputError as error:
        raise InputError(f"{error}; or delete that file, and it is planned again") from error


def given_veil(service: Service) -> Veil | None:
    """The veil that a service names, with the service's own `names` and `keep` added."""
    if not service.veil:
        return None
    veil = Veil.load(service.veil)
    edits = (*veil.edits, *(Edit(name, why="given by you") for name in service.names))
    return replace(veil, edits=edits, keep=(*veil.keep, *service.keep))


def kept_veil(config: Config, service: Service) -> Veil | None:
    """The veil that `serve` would use, or None if it has yet to plan one."""
    if service.veil:
        return given_veil(service)
    order = orders(config)[service.name]
    return planned_veil(order) if str(service.to) in Seen.load(order).paths else None
