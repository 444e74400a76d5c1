"""RTSP inside HTTP: a POST carries the requests in Base64, and an endless GET the replies.

Requests are decoded, checked and encoded afresh. A device that knows no tunnels would otherwise
take the rest of such a POST for further HTTP requests, which we had never seen.
"""

import binascii
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import NamedTuple

from bannerveil.protocols.head import Head
from bannerveil.protocols.request import Refusal, Request
from bannerveil.relay.http.ask import Ask
from bannerveil.relay.login import Attempt
from bannerveil.relay.relay import Wires
from bannerveil.relay.rtsp_replies import Message, Replies, frames_length
from bannerveil.relay.rtsp_requests import first_request, for_device

MAX_UNANSWERED, ANSWER_SECONDS = 16, 10

_ENCODED = re.compile(rb"[^=]+=*|=+")  # each message has its own padding


class _Asked(NamedTuple):
    sequence: str
    attempt: Attempt
    time: int


class _Tunnel:
    """What the two connections share: a login, and the requests that await an answer."""

    def __init__(self, wires: Wires) -> None:
        self._site, self._login = wires.site, wires.site.new_login(rtsp=True)
        self._waiting: list[_Asked] = []

    @classmethod
    def of(cls, wires: Wires, ask: Ask) -> "_Tunnel":
        key = (wires.client, ask.request.head.get("x-sessioncookie"))
        tunnel: _Tunnel = wires.site.learnt.tunnels.setdefault(key, cls(wires))
        return tunnel

    def signed(self, wires: Wires, request: Request) -> Request:
        now, attempt = wires.site.throttle.now, Attempt(wires, self._login, request)
        self._waiting = [asked for asked in self._waiting if now - asked.time < ANSWER_SECONDS]
        if len(self._waiting) >= MAX_UNANSWERED:  # guesses sent all at once would pass the throttle
            raise Refusal(429, "too many unanswered requests in a tunnel")
        try:
            attempt.check()
        except Refusal as refusal:
            if refusal.status != 401:
                raise
            # We cannot answer on this connection. Asked without a login, the device does.
            request = request._replace(head=request.head.without("authorization"))
            attempt = Attempt(wires, self._login, request)
        self._waiting.append(_Asked(request.head.get("cseq"), attempt, now))
        try:
            return attempt.signed(for_device(request, wires.site))
        except Refusal as refusal:  # its status is RTSP's, and we answer in HTTP
            raise Refusal(400, str(refusal)) from refusal

    def shown(self, head: Head) -> Head:
        if not self._waiting:
            hides = head.status == 401 and not self._site.trusted
            return self._login.shown(head, secure=False) if hides else head
        same = (asked for asked in self._waiting if asked.sequence == head.get("cseq"))
        self._waiting.remove(asked := next(same, self._waiting[0]))
        asked.attempt.should_repeat(head, possible=False)
        return asked.attempt.shown(head)


class TunnelRequests:
    def __init__(self, wires: Wires, ask: Ask) -> None:
        self._wires, self._tunnel = wires, _Tunnel.of(wires, ask)
        self._encoded = self._unread = b""

    def feed(self, data: bytes) -> bytes:
        """What the device gets. Raises Refusal for whatever is not RTSP."""
        encoded = self._encoded + data.translate(None, b" \t\r\n")
        whole = len(encoded) - len(encoded) % 4
        self._encoded = encoded[whole:]
        try:
            pieces = [
                b64decode(piece, validate=True) for piece in _ENCODED.findall(encoded, 0, whole)
            ]
        except binascii.Error as error:
            raise Refusal(400, "a tunnel that is not in Base64") from error
        self._unread += b"".join(pieces)
        return b"".join(map(b64encode, self._messages()))

    def _messages(self) -> Iterator[bytes]:
        while unread := self._unread.lstrip(b"\r\n"):
            self._unread = unread
            if size := frames_length(unread):
                self._unread = unread[size:]
                yield unread[:size]
            elif unread[:1] != b"$" and (first := first_request(unread)):
                request, body, self._unread = first
                yield bytes(self._tunnel.signed(self._wires, request)) + body
            else:
                return
        self._unread = b""


class TunnelReplies:
    def __init__(self, wires: Wires, ask: Ask) -> None:
        self._tunnel, self._public = _Tunnel.of(wires, ask), ask.public
        self._replies = Replies(wires.site)

    def feed(self, data: bytes) -> Iterator[bytes]:
        return iter([b"".join(map(self._shown, self._replies.feed(data)))])

    def _shown(self, item: Message | bytes) -> bytes:
        if not isinstance(item, Message):
            return item
        return self._replies.veiled(item._replace(head=self._tunnel.shown(item.head)), self._public)
