"""The gateway on real sockets: caps, back-pressure and limits."""

import gc
import hashlib
import http.client
import itertools
import random
import socket
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from bannerveil.gateway.session import Session
from tests.support.gateway import (
    answering,
    connect,
    device,
    eventually,
    fetch,
    read_all,
    read_head,
    veiled,
)
from tests.support.programs import free_port
from tests.support.wires import OK, get, read_response, reply

STREAM = OK + b"Content-Type: multipart/x-mixed-replace; boundary=b\r\n\r\n--b\r\n"


class Fragile:
    """Drops any connection beyond its limit, and counts how often that happened."""

    def __init__(self, limit):
        self.room, self.overloads = threading.Semaphore(limit), 0

    def __call__(self, peer):
        if not self.room.acquire(blocking=False):
            self.overloads += 1
            return
        try:
            read_head(peer)
            time.sleep(0.02)
        finally:
            self.room.release()
        peer.sendall(reply())


def statuses(port, count):
    with ThreadPoolExecutor(count) as pool:
        return {response.status for response in pool.map(fetch, [port] * count)}


@pytest.mark.parametrize("cap", [1, 3])
def test_a_device_never_gets_more_connections_than_its_cap(tmp_path, cap):
    with (
        device(tiny := Fragile(cap)) as port,
        veiled(tmp_path, f"127.0.0.1:{port}", connections=cap) as front,
    ):
        assert (statuses(front.port, 12), tiny.overloads) == ({200}, 0)


def test_a_device_that_drops_extra_connections_works_with_no_setting(tmp_path):
    with device(Fragile(1)) as port, veiled(tmp_path, f"127.0.0.1:{port}") as front:
        assert statuses(front.port, 12) == {200}


def test_a_resting_connection_is_reused_by_its_client_only_and_gives_way_to_others(tmp_path):
    numbers = itertools.count()

    def one_at_a_time(peer):
        number = next(numbers)
        while read_head(peer):
            peer.sendall(reply(b"[%d]" % number))

    with (
        device(one_at_a_time, serial=True) as port,
        veiled(tmp_path, f"127.0.0.1:{port}") as front,
        connect(front.port) as first,
    ):
        first.sendall(get() * 2)
        for _ in range(2):
            assert read_head(first) and first.recv(3) == b"[0]"
        assert fetch(front.port).body == b"[1]"


def test_streams_and_clients_that_do_not_read_or_finish_stall_nobody(tmp_path):
    def handle(peer):
        target = read_head(peer).split()[1]
        if target == b"/":
            peer.sendall(reply())
        elif target == b"/large":
            peer.sendall(reply(bytes(20 << 20), label="a/b"))
        else:
            peer.sendall(STREAM * (target == b"/stream"))
            read_all(peer)

    upload = get("/up", "Content-Length: 999999", method="POST") + bytes(70_000)
    with ExitStack() as stack:
        port = stack.enter_context(device(handle))
        front = stack.enter_context(veiled(tmp_path, f"127.0.0.1:{port}", connections=3))
        for request in (get("/stream"), get("/large"), upload, b"GET / HT") * 3:
            stack.enter_context(connect(front.port)).sendall(request)
        assert fetch(front.port).status == 200


@pytest.mark.parametrize("framing", [b"", b"Connection: close\r\nContent-Length: 67108864\r\n"])
def test_large_bodies_pass_both_ways_and_a_slow_reader_holds_the_device_back(tmp_path, framing):
    data, sent = random.Random(0).randbytes(1 << 20), []

    def handle(peer):
        head, digest = read_head(peer), hashlib.sha256()
        if head.startswith(b"GET"):
            peer.sendall(OK + b"Content-Type: a/b\r\n" + framing + b"\r\n")
            for _ in range(64):
                sent.append(peer.sendall(data))
            return
        with peer.makefile("rb") as body:
            for _ in range(64):
                digest.update(body.read(1 << 20))
        peer.sendall(reply(digest.digest(), label="a/b"))

    with (
        device(handle) as port,
        veiled(tmp_path, f"127.0.0.1:{port}") as front,
        closing(http.client.HTTPConnection("127.0.0.1", front.port)) as client,
    ):
        client.request("GET", "/")
        response = client.getresponse()
        time.sleep(0.5)
        assert len(sent) < 40
        assert response.read() == data * 64
        client.request("PUT", "/", data * 64)
        assert client.getresponse().read() == hashlib.sha256(data * 64).digest()


