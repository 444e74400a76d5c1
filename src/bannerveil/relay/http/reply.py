"""The head of the device's answer: how its body is framed, and the head that the client gets."""

import re
from collections.abc import Iterator
from functools import cached_property

from bannerveil.protocols.body import Inflater
from bannerveil.protocols.content import is_stream, media_type
from bannerveil.protocols.head import Field, Head
from bannerveil.relay.addresses import Origin
from bannerveil.relay.http.ask import Ask
from bannerveil.relay.http.validators import device_tag, our_tag
from bannerveil.relay.site import Site
from bannerveil.rewrite.envelope import ordered

_OURS = (
    *("content-length", "transfer-encoding", "content-encoding", "connection", "keep-alive"),
    *("trailer", "upgrade", "etag", "proxy-connection"),
)
_OF_ORIGINAL = ("accept-ranges", "content-range", "content-md5", "digest", "content-digest")
_LINKS = re.compile(
    r"(?:content-)?location|refresh|link|access-control-allow-origin|content-security-policy.*"
)
# Values that firmware puts in Content-Encoding, and that browsers ignore.
_NO_CODING = re.compile(r"identity|none|binary|[78]bit|utf-?8|iso-8859-\d+|gb\w+|text\S*")
_PAGE_LABEL = re.compile(r"^$|text/|xml|script|icon")
_CONTENT = re.compile(r"content-(?:type|disposition|security-policy)$", re.I)
_ARCHIVE = re.compile(r"\.t?gz\b|application/(?:x-)?gzip", re.I)
_GAP = "\0"


class Reply:
    """All that follows from a head, whoever asked and however long the body is.

    Replies with the same head share one, for a second at most.
    """

    def __init__(self, head: Head, public: Origin, site: Site) -> None:
        self.head, self.public, self.site = head, public, site
        self.status, self.label, self.tag = head.status, media_type(head), head.get("etag")
        transfer = [coding for coding in head.tokens("transfer-encoding") if coding != "identity"]
        self.chunked = "chunked" in transfer
        codings = [*head.tokens("content-encoding"), *(c for c in transfer if c != "chunked")]
        self.coding = ", ".join(coding for coding in codings if not _NO_CODING.fullmatch(coding))
        self.compressed = self.coding in Inflater.CODINGS
        self.streams = is_stream(head)
        connection = head.tokens("connection")
        self.persistent = (
            ("keep-alive" in connection or head.version == "HTTP/1.1")
            and "close" not in connection
            and not (self.chunked and head.get("content-length"))
        )
        content = tuple(field for field in head.fields if _CONTENT.match(field[0]))
        self.page_key = (site.memo, repr((public, self.coding, head.status >= 400, content)))
        """All in the head that decides how a page is rewritten."""
        self._shown = site.rewriter.head(head.having(self._fields()))
        self.strays = site.addresses.unserved(self._shown.get("location"), public)
        """The device's own address, if a redirect leads to a port of it that we do not serve."""
        self._templates: dict[tuple[object, ...], list[bytes]] = {}

    @cached_property
    def our_tag(self) -> bytes:
        """For data that we pass on as it is."""
        return our_tag(self.head, self.site).encode("latin-1")

    def is_empty(self, ask: Ask) -> bool:
        """Whatever the head says of a body (RFC 9112 6.3)."""
        return ask.request.method == "HEAD" or self.status in (101, 204, 304)

    def is_archive(self, path: str) -> bool:
        """Some servers call a stored archive's own compression a coding. It must stay packed."""
        return bool(_ARCHIVE.search(f"{path} {self.head.get('content-disposition')} {self.label}"))

    def start(
        self,
        length: int | None,
        tag: bytes,
        coding: str,
        keep_alive: bool,
        *,
        chunked: bool = False,
        edited: bool = False,
    ) -> bytes:
        """The client's head, with our own framing."""
        key = (length is None, not tag, coding, keep_alive, chunked, edited)
        if not (parts := self._templates.get(key)):
            parts = self._templates[key] = self._written(
                self._shown.without(*_OF_ORIGINAL) if edited else self._shown,
                ("Content-Length", _GAP * (length is not None)),
                ("Transfer-Encoding", "chunked" * chunked),
                _connection(keep_alive),
                ("ETag", _GAP * bool(tag)),
                ("Content-Encoding", coding),
            ).split(_GAP.encode())
        if length is None:
            return tag.join(parts)
        return b"%b%d%b" % (parts[0], length, tag.join(parts[1:]) if tag else parts[1])

    def switch(self) -> bytes:
        return self._written(self._shown, ("Connection", "upgrade"), ("Upgrade", "websocket"))

    def unchanged(self, tag: str, keep_alive: bool) -> bytes:
        head = self._shown.without("content-type", *_OF_ORIGINAL)
        return self._written(
            head._replace(status=304, reason="Not Modified"), _connection(keep_alive), ("ETag", tag)
        )

    def bodiless(self, ask: Ask, stated: int | None, keep_alive: bool) -> bytes:
        """HEAD, 204 and 304 carry the length and tag of a GET, or none (RFC 9110 9.3.2)."""
        site, tag, length = self.site, b"", None
        if self.status == 304:
            ours = (each for each in ask.tags if device_tag(each, site) == self.tag)
            tag = next(ours, "").encode("latin-1")
        labelled_data = not _PAGE_LABEL.search(self.label) and "ico" not in ask.path
        seen_data = site.learnt.downloads.get(ask.request.target)
        if (site.trusted or labelled_data or seen_data) and not self.coding:
            tag, length = tag or self.our_tag, None if self.status in (204, 304) else stated
        return self.start(length, tag, "", keep_alive)

    def _written(self, head: Head, *fields: Field) -> bytes:
        head = head._replace(version="HTTP/1.1").plus(*(field for field in fields if field[1]))
        return bytes(ordered(head) if self.site.veil.cover else head)

    def _fields(self) -> Iterator[Field]:
        head, site, public = self.head, self.site, self.public
        # Browsers read expiry times against the sender's Date, and devices' clocks are often wrong.
        expiring = "expires" in "".join(head.values("set-cookie")).lower()
        keeps_date = head.get("date") and (site.trusted or expiring or "GMT" in head.get("expires"))
        yield "Date", head.get("date") if keeps_date else site.date
        if self.compressed and "accept-encoding" not in head.tokens("vary"):
            yield "Vary", "Accept-Encoding"
        for name, value in head.without("date", *_OURS).fields:
            if _LINKS.fullmatch(key := name.lower()):
                value = site.addresses.outward(value, public)
            elif key == "set-cookie":
                value = _cookie(value, site.to.host, plain=site.to.tls and public.scheme == "http")
            yield name, value


def _connection(keep_alive: bool) -> Field:
    return "Connection", "keep-alive" if keep_alive else "close"


def _cookie(value: str, device: str, *, plain: bool) -> str:
    """Without the attributes that would make a browser refuse it from our address."""
    unwanted = (f"domain={device}", f"domain=.{device}", *(["secure"] if plain else []))
    first, *attributes = value.split(";")
    return ";".join([first, *(a for a in attributes if a.strip().lower() not in unwanted)])
