"""A long run of `serve` on loopback, with a crowd of clients, reloads, and a device that dies.

python -m benchmarks.gateway.soak [--minutes 10] [--connections 1000] [--gigabytes 1]
"""

import argparse
import asyncio
import hashlib
import multiprocessing
import random
import re
import resource
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

from tests.support.gateway import Served, connect, read_head
from tests.support.programs import free_port, wait_for
from tests.support.wires import OK, get, reply

BLOCK = random.Random(0).randbytes(1 << 20)
NAME = "Hikvision"
MAX_MEMORY = 150


def page(token: bytes) -> bytes:
    rows = b"<tr><td>Channel</td></tr>" * 300
    return b"<html><title>%b</title><p>%b</p><table>%b</table>Password</html>" % (
        NAME.encode(),
        token,
        rows,
    )


def run_device(port: int) -> None:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                path, _, token = head.split()[1].partition(b"?")
                if path == b"/down":
                    size = int(token) * len(BLOCK)
                    writer.write(OK + b"Content-Type: a/b\r\nContent-Length: %d\r\n\r\n" % size)
                    for _ in range(int(token)):
                        writer.write(BLOCK)
                        await writer.drain()
                elif path == b"/up":
                    digest = hashlib.sha256()
                    for _ in range(int(token)):
                        digest.update(await reader.readexactly(len(BLOCK)))
                    writer.write(reply(digest.digest(), label="a/b"))
                else:
                    writer.write(reply(page(token), f"Server: {NAME}"))

    async def serve() -> None:
        await (await asyncio.start_server(answer, "127.0.0.1", port)).serve_forever()

    asyncio.run(serve())


def start_device(port: int) -> multiprocessing.Process:
    process = multiprocessing.get_context("spawn").Process(
        target=run_device, args=(port,), daemon=True
    )
    process.start()
    wait_for(port)
    return process


async def one_request(kind: str, rng: random.Random, reader, writer) -> str:
    token = b"%d" % rng.getrandbits(60)
    request = get("/down?8" if kind == "slow reader" else f"/page?{token.decode()}")
    for at in range(0, len(request), step := 8 if kind == "slow sender" else len(request)):
        writer.write(request[at : at + step])
        await asyncio.sleep(kind == "slow sender")
    head = await reader.readuntil(b"\r\n\r\n")
    length = int(re.search(rb"Content-Length: (\d+)", head)[1])
    if not head.startswith(OK):
        body = await reader.readexactly(length)
        return "WRONG" if NAME.encode() in head + body else f"status {head[9:12].decode()}"
    if kind == "slow reader":
        for at in range(0, length, step := 128 * 1024):
            if await reader.readexactly(step) != BLOCK[at % len(BLOCK) :][:step]:
                return "WRONG"
            await asyncio.sleep(0.5)
        return "right"
    body = await reader.readexactly(length)
    plain = re.sub(rb"&#8288;|(?<=</html)\s+", b"", body)
    return "right" if plain == page(token) and NAME.encode() not in head + body else "WRONG"


async def client(number: int, port: int, outcomes: Counter[str]) -> None:
    rng = random.Random(number)
    kind = "slow reader" if number % 50 == 0 else "slow sender" if number % 10 == 0 else "usual"
    source = (f"127.0.1.{number % 23 + 1}", 0)
    while True:
        await asyncio.sleep(rng.random())
        try:
            reader, writer = await asyncio.open_connection("127.0.0.1", port, local_addr=source)
            with closing(writer):
                outcome = "right"
                while outcome == "right":
                    await asyncio.sleep(rng.uniform(0, 10))
                    outcome = await asyncio.wait_for(one_request(kind, rng, reader, writer), 180)
                    outcomes[outcome] += 1
        except TimeoutError:
            outcomes["HUNG"] += 1
        except (OSError, EOFError):
            outcomes[f"cut off ({kind})"] += 1


def megabytes(gateway: psutil.Process) -> float:
    return gateway.memory_info().rss / 1e6


async def soak(args, port: int, device_port: int, devices: list, gateway: psutil.Process) -> bool:
    outcomes: Counter[str] = Counter()
    clients = [asyncio.create_task(client(n, port, outcomes)) for n in range(args.connections)]
    peak = 0.0
    for step in range(1, round(args.minutes * 6) + 1):
        await asyncio.sleep(10)
        peak = max(peak, megabytes(gateway))
        if step % 6 == 0:
            print(
                f"minute {step // 6}: {megabytes(gateway):.1f} MB, {gateway.num_fds()} descriptors"
            )
        if step % 2:
            gateway.send_signal(signal.SIGHUP)
        if step % 12 == 4:
            devices.pop().kill()
            await asyncio.sleep(3)
            devices.append(await asyncio.to_thread(start_device, device_port))
    for task in clients:
        task.cancel()
    for result in await asyncio.gather(*clients, return_exceptions=True):
        outcomes.update([] if isinstance(result, asyncio.CancelledError) else ["WRONG"])
    print(dict(outcomes.most_common()))
    return bool(outcomes["right"]) and not (
        outcomes["WRONG"] or outcomes["HUNG"] or peak > MAX_MEMORY
    )


def transfer(port: int, blocks: int, gateway: psutil.Process) -> bool:
    expected, got, memory = hashlib.sha256(), hashlib.sha256(), []
    with connect(port) as peer:
        peer.sendall(get(f"/up?{blocks}", f"Content-Length: {blocks << 20}", method="PUT"))
        for _ in range(blocks):
            peer.sendall(BLOCK)
            expected.update(BLOCK)
            memory.append(megabytes(gateway))
        read_head(peer)
        uploaded = peer.recv(32)
        peer.sendall(get(f"/down?{blocks}", "Connection: close"))
        read_head(peer)
        with peer.makefile("rb") as body:
            while block := body.read(1 << 20):
                got.update(block)
                memory.append(megabytes(gateway))
    same = uploaded == got.digest() == expected.digest()
    print(f"{blocks} MiB up and down: same hash {same}, {min(memory):.1f} to {max(memory):.1f} MB")
    return same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--connections", type=int, default=1000)
    parser.add_argument("--gigabytes", type=float, default=1)
    args = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    port, device_port = free_port(), free_port()
    devices = [start_device(device_port)]
    services = {"camera": {"from": port, "to": f"127.0.0.1:{device_port}"}}
    with tempfile.TemporaryDirectory() as folder, Served(Path(folder), services) as served:
        served.await_event("ready")
        gateway = psutil.Process(served.process.pid)
        before = gateway.num_fds()
        print(f"at the start: {megabytes(gateway):.1f} MB, {before} descriptors")
        good = asyncio.run(soak(args, port, device_port, devices, gateway))
        good &= transfer(port, round(args.gigabytes * 1024), gateway)
        time.sleep(15)
        reloads, after = len(served.events("reloaded")), gateway.num_fds()
        print(f"at the end: {megabytes(gateway):.1f} MB, {after} descriptors, {reloads} reloads")
    return int(not good or after > before)


if __name__ == "__main__":
    sys.exit(main())
