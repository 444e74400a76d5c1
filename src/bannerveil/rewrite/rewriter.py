"""The one implementation of a veil, which the search, the files and the gateway all go through."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from bannerveil.banner import Banner
from bannerveil.core.edit import Cover, Edit, Look
from bannerveil.core.slot import Place, Slot
from bannerveil.protocols import telnet
from bannerveil.protocols.content import HASHABLE, Kind
from bannerveil.protocols.fields import field_slots
from bannerveil.protocols.head import Head
from bannerveil.protocols.html import HtmlSlots
from bannerveil.protocols.lines import line_slots
from bannerveil.protocols.slots import MARKUP, body_slots
from bannerveil.protocols.text import Patch, charset_of, decode, splice
from bannerveil.rewrite.envelope import covered, ordered
from bannerveil.rewrite.hashes import closing_patches, neutral_icon, salted_icon
from bannerveil.rewrite.matcher import Matcher
from bannerveil.rewrite.patches import Hits, patched
from bannerveil.rewrite.spelling import written

_FTP_GREETING = re.compile(
    rb"(?:220-.*?(?:^220(?: [^\n]*)?\r?$\n?|\Z)|220\b[^\n]*\n?)+", re.S | re.M
)
_ESCAPED_LETTER = re.compile(r"%(?:3[0-9]|[46][1-9A-F]|[57][0-9A])")
_REPLY = Slot(0, 0, Place.REPLY)


class Rewritten(NamedTuple):
    body: bytes
    hashed: tuple[str, ...] = ()
    """Paths that this page loads under an integrity hash: they must be served unchanged."""


class Rewriter:
    """A veil, compiled. Every method is a pure function of its arguments.

    A body that cannot be edited safely raises `InputError`, and must then not be sent.
    """

    def __init__(
        self,
        edits: Iterable[Edit],
        look: Look,
        cover: Cover | None,
        *,
        keep: Iterable[str] = (),
        hashed: Iterable[str] = (),
        spared: Iterable[str] = (),
        salt: str = "",
    ) -> None:
        self.matcher = Matcher(edits, tuple(keep))
        self.look, self.cover = look, cover
        self._hashed, self._spared, self._salt = frozenset(hashed), frozenset(spared), salt

    def banner(self, banner: Banner) -> Banner:
        if banner.unchangeable:
            return banner
        if head := banner.head:
            body = self.body(banner.kind, head, banner.body, banner.path).body
            sized = self.cover or (head.get("content-length") and body != banner.body)
            head = self.head(head.without("date") if self.cover else head)
            if sized:
                head = head.without("content-length").plus(("Content-Length", str(len(body))))
            data = bytes(ordered(head) if self.cover else head) + body
        elif banner.protocol == "ftp":
            data = self.ftp_greeting(banner.data)
        elif banner.protocol == "telnet" and self.cover:
            data = self.telnet_opening() + self.lines(
                "telnet", telnet.without_commands(banner.data)
            )
        else:
            data = self.lines(banner.protocol, banner.data)
        return Banner(banner.protocol, data, banner.path, banner.origin)

    def head(self, head: Head) -> Head:
        """A veiled head. Under a cover it has no framing or ETag: add them, then use `ordered`."""
        fields = []
        for name, value in head.fields:
            hits = Hits(value, self.matcher)
            patches = hits.patches(field_slots(name.lower(), value), self.look) if hits else ()
            fields.append((name, patched(value, patches).strip(" ")))
        head = head.having(fields)
        return covered(head, self.cover, self.matcher) if self.cover else head

    def body(self, kind: Kind, head: Head, body: bytes, path: str = "/") -> Rewritten:
        """A whole decoded body, of the kind that `kind_of` gave, under the device's own head."""
        if kind is Kind.DATA or self.is_hashed(path, kind):
            return Rewritten(body)
        if kind is Kind.ICON:
            if self.cover and self.look is Look.VISIBLE:
                return Rewritten(neutral_icon(self._salt))
            return Rewritten(salted_icon(body, self._salt) if self.cover else body)
        return self.document(kind, head, body, path, charset_of(head.get("content-type"), body))

    def document(
        self, kind: Kind, head: Head, body: bytes, path: str, codec: str, *, ends: bool = True
    ) -> Rewritten:
        """A body of text, or a part of a page from one cut to another, which `ends` it or not."""
        text = decode(body, codec)
        patches, slots = self._patches(kind, head, text, empty_comments=self.cover is not None)
        if not isinstance(slots, HtmlSlots):
            return Rewritten(splice(body, text, patches, codec))
        if ends and self.cover and slots.ends_in_markup:
            closing = closing_patches(text, self._salt, self.cover.comment)
            patches += [patch for patch in closing if not patches or patch.start >= patches[-1].end]
        return Rewritten(splice(body, text, patches, codec), _paths(path, slots.hashed))

    def patches(self, banner: Banner) -> list[Patch]:
        """The changes that the edits alone make to the text of a response's body."""
        kind = banner.kind
        if not banner.head or kind in (Kind.DATA, Kind.ICON) or self.is_hashed(banner.path, kind):
            return []
        return self._patches(kind, banner.head, banner.text, empty_comments=False)[0]

    def is_hashed(self, path: str, kind: Kind) -> bool:
        """A login or error page that is served at such a path is veiled like any other."""
        return kind in HASHABLE and path.partition("?")[0] in self._hashed

    def ftp_greeting(self, replies: bytes) -> bytes:
        """The first replies of a session: any number of 220s become the cover's one."""
        if self.cover and (greeting := _FTP_GREETING.match(replies)):
            ours = f"220 {written(self.cover.ftp_greeting, _REPLY)}\r\n".encode()
            return ours + self.lines("ftp", replies[greeting.end() :])
        return self.lines("ftp", replies)

    def telnet_opening(self) -> bytes:
        """Our negotiation and the cover's greeting, which go out before the device's text."""
        greeting = written(self.cover.telnet_greeting, _REPLY) if self.cover else ""
        return telnet.OPENING + (f"{greeting}\r\n".encode() if greeting else b"")

    def lines(self, protocol: str, data: bytes) -> bytes:
        """What a device says in a protocol of lines. A name split between two calls is missed."""
        text = decode(data)
        patches = Hits(text, self.matcher).patches(line_slots(protocol, text), self.look)
        return splice(data, text, patches)

    def restore(self, address: str) -> str:
        """Undo our spelling of a name in a path or a cookie's name, which devices do not decode."""
        plain = _ESCAPED_LETTER.sub(lambda escape: unquote(escape[0]), address)
        return plain if plain != address and self.matcher.find(plain) else address

    def _patches(
        self, kind: Kind, head: Head, text: str, *, empty_comments: bool
    ) -> tuple[list[Patch], Iterable[Slot]]:
        hits = Hits(text, self.matcher, markup=kind in MARKUP)
        slots = body_slots(kind, head, text, hits.wanted, self._spared)
        return list(hits.patches(slots, self.look, empty_comments=empty_comments)), slots


def _paths(page: str, links: Iterable[str]) -> tuple[str, ...]:
    try:
        return tuple(urlsplit(urljoin(page, link.strip())).path for link in links)
    except ValueError:  # a malformed host, which no browser will load either
        return ()
