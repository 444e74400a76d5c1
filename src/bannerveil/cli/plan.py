"""Make a veil for one device, from all its services or saved banners.

Shows each scanner's verdict before and after, the edits, and whatever still leaks.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bannerveil.cli.options import add_reading, check_outputs, opponents
from bannerveil.cli.output import as_json, note, say
from bannerveil.core.errors import InputError

if TYPE_CHECKING:
    from bannerveil.veil import Veil

EXAMPLES = """\
  bannerveil plan http://192.168.1.20 ftp://192.168.1.20 -o camera.veil.toml
  bannerveil plan saved.har -o router.veil.toml --look visible --names Acme --check
  bannerveil plan 192.168.1.20 -o camera.veil.toml --against models/ --stealth
"""
MAX_BANNERS = 2000


def add_arguments(parser: ArgumentParser) -> None:
    add_reading(parser, "the device's addresses, or files of its banners")
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="write the veil here")
    add(
        "--look",
        type=str.lower,
        choices=("exact", "invisible", "visible"),
        default="invisible",
        help="keep the same DOM, the same pixels (the default), or a working page without names",
    )
    for flag, text in {"--names": "more words to hide", "--keep": "words never to edit"}.items():
        add(flag, nargs="+", action="extend", default=[], metavar="WORD", help=text)
    add("--decoy", metavar="DEVICE", help="have scanners report this device instead")
    add("--check", action="store_true", help="back off any edit that Chromium shows to matter")
    add("--stealth", action="store_true", help="also escape the detector in the --against folder")
    add(
        "--strategy",
        default="default",
        metavar="NAME",
        help="the search: default; BanAdv's swarm and shadow (Algorithms 1 and 2); or its "
        "baselines textfooler, heuristic, random, regex and replay",
    )
    add("--seed", type=int, metavar="N", help="make the same veil every time")


def run(args: Namespace) -> int:
    from bannerveil.audit import audit
    from bannerveil.banner import Banner
    from bannerveil.cli.show import as_data, show_device, veil_as_data
    from bannerveil.cli.targets import subjects
    from bannerveil.planner import GIVEN, plan
    from bannerveil.spaces.lexicon import FILE_NAME, Lexicon

    check_outputs([args.output, args.report], args.targets)
    if any(target.lower().endswith(".toml") for target in args.targets):
        raise InputError(
            "a veil is for one device: give its addresses, or let 'serve' plan a config"
        )
    old = _replaced(args.output)
    own = [edit for edit in old.edits if edit.why in ("", GIVEN)]
    if own or old.keep:
        note(f"keeping your own edits and kept words in {args.output}; delete it to start afresh")
    scanners, detectors = opponents(args.against)
    if args.stealth and not detectors:
        raise InputError(
            "--stealth needs a detector; give --against a folder in which 'train' made one"
        )
    banners: list[Banner] = []
    devices = []
    for subject in subjects(args.targets, args.protocol, args.timeout):
        banners += subject.banners
        devices.append(subject.device)
        if len(banners) > MAX_BANNERS:
            raise InputError(f"more than {MAX_BANNERS:,} banners; plan for one device at a time")
    lexicons = [path / FILE_NAME for path in args.against]
    veil = plan(
        banners,
        scanners,
        look=args.look,
        names=args.names,
        keep=[*old.keep, *args.keep],
        decoy=args.decoy,
        strategy=args.strategy,
        seed=args.seed,
        stealth=detectors[0] if args.stealth else None,
        lexicon=next((Lexicon.load(path) for path in lexicons if path.is_file()), None),
    )
    veil = replace(veil, edits=tuple(dict.fromkeys([*own, *veil.edits])))
    if veil.cover and veil.rewriter.matcher.find(veil.cover.decoy):
        note("the decoy has one of this device's own names; choose another maker")
    backed_off: list[str] = []
    if args.check:
        from bannerveil.check import checked

        veil, changes = checked(veil, banners, notice=note)
        backed_off = [str(change) for change in changes]
    device = devices[0] + (f" and {len(devices) - 1:,} more" if devices[1:] else "")
    result = audit(banners, veil, scanners, detectors=detectors, device=device)
    if args.output:
        veil.save(args.output)
    if args.json:
        as_json(as_data(result) | veil_as_data(veil) | {"backed_off": backed_off})
    else:
        show_device(result, edits=True)
        for line in backed_off:
            say(line)
    note(f"wrote {args.output}" if args.output else "nothing was saved: add -o camera.veil.toml")
    if args.report:
        from bannerveil.report.devices import write_report

        write_report(args.report, [result], scanners=scanners, notice=note)
        note(f"wrote {args.report}")
    if is_noticed := args.stealth and any(alarm for _, alarm in result.noticed):
        note("--stealth failed: a detector still notices this veil")
    return int(result.identified or is_noticed)


def _replaced(path: Path | None) -> "Veil":
    """What the output holds now. A slip such as `-o bannerveil.toml` must not cost a config."""
    from bannerveil.veil import Veil

    if not (path and path.is_file() and path.stat().st_size):
        return Veil()
    try:
        return Veil.load(path)
    except InputError as error:
        raise InputError(
            f"{path} exists and is not a veil; choose another name, or remove it"
        ) from error
