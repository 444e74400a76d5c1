"""What must hold for any bytes at all. The suite tries seeded mutations, and the fuzzer its own."""

import gzip
import re
import zlib
from base64 import b64encode
from contextlib import suppress
from dataclasses import replace
from itertools import product

from bannerveil.banner import Banner
from bannerveil.core.edit import Look
from bannerveil.core.errors import InputError
from bannerveil.protocols.body import Dechunker
from bannerveil.protocols.content import Kind
from bannerveil.protocols.head import Head
from bannerveil.protocols.request import Request, head_length
from bannerveil.rewrite.memo import Memo
from tests.support.wires import OK, PAGE, VEIL, Dialogue, get, reply, site

TURN = b"~~"
"""Separates what the client says from what the device answers, in turn."""

_BASE64 = re.compile(rb"[A-Za-z0-9+/=]*")
_TUNNEL = get("/", "Content-Type: application/x-rtsp-tunnelled", "Content-Length: 9", method="POST")
_HEAD = Head("HTTP/1.1", 200, "OK")
_LOOKS = [replace(VEIL, look=look) for look in Look]
_DIGEST = 'Digest realm="Restricted", nonce="n", qop="auth", algorithm=MD5, uri="/", response="r"'
_REFUSAL = reply(b"", f"WWW-Authenticate: {_DIGEST}, Basic realm=x", status=401)
_CHUNKS = b"Transfer-Encoding: chunked\r\n\r\n4;a\r\n<p>A\r\n3\r\ncme\r\n0\r\nA: b\r\n\r\n"


def _both_ways(data, play):
    """The dialogue played whole, and cut at places that depend only on the bytes."""
    return play(None), play(zlib.crc32(data))


def _turns(wires, data):
    for index, part in enumerate(data.split(TURN)):
        (wires.answers if index % 2 else wires.says)(part).pause()
    return wires.wait(2).answers(b"", close=True)


def requests(data):
    def play(seed):
        at = site(user="a", password="b", deny=("/no",))
        return Dialogue(at, seed=seed, scheme="https").says(data).forwarded()

    whole, cut = _both_ways(data, play)
    assert whole == cut or b"x-rtsp" in data.lower()  # a tunnel flows until its first fault
    if whole:  # exactly one request, framed as it says
        size = head_length(whole + b"\r\n\r\n") if len(whole) < 30_000 else 0
        request = Request.parse(whole[:size]) if size else None
        if request and b"x-rtsp" in whole.lower():
            assert request.length() in (None, len(whole) - size) or _BASE64.fullmatch(whole, size)
        else:
            assert not request or request.length() == len(whole) - size


def replies(data):
    def play(seed):
        wires = Dialogue(seed=seed).says(get()).answers(data, close=True).pause()
        head, _, body = wires.heard().partition(b"\r\n\r\n")
        assert re.fullmatch(rb"HTTP/1.1 \d{3} [\w '-]+(\r\n[!-9;-~]+: [^\0\r\n]*)*", head)
        chunked = b"\r\nTransfer-Encoding: chunked" in head
        return (head, Dechunker().feed(body) if chunked else body), wires.reports

    (whole, faults), (cut, cut_faults) = _both_ways(data, play)
    assert whole == cut or (faults and cut_faults)


def http(data):
    _turns(Dialogue(site(user="a", password="b"), seed=zlib.crc32(data), scheme="https"), data)


def ftp(data):
    sent = _turns(Dialogue(site("ftp://192.0.2.9"), seed=zlib.crc32(data)), data).forwarded()
    assert not re.search(rb"(?im)^(PORT|EPRT)\b|\r(?!\n)", sent)


def telnet(data):
    _turns(Dialogue(site("telnet://192.0.2.9"), seed=zlib.crc32(data)), data)


def rtsp(data):
    at = site("rtsp://192.0.2.9", user="a", password="b")
    _turns(Dialogue(at, seed=zlib.crc32(data)), data)


def banners(data):
    with suppress(InputError):
        banner = Banner.parse(data)
        _ = banner.passages, _LOOKS[len(data) % 3].apply(banner).passages


def _result(rewriter, *body):
    """None if it is refused."""
    with suppress(InputError):
        return rewriter.body(*body)
    return None


def documents(data):
    """As every kind of text, and through the memo as one of several versions of a page."""
    rewriter = _LOOKS[len(data) % 3].rewriter
    for kind in (Kind.SVG, Kind.SCRIPT, Kind.STYLE):
        _result(rewriter, kind, _HEAD, data)
    memo, fillers = Memo(rewriter), (b"1", b"22", b"3", b"a4", b"200", b"Acme", TURN)
    for kind, filler in product((Kind.HTML, Kind.XML), fillers):
        version = (kind, _HEAD, data.replace(TURN, filler))
        assert _result(memo, *version) == _result(rewriter, *version)


