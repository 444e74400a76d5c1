"""One service's settings, read from a [service.NAME] table."""

import os
import re
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv4Network, IPv6Network, ip_address, ip_network
from pathlib import Path

from bannerveil.core.address import Address
from bannerveil.core.edit import Look
from bannerveil.core.errors import InputError
from bannerveil.core.files import read_text
from bannerveil.core.protocol import PROTOCOLS
from bannerveil.core.table import Table

_FROM = re.compile(r"(?:([a-z]+)://)?(?:(\[[^\]]*\]|[^:/]*):)?(\d{1,5})/?", re.A)
_PORTS = re.compile(r"(\d{1,5})(?: *- *(\d{1,5}))?", re.A)
_HTTP_ONLY = ("hosts", "deny", "forwarded_for", "repair_length")
KEYS = (
    *("from", "to", "veil", "look", "decoy", "names", "keep", "trusted", "cert", "key", "user"),
    *("password_file", "password_env", "connections", "streams", "login_attempts", *_HTTP_ONLY),
    *("passive_ports", "passive_address"),
)


@dataclass(frozen=True, slots=True)
class Listen:
    """Where we accept clients."""

    host: str
    """An IP address, or empty for every interface."""
    port: int
    tls: bool = False

    @property
    def loopback(self) -> bool:
        return bool(self.host) and ip_address(self.host).is_loopback

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True, slots=True)
class Service:
    """One port of a device, and the listener in front of it. docs/config.md explains each key."""

    name: str
    listen: Listen
    to: Address
    veil: Path | None = None
    look: Look = Look.INVISIBLE
    decoy: str = ""
    names: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    trusted: tuple[IPv4Network | IPv6Network, ...] = ()
    hosts: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    cert: Path | None = None
    key: Path | None = None
    user: str = ""
    password: str = field(default="", repr=False)
    connections: int = 6
    streams: int = 256
    login_attempts: int = 2
    forwarded_for: bool = False
    repair_length: bool = False
    passive_ports: range = range(1)
    """FTP's data ports. Port 0 stands for any free one."""
    passive_address: str = ""

    @property
    def scheme(self) -> str:
        """The listener's."""
        return self.to.protocol + "s" * self.listen.tls


def read_service(name: str, table: Table, folder: Path, passwords: bool) -> Service:
    to = _address(table, table.text("to"))
    if reason := PROTOCOLS[to.protocol].unchangeable:
        raise table.error(f"cannot serve {to}: {reason}")
    only = dict.fromkeys(_HTTP_ONLY, "http") | {"passive_ports": "ftp", "passive_address": "ftp"}
    for key, protocol in only.items():
        if key in table and to.protocol != protocol:
            raise table.error(f"'{key}' is only for {protocol} services; remove it")
    if "veil" in table and ("look" in table or "decoy" in table):
        raise table.error("a veil has its own look and decoy; give those to 'bannerveil plan'")
    if "key" in table and "cert" not in table:
        raise table.error("'key' needs its certificate; add 'cert'")
    secure = to.tls or ("cert" in table and to.protocol == "http")
    usual = Service(name, read_listen(table, "from", to.protocol, tls=secure), to)
    if to.scheme == "ftps" and not usual.listen.tls:
        raise table.error("an ftps:// device needs an ftps:// listener; remove 'ftp://'")
    try:
        trusted = tuple(ip_network(text.strip(), strict=False) for text in table.texts("trusted"))
        passive = table.text("passive_address", "") and IPv4Address(table.raw("passive_address"))
    except ValueError as error:
        raise table.error(f"{error}; write addresses like 192.168.1.7 or 10.0.0.0/8") from error
    return Service(
        name,
        usual.listen,
        to,
        veil=read_path(table, "veil", folder),
        look=table.choice("look", usual.look),
        decoy=table.text("decoy", "").strip(),
        names=_words(table, "names"),
        keep=_words(table, "keep"),
        trusted=trusted,
        hosts=tuple(_address(table, host).host.rstrip(".") for host in table.texts("hosts")),
        deny=_prefixes(table),
        cert=read_path(table, "cert", folder),
        key=read_path(table, "key", folder),
        user=table.text("user", ""),
        password=_password(table, folder) if passwords else "",
        connections=read_count(table, "connections", usual.connections),
        streams=read_count(table, "streams", usual.streams, least=0),
        login_attempts=read_count(table, "login_attempts", usual.login_attempts, least=0),
        forwarded_for=table.get("forwarded_for", False),
        repair_length=table.get("repair_length", False),
        passive_ports=_ports(table) if "passive_ports" in table else usual.passive_ports,
        passive_address=str(passive),
    )


def read_listen(table: Table, key: str, protocol: str, *, tls: bool) -> Listen:
    text = str(table.raw(key)) if type(table.raw(key)) is int else table.text(key)
    found = _FROM.fullmatch(text.strip().lower())
    advice = 'write ":8080" for every interface, or "127.0.0.1:8080" for one'
    if not found or not 0 < int(found[3]) < 65536:
        raise table.error(f"'{key}' cannot be {text!a}; {advice}")
    scheme, host = found[1], "127.0.0.1" if found[2] in (None, "localhost") else found[2]
    schemes = [protocol, f"{protocol}s"] if PROTOCOLS[protocol].tls_port else [protocol]
    if scheme and scheme not in schemes:
        raise table.error(f"'{key}' cannot be {scheme}:// here; use {' or '.join(schemes)}")
    try:
        host = host and str(ip_address(host.strip("[]")))
    except ValueError as error:
        raise table.error(f"'{key}' takes an IP address, not {host!a}; {advice}") from error
    return Listen(host, int(found[3]), scheme != protocol if scheme else tls)


def _address(table: Table, text: str) -> Address:
    try:
        return Address.parse(text)
    except InputError as error:
        raise table.error(str(error)) from error


def _words(table: Table, key: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in table.texts(key) if any(map(str.isalnum, word)))


def _prefixes(table: Table) -> tuple[str, ...]:
    prefixes = tuple(text.strip().rstrip("*") for text in table.texts("deny"))
    if any(character in prefix for prefix in prefixes for character in "*?"):
        raise table.error("'deny' takes the starts of paths, such as \"/admin\", with no * or ?")
    return prefixes


def read_path(table: Table, key: str, folder: Path) -> Path | None:
    return folder / Path(table.text(key)).expanduser() if key in table else None


def read_count(table: Table, key: str, default: int, least: int = 1) -> int:
    if (count := table.get(key, default)) < least:
        raise table.error(f"'{key}' must be at least {least}, not {count}")
    return count


def _ports(table: Table) -> range:
    found = _PORTS.fullmatch(str(table.raw("passive_ports")))
    if not found or not 0 < int(found[1]) <= int(found[2] or found[1]) < 65536:
        raise table.error("write 'passive_ports' like \"50000-50099\"")
    return range(int(found[1]), int(found[2] or found[1]) + 1)


def _password(table: Table, folder: Path) -> str:
    sources = [key for key in ("password_file", "password_env") if key in table]
    if len(sources) != ("user" in table):
        raise table.error("give 'user' together with one of 'password_file' and 'password_env'")
    if not sources:
        return ""
    if file := read_path(table, "password_file", folder):
        password = read_text(file).strip("\r\n")
    else:
        password = os.environ.get(table.text("password_env"), "")
    if not password or "\n" in password:
        # The variable's name is not shown: people put the password itself there by mistake.
        raise table.error(f"what '{sources[0]}' names must hold the password, on one line")
    return password
