"""Pages in real Chromium: what it notices, and that it reaches nothing."""

import select
import socket

import pytest

from bannerveil import browser as module
from bannerveil.browser import Change, chromium, is_page
from bannerveil.core.errors import InputError
from tests.support.pages import response
from tests.support.programs import need

pytest.importorskip("playwright")


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    with chromium() as running:
        yield running


def test_respelling_changes_nothing_even_on_a_page_with_a_clock_and_dice(browser):
    page = "<title>Acme</title><p>Acme<script>document.write(Date(), Math.random())</script>"
    assert not browser.view(response(page)).changes(
        browser.view(response(page.replace("Ac", "A&#8288;c")))
    )


def test_every_kind_of_change_is_seen_in_the_files_that_a_page_loads(browser):
    page = response("<link rel=stylesheet href=s.css><script src=a.js?v=2></script><iframe src=/f>")

    def files(word):
        script = f"document.title = '{word}'; {word}()"
        return [
            response(f"html {{background: {word}}}", "text/css", path="/s.css"),
            response(script, "text/javascript", path="/a.js"),
            response(f"<input type=hidden value={word}>", path="/f"),
        ]

    before = browser.view(page, files("red"))
    assert before.pixels.startswith(b"\x89PNG")
    assert before.loaded == set(files("red"))
    assert before.changes(browser.view(page, files("blue"))) == set(Change)


def test_a_page_that_varies_by_itself_differs_between_loads(browser):
    page = response("<script>document.write(crypto.getRandomValues(new Uint32Array(2)))</script>")
    assert browser.view(page).changes(browser.view(page))


def test_a_page_reaches_no_socket_by_any_means(browser):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(("127.0.0.1", 0))
        ours, stun = (f"127.0.0.1:{each.getsockname()[1]}" for each in (tcp, udp))
        page = f"""<link rel=preconnect href=//{ours}><link rel=prefetch href=//{ours}/p>
            <img src=//{ours}/i><iframe src=//{ours}/f></iframe><script src=/moved></script>
            <script>
            fetch('//{ours}/x').catch(() => 0); navigator.sendBeacon('//{ours}/b')
            new WebSocket('ws://{ours}'); new EventSource('//{ours}/e'); open('//{ours}/w')
            new Worker(URL.createObjectURL(new Blob(['new WebSocket("ws://{ours}")'])))
            const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{stun}'}},
                {{urls: 'turn:{ours}?transport=tcp', username: 'a', credential: 'b'}}]}})
            peer.createDataChannel(''); peer.setLocalDescription()
            document.title = 'all tried'; onload = () => location = '//{ours}/away'
            </script>"""
        moved = response("", "", f"Location: http://{ours}/", status="302 Found", path="/moved")
        view = browser.view(response(page), [moved])
        assert view.title == "all tried"
        assert select.select([tcp, udp], [], [], 0)[0] == []


def test_a_script_that_never_ends_is_given_up_on(browser, monkeypatch):
    monkeypatch.setattr(module, "_TIMEOUT_MS", 1000)
    assert browser.view(response("<script>for (;;);</script>")) is None


def test_redirects_and_scripts_are_not_pages():
    assert is_page(response("<p>Log in", status="401 Unauthorized"))
    assert not is_page(response("<p>Moved", status="302 Found"))
    assert not is_page(response("var a", "text/javascript"))


def test_a_missing_chromium_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("CHROMIUM", str(tmp_path / "gone"))
    with pytest.raises(InputError, match="set CHROMIUM"), chromium():
        pass
