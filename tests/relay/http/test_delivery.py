"""What the client gets of whatever a device sends."""

import gzip
import http.client
import zlib

import pytest

from bannerveil.protocols.body import MAX_PAGE
from bannerveil.relay.watch import Watch
from tests.support.wires import OK, PAGE, Dialogue, get, read_response, reply, site

BODY = b"<p>Acme</p>"
VEILED = b"<p>A&#8288;cme</p>"
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\nb\r\n" + BODY + b"\r\n0\r\n"
GZIPPED = gzip.compress(BODY)


@pytest.mark.parametrize(
    "wire",
    [
        b"HTTP/1.0 200 OK\nServer: Acme\r\nContent-Type: text/html\n\n" + BODY,
        BODY,
        b"\r\n" + OK + b"charset=utf-8\r\n: *\r\nContent-Length:11\r\n\r\n" + BODY,
        OK + b"Content-Type: text/html\r\n Content-Length: 11 \r\n" + CHUNKED + b"\r\n",
        OK + b"Content-Length: 11\r\nContent-Length: 11\r\n\r\n" + BODY,
        OK + b"Content-Length: 11\r\n\r\n" + BODY + b"\r\n\0",
        OK + b"Trailer: X\r\n" + CHUNKED + b"X: Acme\r\n\r\n",
        OK + b"Content-Encoding: gzip\r\n\r\n" + GZIPPED,
        OK + b"Transfer-Encoding: gzip\r\n\r\n" + GZIPPED,
        OK + b"Content-Encoding: deflate\r\n\r\n" + zlib.compress(BODY),
        OK + b"Content-Encoding: UTF-8\r\n\r\n" + BODY,
        b"HTTP/1.1 100 Acme\r\n\r\nHTTP/1.1 103 X\r\nLink: </Acme.css>\r\n\r\n" + reply(BODY),
    ],
    ids=range(12),
)
def test_a_sloppy_reply_arrives_well_formed_and_veiled(talk, wire):
    heard = talk().says(get()).answers(wire, close=True).heard()
    response = read_response(heard)
    assert (response.status, response.body) == (200, VEILED)
    assert heard.endswith(VEILED)
    assert b"Acme" not in heard


@pytest.mark.parametrize(
    "wire",
    [
        b"",
        OK + b"Content-Length: 11\r\nContent-Length: 12\r\n\r\n" + BODY,
        OK + b"Content-Length 11\r\n\r\n" + BODY,
        OK + b"Content-Length: -1\r\n\r\n" + BODY,
        OK + b"Transfer-Encoding: chunked\r\n\r\n" + BODY + b"\r\n",
        OK + b"Content-Encoding: br\r\n\r\n" + BODY,
        OK + b"Content-Encoding: gzip, gzip\r\n\r\n" + gzip.compress(GZIPPED),
        OK + b"A: " + b"Acme" * 20_000,
        reply(BODY[3:7], "Content-Range: bytes 3-6/11", status=206),
        b"HTTP/1.1 101 X\r\nUpgrade: websocket\r\n\r\n",
        b"http/Acme",
    ],
    ids=range(11),
)
def test_a_reply_that_cannot_be_veiled_is_not_sent(talk, wire):
    heard = talk().says(get()).answers(wire, close=True).heard()
    assert read_response(heard).status == 502
    assert b"Acme" not in heard


def test_a_huge_page_and_a_bomb_are_not_sent_but_one_at_the_limit_is():
    huge = b"<html>Acme " + b"a" * MAX_PAGE
    for wire in (reply(huge), reply(gzip.compress(huge, 1), "Content-Encoding: gzip")):
        assert Dialogue(seed=1).says(get()).answers(wire).response().status == 502
    body = Dialogue().says(get()).answers(reply(huge[:MAX_PAGE])).response().body
    assert body.startswith(b"<html>A&#8288;cme")


def test_length_with_chunks_ends_the_devices_connection(talk):
    wires = talk().says(get()).answers(OK + b"Content-Length: 3\r\n" + CHUNKED + b"\r\n")
    assert (wires.response().body, wires.connected, wires.closed) == (VEILED, False, False)


def test_a_short_page_is_veiled_and_still_seen_to_be_short_unless_repair_is_on(talk):
    short = OK + b"Content-Type: text/html\r\nContent-Length: 12\r\n\r\n" + BODY
    with pytest.raises(http.client.IncompleteRead) as caught:
        talk().says(get()).answers(short, close=True).response()
    assert caught.value.partial == VEILED
    repairing = site(repair_length=True)
    assert talk(repairing).says(get()).answers(short, close=True).response().body == VEILED
    with pytest.raises(http.client.IncompleteRead):
        talk(repairing).says(get()).answers(
            reply(b"\0abc", label="a/b")[:-1], close=True
        ).response()


