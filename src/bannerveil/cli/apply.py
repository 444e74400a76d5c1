"""Write a saved response or page to standard output, veiled as the gateway would veil it."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bannerveil.cli.options import add_protocol
from bannerveil.cli.output import note, say
from bannerveil.core.errors import InputError

EXAMPLES = """\
  bannerveil apply camera.veil.toml login.html > veiled.html
  curl -si http://192.168.1.20/ | bannerveil apply camera.veil.toml -
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("veil", type=Path, metavar="VEIL", help="a file from 'bannerveil plan'")
    parser.add_argument("file", metavar="FILE", help="saved banners, or - for standard input")
    add_protocol(parser)


def run(args: Namespace) -> int:
    from bannerveil.corpus.read import read_records
    from bannerveil.protocols.text import decode
    from bannerveil.veil import Veil

    veil = Veil.load(args.veil)
    if "://" in args.file:
        raise InputError(
            "apply reads saved replies; pipe in 'curl -si URL', and give - as the file"
        )
    for record in read_records([args.file], args.protocol, note):
        if reason := record.banner.unchangeable:
            note(f"{record.where} is unchanged: {reason}")
        try:
            veiled = veil.apply(record.banner)
        except InputError as error:
            raise InputError(f"{record.where}: {error}") from error
        data = veiled.body if record.headless else veiled.data
        if sys.stdout.isatty():  # a device's bytes could otherwise drive the terminal
            for line in decode(data).replace("\r\n", "\n").expandtabs().split("\n"):
                say(line)
        else:
            sys.stdout.buffer.write(data)
    return 0
