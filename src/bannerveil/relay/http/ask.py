"""A client's request, checked and made ready for the device."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from bannerveil.core.address import PORTS
from bannerveil.protocols.head import Field, Head
from bannerveil.protocols.request import Refusal, Request
from bannerveil.relay.addresses import Origin
from bannerveil.relay.digest import is_digest
from bannerveil.relay.http.validators import CONDITIONS, device_condition, single_range
from bannerveil.relay.site import Site

RTSP_TUNNEL = "application/x-rtsp-tunnelled"

_HOST = re.compile(r"(?:\[([\da-f:.]{2,45})\]|([\w.-]{1,253}))(?::(\d{0,5}))?", re.A)
_LITERAL = re.compile(r"localhost|[\d.]+|.*:.*")
_ABSOLUTE = re.compile(r"https?://[^/?#]*/?", re.I)
_REFUSES_GZIP = re.compile(r"gzip\s*;\s*q=0(?:\.0*)?\s*(?:,|$)")
_COOKIE_NAME = re.compile(r"(?:^|(?<=;))[^=;]*%[^=;]*(?==)")
_PLAIN_QUERY = re.compile(rb"[A-Z]+ /[^ ?%]*\?([!-$&-~]*) ")
_DROPPED = re.compile(
    r"content-length|transfer-encoding|expect|te|trailer|upgrade|http2-settings|proxy(?:-.*)?"
    r"|(?:request-)?range|if-range|a-im|available-dictionary"
    # Claims about who is asking, and about what: a device may believe them.
    r"|(?:x-)?forwarded(?:-.*)?|x-real-ip|(?:.*-)?client-ip|cf-connecting-ip|x-originating-ip"
    r"|x-remote-(?:ip|addr)|x-original-(?:url|forwarded-for)|x-rewrite-url"
)
_SMALL_BUFFERS = (512, 1024)
_OFFER = ("Accept-Encoding", "gzip")
_OFFER_SIZE = len(": ".join(_OFFER)) + 2


class Precedent(NamedTuple):
    """A whole reply that came in one read, and what the client got for it."""

    source: bytes
    status: int
    start: bytes
    body: bytes


class Ask(NamedTuple):
    request: Request
    """As the device gets it, but with no Range, and with the client's own login."""
    wire: bytes
    path: str
    """The target without its query."""
    public: Origin
    """Our address, as this client names it."""
    length: int | None
    """Of the body; None if it is chunked."""
    keep_alive: bool
    takes_gzip: bool
    expects: bool
    upgrades: bool
    tunnels: bool
    logs_in: bool
    anonymous: bool
    range: tuple[Field, ...]
    tags: tuple[str, ...]
    """The versions that the client already has."""
    precedents: list[Precedent]
    """At most one. Requests that differ only in their queries share it, for a second at most."""


def read_ask(raw: bytes, site: Site, front: Origin) -> Ask:
    """Raises Refusal for a request that we answer ourselves."""
    # Pages that poll put the time in the query. Without escapes, only its length matters to us.
    query = _PLAIN_QUERY.match(raw)
    start, end = query.span(1) if query else (0, 0)
    key = (raw[:start], end, raw[end:], front) if query else (raw, front)
    ask: Ask | None = site.asks.get(key)
    if ask is None:
        site.asks.offer(key, ask := _read(raw, site, front), len(raw))
        return ask
    if not query:
        return ask
    method, _, head = ask.request
    request = Request(method, f"{ask.path}?{query[1].decode()}", head)
    return Ask(request, raw[:end] + ask.wire[end:], *ask[2:])


