"""The options that several verbs share."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bannerveil.core.errors import InputError
from bannerveil.core.protocol import PROTOCOLS

if TYPE_CHECKING:
    from bannerveil.scanners.detector import Detector
    from bannerveil.scanners.scanner import Scanner


def add_protocol(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--protocol", type=str.lower, choices=PROTOCOLS, help="of saved banners that do not show it"
    )


def add_reading(parser: ArgumentParser, targets: str) -> None:
    parser.add_argument("targets", nargs="+", metavar="URL|FILE", help=targets)
    parser.add_argument(
        "--against",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="one more scanner: a folder from 'train', Recog's XML, Nmap's probes, or JSON rules",
    )
    add_protocol(parser)
    parser.add_argument(
        "--timeout", type=_seconds, default=10.0, metavar="SECONDS", help="for a reply (default 10)"
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write it as a page")


def opponents(paths: Sequence[Path]) -> tuple[list["Scanner"], list["Detector"]]:
    """The default scanners and those at these paths, with any detectors that came with them."""
    from bannerveil.scanners.load import default_scanners, load_rules

    scanners = list(default_scanners())
    detectors: list[Detector] = []
    for path in paths:
        if path.with_suffix(".safetensors").is_file() or path.name == "models.json":
            raise InputError(f"{path} is one file of trained models; give its folder")
        if any(path.glob("*.safetensors")) or (path / "models.json").is_file():
            from bannerveil.learned.store import KEYWORDS, load_detector, load_scanners

            scanners += load_scanners(path)
            scanners += [load_rules(path / KEYWORDS)] if (path / KEYWORDS).is_file() else []
            detectors += filter(None, [load_detector(path)])
        else:
            scanners.append(load_rules(path))
    if detectors:
        from bannerveil.scanners.unusual import UnusualCharacters

        detectors.append(UnusualCharacters())
    return scanners, detectors


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuse, before any work, an output that cannot be written or would destroy an input."""
    taken = {Path(path).resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} would be overwritten; choose another name for the output")
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file")
        if not path.resolve().parent.is_dir():
            raise InputError(f"cannot write {path}; name a file in a folder that exists")
        taken.add(path.resolve())


def whole_number(text: str, least: int = 0) -> int:
    if not (text.isdecimal() and len(text) <= 10 and least <= int(text) < 2**32):
        raise ArgumentTypeError(f"give a whole number from {least} to {2**32 - 1}, not {text!a}")
    return int(text)


positive = partial(whole_number, least=1)


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= 3600:
        raise ArgumentTypeError(f"expected up to 3600 seconds, not {text!a}")
    return float(text)
