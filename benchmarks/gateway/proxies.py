"""The gateway and its peers in front of one device, and their CPU times compared."""

import multiprocessing
import signal
import socket
import statistics
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support import programs
from tests.support.gateway import Served, certificate, device
from tests.support.programs import free_port, running, wait_for

NAMES = ("Netgear", "GS724Tv4")


class Proxy(NamedTuple):
    port: int
    process: psutil.Process

    def seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])


@contextmanager
def mock(handle: Callable[[socket.socket], None]) -> Iterator[int]:
    """The port of a device in a process of its own, so that it does not slow its client."""

    def serve() -> None:
        with device(handle, port=port):
            signal.pause()

    port = free_port()
    (process := multiprocessing.get_context("fork").Process(target=serve)).start()
    try:
        wait_for(port)
        yield port
    finally:
        process.kill()


def nginx(folder: Path, port: int, servers: str):
    settings = (
        "log_not_found off; keepalive_requests 100000000; client_max_body_size 0;"
        "types { text/html html; application/json json; image/jpeg jpg; }"
        "map $http_upgrade $upgrading { default upgrade; '' ''; }"
    )
    return programs.nginx(folder, port, settings + servers)


def _location(port: int, to: str, options: str, pem: Path | None = None) -> str:
    """nginx at its best: it keeps connections, has large buffers, and writes no file."""
    scheme, _, address = to.partition("://")
    tls = f" ssl; ssl_protocols TLSv1.3; ssl_certificate {pem}; ssl_certificate_key {pem}"
    return (
        f"upstream u{port} {{ server {address}; keepalive 64; keepalive_requests 100000000; }}"
        f"server {{ listen 127.0.0.1:{port}{tls if pem else ''};"
        f" location / {{ proxy_pass {scheme}://u{port}; proxy_http_version 1.1;"
        " proxy_set_header Connection $upgrading; proxy_set_header Upgrade $http_upgrade;"
        " proxy_max_temp_file_size 0; proxy_request_buffering off; client_body_buffer_size 256k;"
        f" proxy_buffer_size 64k; proxy_buffers 8 64k; {options} }} }}"
    )


@contextmanager
def proxies(
    folder: Path, to: str, *, tls: bool = False, gunzip: bool = False, mitmdump: str | None = None
) -> Iterator[dict[str, Proxy]]:
    """Each hides `NAMES` in the pages of the device at `to`."""
    ours, theirs, inner, third = (free_port() for _ in range(4))
    pem = certificate(folder) if tls else None
    rules = "".join(f"sub_filter {n} '&#{ord(n[0])};{n[1:]}';" for n in NAMES)
    rules += "sub_filter_once off;"
    peer = _location(theirs, to, rules, pem)
    if gunzip:  # sub_filter cannot see into gzip, so nginx needs a second hop
        rules += "proxy_set_header Accept-Encoding ''; gzip on;"
        peer = _location(inner, to, "gunzip on;")
        peer += _location(theirs, f"http://127.0.0.1:{inner}", rules, pem)
    service = {"from": f"http{'s' * tls}://127.0.0.1:{ours}", "to": to}
    with ExitStack() as stack:
        gateway = stack.enter_context(Served(folder, {"a": service}))
        gateway.await_event("ready")
        started = {
            "bannerveil": (ours, gateway.process),
            "nginx": (theirs, stack.enter_context(nginx(folder, theirs, peer))),
        }
        if mitmdump:
            mode = f"reverse:{to}@127.0.0.1:{third}"
            edits = [f"--modify-body=/~s/{n}/&#{ord(n[0])};{n[1:]}" for n in NAMES]
            command = [mitmdump, "-q", "--mode", mode, "--set", f"confdir={folder}", *edits]
            started["mitmproxy"] = third, stack.enter_context(running(command, third))
        yield {name: Proxy(port, psutil.Process(p.pid)) for name, (port, p) in started.items()}


def compare(
    title: str, unit: str, among: dict[str, Proxy], load: Callable[[int], float], rounds: int
) -> None:
    """`load` works a port, and says how much it did. The proxies take turns."""

    def cost(proxy: Proxy) -> float:
        before, work = proxy.seconds(), load(proxy.port)
        return (proxy.seconds() - before) / work

    costs = [{name: cost(proxy) for name, proxy in among.items()} for _ in range(rounds)]
    cells = (
        f"{name} {statistics.median(each[name] for each in costs):5.0f} {unit} "
        f"({statistics.median(each[name] / each['bannerveil'] for each in costs):.2f}x)"
        for name in among
    )
    memory = among["bannerveil"].process.memory_info().rss / 1e6
    print(f"{title:36} {'   '.join(cells)}   ours in {memory:.0f} MB", flush=True)