SAMPLES = {
    requests: [
        get(
            "/A%63me?a",
            "Referer: https://198.51.100.1:8080/",
            "Cookie: A%63me=1",
            "Range: bytes=1-",
        ),
        get("http://a/", 'If-None-Match: W/"a"', f"Authorization: {_DIGEST}", host="[::1]:8"),
        get("/", "Authorization: Basic YTpi", "Content-Length: 3", method="POST") + b"a=1",
        b"PUT / HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\n" + _CHUNKS,
    ],
    replies: [
        reply(PAGE, "Location: http://192.0.2.9/Acme", "Set-Cookie: Acme=1; HttpOnly", "ETag: a"),
        reply(gzip.compress(PAGE, mtime=0), "Content-Encoding: gzip"),
        b"HTTP/1.1 100 A\n\n" + OK + _CHUNKS,
        reply(b'{"a": "Acme"}', label="multipart/x"),
        _REFUSAL,
    ],
    http: [
        _TUNNEL
        + b64encode(f"PLAY * RTSP/1.0\r\nAuthorization: {_DIGEST}\r\n\r\n$\0\0\1a".encode()),
        TURN.join(
            [get("/a?1"), reply(b"[1]"), get("/a?2"), reply(b"[1]"), get("/a?3"), reply(b"[22]")]
        ),
        TURN.join([get("/", "Authorization: Basic YTpi"), _REFUSAL, b"", reply(), get(), reply()]),
        TURN.join(
            [
                get("/", "Range: bytes=0-"),
                reply(b"\0"),
                b"",
                reply(b"\0", "Content-Range: bytes 0-0/1", status=206),
            ]
        ),
        TURN.join([get("/", "Connection: upgrade", "Upgrade: websocket"), reply(status=101), b"a"]),
        get()
        + TURN
        + OK
        + b"Content-Type: application/x-rtsp-tunnelled\n\nRTSP/1.0 200 OK\n\n$\0\0\1a",
    ],
    ftp: [
        b"FEAT\r\nUSER a\r\n~~220-Acme\r\n220 \r\n331 a\r\n~~PASS b\r\nPASV\r\n~~230 a\r\n"
        b"227 (1,2,3,4,5,6)\r\n~~PORT 1\r\nRETR a\r\n~~150 a\r\n~~\xff\xf4ABOR\r\n~~226 a\r\n",
        b"AUTH TLS\r\n~~220 a\r\n234 a\r\n~~PROT P\r\n~~200 a\r\n~~EPSV\r\n~~229 (|||1|)\r\n",
    ],
    telnet: [
        b"\xff\xfd\1~~\xff\xfd\x18\xff\xfb\1Acme\r\nlogin: ~~\xff\xfa\x18\0a\xff\xf0a\r\n~~"
        b"Password: ~~b\r\n~~\x1b[1mAcme# ~~ls\r\n~~\xff\xff"
    ],
    rtsp: [
        b"SETUP rtsp://a:1/s RTSP/1.0\r\nCSeq: 1\r\nTransport: RTP/AVP/TCP;destination=a\r\n\r\n~~"
        b"$\0\0\1aRTSP/1.0 200 OK\r\nPublic: PLAY\r\nContent-Length: 36\r\n\r\n"
        b"v=0\r\ns=Acme\r\na=control:rtsp://b/s\r\n\r~~$\1\0\1a",
        f"PLAY * RTSP/1.0\r\nAuthorization: {_DIGEST}\r\n\r\nPLAY * RTSP/1.0\n\n~~".encode()
        + _REFUSAL.replace(b"HTTP", b"RTSP"),
    ],
    banners: [
        reply(PAGE, "Refresh: 1; url=/Acme", 'WWW-Authenticate: Basic realm="Acme"'),
        reply(b"<p>\xc9\xe3 Acme", label="text/html; charset=gb2312"),
        reply(PAGE.decode().encode("utf-16")),
        OK + _CHUNKS,
        b"220-Acme\r\n220 X200\r\n",
        b"\xff\xfd\1Acme login: ",
        b"RTSP/1.0 200 OK\r\nContent-Type: application/sdp\r\n\r\nv=0\r\ns=Acme\r\n",
    ],
    documents: [
        b"<!doctype html><html><title>A&#99;me</title><!-- Acme --><p onclick=\"f('Acme')\">~~</p>"
        b"<script>var a = `Acme${/Acme/}`; // Acme\n</script><style>a{content:'Acme'}</style>"
        b"<textarea>Acme</textarea><svg><text>Acme ~~</text></svg><a href=Acme>Acme</a></html>",
        b'<?xml version="1.0"?><a b="Acme"><![CDATA[Acme]]>X200</a>',
    ],
}
"""Each check, with the inputs that its mutations start from."""
