"""Capturing mock devices on loopback."""

from contextlib import contextmanager

import pytest

from bannerveil import DeviceError
from bannerveil.capture import MAX_REQUESTS, capture
from bannerveil.core.address import Address
from tests.support import gateway
from tests.support.programs import free_port

PAGE = b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n"


@contextmanager
def device(scheme, session):
    def handle(peer):
        with peer.makefile("rb") as reader, peer.makefile("wb", buffering=0) as writer:
            session(reader, writer)

    with gateway.device(handle) as port:
        yield Address(scheme, "127.0.0.1", port)


def web(reply, asked):
    def session(reader, writer):
        asked.append(reader.readline().split()[1].decode())
        while reader.readline().strip():
            pass
        writer.write(reply(asked[-1]))

    return device("http", session)


def test_capture_follows_frames_and_redirects_but_never_to_another_service():
    asked, elsewhere = [], []
    with web(lambda path: PAGE, elsewhere) as other:
        pages = {
            "/": b"HTTP/1.0 302 Found\r\nLocation: /ui/\r\n\r\n",
            "/ui/": PAGE + f"<frame src=top.htm><frame src={other}/x><a href=/y>".encode(),
        }
        with web(lambda path: pages.get(path, PAGE), asked) as address:
            banners = capture(address)
    assert asked[:3] == ["/", "/ui/", "/ui/top.htm"]
    assert [banner.path for banner in banners] == asked
    assert "/y" not in asked
    assert not elsewhere


def test_an_endless_site_and_a_locked_one_get_few_requests():
    endless, locked = [], []
    with web(lambda path: PAGE + b"<frame src=a/b>", endless) as address:
        capture(address)
    with web(lambda path: b"HTTP/1.0 401 No\r\n\r\n", locked) as address:
        capture(address)
    assert (len(endless), len(locked)) == (MAX_REQUESTS, 2)


def test_a_telnet_device_that_waits_for_negotiation_is_answered():
    def session(reader, writer):
        writer.write(b"\xff\xfd\x18")
        if reader.read(3) == b"\xff\xfc\x18":
            writer.write(b"Zorvex login: ")

    with device("telnet", session) as address:
        assert [banner.text for banner in capture(address)] == ["Zorvex login: "]


@pytest.mark.parametrize(
    ("scheme", "says", "message"),
    [
        ("http", b"220 ready\r\n", "is not HTTP"),
        ("ftp", b"SSH-2.0-x\r\n", "is not FTP"),
        ("https", PAGE, "cannot read https"),
        ("ftp", b"", "without a word"),
    ],
)
def test_the_wrong_protocol_is_named(scheme, says, message):
    def session(reader, writer):
        if scheme == "http":
            reader.read1()
        writer.write(says)

    with device(scheme, session) as address, pytest.raises(DeviceError, match=message):
        capture(address)


def test_a_closed_port_and_a_silent_one_are_told_apart():
    with pytest.raises(DeviceError, match="refused"):
        capture(Address("http", "127.0.0.1", free_port()))
    silent = device("ftp", lambda reader, writer: reader.read())
    with silent as address, pytest.raises(DeviceError, match=r"no answer in 0\.2 s"):
        capture(address, timeout=0.2)
