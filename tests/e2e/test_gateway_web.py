"""Real web servers behind the gateway, and real clients that get what they get directly."""

import asyncio
import random
import re
import time
from contextlib import contextmanager

import aiohttp
import pytest
import requests
from aiohttp import test_utils, web
from requests.auth import HTTPDigestAuth

from tests.support.gateway import certificate, device, read_head, veiled
from tests.support.programs import free_port, need, output, running
from tests.support.wires import OK

FIRMWARE = random.Random(0).randbytes(3 << 20)
FORM = """<!doctype html><title>Acme X200</title><h1>Acme X200</h1>
<form method=post action=/cgi-bin/echo.cgi><input name=name value="Acme X200"><input name=zone>
<button>Save</button></form>"""
ECHO = """#!/bin/sh
printf 'Content-Type: application/octet-stream\\r\\n\\r\\n'
head -c $CONTENT_LENGTH
"""
LIGHTTPD = """
server.modules = ("mod_auth", "mod_authn_file", "mod_cgi", "mod_openssl")
server.document-root = "{root}"
server.upload-dirs = ("{folder}")
server.bind = "127.0.0.1"
server.port = {port}
server.tag = "Acme httpd"
index-file.names = ("index.html")
mimetype.assign = (".html" => "text/html", "" => "application/octet-stream")
cgi.assign = (".cgi" => "")
auth.backend = "plain"
auth.backend.plain.userfile = "{folder}/users"
auth.require = ("/" => ("method" => "digest", "realm" => "Acme X200", "require" => "valid-user"))
"""
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]

pytestmark = pytest.mark.filterwarnings("ignore:Unverified HTTPS")


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def root(tmp_path):
    (tmp_path / "www/cgi-bin").mkdir(parents=True)
    (tmp_path / "www/index.html").write_text(FORM)
    (tmp_path / "www/firmware.bin").write_bytes(FIRMWARE)
    (tmp_path / "www/cgi-bin/echo.cgi").write_text(ECHO)
    (tmp_path / "www/cgi-bin/echo.cgi").chmod(0o755)
    (tmp_path / "users").write_text("admin:pw\n")
    (tmp_path / "password").write_text("pw\n")
    return tmp_path / "www"


@contextmanager
def lighttpd(root, *, tls):
    folder, port = root.parent, free_port()
    secure = f'ssl.engine = "enable"\nssl.pemfile = "{certificate(folder)}"' if tls else ""
    (folder / "conf").write_text(LIGHTTPD.format(root=root, folder=folder, port=port) + secure)
    with running([need("lighttpd"), "-D", "-f", folder / "conf"], port):
        yield f"http{'s' * tls}://127.0.0.1:{port}"


@pytest.mark.parametrize("mode", ["untouched", "password", "tls"])
def test_digest_logins_to_lighttpd_work_and_the_realm_hides_where_it_can(tmp_path, root, mode):
    keys = {"user": "admin", "password_file": "password"} if mode == "password" else {}
    with lighttpd(root, tls=mode == "tls") as to, veiled(tmp_path, to, **keys) as front:
        url = f"{to.rpartition(':')[0]}:{front.port}"
        curl = ("curl", "-sSfk", "--anyauth", "-u", "admin:pw")
        assert (b"Acme" in output("curl", "-sik", url)) == (mode == "untouched")
        page = output(*curl, url)
        assert b"<form" in page
        assert b"Acme" not in page
        assert output(*curl, "-r", "100-199", f"{url}/firmware.bin") == FIRMWARE[100:200]
        assert (
            output(*curl, "--data-binary", "@-", f"{url}/cgi-bin/echo.cgi", input=FIRMWARE)
            == FIRMWARE
        )
        wget = ("wget", "-qO-", "--no-check-certificate", "--user=admin", "--password=pw")
        assert output(*wget, f"{url}/firmware.bin") == FIRMWARE
        login = HTTPDigestAuth if mode != "tls" else lambda *pair: pair
        for password, status in (("guess", 401), ("pw", 200)):
            assert (
                requests.get(url, auth=login("admin", password), verify=False).status_code == status
            )


@pytest.mark.parametrize("tls", [False, True], ids=["password", "tls"])
def test_chromium_logs_in_sees_the_same_page_and_submits_the_same_form(tmp_path, root, tls):
    playwright = pytest.importorskip("playwright.sync_api")
    (root / "cgi-bin/echo.cgi").write_text(ECHO.replace("application/octet-stream", "text/plain"))
    keys = {} if tls else {"user": "admin", "password_file": "password"}

    def visit(browser, url):
        login = {"username": "admin", "password": "pw"}
        page = browser.new_page(http_credentials=login, ignore_https_errors=True)
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())
        page.goto(url)
        pixels = page.screenshot()
        page.fill("[name=zone]", "yard")
        with page.expect_navigation():
            page.click("button")
        return pixels, page.inner_text("body")

    with (
        lighttpd(root, tls=tls) as to,
        veiled(tmp_path, to, **keys) as front,
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=need("chromium"), args=OFFLINE) as browser,
    ):
        direct = visit(browser, to)
        assert direct[1] == "name=Acme+X200&zone=yard"
        assert visit(browser, f"{to.rpartition(':')[0]}:{front.port}") == direct