@pytest.mark.parametrize(
    ("label", "body"),
    [
        ("application/octet-stream", PAGE),
        ("text/plain", b" " * 5000 + PAGE),
        ("", b"\n" * 300_000 + PAGE),
        ("text/html", PAGE.decode().encode("utf-16")),
        ("application/javascript", b'var maker = "Acme";'),
        ("text/css", b'a::after { content: "Acme" }'),
        ("text/xml", b"<root><maker>Acme</maker></root>"),
        ("image/svg+xml", b"<svg><text>Acme</text></svg>"),
    ],
    ids=range(8),
)
def test_names_are_veiled_whatever_the_label(talk, label, body):
    response = talk().says(get()).answers(reply(body, label=label)).response()
    assert response.status == 200
    assert b"Acme" not in response.body.replace(b"\0", b"")


def test_a_pause_after_the_first_bytes_does_not_let_a_page_through():
    wire = reply(b" \n<!DOCTYPE html>" + PAGE, label="text/plain")
    for cut in range(len(wire) - 60, len(wire)):
        wires = Dialogue().says(get()).answers(wire[:cut]).pause().answers(wire[cut:])
        assert b"Acme" not in wires.response().body


@pytest.mark.parametrize("body", [b'[{"model":"Acme"}]', b"\0Acme" * 5000], ids=["json", "file"])
def test_json_and_downloads_arrive_unchanged(talk, body):
    assert talk().says(get()).answers(reply(body)).response().body == body
    packed = reply(gzip.compress(body), "Content-Encoding: gzip")
    assert talk().says(get()).answers(packed).pause().response().body == body
    response = talk().says(get("/", "Accept-Encoding: br, gzip")).answers(packed).response()
    assert gzip.decompress(response.body) == body


def test_an_archive_that_is_labelled_as_a_coding_stays_packed(talk):
    archive = gzip.compress(b"settings\0")
    wires = talk().says(get("/backup.tar.gz"))
    assert wires.answers(reply(archive, "Content-Encoding: gzip")).response().body == archive


def test_gzip_is_offered_always_and_sent_only_to_clients_that_take_it(talk):
    shared, packed = site(), reply(GZIPPED, "Content-Encoding: gzip")
    for accepted, takes in (("", False), ("br, gzip", True), ("gzip;q=0", False)):
        wires = talk(shared).says(get("/", *[f"Accept-Encoding: {accepted}"] * bool(accepted)))
        assert b"Accept-Encoding: gzip\r\n" in wires.forwarded()
        body = wires.answers(packed).response().body
        assert (gzip.decompress(body) if takes else body) == VEILED


def test_a_bomb_in_a_download_is_inflated_only_as_fast_as_the_client_reads():
    bomb = reply(gzip.compress(bytes(20 << 20), 1), "Content-Encoding: gzip", label="a/b")
    wires = Dialogue().says(get()).answers(bomb)
    first, wires.congested = wires.heard(), True
    assert len(first) < 1 << 20
    assert (wires.pause().heard(), wires.device_held) == (b"", True)
    wires.congested = False
    wires.relay.client_ready()
    assert read_response(first + wires.pause().heard()).body == bytes(20 << 20)


def test_a_stream_flows_at_once_with_its_type_intact_and_has_no_total_timeout(talk):
    label = b"Content-Type: multipart/x-mixed-replace; boundary=--B\r\n"
    wires = talk().says(get()).answers(OK + b"Connection: keep-alive\r\n" + label + b"\r\n--B")
    heard = wires.heard()
    assert label in heard
    assert heard.endswith(b"\r\n\r\n--B")
    assert wires.wait(1000).answers(b"JPG").heard() == b"JPG"
    assert wires.streaming


def test_a_slow_feed_of_data_flows_after_a_pause(talk):
    wires = talk().says(get()).answers(OK + b'Content-Type: application/json\r\n\r\n{"a":1}')
    assert wires.pause().heard().endswith(b'7\r\n{"a":1}\r\n')


def test_a_websocket_is_tunnelled_after_a_real_101_with_the_bytes_past_the_head(talk):
    wires = talk().says(get("/", "Connection: Upgrade", "Upgrade: websocket") + b"early")
    assert b"early" not in wires.forwarded()
    switch = b"HTTP/1.1 101 S\r\nServer: Acme\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n"
    heard = wires.answers(switch + b"\x82\x01A").heard()
    assert heard.endswith(b"Upgrade: websocket\r\n\r\n\x82\x01A")
    assert b"Acme" not in heard
    assert wires.says(b"\x81\0").forwarded() == b"early\x81\0"


@pytest.mark.parametrize("rest", [b"", b"not a size\r\n"])
def test_a_download_that_breaks_off_is_reset_where_its_end_would_look_whole(talk, rest):
    start = OK + b"Content-Type: video/mp4\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n"
    wires = talk().says(b"GET / HTTP/1.0\r\n\r\n").answers(start).answers(rest, close=True)
    assert (wires.heard()[-1:], wires.was_cut) == (b"a", True)


