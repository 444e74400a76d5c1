"""A real Telnet client and server, and a real RTSP player and server, through the gateway."""

import os
import pty
import select
import subprocess

import pytest

from tests.support.gateway import connect, device, read_head, veiled
from tests.support.programs import free_port, need, running

LOGIN = """#!/bin/sh
printf 'Acme X200\\nAcme login: '; read user
stty -echo; printf 'Password: '; read password; stty echo; echo
[ "$user:$password" = admin:pw ] && PS1='Acme$ ' exec /bin/sh -i
"""
RTSP_SERVER = """
import sys, gi
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer as Rtsp
Gst.init(None)
server, factory = Rtsp.RTSPServer(address="127.0.0.1", service=sys.argv[1]), Rtsp.RTSPMediaFactory()
factory.set_launch("( videotestsrc pattern=ball ! video/x-raw,format=I420,width=160,height=120"
                   " ! jpegenc ! rtpjpegpay name=pay0 )")
auth, token, rights = Rtsp.RTSPAuth(), Rtsp.RTSPToken(), Rtsp.RTSPPermissions()
token.set_string("media.factory.role", "user")
auth.set_realm("Acme X200")
auth.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
auth.add_digest("admin", "pw", token)
for right in ("access", "construct"):
    rights.add_permission_for_role("user", f"media.factory.{right}", True)
factory.set_permissions(rights)
server.set_auth(auth)
server.get_mount_points().add_factory("/live", factory)
server.attach(None)
GLib.MainLoop().run()
"""


def test_telnet_logs_in_to_telnetd_and_runs_a_command(tmp_path):
    (login := tmp_path / "login").write_text(LOGIN)
    login.chmod(0o755)
    telnetd, (screen, terminal) = [need("telnetd"), "-h", "-E", login], pty.openpty()

    def until(text):
        shown = b""
        while text not in shown:
            assert select.select([screen], [], [], 60)[0], shown
            shown += os.read(screen, 4096)
        return shown

    with (
        device(lambda peer: subprocess.run(telnetd, stdin=peer, stdout=peer)) as port,
        veiled(tmp_path, f"telnet://127.0.0.1:{port}") as front,
    ):
        command = [need("telnet"), "127.0.0.1", str(front.port)]
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        with subprocess.Popen(command, **ends, env={"TERM": "vt100"}) as client:
            try:
                assert b"Acme" not in until(b"login: ")
                os.write(screen, b"admin\r")
                assert until(b"Password: ").count(b"admin") == 1
                os.write(screen, b"pw\r")
                assert b"pw" not in until(b"Acme$ ")
                os.write(screen, b"echo Acme $((6 * 7))\r")
                until(b"Acme 42")
            finally:
                client.kill()
    os.close(screen), os.close(terminal)


@pytest.fixture(scope="module")
def camera():
    check = [python := "/usr/bin/python3", "-c", RTSP_SERVER.partition("from gi")[0]]
    if not os.environ.get("CI") and subprocess.run(check, capture_output=True).returncode:
        pytest.skip("GStreamer's RTSP server is not installed")
    with running([python, "-c", RTSP_SERVER, port := free_port()], port):
        yield port, frames(port, "-rtsp_transport", "tcp")


def frames(port, *options):
    source = f"rtsp://admin:pw@127.0.0.1:{port}/live"
    command = [need("ffmpeg"), *options, "-i", source, "-frames:v", "15", "-f", "framemd5", "-"]
    lines = subprocess.run(
        command, capture_output=True, check=True, timeout=120
    ).stdout.splitlines()
    return [line.split()[-1] for line in lines if not line.startswith(b"#")]


@pytest.mark.parametrize("knows_password", [False, True])
def test_ffmpeg_logs_in_falls_back_to_tcp_and_gets_the_same_frames(
    tmp_path, camera, knows_password
):
    port, direct = camera
    (tmp_path / "password").write_text("pw")
    keys = {"user": "admin", "password_file": "password"} if knows_password else {}
    with veiled(tmp_path, f"rtsp://127.0.0.1:{port}", **keys) as front:
        assert len(set(direct)) == 15
        assert frames(front.port) == direct
        with connect(front.port) as stranger:
            stranger.sendall(b"DESCRIBE rtsp://127.0.0.1/live RTSP/1.0\r\nCSeq: 1\r\n\r\n")
            assert (b"Acme" in read_head(stranger)) != knows_password


@pytest.mark.parametrize("knows_password", [False, True])
def test_ffmpeg_gets_the_same_frames_over_an_http_tunnel(tmp_path, camera, knows_password):
    port, direct = camera
    (tmp_path / "password").write_text("pw")
    keys = {"user": "admin", "password_file": "password"} if knows_password else {}
    with veiled(tmp_path, f"http://127.0.0.1:{port}", **keys) as front:
        assert frames(front.port, "-rtsp_transport", "http") == direct
        shows = any("Digest realm" in str(details) for _, details in front.events)
        assert shows != knows_password
