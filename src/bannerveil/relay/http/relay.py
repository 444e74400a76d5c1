"""A client's HTTP connection: its requests, read one at a time and each handed to an exchange."""

from bannerveil.core.errors import InputError
from bannerveil.protocols.request import MAX_REQUEST_HEAD, Refusal, head_length
from bannerveil.relay.framing import Framing
from bannerveil.relay.http.ask import Ask, read_ask
from bannerveil.relay.http.exchange import Exchange
from bannerveil.relay.http.refusals import own_response
from bannerveil.relay.http.tunnel import TunnelRequests
from bannerveil.relay.relay import Ending, Relay

SMALL_BODY = 64 * 1024
"""A request up to this size is collected first, and reaches the device in one write."""
HEAD_SECONDS, KEEP_ALIVE_SECONDS, BODY_SECONDS, ANSWER_SECONDS = 30, 75, 60, 600

_LIVE_AFTER, _AFTER_GOODBYE = 2, 10


class HttpRelay(Relay):
    answers_itself = False

    _ask: Ask | None = None
    _exchange: Exchange | None = None
    _upload: Framing | None = None
    _tunnel: TunnelRequests | None = None
    _unread = _body = b""
    _age = 0
    _served = _leaving = _closed = _holding = False

    @property
    def idle(self) -> bool:
        return not (self._ask or self.wires.congested)

    @property
    def awaits_client(self) -> bool:
        return self._upload is not None

    def from_client(self, data: bytes) -> None:
        if self._upload:
            self._read_body(data)
        elif self._exchange and self._exchange.switched:
            self.wires.to_device(data)
        elif not self._closed:
            if self._served and not self._unread:
                self._age = 0
            self._unread += data
            self._read_head()

    def client_ended(self) -> None:
        self._leaving = True
        if self._tunnel and self._exchange and not self._exchange.connected:
            return  # some players send each command in a POST of its own, and close it at once
        if self._upload or (self._exchange and self._exchange.switched):
            self.wires.close()
        else:
            self._read_head()

    def client_ready(self) -> None:
        if self._exchange:
            self._exchange.resume(woken=False)
        else:
            self._read_head()

    def broke(self) -> None:
        if self._exchange:
            self._exchange.fail(502, "a fault of ours")

    def closed(self) -> None:
        if self._exchange:
            self._exchange.delivery = None
        self._exchange, self._tunnel, self._unread, self._body = None, None, b"", b""

    def woken(self) -> None:
        if self._exchange:
            self._exchange.resume(woken=True)

    def device_ready(self, reused: bool) -> None:
        if self._exchange:
            self._exchange.device_ready(reused)
            if self._leaving and self._upload:
                self._close()

    def from_device(self, data: bytes) -> None:
        if exchange := self._exchange:
            exchange.from_device(data)
            if exchange.switched and self._unread:
                early, self._unread = self._unread, b""
                self.wires.to_device(early)
                self.wires.hold_client(False)

    def device_ended(self, ending: Ending) -> None:
        if self._exchange:
            self._exchange.device_ended(ending)

    def tick(self, quiet: int) -> None:
        self._age += 1
        if exchange := self._exchange:
            if self._leaving and quiet > _AFTER_GOODBYE:
                self.wires.close(cut=True)
            elif quiet > ANSWER_SECONDS and not (exchange.status or exchange.ask.tunnels):
                exchange.fail(504, "the device did not answer in time")
        elif self._ask:
            if self._ask.length is None and self._body and self._age >= _LIVE_AFTER:
                self._send(self._ask, whole=False)  # such as sound for a camera's speaker
            elif self._age > BODY_SECONDS:
                self.wires.close()
        elif self.wires.congested:
            self._age = 0
        elif self._age > (
            KEEP_ALIVE_SECONDS if self._served and not self._unread else HEAD_SECONDS
        ):
            self.wires.close()

    def _read_head(self) -> None:
        wires, site = self.wires, self.wires.site
        waiting = bool(self._ask or self._closed or wires.congested)
        if (held := waiting and len(self._unread) > MAX_REQUEST_HEAD) or self._holding:
            self._holding = held
            wires.hold_client(held)
        if waiting:
            return
        unread = self._unread = self._unread.lstrip(b"\r\n")
        try:
            if ask := site.asks.get((unread, wires.front)):
                size = len(unread)
            elif size := head_length(unread):
                ask = read_ask(unread[:size], site, wires.front)
            else:
                if self._leaving:
                    self._close()
                return
        except Refusal as refusal:
            self._refuse(refusal, bodiless=unread.startswith(b"HEAD "))
            return
        self._ask, self._unread, self._age = ask, unread[size:], 0
        if ask.length == 0:
            self._send(ask, whole=True)
            return
        if ask.expects:  # many devices do not know Expect, or never answer it
            wires.to_client(b"HTTP/1.1 100 Continue\r\n\r\n")
        # A tunnel's stated length is a fiction: its POST lasts as long as the session.
        length = None if ask.tunnels else ask.length
        self._upload = Framing(length, chunked=ask.length is None)
        self._tunnel = TunnelRequests(wires, ask) if ask.tunnels else None
        start, self._unread = self._unread, b""
        self._read_body(start)
        if self._upload and self._leaving:
            self.client_ended()

    def _read_body(self, data: bytes) -> None:
        upload, ask = self._upload, self._ask
        assert upload and ask
        try:
            piece = self._tunnel.feed(upload.feed(data)) if self._tunnel else upload.feed(data)
        except (InputError, Refusal) as error:
            self._refuse(error if isinstance(error, Refusal) else Refusal(400, str(error)))
            return
        if upload.done:
            self._upload, self._unread = None, upload.surplus
        if self._exchange:
            self._exchange.upload(piece, last=upload.done)
            if self._exchange and self._exchange.connected and ask.length and not self._tunnel:
                self.wires.pump(upload.plain, upload.skip, upward=True)
            return
        self._body += piece
        if upload.done or ask.tunnels or len(self._body) > SMALL_BODY:
            self._send(ask, whole=upload.done)

    def _send(self, ask: Ask, *, whole: bool) -> None:
        self._exchange = Exchange(self.wires, ask, self._body, self._finished, whole=whole)
        self._body = b""
        try:
            self._exchange.start()
        except Refusal as refusal:
            self._refuse(refusal, bodiless=ask.request.method == "HEAD")

    def _finished(self, keep_alive: bool) -> None:
        if not self._exchange:
            return
        self.wires.site.learnt.answers[self._exchange.status] += 1
        if self.wires.site.policy.log_requests:
            ask, status = self._exchange.ask, self._exchange.status  # a query may be secret
            self.wires.report("request", method=ask.request.method, path=ask.path, status=status)
        self._ask = self._exchange = None
        self._served, self._age = True, 0
        if not keep_alive:
            self._close()
        elif self._unread or self._leaving:
            self._read_head()

    def _refuse(self, refusal: Refusal, *, bodiless: bool = False) -> None:
        self.wires.report("refused", status=refusal.status, reason=str(refusal))
        if not (self._exchange and self._exchange.status):
            site = self.wires.site
            self.wires.to_client(
                own_response(site, refusal.status, *refusal.fields, bodiless=bodiless)
            )
        self._close()

    def _close(self) -> None:
        self._closed, self._ask, self._exchange, self._upload = True, None, None, None
        self.wires.close()


class PlainOnTls(HttpRelay):
    """A client that speaks plain HTTP to a TLS listener. The device never hears of it."""

    def _send(self, ask: Ask, *, whole: bool) -> None:
        secure = f"{ask.public}{ask.request.target.lstrip('*')}"
        self._refuse(Refusal(302, "plain HTTP on a TLS listener", ("Location", secure)))
