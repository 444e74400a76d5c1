"""Reading whole replies."""

import gzip
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bannerveil import Banner, InputError, Veil
from tests.support.pages import EDITS

PAGE = b"<p>Acmetron</p>"
ZIPPED = gzip.compress(PAGE, mtime=0)
CHUNKED, GZIP = b"Transfer-Encoding: chunked\r\n", b"Content-Encoding: gzip\r\n"
WIRE = b"HTTP/1.1 200 OK\r\n%s%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (CHUNKED, GZIP, len(ZIPPED), ZIPPED)


@pytest.mark.parametrize("raw", [WIRE, b"HTTP/1.1 200 OK\r\n" + CHUNKED + GZIP + b"\r\n" + PAGE])
def test_codings_are_undone_whether_or_not_the_saving_tool_did(raw):
    assert bytes(Banner.parse(raw)) == b"HTTP/1.1 200 OK\r\nContent-Length: 15\r\n\r\n" + PAGE


@pytest.mark.parametrize(
    ("raw", "protocol"),
    [
        (b"HTTP/1.0 200 OK\n\n", "http"),
        (b"\xef\xbb\xbf<html>", "http"),
        (b"RTSP/1.0 200 OK\r\n\r\n", "rtsp"),
        (b"220-Hello\r\n", "ftp"),
        (b"SSH-2.0-x\r\n", "ssh"),
        (b"Acme\r\nlogin: ", "telnet"),
    ],
)
def test_the_protocol_is_recognised(raw, protocol):
    assert Banner.parse(raw).protocol == protocol


def test_an_unknown_protocol_is_named():
    with pytest.raises(InputError, match="cannot tell the protocol"):
        Banner.parse(b"hello")
    with pytest.raises(InputError, match="unknown protocol 'smtp'"):
        Banner.parse(b"220 hello", "smtp")


@settings(max_examples=400)
@given(
    st.integers(0, len(WIRE)),
    st.integers(0, 9),
    st.binary(max_size=9),
    st.sampled_from(["http", "ftp", "telnet", "rtsp"]),
)
def test_a_damaged_reply_is_veiled_or_refused(at, length, noise, protocol):
    assert PAGE not in bytes(Veil(EDITS).apply(Banner.parse(WIRE)))
    with suppress(InputError):
        banner = Banner.parse(WIRE[:at] + noise + WIRE[at + length :], protocol)
        served = Veil(EDITS).apply(banner)
        assert served.protocol == protocol
        assert PAGE not in bytes(served) or banner.kind == "data"
