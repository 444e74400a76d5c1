"""Heads and greetings through a veil."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bannerveil import Banner, Cover, Veil
from bannerveil.protocols.telnet import OPENING
from tests.support.pages import EDITS, response

VEIL = Veil(EDITS)


def served(raw, protocol=None, veil=VEIL):
    return bytes(veil.apply(Banner.parse(raw, protocol)))


def test_two_devices_get_the_same_envelope():
    one = b"HTTP/1.0 401 No\nwww-authenticate:Basic realm=QX\ncontent-type:text/html\nX-A: 7\n\n"
    two = (
        b'HTTP/1.1 401 Unauthorized\r\nServer: Zeta\r\nContent-Type: text/html\r\nETag: "1"\r\n'
        b'WWW-Authenticate: Basic realm="Zeta \\"9\\""\r\nMIME-Version: 1.0\r\n\r\n'
    )
    assert served(one) == served(two)
    assert served(one) == (
        b"HTTP/1.1 401 Unauthorized\r\nServer: nginx\r\nContent-Type: text/html\r\n"
        b'Content-Length: 0\r\nWWW-Authenticate: Basic realm="Restricted"\r\n\r\n'
    )


def test_a_digest_realm_is_never_edited():
    challenge = 'Digest realm="Acmetron", nonce="a, Basic b", Basic realm="Acmetron"'
    head = VEIL.apply(response("", "", f"WWW-Authenticate: {challenge}")).head
    assert head.get("www-authenticate") == challenge.removesuffix('Acmetron"') + 'Restricted"'


def test_apps_keep_their_own_headers():
    fields = ("X-Frame-Count: 9", "X-CSRF-Token: t", "X-Model: QX-200")
    data = VEIL.apply(response("{}", "application/json", *fields)).head
    page = VEIL.apply(response("<p>", "text/html", *fields)).head
    assert [n for n, _ in data.fields if n[0] == "X"] == ["X-Frame-Count", "X-CSRF-Token"]
    assert [n for n, _ in page.fields if n[0] == "X"] == ["X-CSRF-Token"]


def test_a_name_in_a_redirect_or_a_cookie_is_respelt_and_can_be_restored():
    fields = ("Location: /acmetron/a%20b", "Set-Cookie: ACMETRON_ID=1; HttpOnly")
    head = VEIL.apply(response("", "", *fields, status="302 Found")).head
    assert b"cmetron" not in bytes(head).lower()
    assert VEIL.rewriter.restore(head.get("location")) == "/acmetron/a%20b"
    assert VEIL.rewriter.restore(head.get("set-cookie")) == "ACMETRON_ID=1; HttpOnly"
    assert VEIL.rewriter.restore("/%41bc") == "/%41bc"


def test_a_cookie_s_path_and_a_link_lose_their_names():
    fields = ("Set-Cookie: a=1; Path=/ui/acmetron/x; Secure", "Link: </acmetron.css>; rel=preload")
    head = VEIL.apply(response("", "", *fields)).head
    assert head.get("set-cookie") == "a=1; Path=/ui/; Secure"
    assert head.get("link") == "</a%63me%74ro%6E.css>; rel=preload"


@given(st.text(st.characters(codec="utf-8"), max_size=20))
def test_a_cover_s_text_cannot_start_another_header(text):
    veil = Veil(cover=Cover(server=f"a{text}", realm=text))
    raw = served(b'HTTP/1.1 401 X\r\nWWW-Authenticate: Basic realm="a"\r\n\r\n', veil=veil)
    assert (raw.count(b"\n"), raw.count(b"\r"), raw.count(b'"')) == (5, 5, 2)


def test_without_a_cover_the_envelope_stays():
    raw = b"HTTP/1.0 200 Fine\r\nServer: Acmetron httpd\r\nX-A: b\r\n\r\n"
    assert served(raw, veil=Veil(EDITS, cover=None)) == raw.replace(b"Acmetron ", b"")


@pytest.mark.parametrize(
    "greeting",
    [
        b"220 Zeta\r\n",
        b"220-Zeta\r\n230 not the end\r\n220 ok\r\n",
        b"220 Zeta\n220 v1\n",
        b"220-Z",
    ],
)
def test_any_ftp_greeting_becomes_one_plain_line(greeting):
    assert served(greeting) == b"220 FTP server ready.\r\n"


def test_ftp_replies_keep_their_codes_and_what_clients_parse():
    replies = b'221 Goodbye from Acmetron\r\n257 "/Acmetron"\r\n'
    assert VEIL.rewriter.lines("ftp", replies) == b'221 Goodbye from \r\n257 "/Acmetron"\r\n'


def test_telnet_keeps_its_prompt_and_gets_our_negotiation():
    raw = b"\xff\xfd\x18\xff\xfa\x1f\0\xff\xff\xff\xf0\x1b[2JWelcome to Acme\xff\xf1tron\r\nlogin: "
    assert served(raw) == OPENING + b"\x1b[2JWelcome to \r\nlogin: "


def test_sdp_loses_free_text_and_keeps_its_controls():
    sdp = b"v=0\r\no=Acmetron 1 1 IN IP4 0.0.0.0\r\ns=Acmetron\r\na=control:acmetron\r\n"
    head = (
        b"RTSP/1.0 200 OK\r\nServer: Acmetron\r\nContent-Type: application/sdp\r\nCseq: 2\r\n\r\n"
    )
    after = VEIL.apply(Banner.parse(head + sdp))
    assert after.body == b"v=0\r\no=- 1 1 IN IP4 0.0.0.0\r\ns=-\r\na=control:acmetron\r\n"
    assert [name for name, _ in after.head.fields] == ["CSeq", "Content-Type", "Content-Length"]


def test_the_sender_s_date_passes_but_a_saved_one_is_dropped():
    banner = response("", "", "Date: Mon Jan  4 09:30:00 2027")
    assert VEIL.rewriter.head(banner.head).get("date") == banner.head.get("date")
    assert not VEIL.apply(banner).head.get("date")


def test_an_unusual_header_stays_on_a_page_only_if_it_is_kept():
    fields = "Content-Type: text/html\r\nX-Total-Count: 3\r\nX-Total: 4\r\nX-Total-Count-2: 5"
    page = Banner.parse(f"HTTP/1.1 200 OK\r\n{fields}\r\n\r\n<p>".encode())
    served = Veil(keep=("x-total-count",)).apply(page).head
    assert [name for name, _ in served.fields if name.startswith("X")] == ["X-Total-Count"]
