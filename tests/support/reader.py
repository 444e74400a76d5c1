"""Someone who follows one page of the docs to the letter: `python -m tests.support.reader PAGE`.

Run it only on a test host of our own, which has the address of the docs' camera on its loopback.
"""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir
from pathlib import Path

from bannerveil import Veil
from bannerveil.config import Config
from bannerveil.demo.devices import mock_device
from benchmarks.learned.generate import generate, write

CAMERA = "192.168.1.20"
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.M | re.S)
# These change the machine, or need outside data. Other tests cover what can be covered of them.
NOT_RUN = re.compile(
    r"sudo |docker |make |pip |git |source |/opt/|python .*benchmarks|.*\bBANNERS\b"
)
# Models of three labels, trained on the few banners here, may leave no wrong label to give.
MAY_IDENTIFY = re.compile(r"bannerveil (?:scan|plan .*--against)")
CONFIG = f'[service.camera]\nfrom = ":8080"\nto = "http://{CAMERA}"\n'


def shell(script, stack):
    for command in script.replace("\\\n", " ").splitlines():
        if NOT_RUN.match(command) or not command.strip():
            continue
        if re.match(r"bannerveil serve(?!.*--check)", command):
            server = subprocess.Popen(f"exec {command}", shell=True, stderr=subprocess.PIPE)
            stack.enter_context(server)
            stack.callback(server.terminate)
            assert any(b"ready" in line for line in server.stderr), command
        else:
            done = subprocess.run(["bash", "-o", "pipefail", "-c", command], stderr=subprocess.PIPE)
            still_identified = done.returncode == 1 and MAY_IDENTIFY.match(command)
            assert done.returncode == 0 or still_identified, (command, done.stderr)
            assert b"Traceback" not in done.stderr, done.stderr.decode()


def settings(text):
    if "[service" in text:
        Path("bannerveil.toml").write_text(text)
        Config.load("bannerveil.toml", passwords=False)
    elif "[[edit]]" in text:
        Path("example.veil.toml").write_text(text)
        Veil.load("example.veil.toml")


def follow(page):
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    with ExitStack() as stack:
        stack.enter_context(chdir(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.enter_context(mock_device("camera.http", CAMERA, 80))
        stack.enter_context(mock_device("printer.ftp", CAMERA, 21))
        rows = generate(120, vendors=3, products=4, pages=0.02)
        write(Path("banners.jsonl"), rows)
        settings(CONFIG)
        names = {}
        for language, text in BLOCK.findall(page):
            if language == "python":
                exec(text, names)
            elif language == "toml":
                settings(text)
            else:
                shell(text, stack)


if __name__ == "__main__":
    follow(Path(sys.argv[1]).read_text())
