"""The body of the device's answer: held and veiled if it is a page, and otherwise let flow."""

from typing import Protocol

from bannerveil.core.errors import InputError
from bannerveil.protocols.body import MAX_PAGE
from bannerveil.protocols.content import Kind, kind_of
from bannerveil.relay.framing import Framing
from bannerveil.relay.http.ask import Ask
from bannerveil.relay.http.flow import Flow
from bannerveil.relay.http.page import (
    QUICK,
    Page,
    decoded_start,
    is_enough,
    kind_for,
    large_page,
    quick_page,
)
from bannerveil.relay.http.reply import Reply
from bannerveil.relay.http.validators import note_download, remembered
from bannerveil.relay.relay import Wires

PAUSE = 0.2
"""After this many seconds of silence, what has come is sent if it is clearly no page."""

_OVERHEAD = 1024
_TOO_LARGE = f"the page is over the limit of {MAX_PAGE >> 20} MB"


class Owner(Protocol):
    @property
    def keep_alive(self) -> bool: ...

    def wants_range(self) -> bool:
        """The answer is data. True if the device is now asked for a part of it instead."""

    def repeatable(self, start: bytes, body: bytes) -> None:
        """What the client got, and would get for the same reply. Both connections stay open."""

    def finish(self, *, reusable: bool, keep_alive: bool) -> None: ...

    def fail(self, status: int, reason: object) -> None: ...