def _read(raw: bytes, site: Site, front: Origin) -> Ask:
    request = Request.parse(raw)
    head, length = request.head, request.length()
    if head.version not in ("HTTP/1.0", "HTTP/1.1"):
        raise Refusal(505 if head.version.startswith("HTTP") else 400, "another version")
    if request.method in ("CONNECT", "TRACE", "TRACK"):  # an echo would show the device's address
        raise Refusal(400 if request.method == "CONNECT" else 405, "a method that we do not relay")
    public = _public(head, front, site)
    target = _target(request, site)
    connection = head.tokens("connection")
    upgrades = "upgrade" in connection and head.tokens("upgrade") == ["websocket"]
    accepted = head.get("accept-encoding").lower()
    request = Request(request.method, target, head.having(_fields(head, site, public)))
    if not head.values("host"):
        request = request.setting("Host", site.to.authority)
    if upgrades:
        request = request.setting("Upgrade", head.get("upgrade"))
    elif "upgrade" in connection:
        request = request._replace(head=request.head.without("connection"))
    if length is None:
        request = request.setting("Transfer-Encoding", "chunked")
    elif head.values("content-length"):
        request = request.setting("Content-Length", str(length))
    # Some devices hold only gzipped pages. Others refuse a head that outgrows a tiny buffer.
    size = len(wire := bytes(request))
    if not accepted and not any(size <= limit < size + _OFFER_SIZE for limit in _SMALL_BUFFERS):
        wire = bytes(request := request.setting(*_OFFER))
    return Ask(
        request,
        wire,
        target.partition("?")[0],
        public,
        length,
        keep_alive="close" not in connection
        and (head.version == "HTTP/1.1" or "keep-alive" in connection),
        takes_gzip="gzip" in accepted and not _REFUSES_GZIP.search(accepted),
        expects=head.version == "HTTP/1.1" and "100-continue" in head.tokens("expect"),
        upgrades=upgrades,
        tunnels=request.method == "POST" and head.get("content-type").lower() == RTSP_TUNNEL,
        logs_in=bool(head.get("authorization")),
        anonymous=request.method == "GET" and not (head.get("cookie") or head.get("authorization")),
        range=single_range(request.method, head, site),
        tags=tuple(tag.removeprefix("w/") for tag in head.tokens("if-none-match")),
        precedents=[],
    )


def _public(head: Head, front: Origin, site: Site) -> Origin:
    hosts = head.values("host")
    if len(hosts) > 1 or (not hosts and head.version == "HTTP/1.1"):
        raise Refusal(400, "no Host, or more than one")
    if len(head.values("authorization")) > 1:
        raise Refusal(400, "more than one login")
    public = front
    if hosts:
        if not (found := _HOST.fullmatch(hosts[0].lower())):
            raise Refusal(400, "a malformed Host")
        public = Origin(front.scheme, found[1] or found[2], int(found[3] or PORTS[front.scheme]))
    if site.policy.hosts and not (hosts and public.host.rstrip(".") in site.policy.hosts):
        raise Refusal(200, "a name that is not in 'hosts'")
    return public


def _target(request: Request, site: Site) -> str:
    # An absolute target never chooses the host.
    absolute = _ABSOLUTE.match(request.target)
    target = f"/{request.target[absolute.end() :]}" if absolute else request.target
    if not target.startswith("/") and (request.method, target) != ("OPTIONS", "*"):
        raise Refusal(400, "a target that is not a path")
    if site.policy.deny and _plain(target).startswith(tuple(map(_plain, site.policy.deny))):
        raise Refusal(404, "a path in 'deny'")
    if site.policy.deny and ".." in _decoded(target.partition("?")[0]):
        raise Refusal(404, "a path that may lead to one in 'deny'")
    plain = site.rewriter.restore(target)
    digest = is_digest(request.head.get("authorization"))
    # A page's scripts read its address, and a Digest is a hash over it.
    if plain != target and (digest or request.head.get("upgrade-insecure-requests")):
        location = "/." * plain.startswith(("//", "/\\")) + plain  # or it would name a host
        raise Refusal(307, "a path in our spelling", ("Location", location))
    return plain


def _decoded(path: str) -> str:
    return unquote(unquote(path)).replace("\\", "/").lower()


def _plain(target: str) -> str:
    """A path as the most lenient server would read it."""
    path = re.sub(r";[^/]*", "", _decoded(target.partition("?")[0]))
    return posixpath.normpath(f"/{path.lstrip('/')}")


def _fields(head: Head, site: Site, public: Origin) -> Iterator[Field]:
    # Mapping every name would switch off the device's own check against DNS rebinding.
    is_ours = bool(site.policy.hosts or _LITERAL.fullmatch(public.host))
    host = site.to.authority if is_ours else head.get("host")
    for name, value in head.fields:
        key = name.lower()
        if _DROPPED.fullmatch(key.replace("_", "-")):  # CGI reads the two alike
            continue
        if key == "host":
            value = host
        elif key in ("origin", "referer", "destination"):
            # Only our own origin is mapped, so that the device's check against CSRF still works.
            rest = value[len(ours := str(public)) :]
            if value.lower().startswith(ours) and rest[:1] in ("", "/"):
                value = f"{site.to.scheme}://{host}{site.rewriter.restore(rest)}"
        elif key == "accept-encoding":
            value = _OFFER[1]
        elif key == "cookie" and "%" in value:
            value = _COOKIE_NAME.sub(lambda found: site.rewriter.restore(found[0]), value)
        elif key in CONDITIONS and not (value := device_condition(key, value, head, site)):
            continue
        yield name, value
