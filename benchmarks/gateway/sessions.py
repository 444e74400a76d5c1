"""FTP, Telnet and RTSP. nginx cannot veil these, so its part is only to pass their bytes on."""

import argparse
import ftplib
import socket
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.gateway.proxies import NAMES, Proxy, compare, mock
from benchmarks.gateway.streams import BLOCK, BLOCKS, SIZE, receive
from tests.support.gateway import Served, read_head
from tests.support.programs import free_port, running

NAME = " ".join(NAMES).encode()
FRAMES = b"".join(b"$\0\5\x78" + BLOCK[at : at + 1400] for at in range(0, len(BLOCK) - 1400, 1400))
STREAM_MODULE = Path("/usr/lib/nginx/modules/ngx_stream_module.so")
SESSIONS = 1000


def connect(port: int) -> socket.socket:
    """With no source address: binding one would fail among so many ports in TIME_WAIT."""
    return socket.create_connection(("127.0.0.1", port), 30)


def ftp_device(peer: socket.socket) -> None:
    peer.sendall(b"220 %b FTP server\r\n" % NAME)
    with ExitStack() as stack:
        for line in stack.enter_context(peer.makefile("rb")):
            if line.startswith(b"PASV"):
                data = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                peer.sendall(b"227 (127,0,0,1,%d,%d)\r\n" % divmod(data.getsockname()[1], 256))
            elif line.startswith(b"RETR"):
                peer.sendall(b"150 Sending\r\n")
                with data.accept()[0] as sink:
                    for _ in range(BLOCKS):
                        sink.sendall(BLOCK)
                peer.sendall(b"226 Done\r\n")
            else:
                code = {b"USER": 331, b"PASS": 230}.get(line[:4], 200)
                peer.sendall(b"%d %b\r\n" % (code, NAME))


def ftp_login(port: int, *, downloads: bool = False) -> None:
    with ftplib.FTP() as client:
        client.connect("127.0.0.1", port)
        client.login("admin", "secret")
        if downloads:
            with client.transfercmd("RETR film") as data:
                receive(data)
            client.voidresp()


def telnet_device(peer: socket.socket) -> None:
    peer.sendall(b"%b\r\nlogin: " % NAME)
    while peer.recv(100):
        pass


def telnet_prompts(port: int) -> None:
    """Several at once, since the gateway waits a moment before it sends a prompt."""
    with ExitStack() as stack:
        peers = [stack.enter_context(connect(port)) for _ in range(50)]
        for peer in peers:
            peer.sendall(b"\xff\xfd\1")
        for peer in peers:
            while b"login: " not in (shown := peer.recv(4096)):
                assert shown, "no prompt came"


def rtsp_device(peer: socket.socket) -> None:
    while request := read_head(peer):
        description = b"v=0\r\ns=%b\r\n" % NAME * request.startswith(b"DESCRIBE")
        head = b"RTSP/1.0 200 OK\r\nCSeq: 1\r\nServer: %b\r\nContent-Length: %d\r\n\r\n"
        peer.sendall(head % (NAME, len(description)) + description)
        for _ in range((SIZE // len(FRAMES) + 1) * request.startswith(b"PLAY")):
            peer.sendall(FRAMES)


def rtsp_session(port: int, *, plays: bool = False) -> None:
    with connect(port) as peer:
        for method in (b"OPTIONS", b"DESCRIBE", b"SETUP", *[b"PLAY"] * plays):
            peer.sendall(b"%b rtsp://127.0.0.1/live RTSP/1.0\r\nCSeq: 1\r\n\r\n" % method)
            assert b" 200 " in read_head(peer)
        if plays:
            receive(peer)


def repeated(visit, sessions_each: int = 1):
    def load(port: int) -> float:
        for _ in range(SESSIONS // sessions_each):
            visit(port)
        return SESSIONS / 1e6

    return load


def bulk(visit, **options):
    return lambda port: visit(port, **options) or SIZE / 1e12


WORK = {
    "FTP login": ("ftp", ftp_device, "us", repeated(ftp_login)),
    "FTP download": ("ftp", ftp_device, "ms/GB", bulk(ftp_login, downloads=True)),
    "Telnet, up to the prompt": ("telnet", telnet_device, "us", repeated(telnet_prompts, 50)),
    "RTSP, up to SETUP": ("rtsp", rtsp_device, "us", repeated(rtsp_session)),
    "RTSP media": ("rtsp", rtsp_device, "ms/GB", bulk(rtsp_session, plays=True)),
}


def sessions(args: argparse.Namespace) -> None:
    for title, (protocol, handle, unit, load) in WORK.items():
        if args.only not in title:
            continue
        with ExitStack() as stack:
            folder, ours = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
            to = f"127.0.0.1:{stack.enter_context(mock(handle))}"
            service = {"from": ours, "to": f"{protocol}://{to}"}
            (gateway := stack.enter_context(Served(folder, {"a": service}))).await_event("ready")
            among = {"bannerveil": Proxy(ours, psutil.Process(gateway.process.pid))}
            if STREAM_MODULE.exists() and title != "FTP download":  # the data would go round it
                (config := folder / "nginx.conf").write_text(
                    f"load_module {STREAM_MODULE}; daemon off; master_process off; events {{}}"
                    f"pid {folder}/pid; stream {{ server {{ proxy_buffer_size 256k;"
                    f" listen 127.0.0.1:{(theirs := free_port())}; proxy_pass {to}; }} }}"
                )
                peer = stack.enter_context(running(["nginx", "-e", "stderr", "-c", config], theirs))
                among["nginx"] = Proxy(theirs, psutil.Process(peer.pid))
            compare(title, unit, among, load, args.rounds)
