"""A whole body, made into what the client gets."""

import gzip
import re
import zlib
from dataclasses import dataclass

from bannerveil.core.errors import InputError
from bannerveil.protocols.body import Inflater, inflate
from bannerveil.protocols.content import HASHABLE, SNIFF, Kind, kind_of
from bannerveil.protocols.html import has_hashes
from bannerveil.relay.http.ask import Ask
from bannerveil.relay.http.reply import Reply
from bannerveil.relay.http.validators import salted_tag
from bannerveil.relay.site import Site
from bannerveil.rewrite.rewriter import Rewritten

QUICK = 256 * 1024
"""Up to this decoded size, rewriting a page does not keep other clients waiting."""

_DOCUMENT = re.compile(rb"<html[ >]|<!doctype html", re.I)
_BOMS = (b"\xff\xfe", b"\xfe\xff")


@dataclass(slots=True)
class Page:
    source: bytes
    """As the device sent it. Only the very same bytes are ever answered with this page."""
    body: bytes
    coding: str
    hashed: tuple[str, ...]
    opening: bytes = b""
    """The first bytes, if they alone make it HTML."""
    watched: bool = False
    _tag: bytes = b""

    def tag(self, site: Site) -> bytes:
        if not self._tag:
            self._tag = salted_tag(f"{zlib.crc32(self.body)} {len(self.body)}", site).encode()
        return self._tag

    def opens_like(self, start: bytes) -> bool:
        return bool(self.opening) and start.startswith(self.opening)


def decoded_start(raw: bytes, reply: Reply) -> bytes:
    """The decoded start of a body, which is all of it if it is shorter than `QUICK`."""
    return next(Inflater().feed(raw), b"") if reply.compressed else raw


def is_enough(start: bytes) -> bool:
    """Could more of the body no longer change its kind?"""
    blank = b"\xff\xfe\0 \t\r\n" if start.startswith(_BOMS) else b"\xef\xbb\xbf \t\r\n\x0b\x0c"
    return len(start.lstrip(blank)) >= 2 * SNIFF


def kind_for(start: bytes, reply: Reply, ask: Ask) -> Kind:
    kind = kind_of(reply.head, start, ask.path)
    if kind in HASHABLE and reply.site.learnt.hashed.get(ask.path):
        return Kind.DATA
    return kind


def quick_page(raw: bytes, body: bytes, kind: Kind, reply: Reply, ask: Ask) -> Page:
    rewritten = reply.site.memo.body(kind, reply.head, _mapped(body, kind, reply, ask), ask.path)
    page = _page(raw, rewritten, reply, ask)
    if kind is Kind.HTML and (found := _DOCUMENT.match(body)):
        page.opening = found[0]
    return page


def large_page(raw: bytes, reply: Reply, ask: Ask) -> Page | InputError | None:
    """None if it is data after all. This runs in a thread, and so changes nothing shared."""
    try:
        body = inflate(raw) if reply.compressed else raw
        if (kind := kind_of(reply.head, body, ask.path)) is Kind.DATA:
            return None
        body = _mapped(body, kind, reply, ask)
        return _page(raw, reply.site.rewriter.body(kind, reply.head, body, ask.path), reply, ask)
    except InputError as error:
        return InputError(str(error))  # without the traceback, which holds the page


def _mapped(body: bytes, kind: Kind, reply: Reply, ask: Ask) -> bytes:
    site = reply.site
    if not site.addresses.may_link(body, ask.public):
        return body
    if kind is Kind.ICON or site.rewriter.is_hashed(ask.path, kind):
        return body
    policy = " ".join(reply.head.values("content-security-policy"))
    if has_hashes(policy + body.decode("latin-1")):
        return body
    return site.addresses.body(body, ask.public, links_only=kind is not Kind.XML)


def _page(raw: bytes, rewritten: Rewritten, reply: Reply, ask: Ask) -> Page:
    body, hashed = rewritten
    if reply.compressed and ask.takes_gzip:  # what the device stores compressed, we send so
        return Page(raw, gzip.compress(body, 4, mtime=0), "gzip", hashed)
    return Page(raw, body, "", hashed)