class Delivery:
    """Each method may raise InputError, and the answer is then not sent."""

    flow: Flow | None = None
    _held: bytes | bytearray = b""
    _next_sniff = _same = 0
    _ended = _short = _broken = _watched = False

    def __init__(
        self, wires: Wires, reply: Reply, ask: Ask, stated: int | None, owner: Owner
    ) -> None:
        """`stated` is the length in the device's head."""
        self._wires, self._reply, self._ask, self._owner = wires, reply, ask, owner
        self._empty = reply.is_empty(ask)
        self._length = None if reply.chunked and not self._empty else stated
        self._framing = Framing(0 if self._empty else self._length, chunked=reply.chunked)
        self._key = (reply.page_key, ask.path, ask.takes_gzip)
        self._known: Page | None = reply.site.pages.get(self._key)

    def feed(self, data: bytes) -> None:
        if self._ended:
            self._framing.surplus = data
            return
        data = self._framing.feed(data)
        self._ended = self._framing.done
        if self.flow:
            self.flow.send(data)
            self.resume()
            if self.flow.verbatim and not self._ended:
                self._wires.pump(self._framing.plain, self._framing.skip)
            return
        known = self._known
        if known and not self._held and known.source.startswith(data, self._same):
            self._same += len(data)  # nothing need be held while it is the page that we know
        else:
            self._hold(data)
        if self._ended:
            self._whole()
        elif self._held or not known:
            self._sniff(paused=False)

    def device_ended(self, *, reset: bool) -> None:
        """Some firmware ends every reply with a reset, so that alone does not spoil a held one."""
        self._broken = True
        if not self._ended:
            self._ended, self._short = True, self._is_delimited() or bool(reset and self.flow)
            if self.flow:
                self.resume()
            else:
                self._whole()

    def resume(self) -> None:
        if not self.flow:
            return
        if self.flow.drain() and self._ended:
            if self._short and not self.flow.delimited:
                self._wires.close(cut=True)
                return
            if not self._short:
                self.flow.end()
            self._finish(self._owner.keep_alive and self.flow.delimited and not self._short)

    def woken(self) -> None:
        if self.flow:
            self.resume()
        elif self._held and not self._ended:
            self._sniff(paused=True)

    def _hold(self, data: bytes) -> None:
        if self._known and self._same:
            self._held, self._same = self._known.source[: self._same], 0
        if type(self._held) is bytes and self._held and data:
            self._held = bytearray(self._held)
        self._held += data

    def _sniff(self, *, paused: bool) -> None:
        reply, size = self._reply, len(self._held)
        if self._is_data_by_head():
            self._let_flow()
        elif size > MAX_PAGE:
            raise InputError(_TOO_LARGE)
        elif self._next_sniff <= MAX_PAGE:
            if paused or size >= self._next_sniff:
                start = decoded_start(bytes(self._held), reply)
                if is_enough(start) or (paused and self._is_clearly_data(start)):
                    self._next_sniff = MAX_PAGE + 1
                    if kind_for(start, reply, self._ask) is Kind.DATA:
                        self._let_flow()
                    return
                self._next_sniff = min(2 * size, MAX_PAGE)
            if not paused:
                self._wires.wake_in(PAUSE)

    def _is_data_by_head(self) -> bool:
        reply = self._reply
        if reply.streams or reply.status == 206:
            return True
        if reply.coding and not reply.compressed:
            if reply.site.trusted or kind_of(reply.head, b"<html>") is Kind.DATA:
                return True
            raise InputError(f"the body is in the {reply.coding!a} coding, which we cannot read")
        return False

    def _is_clearly_data(self, start: bytes) -> bool:
        """A slow log or a long poll must flow, but never the start of a page."""
        first = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
        labelled = self._reply.label not in ("text/html", "")
        plain = first in (b"{", b"[") or (labelled and first not in (b"", b"<"))
        return plain and kind_for(start, self._reply, self._ask) is Kind.DATA

    def _let_flow(self) -> None:
        reply, held, self._held = self._reply, bytes(self._held), b""
        if reply.status == 200 and not (reply.streams and self._length is None):
            note_download(self._ask.request.target, reply.label, self._length, reply.site)
            if self._owner.wants_range():
                return
        keep_alive = self._owner.keep_alive
        self.flow = flow = Flow(self._wires, reply, self._ask, self._length, keep_alive)
        if reply.streams and not self._ended:
            self._wires.stream(endless=self._length is None)
        flow.send(held)
        if self._ended and flow.verbatim and flow.delimited and keep_alive and self._is_reusable():
            self._owner.repeatable(flow.start, held)
        self.resume()

    def _whole(self) -> None:
        reply, page = self._reply, self._known
        if self._empty:
            self._wires.to_client(reply.bodiless(self._ask, self._length, self._owner.keep_alive))
            self._finish(self._owner.keep_alive)
        elif page and not self._held and self._same == len(page.source) and self._is_current(page):
            self._send(page)
        else:
            if self._same:
                self._hold(b"")
            self._make()

    def _make(self) -> None:
        reply = self._reply
        if self._is_data_by_head():
            self._let_flow()
        elif len(raw := bytes(self._held)) > MAX_PAGE:
            raise InputError(_TOO_LARGE)
        else:
            self._held, start = raw, decoded_start(raw, reply)
            familiar = self._known and self._known.opens_like(start)
            kind = Kind.HTML if familiar else kind_for(start, reply, self._ask)
            if kind is Kind.DATA and (len(start) < QUICK or is_enough(start)):
                self._let_flow()
            elif self._awaits_plan(start):
                self._wires.hang_up()  # the device may take only one connection
            elif len(start) < QUICK:
                self._made(quick_page(raw, start, kind, reply, self._ask))
            else:
                self._wires.work(lambda: large_page(raw, reply, self._ask), self._made)

    def _is_current(self, page: Page) -> bool:
        site = self._reply.site
        unwatched = not page.watched and site.watch.looks > 0 and self._ask.anonymous
        return not (unwatched or site.learnt.hashed.get(self._ask.path))

    def _awaits_plan(self, start: bytes) -> bool:
        reply, watch = self._reply, self._reply.site.watch
        if self._watched or not (watch.planning or (watch.looks > 0 and self._ask.anonymous)):
            return False
        self._watched = True
        was_read = self._ask.request.target in watch.paths and self._ask.anonymous
        server = reply.head.get("server").encode("latin-1")
        if watch.is_new(start if was_read else b"", server) or watch.planning:
            watch.planning = self._wires.replan(self._replanned)
        return watch.planning

    def _replanned(self) -> None:
        self._reply.site.watch.planning = False
        self._broken, self._known = True, None
        self._reply = Reply(self._reply.head, self._ask.public, self._wires.site)
        self._key = (self._reply.page_key, *self._key[1:])
        try:
            self._make()
        except InputError as error:
            self._owner.fail(502, error)

    def _made(self, page: Page | InputError | None) -> None:
        site = self._reply.site
        if isinstance(page, InputError):
            self._owner.fail(502, page)
        elif page is None:
            self._let_flow()
        else:
            page.watched = self._watched
            weight = len(page.source) + len(page.body) + len(self._ask.path) + _OVERHEAD
            site.pages.put(self._key, page, weight)
            self._send(page)

    def _send(self, page: Page) -> None:
        reply, length, keep_alive = self._reply, len(page.body), self._owner.keep_alive
        for path in page.hashed:
            if not reply.site.learnt.hashed.get(path):
                reply.site.asks.clear()  # with any precedent for that path
            reply.site.learnt.hashed.put(path, True, len(path) + _OVERHEAD // 4)
        # A page that differs from last time will differ next time too, and needs no validator.
        changing = self._known and page is not self._known and not (reply.tag or self._ask.tags)
        tag = b"" if reply.status != 200 or self._short or changing else page.tag(reply.site)
        if self._short and not self._repairs():
            # The client must see, as it would directly, that the page was cut off.
            length, keep_alive = length + (self._framing.left or 1), False
        if tag and reply.tag:
            remembered(tag.decode(), reply.tag, reply.site)
        if self._ask.tags and tag.decode() in self._ask.tags and self._ask.request.method == "GET":
            self._wires.to_client(reply.unchanged(tag.decode(), keep_alive))
        else:
            start = reply.start(length, tag, page.coding, keep_alive, edited=True)
            self._wires.to_client(start, page.body)
            if page is self._known and keep_alive and self._is_reusable():
                self._owner.repeatable(start, page.body)
        self._finish(keep_alive)

    def _repairs(self) -> bool:
        return self._reply.site.policy.repair_length and "html" in self._reply.label

    def _finish(self, keep_alive: bool) -> None:
        self._owner.finish(reusable=self._is_reusable(), keep_alive=keep_alive)

    def _is_reusable(self) -> bool:
        if self._ask.request.method == "HEAD" or self._framing.surplus or self._broken:
            return False  # some devices send a body after HEAD all the same
        return self._reply.persistent and self._is_delimited()

    def _is_delimited(self) -> bool:
        return self._length is not None or self._reply.chunked or self._empty