def test_a_request_after_a_fast_upload_is_read_by_us_and_not_pumped_to_the_device(tmp_path):
    size, targets = 32 << 20, []

    def handle(peer):
        with peer.makefile("rb") as stream:
            while line := stream.readline():
                targets.append(line.split()[1])
                while stream.readline().strip():
                    pass
                peer.sendall(reply(b"[%d]" % len(stream.read(size))))

    upload = get("/up", f"Content-Length: {size}", method="PUT") + bytes(size)
    with (
        device(handle) as port,
        veiled(tmp_path, f"127.0.0.1:{port}", deny="/admin") as front,
        connect(front.port) as peer,
    ):
        peer.sendall(upload + get("/admin"))
        assert b"[%d]HTTP/1.1 404" % size in read_all(peer)
    assert targets == [b"/up"]


def test_a_closed_session_is_freed_without_the_cycle_collector(tmp_path):
    def sessions():
        return sum(type(each) is Session for each in gc.get_objects())

    with (
        device(answering(lambda head: reply())) as port,
        veiled(tmp_path, f"127.0.0.1:{port}") as front,
    ):
        gc.collect()
        gc.disable()
        try:
            before = sessions()
            assert {fetch(front.port).status for _ in range(20)} == {200}
            eventually(lambda: sessions() <= before, 20)
        finally:
            gc.enable()


def reset(peer):
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    peer.close()


@pytest.mark.parametrize("framing", [b"", b"Content-Length: 99999999\r\n"])
def test_a_reset_straight_after_a_burst_ends_the_download_as_cut_off(tmp_path, framing):
    def handle(peer):
        read_head(peer)
        peer.sendall(OK + b"Content-Type: video/mp4\r\n" + framing + b"\r\n" + bytes(5 << 20))
        reset(peer)

    with device(handle) as port, veiled(tmp_path, f"127.0.0.1:{port}") as front:
        for _ in range(10):
            with pytest.raises((ConnectionResetError, http.client.IncompleteRead)):
                fetch(front.port)


def test_a_reset_straight_after_a_burst_ends_the_upload_for_the_device(tmp_path):
    ended = []

    def handle(peer):
        with pytest.raises(ConnectionResetError):
            read_all(peer)
        ended.append(peer)

    with device(handle) as port, veiled(tmp_path, f"127.0.0.1:{port}") as front:
        for count in range(1, 11):
            peer = connect(front.port)
            peer.sendall(get("/", "Content-Length: 99999999", method="PUT") + bytes(20 << 20))
            reset(peer)
            eventually(lambda count=count: len(ended) == count)


def test_a_refusal_in_the_middle_of_an_upload_reaches_the_client(tmp_path):
    def handle(peer):
        read_head(peer), peer.recv(1 << 20, socket.MSG_WAITALL)
        peer.sendall(reply(b"[]", status=413))
        reset(peer)

    with device(handle) as port, veiled(tmp_path, f"127.0.0.1:{port}") as front:
        for _ in range(10):
            with connect(front.port) as peer:
                peer.sendall(get("/", "Content-Length: 99999999", method="PUT") + bytes(20 << 20))
                assert read_head(peer).startswith(b"HTTP/1.1 413")


def test_a_download_that_the_device_cuts_off_is_cut_off_for_the_client(tmp_path):
    wire = reply(bytes(9 << 20), label="a/b")[: -(1 << 20)]
    with (
        device(answering(lambda _: wire)) as port,
        veiled(tmp_path, f"127.0.0.1:{port}") as front,
        pytest.raises(http.client.IncompleteRead) as caught,
    ):
        fetch(front.port)
    assert len(caught.value.partial) == 8 << 20


