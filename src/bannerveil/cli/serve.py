"""Run the gateway in front of your devices. At first start it plans a veil for each, and keeps it.

SIGHUP reloads the config, and SIGTERM lets transfers finish before stopping.
"""

import argparse
import json
import re
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bannerveil.cli.output import as_json, note, table
from bannerveil.core.address import PORTS
from bannerveil.core.errors import InputError
from bannerveil.core.protocol import PROTOCOLS

if TYPE_CHECKING:
    from bannerveil.config import Config

EXAMPLES = """\
  bannerveil serve --from :8080 --to http://192.168.1.20
  bannerveil serve --from :2121 --to ftp://192.168.1.20 --trusted 192.168.1.0/24
  bannerveil serve bannerveil.toml --check
  bannerveil serve bannerveil.toml
"""
_SCHEMES = [s for s in PORTS if s not in PROTOCOLS or not PROTOCOLS[s].unchangeable]
# Each flag is the config key of the same name.
_TEXTS = {
    "from": ("[HOST]:PORT", "where to listen; ':8080' is every interface, '8080' loopback only"),
    "to": ("URL", f"the device: {', '.join(_SCHEMES)}"),
    "veil": ("FILE", "a veil from 'bannerveil plan' (default: plan one, and keep it)"),
    "look": ("LOOK", "exact, invisible (the default) or visible"),
    "decoy": ("DEVICE", "what scanners should report instead"),
    "cert": ("FILE", "serve TLS with this PEM certificate"),
    "key": ("FILE", "its private key, if that is a separate file"),
    "user": ("NAME", "the device's account, to hide a Digest realm"),
    "password_file": ("FILE", "a file that holds that account's password"),
    "password_env": ("VARIABLE", "or an environment variable that holds it"),
    "passive_ports": ("FIRST-LAST", "the ports for FTP's data connections"),
    "passive_address": ("ADDRESS", "our public address for FTP, behind NAT"),
}
_LISTS = {
    "names": ("WORD", "more words to hide"),
    "keep": ("WORD", "words that an app needs"),
    "trusted": ("NETWORK", "clients that get the device unveiled"),
    "hosts": ("NAME", "our public names; any other gets a blank page"),
    "deny": ("PATH", "paths that only trusted clients may ask for"),
}
_COUNTS = {
    "connections": "the most requests that the device gets at once (default: 6)",
    "streams": "the most streams and sessions besides (default: 256)",
    "login_attempts": "failed logins before a client must wait (default: 2)",
}
_SWITCHES = {
    "forwarded_for": "tell the device each client's address",
    "repair_length": "complete pages whose length the device overstates",
}
_SERVICE_KEYS = (*_TEXTS, *_LISTS, *_COUNTS, *_SWITCHES)
_BARE = re.compile(r"[\w.:/@\[\]-]+", re.A)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", type=Path, help="a TOML file of services")
    parser.add_argument("--check", action="store_true", help="check the settings, and exit")
    parser.add_argument("--json", action="store_true", help="write the log or the check as JSON")
    group = parser.add_argument_group("one service, without a config file")
    for key, (metavar, text) in _TEXTS.items():
        group.add_argument(_flag(key), metavar=metavar, help=text)
    for key, (metavar, text) in _LISTS.items():
        group.add_argument(_flag(key), metavar=metavar, help=text, nargs="+", action="extend")
    for key, text in _COUNTS.items():
        group.add_argument(_flag(key), metavar="N", help=text, type=int)
    for key, text in _SWITCHES.items():
        group.add_argument(_flag(key), help=text, action="store_true", default=None)
    group = parser.add_argument_group("the gateway")
    group.add_argument("--workers", metavar="N", type=int, help="processes to share the devices")
    group.add_argument("--state", metavar="FOLDER", help="where veils, certificates and pins go")
    group.add_argument("--metrics", metavar="PORT", help="serve Prometheus metrics on loopback")
    group.add_argument("--log-requests", action="store_true", default=None, help="log each one")


def run(args: argparse.Namespace) -> int:
    from bannerveil.gateway.run import serve
    from bannerveil.gateway.workers import supervise

    config, log = _load(args), partial(_log, as_objects=args.json)
    if args.check:
        return _check(config, as_objects=args.json)
    if config.workers == 1:
        serve(config, partial(_load, args), log)
        return 0
    if config.workers > len(config.devices):
        log("notice", {"message": "each device has one worker, so some workers will be idle"})
    return supervise(config, partial(_load, args), _checked, log)


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def _load(args: argparse.Namespace) -> "Config":
    from bannerveil.config import Config

    given = {key: value for key, value in vars(args).items() if value is not None}
    service = {key: given[key] for key in _SERVICE_KEYS if key in given}
    gateway = {k: given[k] for k in ("workers", "state", "metrics", "log_requests") if k in given}
    if args.config and service:
        key = next(iter(service))
        raise InputError(f"give a config file or {_flag(key)}, not both; put '{key}' in the file")
    if args.config:
        return Config.load(args.config).overridden(gateway)
    if "from" not in service or "to" not in service:
        raise InputError("give a config file, or both --from :8080 and --to http://192.168.1.20")
    return Config.parse({"service": {"device": service}}, "", Path.cwd()).overridden(gateway)


def _checked(config: "Config") -> list[list[str]]:
    """All that can be known without touching a device or a port."""
    from bannerveil.decoy import cover_for
    from bannerveil.gateway.certificates import server_context
    from bannerveil.gateway.veils import kept_veil
    from bannerveil.scanners.load import default_scanners

    rows = []
    for service in config.services:
        if service.cert:
            server_context(service, config.state)
        if service.decoy:
            cover_for(service.decoy, default_scanners())
        veil = "ready" if kept_veil(config, service) else "planned at first start"
        rows.append([service.name, f"{service.scheme}://{service.listen}", str(service.to), veil])
    return rows


def _check(config: "Config", *, as_objects: bool) -> int:
    header, rows = ["service", "from", "to", "veil"], _checked(config)
    if as_objects:
        as_json({"services": [dict(zip(header, row, strict=True)) for row in rows]})
    else:
        table(header, rows)
    return 0


def _log(event: str, details: Mapping[str, object], *, as_objects: bool) -> None:
    """One line for each event, in logfmt or JSON. No text can end its value or its line."""
    record = {"time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), "event": event, **details}
    if as_objects:
        note(json.dumps(record))
        return
    values = (v if _BARE.fullmatch(v) else json.dumps(v) for v in map(str, record.values()))
    note(" ".join(map("{}={}".format, record, values)))
