"""Train learned scanners on labelled banners, to plan and measure veils against.

It makes a CNN, an LSTM and a character n-gram model at each level, keyword rules, a lexicon, a
scanner trained on veiled banners, and a detector of veils. Accuracy is on banners held out with
their near-duplicates. It needs the 'learn' extra, and uses a GPU where there is one.
"""

import argparse
import math
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from bannerveil.cli.options import positive, whole_number
from bannerveil.cli.output import as_json, note, say, table
from bannerveil.core.errors import MissingExtra
from bannerveil.core.identity import LEVELS

if TYPE_CHECKING:
    from bannerveil.learned.suite import Summary

EXAMPLES = """\
  bannerveil train banners.jsonl -o models/
  bannerveil train corpus/ -o models/ --level vendor --model cnn --no-opponents
  bannerveil plan http://192.168.1.20 --against models/ -o camera.veil.toml
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="+", metavar="CORPUS", help="files or folders of labelled banners, or -")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder for the models")
    add("--level", action="append", choices=LEVELS, help="only this level; may be repeated")
    add(
        "--model",
        action="append",
        choices=("cnn", "lstm", "ngram"),
        help="only this architecture; may be repeated",
    )
    add("--no-opponents", action="store_true", help="skip the robust and the informed scanner")
    add("--epochs", type=positive, metavar="N", help="default: 3 to 60, more for a small corpus")
    add("--learning-rate", type=_rate, metavar="RATE", help="its peak (default: 0.01; n-gram 0.03)")
    add("--seed", type=whole_number, default=0, help="for the weights (default: 0)")
    add(
        "--split-seed",
        type=whole_number,
        default=0,
        metavar="SEED",
        help="for the split (default: 0)",
    )
    add("--protocol", help="for banners whose file does not tell theirs")
    add("--json", action="store_true", help="print the report as JSON")


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from bannerveil.corpus.read import read_records

    try:
        from bannerveil.learned.networks import ARCHITECTURES
        from bannerveil.learned.suite import Settings, train_suite
        from bannerveil.learned.training import Schedule
    except ModuleNotFoundError as error:
        raise MissingExtra("training") from error

    settings = Settings(
        seed=args.seed,
        split_seed=args.split_seed,
        levels=args.level,
        architectures=args.model or ARCHITECTURES,
        schedule=Schedule(args.epochs, args.learning_rate),
        opponents=not args.no_opponents,
    )

    def notice(line: str) -> None:
        with tqdm.external_write_mode(sys.stderr):
            note(line)

    progress = sys.stderr.isatty()
    records = read_records(args.corpus, args.protocol, notice)
    with tqdm(records, "reading", leave=False, unit=" banners", disable=not progress) as counted:
        summary = train_suite(counted, args.output, settings, progress=progress, notice=notice)
    if args.json:
        as_json({"folder": str(args.output), **asdict(summary)})
    else:
        _show(summary, args.output)
    return 0


def _show(summary: "Summary", folder: Path) -> None:
    say(f"Read {summary.records:,} banners. Accuracy is on banners that training never saw.")
    say()
    table(
        ("scanner", "labels", "held out", "accuracy"),
        [
            (
                row.scanner,
                f"{row.labels:,}",
                f"{row.held_out:,}",
                "too few to tell" if row.accuracy is None else f"{row.accuracy:.1%}",
            )
            for row in summary.scanners
        ],
    )
    say()
    detector = ", a detector of veils" if summary.informed else ""
    say(
        f"Saved in {folder}, with {summary.keyword_rules:,} keyword rules{detector}",
        f"and a lexicon of {summary.lexicon_words:,} words.",
    )
    if any(row.accuracy is not None and row.accuracy < 0.5 for row in summary.scanners):
        say("A scanner that is mostly wrong is no test of a veil: give more epochs or banners.")
    say(f"Next: bannerveil plan URL --against {shlex.quote(str(folder))} -o device.veil.toml")


def _rate(text: str) -> float:
    try:
        rate = float(text)
    except ValueError:
        rate = math.nan
    if not 0 < rate <= 1:
        raise argparse.ArgumentTypeError(f"give a number above 0 and at most 1, not {text!a}")
    return rate
