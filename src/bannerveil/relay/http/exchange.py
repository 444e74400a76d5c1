"""One request's trip to the device: sent, sent again where that helps, and its answer begun."""

import re
from collections.abc import Callable

from bannerveil.core.errors import InputError
from bannerveil.protocols.head import Head
from bannerveil.protocols.request import Refusal
from bannerveil.relay.framing import (
    ENDLESS,
    LAST_CHUNK,
    chunk,
    length_apart,
    reply_head_length,
    stated_length,
)
from bannerveil.relay.http.ask import Ask, Precedent
from bannerveil.relay.http.delivery import Delivery
from bannerveil.relay.http.refusals import own_response
from bannerveil.relay.http.reply import Reply
from bannerveil.relay.http.validators import is_same_download
from bannerveil.relay.login import Attempt
from bannerveil.relay.relay import Ending, Wires

_REPEATABLE = ("GET", "HEAD", "OPTIONS")
_PASSWORD = re.compile(rb"""(?:pass(?:word|wd)?|pwd)["']?\s*[=:>]""", re.I)
_MAX_PRECEDENT = 128 * 1024
_BLANK = b"\r\n\t \0"


class Exchange:
    delivery: Delivery | None = None
    switched = False
    """The device has accepted a WebSocket."""
    connected = False
    status = 0
    _received = b""
    _sole_read: bytes | None = None
    _attempt: Attempt | None = None
    _reused = _answered = _ranged = _probed = False

    def __init__(
        self, wires: Wires, ask: Ask, body: bytes, done: Callable[[bool], None], *, whole: bool
    ) -> None:
        """`done` is told whether the client may send another request."""
        self._wires, self._site, self.ask, self._done = wires, wires.site, ask, done
        self._body, self._whole, self._uploading = body, whole, not whole

    @property
    def keep_alive(self) -> bool:
        return self.ask.keep_alive and not self._uploading

    def start(self) -> None:
        """Raises Refusal for a login that we turn down ourselves."""
        ask, site = self.ask, self._site
        form = self._body if self._body and _PASSWORD.search(self._body, 0, 4096) else b""
        if ask.logs_in or form:
            self._attempt = Attempt(self._wires, site.login, ask.request, form)
            self._attempt.check()
        if ask.range:  # until we know that it is no page, we ask for the whole
            self._ranged = site.trusted or bool(site.learnt.downloads.get(ask.request.target))
        self._wires.connect()

    def device_ready(self, reused: bool) -> None:
        ask, wire, body = self.ask, self.ask.wire, self._body
        self.connected, self._reused = True, reused
        if self._attempt or self._ranged or ask.length is None or self._site.policy.forwarded_for:
            try:
                wire = self._head()
            except Refusal as refusal:
                self.fail(refusal.status, refusal, *refusal.fields)
                return
        if not self._whole:
            if ask.length is None:
                body = b"".join(chunk(body)) + LAST_CHUNK * (not self._uploading)
            self._wires.stream(endless=ask.tunnels)
            self._wires.hold_client(False)
        self._wires.to_device(wire + body)  # some firmware reads only once

    def upload(self, piece: bytes, *, last: bool) -> None:
        self._uploading = not last
        if not self.connected:
            self._body += piece
            self._wires.hold_client(True)
        elif self.ask.length is None:
            self._wires.to_device(*chunk(piece), LAST_CHUNK * last)
        else:
            self._wires.to_device(piece)

    def from_device(self, data: bytes) -> None:
        try:
            if self.delivery:
                self._sole_read = None
                self.delivery.feed(data)
            elif self.switched:
                self._wires.to_client(data)
                self._wires.pump(ENDLESS)
            elif (known := self.ask.precedents) and known[0].source == data and not self._received:
                _, self.status, start, body = known[0]
                self._wires.to_client(start, body)
                self._wires.rest()
                self._done(True)
            else:
                self._sole_read = None if self._received or self._answered else data
                self._read_head(self._received + data)
        except InputError as error:
            self.fail(502, error)

    def device_ended(self, ending: Ending) -> None:
        try:
            if self.switched:
                self._done(False)
            elif self.delivery:
                self.delivery.device_ended(reset=ending is Ending.RESET)
            elif self._received:  # a head without its empty line, or a few bytes with no head
                self._read_head(
                    self._received + b"\r\n\r\n" * (self._received[:5].upper() == b"HTTP/"), True
                )
                if self.delivery:
                    self.device_ended(ending)
            else:
                self._unanswered(ending)
        except InputError as error:
            self.fail(502, error)

    def resume(self, *, woken: bool) -> None:
        try:
            if self.delivery:
                self.delivery.woken() if woken else self.delivery.resume()
        except InputError as error:
            self.fail(502, error)

    def wants_range(self) -> bool:
        if not self.ask.range or self._ranged or not self._whole:
            return False
        self._ranged = self._probed = True
        self._repeat()
        return True

    def repeatable(self, start: bytes, body: bytes) -> None:
        ask, source = self.ask, self._sole_read
        if (
            source
            and len(source) <= _MAX_PRECEDENT
            and ask.length == 0
            and not (ask.logs_in or ask.range or self.status == 401)
        ):
            ask.precedents[:] = [Precedent(source, self.status, start, body)]

    def finish(self, *, reusable: bool, keep_alive: bool) -> None:
        self.delivery = None
        if reusable and keep_alive:
            self._wires.rest()
        else:
            self._wires.hang_up()
        self._done(keep_alive)

    def fail(self, status: int, reason: object, *fields: tuple[str, str]) -> None:
        begun = self.delivery and self.delivery.flow
        event = "refused" if status < 500 else "not_sent"
        self._wires.report(event, status=status, path=self.ask.path, reason=str(reason))
        self.delivery = None
        if begun or self.switched:
            self._wires.close(cut=True)
            return
        bodiless, self.status = self.ask.request.method == "HEAD", status
        self._wires.to_client(own_response(self._site, status, *fields, bodiless=bodiless))
        self.finish(reusable=False, keep_alive=False)

    def _head(self) -> bytes:
        request = self.ask.request
        if self.ask.length is None and self._whole:
            request = request._replace(head=request.head.without("transfer-encoding"))
            request = request.setting("Content-Length", str(len(self._body)))
        if self._ranged:
            plain = request.head if self.ask.takes_gzip else request.head.without("accept-encoding")
            request = request._replace(head=plain.plus(*self.ask.range))
        if self._site.policy.forwarded_for:
            request = request.setting("X-Forwarded-For", self._wires.client)
        if self._attempt:
            self._attempt.check_pace()
            request = self._attempt.signed(request)
        return bytes(request)

    def _read_head(self, received: bytes, ended: bool = False) -> None:
        site, ask = self._site, self.ask
        while True:
            self._received = received = received.lstrip(_BLANK)
            if not b"HTTP/".startswith(received[:5].upper()) or (ended and len(received) < 5):
                if self._reused or self._answered:
                    raise InputError("the device sent more than its last reply's length")
                self._begin(Reply(_supplied(received), ask.public, site), None, received)
                return
            if not (size := reply_head_length(received)):
                return
            raw, received = received[:size], received[size:]
            alike, stated = length_apart(raw)
            if not (reply := site.replies.get(key := (alike, ask.public))):
                head = Head.parse(raw)
                if head.status < 200 and not (head.status == 101 and ask.upgrades):
                    self._answered = True
                    continue  # 100 is ours to send, and 103 would carry links unveiled
                reply = Reply(head, ask.public, site)
                if len(head.values("content-length")) != (stated is not None):
                    stated = self._unusual_length(reply)
                elif head.status != 101:
                    site.replies.offer(key, reply, size)
            self._begin(reply, stated, received)
            return

    def _unusual_length(self, reply: Reply) -> int | None:
        """Raises InputError if it leaves the end of a body in doubt."""
        try:
            return stated_length(reply.head)
        except InputError:
            if reply.chunked or reply.is_empty(self.ask):
                return None
            raise

    def _begin(self, reply: Reply, stated: int | None, body: bytes) -> None:
        head, site, self._received = reply.head, self._site, b""
        self.status = head.status
        if self._attempt or head.status == 401:
            attempt = self._attempt or Attempt(self._wires, site.login, self.ask.request)
            if attempt.should_repeat(head, possible=self._whole):
                self._repeat()
                return
            if (shown := attempt.shown(head)) != head:
                reply = Reply(shown, self.ask.public, site)
        if reply.strays and site.is_news("redirect"):
            message = f"a redirect gives out {reply.strays}; add a service for that address"
            self._wires.report("warning", message=message)
        if head.status == 101:
            self.switched = True
            self._wires.to_client(reply.switch(), body)
            self._wires.stream()
        elif head.status != 206 or site.trusted or self._is_vetted(head):
            self.delivery = Delivery(self._wires, reply, self.ask, stated, self)
            self.delivery.feed(body)
        elif self._ranged and not self._probed:
            self._ranged = False
            self._repeat()
        else:
            raise InputError("the device sent a part of something that may be a page")

    def _is_vetted(self, head: Head) -> bool:
        target = self.ask.request.target
        return self._ranged and is_same_download(target, head, self._site, just_seen=self._probed)

    def _unanswered(self, ending: Ending) -> None:
        harmless = self._whole and self.ask.request.method in _REPEATABLE
        if ending is Ending.BUSY:
            self.fail(503, "the device is busy with other clients")
        elif self._reused and not harmless:
            # It may have acted. The client sees what it would see directly, and decides.
            self._done(False)
        elif self._reused or ((harmless or not self.connected) and self._wires.crowded()):
            self._repeat()
        else:
            reached = ending is not Ending.UNREACHABLE
            self.fail(
                502, "the device did not answer" if reached else "no connection to the device"
            )

    def _repeat(self) -> None:
        self.delivery, self._received = None, b""
        self.connected = self._reused = self._answered = False
        self._wires.hang_up()
        self._wires.connect()


def _supplied(body: bytes) -> Head:
    """For a reply that has no head. Text is taken for a page, so that it cannot pass unveiled."""
    is_text = body[:1].isalnum() or body[:1] == b"<"
    return Head("HTTP/1.0", 200, "OK", (("Content-Type", "text/html"),) if is_text else ())