def test_a_stalled_client_loses_the_only_seat_when_another_waits(tmp_path, monkeypatch):
    monkeypatch.setattr("bannerveil.gateway.visit.STALL_SECONDS", 1)
    large = answering(
        lambda head: reply(bytes(40 << 20) if b"/large" in head else b"", label="a/b")
    )
    with (
        device(large) as port,
        veiled(tmp_path, f"127.0.0.1:{port}", connections=1) as front,
        connect(front.port) as stalled,
    ):
        stalled.sendall(get("/large"))
        read_head(stalled)
        assert fetch(front.port).status == 200


def test_a_fault_of_ours_is_a_502_and_one_line_of_log(tmp_path, monkeypatch):
    monkeypatch.setattr("bannerveil.relay.http.delivery.quick_page", None)
    with (
        device(answering(lambda _: reply())) as port,
        veiled(tmp_path, f"127.0.0.1:{port}") as front,
    ):
        assert fetch(front.port).status == 502
        assert "TypeError in " in dict(front.events)["error"]["message"]
        front.events.clear()


def test_a_client_that_ends_its_side_early_still_gets_its_answer(tmp_path):
    with (
        device(answering(lambda _: reply())) as port,
        veiled(tmp_path, f"127.0.0.1:{port}") as front,
        connect(front.port) as client,
    ):
        client.sendall(get())
        client.shutdown(socket.SHUT_WR)
        assert read_response(read_all(client)).status == 200


def test_a_hoarder_loses_its_oldest_connection_and_others_keep_theirs(tmp_path):
    with ExitStack() as stack:
        port = stack.enter_context(device(answering(lambda _: reply())))
        limits = {"max_connections": 4}
        front = stack.enter_context(veiled(tmp_path, f"127.0.0.1:{port}", gateway=limits))
        modest = stack.enter_context(connect(front.port, "127.0.0.3"))
        hoard = [stack.enter_context(connect(front.port, "127.0.0.2")) for _ in range(8)]
        assert fetch(front.port).status == 200
        with pytest.raises(ConnectionResetError):
            hoard[0].recv(1)
        modest.sendall(get())
        assert read_head(modest).startswith(OK)


def test_only_trusted_addresses_get_the_device_unveiled(tmp_path):
    with (
        device(answering(lambda _: reply())) as port,
        veiled(tmp_path, f"127.0.0.1:{port}", trusted="127.0.0.2/32") as front,
    ):
        for _ in range(2):
            assert b"Acme" in fetch(front.port, source="127.0.0.2").body
            assert b"Acme" not in fetch(front.port).body


def test_a_device_that_goes_down_and_returns_is_logged_once_each_way(tmp_path):
    port = free_port()
    with veiled(tmp_path, f"127.0.0.1:{port}") as front:
        assert statuses(front.port, 4) == {502}
        with device(answering(lambda _: reply()), port=port):
            assert statuses(front.port, 4) == {200}
    changes = [event for event, _ in front.events if event.startswith("device_")]
    assert changes == ["device_down", "device_up"]


def test_a_silent_connection_is_closed_after_the_idle_time(tmp_path):
    with (
        device(lambda peer: (peer.sendall(STREAM), read_all(peer))) as port,
        veiled(tmp_path, f"127.0.0.1:{port}", gateway={"idle_seconds": 1}) as front,
        connect(front.port) as client,
    ):
        client.sendall(get())
        with pytest.raises(ConnectionResetError):
            read_all(client)


def test_metrics_count_responses_and_refusals(tmp_path):
    metrics = free_port()
    with (
        device(answering(lambda _: reply())) as port,
        veiled(tmp_path, f"127.0.0.1:{port}", gateway={"metrics": metrics}) as front,
    ):
        fetch(front.port), fetch(front.port, "bad")
        text = eventually(lambda: fetch(metrics, "/metrics").body.decode())
    assert 'bannerveil_responses_total{service="test",status="200"} 1\n' in text
    assert 'bannerveil_events_total{service="test",event="refused"} 1\n' in text
    assert "# TYPE bannerveil_queued gauge\n" in text
