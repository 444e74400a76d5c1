"""Real programs for tests: finding them, and running them on loopback."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest


def need(program):
    """The program's path. Without it a test skips, except in CI, which installs everything."""
    path = shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path


def output(program, *arguments, **options):
    command = [need(program), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, timeout=120, **options).stdout


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(port, process=None, seconds=60):
    deadline = time.monotonic() + seconds
    while True:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        assert process is None or process.poll() is None, f"{process.args} ended early"
        assert time.monotonic() < deadline, f"nothing opened port {port}"
        time.sleep(0.03)


@contextmanager
def running(command, port, **options):
    """Run a server from the moment that its port accepts. `options` go to Popen."""
    with subprocess.Popen([str(part) for part in command], **options) as process:
        try:
            wait_for(port, process)
            yield process
        finally:
            process.terminate()
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()


def nginx(folder, port, text):
    """`text` goes in its http block."""
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
    (config := folder / f"{port}.conf").write_text(
        f"daemon off; master_process off; pid {folder}/{port}.pid; events {{}}"
        f"http {{ access_log off; {paths}\n{text} }}"
    )
    return running([need("nginx"), "-e", "stderr", "-c", config], port)
