"""Time each feature through each interface, at its usual size and at ten times that. For Linux.

python -m benchmarks.speed [cli] [peers] [python] [gateway]

The inputs are generated, and name a maker that is in no catalogue.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from contextlib import chdir, suppress
from functools import partial
from html.parser import HTMLParser
from pathlib import Path

from benchmarks.learned.generate import generate, write

PROGRAM = [sys.executable, "-m", "bannerveil"]
SIZES = (1, 10)


def page(kilobytes: int) -> bytes:
    """A status page with a table, a script and a style sheet, and a name every 2 kB or so."""
    chance, rows = random.Random(kilobytes), []
    while sum(map(len, rows)) < kilobytes * 1000:
        n, name = len(rows), chance.choice(["Zorvex ZK-4410", *["port"] * 20])
        rows.append(
            chance.choice(
                [f'<tr><td><a href="/p?{n}">{name} {n}</a></td><td class=up>1000 Mb/s</td></tr>']
                * 8
                + [f'<script>rate[{n}] = scale("{name}", {n}); // sampled each second</script>']
                + [f"<style>#row{n} {{ color: #234; background: url(row{n % 9}.png) }}</style>"]
            )
        )
    head = "HTTP/1.1 200 OK\r\nServer: Zorvex-Webs/2.4.1\r\nContent-Type: text/html\r\n\r\n"
    title = "<!doctype html><html><title>Zorvex ZK-4410 Managed Switch</title><table>"
    return f"{head}{title}{''.join(rows)}</table></html>".encode()


def process(command: list[str], rounds: int = 5) -> str:
    """The median wall time and the peak memory of a whole process."""
    walls = []
    for _ in range(rounds):
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, **quiet) as child:
            _, status, usage = os.wait4(child.pid, 0)
        walls.append(time.perf_counter() - start)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"{' '.join(command)} failed")
    return f"{statistics.median(walls):.2f} s, {usage.ru_maxrss / 1024:.0f} MB"


def call(job: Callable[[], object]) -> str:
    """The median time of a call, after a first one, and the most that Python allocates in it."""
    times = []
    for _ in range(8):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{statistics.median(times[1:]) * 1000:.2f} ms, {peak / 2**20:.1f} MB"


def show(label: str, *cells: str) -> None:
    print(f"{label:44}", *(f"{cell:20}" for cell in cells), flush=True)


def cli() -> None:
    show("command line", "usual", "ten times")
    for size in SIZES:
        Path(f"{size}.http").write_bytes(page(30 * size))
        write(Path(f"{size}.jsonl"), generate(1000 * size))
        services = (
            f'[service.s{n}]\nfrom = ":{20000 + n}"\nto = "http://192.0.2.{n + 1}"\n'
            for n in range(10 * size)
        )
        Path(f"{size}.toml").write_text("".join(services))
    show("--help", process([*PROGRAM, "--help"]))
    for label, command in {
        "scan, a 30 kB page": "scan {0}.http",
        "plan, a 30 kB page": "plan {0}.http -o {0}.veil",
        "apply, a 30 kB page": "apply {0}.veil {0}.http",
        "scan, 1,000 devices": "scan {0}.jsonl",
        "scan --json, 1,000 devices": "scan {0}.jsonl --json",
        "serve --check, 10 services": "serve {0}.toml --check",
        "export nftables, 10 services": "export nftables {0}.toml",
    }.items():
        show(label, *(process([*PROGRAM, *command.format(size).split()], 3) for size in SIZES))


def python() -> None:
    from bannerveil import Banner, Edit, Veil, plan
    from bannerveil.audit import audit
    from bannerveil.scanners.load import default_scanners

    scanners, pages = default_scanners(), [page(30 * size) for size in SIZES]
    veil = plan([Banner.parse(pages[0])])
    show("Python", "usual", "ten times")
    for label, job in {
        "plan, a 30 kB page": lambda raw: plan([Banner.parse(raw)]),
        "audit, a 30 kB page": lambda raw: audit([Banner.parse(raw)], veil, scanners).leaks,
        "apply, a 30 kB page": lambda raw: veil.apply(Banner.parse(raw)),
        "  html.parser, only reading it": lambda raw: HTMLParser().feed(raw.decode()),
    }.items():
        show(label, *(call(partial(job, raw)) for raw in pages))
    long = [Veil((*veil.edits, *(Edit(f"Model-X{n}q") for n in range(200 * s)))) for s in SIZES]
    show("apply, 200 edits", *(call(partial(v.apply, Banner.parse(pages[0]))) for v in long))


def peers() -> None:
    from bannerveil.demo.devices import mock_device

    show("naming a live mock camera", "")
    with mock_device("camera.http") as camera:
        for label, command in {
            "bannerveil scan": [*PROGRAM, "scan", str(camera)],
            "whatweb": ["whatweb", str(camera)],
            "nmap -sV": ["nmap", "-n", "-Pn", "-sV", "-p", str(camera.port), camera.host],
        }.items():
            with suppress(FileNotFoundError):
                show(label, process(command, 3))


def main() -> None:
    # A child starts with its parent's peak memory, so the part that grows this process is last.
    parts = {"cli": cli, "peers": peers, "python": python}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", default=[*parts, "gateway"])
    chosen = parser.parse_args().parts
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in filter(chosen.__contains__, parts):
            parts[name]()
            print()
    if "gateway" in chosen:
        subprocess.run([sys.executable, "-m", "benchmarks.gateway"], check=True)


if __name__ == "__main__":
    main()
