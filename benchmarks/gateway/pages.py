"""Requests for pages and small files: their CPU time, their delay, and the time to start."""

import argparse
import gzip
import http.client
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.gateway.proxies import NAMES, Proxy, compare, nginx, proxies
from tests.support.gateway import Served, fetch
from tests.support.programs import free_port

ROW = '<li><a href="/port?n={0}">Port {0}</a> <span class="state">up</span>, 1000 Mb/s</li>\n'
# With `ssi on`, nginx fills these in: a token, and counters that vary in length.
TOKEN = '<input type="hidden" name="token" value="<!--# echo var="request_id" -->">'
COUNTER = '<p>Packets: <!--# echo var="connection_requests" --></p>'
NEW_QUERY = (
    "n = 0; request = function() n = n + 1; return wrk.format(nil, wrk.path .. '?_=' .. n) end"
)


class Work(NamedTuple):
    size: int = 10_000
    device: str = ""
    """Settings for the nginx that plays the device."""
    path: str = "/"
    tls: bool = False
    script: str = ""


WORK = {
    "10 kB page": Work(),
    "100 kB page": Work(100_000),
    "1 MB page": Work(1_000_000),
    "100 kB page, stored gzipped": Work(100_000, "add_header Content-Encoding gzip;"),
    "10 kB page, over TLS": Work(tls=True),
    "10 kB page, device closes each time": Work(device="keepalive_timeout 0;"),
    "10 kB page, new query each time": Work(script=NEW_QUERY),
    "10 kB page, changing in 3 places": Work(device="ssi on;"),
    "100 kB page, changing in 3 places": Work(100_000, "ssi on;"),
    "1 kB of JSON": Work(1000, path="/status.json"),
    "50 kB picture": Work(50_000, path="/snapshot.jpg"),
}


def page(size: int) -> bytes:
    rows, name = "".join(map(ROW.format, range(size // len(ROW) // 2))), " ".join(NAMES)
    lists = f"<ul>{rows}</ul>{COUNTER}" * 2
    return f"<html><title>{name}</title><h1>{name}</h1><form>{TOKEN}</form>{lists}</html>".encode()


@contextmanager
def serving(
    work: Work, mitmdump: str | None = None
) -> Iterator[tuple[Path, int, dict[str, Proxy]]]:
    """A folder, the device's port, and the proxies in front of it."""
    with tempfile.TemporaryDirectory() as name:
        folder, port, packed = Path(name), free_port(), "gzip" in work.device
        html, noise = page(work.size), random.Random(0).randbytes(work.size)
        (folder / "index.html").write_bytes(gzip.compress(html) if packed else html)
        (folder / "status.json").write_text(f'{{"log": "{noise.hex()[: work.size]}"}}')
        (folder / "snapshot.jpg").write_bytes(b"\xff\xd8\xff\xe0" + noise)
        device = f"server {{ listen 127.0.0.1:{port}; root {folder}; sendfile on; {work.device} }}"
        options = {"tls": work.tls, "gunzip": packed, "mitmdump": mitmdump}
        with (
            nginx(folder, port, device),
            proxies(folder, f"http://127.0.0.1:{port}", **options) as among,
        ):
            for name, proxy in among.items() if not work.tls else ():
                body = fetch(proxy.port).body
                assert b"Port 1" in body and NAMES[0].encode() not in body, f"{name} is no veil"
            yield folder, port, among


def millions_of_requests(work: Work, script: Path, port: int) -> float:
    url = f"http{'s' * work.tls}://127.0.0.1:{port}{work.path}"
    command = ["wrk", "-t1", "-c4", "-d2s", "-HAccept-Encoding: gzip", "-s", script, url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return int(re.search(r"(\d+) requests in", report)[1]) / 1e6


def pages(args: argparse.Namespace) -> None:
    for title, work in WORK.items():
        if args.only in title:
            mitmdump = shutil.which("mitmdump") if work == Work() else None
            with serving(work, mitmdump) as (folder, _, among):
                (script := folder / "wrk.lua").write_text(work.script)
                load = partial(millions_of_requests, work, script)
                compare(title, "us", among, load, args.rounds)


def latency(args: argparse.Namespace) -> None:
    """One client, which asks each in turn about a hundred times a second."""
    with serving(Work()) as (_, device, among), ExitStack() as stack:
        ports = {"direct": device} | {name: proxy.port for name, proxy in among.items()}
        clients = {
            name: stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", port)))
            for name, port in ports.items()
        }
        times: dict[str, list[float]] = {name: [] for name in ports}
        for _ in range(2000):
            for name, client in clients.items():
                time.sleep(0.003)
                start = time.perf_counter()
                client.request("GET", "/")
                client.getresponse().read()
                times[name].append(1e3 * (time.perf_counter() - start))
    for name, taken in times.items():
        points = statistics.quantiles(taken, n=100)
        print(
            f"latency, {name:11} median {points[49]:.2f} ms   99th percentile {points[98]:.2f} ms"
        )


def start(args: argparse.Namespace) -> None:
    for count in (1, 10, 100):
        with tempfile.TemporaryDirectory() as name:
            folder, port = Path(name), free_port()
            (folder / "index.html").write_bytes(page(10_000))
            hosts = [f"127.0.0.{number + 1}" for number in range(count)]
            listens = "".join(f"listen {host}:{port};" for host in hosts)
            front = free_port()
            services = {h: {"from": f"{h}:{front}", "to": f"{h}:{port}"} for h in hosts}
            with nginx(folder, port, f"server {{ {listens} root {folder}; }}"):
                for which in ("first", "later"):
                    began = time.monotonic()
                    with Served(folder, services) as gateway:
                        gateway.await_event("ready")
                        seconds = time.monotonic() - began
                        memory = psutil.Process(gateway.process.pid).memory_info().rss / 1e6
                    print(f"{which} start, {count:3} devices: {seconds:.1f} s, {memory:.0f} MB")
