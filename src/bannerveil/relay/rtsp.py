"""RTSP (RFC 2326), with its media interleaved in the same connection."""

import re
from contextlib import suppress
from typing import NamedTuple

from bannerveil.core.address import Address
from bannerveil.core.errors import InputError
from bannerveil.protocols.head import Field, Head
from bannerveil.protocols.request import Refusal, Request
from bannerveil.relay.addresses import Origin
from bannerveil.relay.login import Attempt
from bannerveil.relay.relay import Ending, TurnTaking, Wires
from bannerveil.relay.rtsp_replies import (
    MAX_BODY,
    Message,
    Replies,
    frames_length,
)
from bannerveil.relay.rtsp_requests import first_request, for_device
from bannerveil.rewrite.envelope import covered, ordered

FIRST_REQUEST_SECONDS, ANSWER_SECONDS = 30, 10

_MAX_UNREAD = 2 * MAX_BODY
_AUTHORITY = re.compile(r"rtsp://(?:[^/@]*@)?([^/?#]+)", re.I)


class _Asked(NamedTuple):
    request: Request
    body: bytes
    attempt: Attempt


class RtspRelay(TurnTaking):
    """One request is with the device at a time, since its CSeq may not tell replies apart."""

    def __init__(self, wires: Wires) -> None:
        super().__init__(wires)
        self._site = wires.site
        self._login = self._site.new_login(rtsp=True)
        self._replies = Replies(self._site)
        self._public = wires.front
        self._asked: _Asked | None = None
        self._connected = self._reused = self._playing = False
        self._age = 0

    @property
    def idle(self) -> bool:
        return not (self._asked or self._playing)

    def device_ready(self, reused: bool) -> None:
        self._connected, self._reused = True, False
        self.wires.stream()
        self._send()

    def from_device(self, data: bytes) -> None:
        try:
            for item in self._replies.feed(data):
                if isinstance(item, Message):
                    self._answer(item)
                else:
                    self.wires.to_client(item)
        except InputError as error:
            self.wires.report("not_sent", reason=str(error))
            self._refuse(502)
            self.wires.close()

    def device_ended(self, ending: Ending) -> None:
        # Some devices close after each reply until a session is set up.
        again = self._reused and not self._playing
        self._connected = self._reused = False
        self._replies = Replies(self._site)
        if again and self._asked:
            self.wires.connect()
        elif not again:
            if self._asked:
                self._refuse(503)
            self.wires.close()

    def tick(self, quiet: int) -> None:
        self._age += 1
        if self._asked and self._connected and self._age > ANSWER_SECONDS and self._unread:
            self._asked = None  # devices leave keep-alives unanswered
            self._read()
        elif not self._playing and self._age > FIRST_REQUEST_SECONDS + 30 * self._connected:
            self.wires.close()

    def _read(self) -> None:
        try:
            while self._step():
                pass
        except Refusal as refusal:
            self.wires.report("refused", status=refusal.status, reason=str(refusal))
            self._refuse(refusal.status)
            self._unread, self._leaving, self._asked = b"", True, None
        self.wires.hold_client(len(self._unread) > _MAX_UNREAD)
        if self._leaving and not self._asked:
            self.wires.close()

    def _step(self) -> bool:
        unread = self._unread = self._unread.lstrip(b"\r\n")
        if unread[:1] == b"$" and self._playing:
            size = frames_length(unread)
            self.wires.to_device(unread[:size])
            self._unread = unread[size:]
            return size > 0
        if self._asked or not (first := first_request(unread)):
            return False
        request, body, self._unread = first
        self._ask(request, body)
        return True

    def _ask(self, request: Request, body: bytes) -> None:
        if found := _AUTHORITY.match(request.target):
            with suppress(InputError):
                named = Address.parse(f"rtsp://{found[1]}")
                self._public = Origin("rtsp", named.host, named.port)
        attempt = Attempt(self.wires, self._login, request)
        self._asked, self._age = _Asked(request, body, attempt), 0
        try:
            attempt.check()
            self._asked = _Asked(for_device(request, self._site), body, attempt)
        except Refusal as refusal:
            self.wires.report("refused", status=refusal.status, reason=str(refusal))
            self._refuse(503 if refusal.status == 429 else refusal.status, *refusal.fields)
            return
        if self._connected:
            self._send()
        else:
            self.wires.connect()

    def _send(self) -> None:
        if asked := self._asked:
            self.wires.to_device(bytes(asked.attempt.signed(asked.request)) + asked.body)

    def _answer(self, message: Message) -> None:
        self._reused = True
        head = message.head
        if asked := self._asked:
            if asked.attempt.should_repeat(head):
                self._send()
                return
            self._playing |= asked.request.method == "SETUP" and head.status == 200
            head = asked.attempt.shown(head)
        elif head.status == 401 and not self._site.trusted:
            head = self._login.shown(head, secure=False)
        self.wires.to_client(self._replies.veiled(Message(head, message.body), self._public))
        self._asked, self._age = None, 0
        self._read()

    def _refuse(self, status: int, *fields: Field) -> None:
        sequence = self._asked.request.head.get("cseq") if self._asked else ""
        head = covered(Head("RTSP/1.0", status, ""), self._site.cover, self._site.rewriter.matcher)
        head = head.plus(*([("CSeq", sequence)] if sequence else []), *fields)
        self._asked = None
        self.wires.to_client(bytes(ordered(head)))