def test_a_reply_carries_our_date_and_not_the_devices(talk):
    heard = talk().says(get()).answers(reply(BODY, "Date: Sat, 1 Jan 2000 00:00:07 GMT"))
    assert heard.response().headers.get_all("Date") == ["Thu, 01 Jan 1970 00:00:00 GMT"]


def test_requests_that_differ_in_their_queries_and_replies_in_their_lengths_stay_apart(talk):
    wires = talk()
    for query, body in (
        ("1", b"[1]"),
        ("2", b"[1]"),
        ("3", b"[22]"),
        ("a=b", b"[]"),
        ("4", b"[1]"),
    ):
        assert wires.says(get(f"/a?{query}")).forwarded().startswith(get(f"/a?{query}")[:12])
        assert wires.answers(reply(body, label="application/json")).response().body == body


def test_links_to_the_device_lead_through_the_gateway(talk):
    camera = site("http://192.0.2.9:81", others={81: ("http", 8080), 554: ("rtsp", 8554)})
    fields = ["Location: http://192.0.2.9:81/in", "Set-Cookie: a=1; Domain=192.0.2.9; Path=/"]
    xml = b"<r><x>http://192.0.2.9/onvif</x><u>rtsp://192.0.2.9/s</u><o>http://192.0.2.99/</o></r>"
    response = talk(camera).says(get()).answers(reply(xml, *fields, label="text/xml")).response()
    assert response.headers["Location"] == "http://198.51.100.1:8080/in"
    assert response.headers["Set-Cookie"] == "a=1; Path=/"
    assert response.body == (
        b"<r><x>http://198.51.100.1:8080/onvif</x><u>rtsp://198.51.100.1:8554/s</u>"
        b"<o>http://192.0.2.99/</o></r>"
    )


def test_a_redirect_to_a_port_that_we_do_not_serve_is_warned_of(talk):
    wires = talk().says(get()).answers(reply(b"", "Location: https://192.0.2.9/a", status=302))
    assert "https://192.0.2.9; add a service" in dict(wires.reports)["warning"]["message"]


def test_in_a_page_links_are_mapped_but_not_text_or_form_values(talk):
    kept = b'<input value="http://192.0.2.9/">http://192.0.2.9/'
    page = b'<a href="http://192.0.2.9/a"></a><script>ws("ws://192.0.2.9/")</script>' + kept
    body = talk(scheme="https").says(get()).answers(reply(page)).response().body
    assert b'"https://198.51.100.1:8080/a"' in body
    assert b'"wss://198.51.100.1:8080/"' in body
    assert body.endswith(kept)


def test_a_script_under_an_integrity_hash_is_served_unchanged_from_then_on(talk):
    shared, script = site(), reply(b'var a = "Acme";', label="text/javascript")
    assert b"Acme" not in talk(shared).says(get("/a.js")).answers(script).response().body
    talk(shared).says(get()).answers(reply(b"<script src=a.js integrity=sha256-x></script>"))
    assert b"Acme" in talk(shared).says(get("/a.js")).answers(script).response().body
    assert b"Acme" not in talk(shared).says(get("/a.js")).answers(reply(status=404)).heard()


def test_a_remembered_page_is_never_given_for_other_bytes(talk):
    shared = site()
    for user in (b"ann", b"ann", b"ann", b"bob", b"bo", b"bobby", b""):
        body = talk(shared).says(get()).answers(reply(BODY + user)).response().body
        assert body == VEILED + user


def test_a_remembered_empty_page_is_not_given_for_a_full_one(talk):
    shared = site()
    for source, shown in ((b"", b""), (b"", b""), (BODY, VEILED), (b"", b"")):
        assert talk(shared).says(get()).answers(reply(source, status=404)).response().body == shown


def test_a_trusted_client_gets_the_device_as_it_is(talk):
    wire = reply(PAGE, "Server: Acme")
    response = talk(site(trusted=True)).says(get()).answers(wire).response()
    assert (response.body, response.headers["Server"]) == (PAGE, "Acme")


def test_a_page_with_unknown_words_waits_for_the_new_veil(talk):
    old = site(veil=site(trusted=True).veil)
    old.watch = Watch(["/"], [b"html", b"title"])
    waiting = [talk(old).says(get(path)).answers(reply()) for path in ("/", "/", "/other")]
    for wires in waiting:
        assert wires.heard() == b""
        wires.site = site()
        wires.plans.pop()()
        assert b"Acme" not in wires.response().body


def test_a_stale_connection_repeats_a_get_but_never_a_post(talk):
    wires = talk().says(get()).answers(reply()).says(get()).answers(b"", close=True)
    assert wires.connections == 2
    wires.answers(reply()).heard()
    wires.says(get("/", "Content-Length: 0", method="POST")).answers(b"", close=True)
    assert (wires.connections, wires.heard(), wires.closed) == (2, b"", True)


def test_an_unreachable_or_silent_device_gets_nginxs_words(talk):
    assert b"502 Bad Gateway</h1>" in talk(reachable=False).says(get()).response().body
    assert b"504 Gateway Time-out</h1>" in talk().says(get()).wait(601).response().body
