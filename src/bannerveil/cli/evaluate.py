"""Measure our search, BanAdv and its baselines on labelled banners, and print the paper's tables.

Without --against it first trains the scanners. Results also go to a folder, as JSON, CSV and a
page with plots, all by protocol. A stopped run resumes. It needs the 'learn' extra.
"""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bannerveil.cli.options import add_protocol, check_outputs, positive, whole_number
from bannerveil.cli.output import as_json, note, say, table, toned
from bannerveil.core.errors import InputError
from bannerveil.evaluate.titles import TITLES

if TYPE_CHECKING:
    from bannerveil.corpus.record import Record
    from bannerveil.evaluate.bench import Sources
    from bannerveil.evaluate.evaluation import Evaluation

EXAMPLES = """\
  bannerveil evaluate banners.jsonl -o results/ --jobs 4
  bannerveil evaluate banners.jsonl --against models/ --only learned --sample 50 --pages 0
  bannerveil evaluate corpus/ --against models/ --unseen models2/ --cluster tcp://10.0.0.5:8786
"""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="+", metavar="CORPUS", help="files or folders of labelled banners, or -")
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("evaluation"),
        metavar="DIR",
        help="the folder for the results (default: evaluation)",
    )
    add(
        "--against",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="a folder that 'train' made from this corpus, or more rules; repeatable",
    )
    add("--unseen", type=Path, metavar="DIR", help="models from another --seed, for transfer")
    add(
        "--only",
        action="append",
        type=str.lower,
        choices=TITLES,
        metavar="TABLE",
        help=f"only this table; repeatable: {', '.join(TITLES)}",
    )
    add("--strategy", action="append", metavar="NAME", help="only this one's rows; repeatable")
    add("--largest", type=positive, metavar="KB", help="skip larger banners, where BanAdv is slow")
    add("--sample", type=positive, default=200, metavar="N", help="banners a row (default 200)")
    add(
        "--pages",
        type=whole_number,
        default=10,
        metavar="N",
        help="pages a row for VC (default 10)",
    )
    add(
        "--seed",
        type=whole_number,
        default=0,
        metavar="N",
        help="for sample and search (default 0)",
    )
    where = parser.add_mutually_exclusive_group().add_argument
    where("--jobs", type=positive, default=1, metavar="N", help="use this many cores")
    where("--cluster", metavar="ADDRESS", help="use the workers of this Dask scheduler")
    add_protocol(parser)
    add("--by-protocol", action="store_true", help="print each protocol's rows too")
    add("--json", action="store_true", help="print the report as JSON")
    add("--report", type=Path, metavar="FILE.html", help="the page's name (default: in the folder)")


def run(args: Namespace) -> int:
    # Queries are small, and --jobs already has the cores. Torch reads this once, at its import.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from bannerveil.corpus.read import read_records
    from bannerveil.evaluate.journal import Journal
    from bannerveil.evaluate.run import Settings, evaluate
    from bannerveil.evaluate.workers import workers
    from bannerveil.search.run import strategy_named

    _check_folder(args.output, [*args.corpus, *args.against, *filter(None, [args.unseen])])
    check_outputs([args.report], [*args.corpus, *args.against])
    for name in args.strategy or ():
        strategy_named(name)
    settings = Settings(
        sample=args.sample,
        pages=args.pages,
        largest=args.largest,
        seed=args.seed,
        strategies=args.strategy or (),
        only=args.only or tuple(TITLES),
        progress=sys.stderr.isatty(),
    )
    records = list(read_records(args.corpus, args.protocol, note))
    with workers(args.jobs, args.cluster) as executor:
        sources = _sources(args, records, not {"transfer", "noticed"}.isdisjoint(settings.only))
        journal = Journal(args.output / "trials.jsonl")
        result = evaluate(records, sources, journal, settings, executor=executor, notice=note)
    _save(result, args.output, args.report or args.output / "report.html")
    if args.json:
        as_json(result.to_json())
    else:
        _show(result, args.by_protocol)
    note(f"wrote results.json, a CSV file for each table, and the plots, in {args.output}")
    return 0


def _check_folder(folder: Path, inputs: Sequence[str | Path]) -> None:
    for path in inputs:
        if folder.resolve().is_relative_to(Path(path).resolve()):
            raise InputError(f"results in {folder} would be read as part of {path}; change -o")
    if folder.exists() and not (folder / "trials.jsonl").exists() and not _is_unused(folder):
        raise InputError(f"{folder} holds other files; choose a new or empty folder with -o")


def _is_unused(folder: Path) -> bool:
    return folder.is_dir() and all(path.is_dir() for path in folder.iterdir())


def _sources(args: Namespace, records: Sequence["Record"], needs_unseen: bool) -> "Sources":
    from bannerveil.evaluate.bench import Sources
    from bannerveil.evaluate.models import is_models, trained

    given = [path for path in args.against if is_models(path)]
    if len(given) > 1:
        raise InputError("give --against one folder of models; a second one goes after --unseen")
    rules = tuple(path.resolve() for path in args.against if path not in given)
    models, unseen = given[0] if given else None, args.unseen
    if models is None:
        models, other = trained(records, args.output, needs_unseen and not unseen, note)
        unseen = unseen or other
    elif needs_unseen and not unseen:
        note("for scanners that were never queried, add --unseen with models from another --seed")
    return Sources(models.resolve(), unseen and unseen.resolve(), rules)


def _save(result: "Evaluation", folder: Path, report: Path) -> None:
    from bannerveil.core.files import write_atomically
    from bannerveil.report.evaluation import write_evaluation

    write_atomically(folder / "results.json", json.dumps(result.to_json(), indent=1).encode())
    others = (f"{key}.csv" for key in TITLES if key not in {each.key for each in result.tables})
    if earlier := [name for name in others if (folder / name).exists()]:
        note(f"from an earlier run, and left as they are: {', '.join(earlier)}")
    for each in result.tables:
        write_atomically(folder / f"{each.key}.csv", each.to_csv().encode("utf-8-sig"))
    write_evaluation(report, result)


def _show(result: "Evaluation", by_protocol: bool) -> None:
    from bannerveil.evaluate.evaluation import shown

    for each in result.tables:
        rows = each.rows if by_protocol else each.overall()
        say(toned(each.title, "strong"))
        say(toned(each.note, "faint"))
        table(list(rows[0]), ([shown(cell) for cell in row.values()] for row in rows))
        say()
