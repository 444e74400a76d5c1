"""Fuzz our own parsers with atheris (pip install atheris), each check in a process of its own.

python -m benchmarks.fuzz FOLDER [--seconds 600] [--jobs N] [--only CHECK...]

FOLDER keeps each check's corpus, log and findings. The checks are in tests/support/mutations.py.
"""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tests.support.mutations import SAMPLES

STARTS = {check.__name__: inputs for check, inputs in SAMPLES.items()}


def is_clean(folder: Path, seconds: int, name: str) -> bool:
    (corpus := folder / name).mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(STARTS[name]):
        (corpus / f"sample-{number}").write_bytes(sample)
    limits = [f"-max_total_time={seconds}", "-max_len=4096", "-timeout=60"]
    options = [*limits, f"-artifact_prefix={corpus}-", "-print_final_stats=1"]
    command = [sys.executable, "-m", "benchmarks.fuzz.target", name, corpus, *options]
    with (path := corpus.with_suffix(".log")).open("wb") as log:
        failed = subprocess.run(command, stdout=log, stderr=log).returncode
    runs = int((re.findall(rb"executed_units: (\d+)", path.read_bytes()) or [0])[-1])
    print(f"{name:10} {runs:9,} inputs  {'FOUND SOMETHING' if failed else 'clean'}", flush=True)
    return not failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=int, default=600, help="for each check")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="checks at a time")
    parser.add_argument("--only", nargs="+", choices=STARTS, default=list(STARTS))
    args = parser.parse_args()
    with ThreadPoolExecutor(args.jobs) as pool:
        verdicts = list(pool.map(partial(is_clean, args.folder, args.seconds), args.only))
    return int(not all(verdicts))


sys.exit(main())
