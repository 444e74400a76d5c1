"""RTSP over HTTP: both connections of a tunnel, with a login that spans them."""

from base64 import b64decode, b64encode

import pytest

from tests.support.wires import OK, get, site

LABEL, COOKIE = "Content-Type: application/x-rtsp-tunnelled", "x-sessioncookie: a"
POST = get("/s", LABEL, COOKIE, "Content-Length: 1", method="POST")
CHALLENGE = b'RTSP/1.0 401 No\r\nWWW-Authenticate: Digest realm="Acme", nonce="n"\r\n\r\n'


def request(*fields):
    return "\r\n".join(["PLAY rtsp://a/s RTSP/1.0", *fields, "", ""]).encode()


@pytest.fixture
def tunnel(talk):
    def opened(at, **options):
        down = talk(at, **options).says(get("/s", COOKIE))
        down.answers(OK + LABEL.encode() + b"\r\n\r\n").heard()
        (up := talk(at, **options).says(POST)).forwarded()
        return up, down

    return opened


def test_requests_and_media_flow_and_replies_are_veiled(tunnel):
    up, down = tunnel(site())
    for sent in (request("CSeq: 1"), request("CSeq: 22"), b"$\0\0\1a"):
        assert up.says(b64encode(sent) + b"\r\n").forwarded() == b64encode(sent)
    down.answers(b"RTSP/1.0 200 OK\r\nCSeq: 1\r\nServer: Acme\r\n\r\n$\0\0\4Acme")
    assert down.heard() == b"RTSP/1.0 200 OK\r\nCSeq: 1\r\n\r\n$\0\0\4Acme"


@pytest.mark.parametrize("spelt", [bytes, b64encode])
def test_a_tunnel_cannot_smuggle_a_request_past_deny(tunnel, spelt):
    up, _ = tunnel(site(deny=("/admin",)))
    assert (up.says(spelt(get("/admin"))).forwarded(), up.closed) == (b"", True)


def test_media_cannot_be_sent_elsewhere(tunnel):
    up, _ = tunnel(site())
    up.says(b64encode(request("Transport: RTP/AVP/TCP;destination=192.0.2.1")))
    assert b64decode(up.forwarded()) == request("Transport: RTP/AVP/TCP")
    assert up.says(b64encode(request("Transport: RTP/AVP"))).closed


def test_with_the_password_the_realm_is_hidden(tunnel):
    up, down = tunnel(site(user="a", password="b"))
    up.says(b64encode(request()))
    assert b'Digest realm="Restricted"' in down.answers(CHALLENGE).heard()


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_guesses_are_throttled(tunnel, scheme):
    up, down = tunnel(site(), scheme=scheme)
    for password in "abcd":
        up.says(
            b64encode(
                request(f"Authorization: Basic {b64encode(b'u:' + password.encode()).decode()}")
            )
        )
        down.answers(CHALLENGE)
    assert (up.closed, up.reports[-1][1]["status"]) == (True, 429)


def test_a_command_in_a_post_that_closes_at_once_still_arrives(talk):
    up = talk()
    up.connect = lambda: None
    up.says(POST + b64encode(request())).relay.client_ended()
    up.connected = True
    up.relay.device_ready(False)
    assert up.forwarded().endswith(b64encode(request())) and up.closed


def test_a_burst_of_requests_cannot_outrun_the_throttle(tunnel):
    up, _ = tunnel(site())
    assert up.says(b64encode(request()) * 17).closed
