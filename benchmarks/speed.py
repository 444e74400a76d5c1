"""Time each feature through each interface, at its usual size and at ten times that. For Linux.

python -m benchmarks.speed [cli] [learning] [peers] [python] [scanners] [detector] [gateway]

The inputs are generated, and name a maker that is in no catalogue.
"""

import argparse
import os
import random
import re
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
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
            said = child.stderr.read()
            _, status, usage = os.wait4(child.pid, 0)
        walls.append(time.perf_counter() - start)
        if os.waitstatus_to_exitcode(status) not in (0, 1) or b"Traceback" in said:
            sys.exit(f"{' '.join(command)} failed")
    return f"{statistics.median(walls):.2f} s, {usage.ru_maxrss / 1024:.0f} MB"


def call(job: Callable[[], object], rounds: int = 7) -> str:
    """The median wall time of a call, after a first one, and the most that Python allocates."""
    times = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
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
        "scan --report, a 30 kB page": "scan {0}.http --report {0}.html",
        "serve --check, 10 services": "serve {0}.toml --check",
        "export nftables, 10 services": "export nftables {0}.toml",
    }.items():
        show(label, *(process([*PROGRAM, *command.format(size).split()], 3) for size in SIZES))


def learning() -> None:
    show("command line, with torch", "usual", "ten times")
    for size in SIZES:
        write(Path(f"{size}.jsonl"), generate(1000 * size))
        Path(f"{size}.http").write_bytes(page(30 * size))
    for label, command in {
        "train a CNN, 1,000 banners": "train {0}.jsonl -o m{0} --level vendor --model cnn "
        "--no-opponents",
        "plan --against it, a 30 kB page": "plan {0}.http --against m{0}",
        "evaluate the baselines, 10 banners": "evaluate {0}.jsonl --against m{0} -o e{0} "
        "--only baselines --sample {0}0 --pages 0",
    }.items():
        show(label, *(process([*PROGRAM, *command.format(size).split()], 1) for size in SIZES))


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


def scanners() -> None:
    from bannerveil import Banner, Veil, plan
    from bannerveil.corpus.read import read_records
    from bannerveil.learned.training import train_scanner
    from bannerveil.scanners.nmap import NmapScanner, installed_probes
    from bannerveil.search.run import search

    records = list(read_records(write(Path("corpus.jsonl"), generate(2000))))
    sent = [record.banner.data for record in records[:6]]
    sizes = [
        sent,
        [raw.replace(b"<form", page(4).partition(b"<table>")[2] + b"<form") for raw in sent],
    ]
    nmap, cnn = NmapScanner(installed_probes()), train_scanner(records[6:])
    plain = {
        name: [
            re.compile(f"(?{r.pattern.flags}:{r.pattern.source})", re.A)
            for r in nmap.indexed(name)[0]
        ]
        for name in ("http", "ftp")
    }

    def every_rule(banner: Banner) -> object:
        return [rule.search(banner.data.decode("latin-1")) for rule in plain[banner.protocol]]

    show("Python, 6 greetings and pages", "usual", "pages ten times")
    for label, job in {
        "Nmap's rules": lambda banner: nmap.identify([banner]),
        "  plain re": every_rule,
        "plan against a CNN": lambda banner: plan([banner], [cnn], seed=0),
        "  Algorithm 1": lambda banner: search(Veil(cover=None), [banner], [cnn], strategy="swarm"),
    }.items():
        jobs = (
            lambda some=some, job=job: [job(Banner.parse(raw)) for raw in some] for some in sizes
        )
        show(label, *(call(each, rounds=1) for each in jobs))


def detector() -> None:
    import torch
    from torch import nn

    from neighbor_context import NCE
    from neighbor_context.attacks import FGSM

    torch.manual_seed(0)
    blocks = (nn.Sequential(nn.Conv2d(n, 64, 3), nn.ReLU()) for n in (3, 64, 64))
    model = nn.Sequential(*blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10)).eval()
    x = torch.rand(1840, 3, 32, 32)
    nce = NCE(model).index((x[:1000], torch.arange(1000) % 10)).fit(x[1000:1200], attacks=[FGSM()])
    show("Python, 64 images", "usual", "ten times")
    for label, job in {
        "NCE's scores": nce,
        "  the classifier alone": torch.no_grad()(model),
    }.items():
        show(label, *(call(partial(job, x[-64 * size :]), rounds=3) for size in SIZES))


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
    # A child starts with its parent's peak memory, so the parts that grow this process are last.
    parts = {part.__name__: part for part in (cli, learning, peers, python, scanners, detector)}
    os.environ["OMP_NUM_THREADS"] = "1"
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