def test_busybox_httpd_serves_requests_and_aiohttp_and_resumes_for_wget(tmp_path, root):
    async def with_aiohttp(url):
        async with aiohttp.ClientSession() as session:

            async def echo(body):
                async with session.post(f"{url}/cgi-bin/echo.cgi", data=body) as response:
                    return await response.read()

            return await asyncio.gather(*(echo(b"Acme=%d" % number) for number in range(20)))

    port = free_port()
    with (
        running([need("busybox"), "httpd", "-f", "-p", f"127.0.0.1:{port}", "-h", root], port),
        veiled(tmp_path, f"127.0.0.1:{port}") as front,
    ):
        url = f"http://127.0.0.1:{front.port}"
        assert asyncio.run(with_aiohttp(url)) == [b"Acme=%d" % number for number in range(20)]
        page = requests.get(url)
        assert "Acme" not in page.text
        assert requests.get(url, headers={"If-None-Match": page.headers["ETag"]}).status_code == 304
        assert requests.get(f"{url}/missing").status_code == 404
        (partial := tmp_path / "firmware.bin").write_bytes(bytes(1000))
        output("wget", "-qc", "-P", tmp_path, f"{url}/firmware.bin")
        assert partial.read_bytes() == bytes(1000) + FIRMWARE[1000:]


def test_a_websocket_carries_messages_both_ways(tmp_path):
    async def echo(request):
        await (socket := web.WebSocketResponse(max_msg_size=0)).prepare(request)
        async for message in socket:
            await socket.send_bytes(message.data)
        return socket

    async def talk(port, front):
        (camera := web.Application()).router.add_get("/live", echo)
        async with (
            test_utils.TestServer(camera, host="127.0.0.1", port=port),
            aiohttp.ClientSession() as session,
            session.ws_connect(f"ws://127.0.0.1:{front}/live") as socket,
        ):
            for message in (b"Acme", FIRMWARE):
                await socket.send_bytes(message)
                assert await socket.receive_bytes() == message

    with veiled(tmp_path, f"127.0.0.1:{(port := free_port())}") as front:
        asyncio.run(talk(port, front.port))


def test_a_print_job_reaches_cups(tmp_path):
    port, cups = free_port(), tmp_path / "cups"
    (cups / "TempDir").mkdir(parents=True)
    places = ("RequestRoot", "CacheDir", "StateDir", "TempDir", "AccessLog", "ErrorLog", "PageLog")
    files = "".join(f"{key} {cups}/{key}\n" for key in (*places, "Printcap"))
    (cups / "files.conf").write_text(f"ServerRoot {cups}\n{files}")
    anyone = "<Policy default>\n<Limit All>\n</Limit>\n</Policy>\n"
    (cups / "cupsd.conf").write_text(f"Listen 127.0.0.1:{port}\nBrowsing No\n{anyone}")
    (cups / "printers.conf").write_text(
        "<Printer office>\nDeviceURI file:///dev/null\nState Stopped\nAccepting Yes\n</Printer>\n"
    )
    (job := tmp_path / "job.bin").write_bytes(FIRMWARE)
    cupsd = [need("cupsd"), "-f", "-c", cups / "cupsd.conf", "-s", cups / "files.conf"]
    with running(cupsd, port), veiled(tmp_path, f"127.0.0.1:{port}") as front:
        printer = f"ipp://127.0.0.1:{front.port}/printers/office"
        assert b"[PASS]" in output("ipptool", "-tf", job, printer, "print-job.test")
        assert (cups / "RequestRoot/d00001-001").read_bytes() == FIRMWARE


def test_ffmpeg_decodes_the_same_frames_from_an_endless_mjpeg_stream(tmp_path):
    source = ("-f", "lavfi", "-i", "testsrc=size=160x120", "-frames:v", 10)
    frames = re.findall(rb"(?s)\xff\xd8.*?\xff\xd9", output("ffmpeg", *source, "-f", "mjpeg", "-"))

    def camera(peer):
        read_head(peer)
        peer.sendall(OK + b"Content-Type: multipart/x-mixed-replace; boundary=b\r\n\r\n")
        for frame in frames * 1000:
            head = b"--b\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(frame)
            peer.sendall(head + frame + b"\r\n")
            time.sleep(0.005)

    with device(camera) as port, veiled(tmp_path, f"127.0.0.1:{port}") as front:
        direct, through = (
            output(
                "ffmpeg", "-i", f"http://127.0.0.1:{at}/", "-frames:v", 25, "-f", "framemd5", "-"
            )
            for at in (port, front.port)
        )
    assert through == direct
    assert direct.count(b"\n0,") == 25
