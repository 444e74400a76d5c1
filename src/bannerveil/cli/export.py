"""Print a deployment file for a config. Nothing is applied or installed."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from bannerveil.cli.output import note

if TYPE_CHECKING:
    from bannerveil.config import Config
    from bannerveil.export.exported import Exported

EXAMPLES = """\
  bannerveil export nftables bannerveil.toml > bannerveil.nft
  bannerveil export systemd /etc/bannerveil/bannerveil.toml > bannerveil.service
  bannerveil export nginx bannerveil.toml > bannerveil.conf
"""


def add_arguments(parser: ArgumentParser) -> None:
    kinds = ("nftables", "iptables", "systemd", "nginx")
    parser.add_argument("kind", choices=kinds, type=str.lower, help="the kind of file")
    parser.add_argument("config", type=Path, metavar="CONFIG", help="the gateway's TOML file")


def run(args: Namespace) -> int:
    from bannerveil.config import Config
    from bannerveil.export.firewall import iptables, nftables
    from bannerveil.export.systemd import systemd

    config = Config.load(args.config, passwords=False)
    if args.kind == "systemd":
        exported = systemd(config, args.config)
    else:
        exported = {"nftables": nftables, "iptables": iptables, "nginx": _nginx}[args.kind](config)
    sys.stdout.buffer.write(exported.text.encode(errors="replace"))
    for line in exported.notes:
        note(f"note: {line}")
    return 0


def _nginx(config: "Config") -> "Exported":
    from bannerveil.export.nginx import nginx
    from bannerveil.export.upstreams import upstreams

    others = [service for service in config.services if service.to.protocol != "http"]
    return nginx(upstreams(config), others)
