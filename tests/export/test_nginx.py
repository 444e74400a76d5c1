"""The exported config runs in real nginx, and edits pages as the veil does."""

import http.client
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bannerveil import Banner, Edit, Veil
from bannerveil.core.edit import Cover
from tests.support import programs
from tests.support.exporting import HOSTILE_NAME, export
from tests.support.programs import free_port

PAGE = rb"""<html><head><title>Acmetron QX-200</title>
<script>var maker = "Acmetron", $ = 'a\"; } #${host}Acmetron$uri';</script></head>
<body><h1>ACMETRON</h1><img alt="acmetron logo" src="a.png"><p>Live view</p></body></html>"""
VEIL = Veil((Edit("Acmetron"), Edit("QX-200"), Edit('Evil"; } $host')))


class Camera(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked = self.headers
        self.send_response(200 if self.path == "/" else 401)
        self.send_header("Content-Type", "text/html")
        self.send_header("X-Firmware", "Acmetron 1.2")
        if self.path != "/":
            self.send_header("WWW-Authenticate", 'Basic realm="Acmetron"')
        self.end_headers()
        self.wfile.write(PAGE * (self.path == "/"))

    def version_string(self):
        return "Acmetron-Webs"

    def log_message(self, *_):
        pass


@contextmanager
def camera(port=0):
    with ThreadingHTTPServer(("127.0.0.1", port), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def exported(folder, device_port, extra='veil = "a.veil.toml"', veil=VEIL):
    veil.save(folder / "a.veil.toml")
    config = f'[service.{HOSTILE_NAME}]\nfrom = "{(port := free_port())}"\n'
    config += f'to = "http://127.0.0.1:{device_port}"\n{extra}'
    return port, export("nginx", folder, config)


@contextmanager
def nginx(folder, port, text):
    def get(path="/", **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            connection.request("GET", path, headers=headers)
            reply = connection.getresponse()
            return reply.status, str(reply.headers), reply.read()

    with programs.nginx(folder, port, text):
        yield get


def test_a_captured_page_is_edited_as_the_veil_edits_it(tmp_path):
    with camera() as device:
        port, result = exported(tmp_path, device.server_port)
        with nginx(tmp_path, port, result.text) as get:
            (_, head, body), (status, refusal, _) = get(), get("/private")
    assert body == Veil(VEIL.edits, cover=None).apply(Banner.parse(PAGE)).body
    assert "acmetron" not in (head + refusal + body.decode()).lower()
    assert status == 401 and 'Basic realm="Restricted"' in refusal
    assert "still says" not in result.notes


def test_without_a_veil_one_is_planned(tmp_path):
    with camera() as device:
        port, result = exported(tmp_path, device.server_port, "")
        with nginx(tmp_path, port, result.text) as get:
            assert b"Live view" in get()[2] and b"acmetron" not in get()[2].lower()


def test_an_unreachable_device_gets_rules_from_the_veil_alone(tmp_path):
    port, result = exported(tmp_path, device_port := free_port())
    assert "no page was captured" in result.notes
    with camera(device_port), nginx(tmp_path, port, result.text) as get:
        assert b"<title>A&#8288;cme" in get()[2]
    assert exported(tmp_path, free_port(), "")[1].code == 3


def test_access_rules_and_the_devices_own_checks_survive(tmp_path):
    extra = """veil = "a.veil.toml"\nhosts = ["cam.example"]\ndeny = ['/admin', '/a"b $c;']"""
    with camera() as device:
        port, result = exported(tmp_path, device.server_port, extra)
        with nginx(tmp_path, port, result.text) as get:
            assert get(Host="other.example")[::2] == (200, b"")
            for path in ("/admin/x", "//ADMIN", "/%61dmin", "/x\\..\\admin"):
                assert get(path, Host="cam.example")[0] == 404
            ours, theirs = "http://cam.example/a?b", "http://cam.example.evil"
            get(Host="cam.example", Referer=ours, Origin=theirs, **{"X-Forwarded-For": "127.0.0.1"})
    asked, address = device.asked, f"127.0.0.1:{device.server_port}"
    assert (asked["Host"], asked["Referer"]) == (address, f"http://{address}/a?b")
    assert (asked["Origin"], asked["X-Forwarded-For"]) == (theirs, None)


@pytest.mark.parametrize(
    ("extra", "veil", "note"),
    [
        ('[service.b]\nfrom = "21"\nto = "ftp://127.0.0.1:1"', VEIL, "b: nginx cannot veil ftp"),
        ('trusted = ["10.0.0.0/8"]', VEIL, "'trusted' has no effect"),
        ("", Veil(cover=Cover(server="Other", decoy="Other")), "will not report the decoy"),
        ("", Veil((Edit("Unauthorized"),)), "still says Unauthorized"),
    ],
)
def test_what_nginx_cannot_express_is_named(tmp_path, extra, veil, note):
    with camera() as device:
        _, result = exported(tmp_path, device.server_port, f'veil = "a.veil.toml"\n{extra}', veil)
    assert note in result.text and note in result.notes
