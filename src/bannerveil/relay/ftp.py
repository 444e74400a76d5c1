"""FTP (RFC 959), with passive data connections and TLS (RFC 4217).

We greet, and answer everything before USER ourselves: a scanner never reaches the device.
"""

import re
from collections import deque

from bannerveil.core.errors import InputError
from bannerveil.relay.ftp_replies import BEFORE_LOGIN, FtpReplies, passive_port, standard_text
from bannerveil.relay.relay import Ending, TurnTaking, Wires

MAX_LINE = 8 * 1024
LOGIN_SECONDS, GREETING_SECONDS = 120, 30

_COMMAND = re.compile(rb"(?:\xff?[\xf2\xf4]|\xff)* *([A-Za-z][A-Za-z0-9]{2,7})(?: ([^\r\0]*))?\r*")
_ACTIVE = (b"PORT", b"EPRT", b"LPRT")  # the device would connect wherever it is told
_NAMES_FILES = re.compile(rb"MLST|STOU|STAT |HASH|X(?:CRC|MD5|SHA)")
_UNSUPPORTED = (*_ACTIVE, b"LPSV", b"SPSV", b"CPSV", b"SSCN", b"CCC", b"REIN", b"ADAT")
_LOGIN = (b"USER", b"PASS", b"ACCT")
_URGENT = (b"ABOR", b"STAT", b"NOOP")


class FtpRelay(TurnTaking):
    def __init__(self, wires: Wires) -> None:
        super().__init__(wires)
        self._site = wires.site
        self._replies = FtpReplies()
        self._user = self._proof = b""
        self._asked: deque[bytes] = deque()
        """The commands that the device has yet to answer."""
        self._deferred: list[bytes] = []
        self._client_tls, self._device_tls = wires.front.scheme == "ftps", self._site.to.tls
        self._connecting = self._greeted = self._logged_in = self._protected = False
        self._transferring = self._securing = False
        self._age = 0

    @property
    def idle(self) -> bool:
        return not (self._asked or self._connecting)

    def opened(self) -> None:
        if self._site.veil.cover:
            self.wires.to_client(self._site.rewriter.ftp_greeting(b"220 \r\n"))
        else:
            self._connect()

    def device_ready(self, reused: bool) -> None:
        if self._securing:
            self._securing, self._device_tls, self._client_tls = False, True, True
            self._unread = b""  # plain text sent ahead must not pass for the client's own
            self._say(b"234 Proceed with negotiation.")
            self.wires.secure_client()
        else:
            self.wires.stream()

    def from_device(self, data: bytes) -> None:
        try:
            for reply in self._replies.feed(data):
                self._answer(reply)
        except InputError as error:
            self.wires.report("not_sent", reason=str(error))
            self.device_ended(Ending.CLOSED)
        else:
            self._read()

    def device_ended(self, ending: Ending) -> None:
        if self._asked or self._connecting or self._securing:
            self._say(standard_text(b"421"))
        self._close()

    def tick(self, quiet: int) -> None:
        self._age += 1
        late = self._connecting and quiet > GREETING_SECONDS
        if late or (self._age > LOGIN_SECONDS and not self._logged_in):
            self._say(b"421 Timeout.")
            self._close()

    def _read(self) -> None:
        while not (self._connecting or self._securing):
            line, whole, rest = self._unread.partition(b"\n")
            if len(line) > MAX_LINE:
                self._say(b"500 Input line too long.")
                self._close()
                return
            command = _COMMAND.fullmatch(line)
            verb, argument = (command[1].upper(), command[2] or b"") if command else (b"", b"")
            # Each command waits for the last one's reply, so that ours come in their right turn.
            urgent = self._transferring and verb in _URGENT and len(self._asked) < 64
            if not whole or (self._asked and not urgent):
                break
            self._unread = rest
            if reply := self._own_reply(verb, argument):
                self._say(reply)
                if reply.startswith((b"221", b"421")):
                    self._close()
                    return
            elif self._greeted:
                self._send(verb, argument)
            else:
                self._deferred.append(line)
                self._connect()
        self.wires.hold_client(len(self._unread) > MAX_LINE)
        if self._leaving and self.idle and not self._securing:
            self.wires.close()

    def _own_reply(self, verb: bytes, argument: bytes) -> bytes | None:
        if not verb:
            return b"500 Unknown command."
        if verb in _UNSUPPORTED:
            return b"502 Command not implemented."
        if verb == b"AUTH":
            known = argument.upper() in (b"TLS", b"TLS-C", b"SSL")
            return None if known and not self._client_tls else b"504 Unknown AUTH type."
        if verb in (b"PBSZ", b"PROT") and not self._device_tls:
            if not self._client_tls:
                return b"503 Use AUTH TLS first."
            self._protected = argument.upper() == b"P" if verb == b"PROT" else self._protected
            return b"200 OK."
        if verb == b"PASS":
            self._proof = b"%b\n%b" % (self._user, argument)
            attempts, proof = self._site.policy.login_attempts, self._proof.decode("latin-1")
            if self._site.throttle.wait(self.wires.client, proof, attempts):
                return b"421 Too many failed logins; try again later."
        if self._logged_in or not self._site.veil.cover or verb in (*_LOGIN, b"PBSZ", b"PROT"):
            return None
        if verb == b"OPTS" and self._greeted:
            return None
        return BEFORE_LOGIN.get(verb, b"530 Please login with USER and PASS.")

    def _connect(self) -> None:
        self._connecting = True
        self.wires.connect()

    def _send(self, verb: bytes, argument: bytes) -> None:
        if verb == b"USER":
            self._user, self._proof = argument, b""
        self._asked.append(line := b"%b %b" % (verb, argument) if argument else verb)
        self.wires.to_device(line + b"\r\n")

    def _answer(self, reply: bytes) -> None:
        code = reply[:3]
        if self._connecting:
            self._greet(reply)
            return
        verb, _, argument = (asked := self._asked[0] if self._asked else b"").partition(b" ")
        if code == b"220" and not self._logged_in:
            return  # the greeting goes on
        self._transferring = code < b"200" or (self._transferring and len(self._asked) > 1)
        if self._asked and code >= b"200":
            self._asked.popleft()
        if verb == b"AUTH" and code == b"234":
            self._securing, self._replies = True, FtpReplies()
            self.wires.secure_device()
            return
        if verb == b"PROT" and code == b"200":
            self._protected = argument.upper() == b"P"
        if code in (b"227", b"229"):
            self._say(self._passive(verb, passive_port(reply)))
        elif self._site.veil.cover and (not self._logged_in or verb in _LOGIN):
            self._say(standard_text(code))
        elif _NAMES_FILES.match(asked):  # the user's own, which must not change
            self.wires.to_client(reply)
        else:
            self.wires.to_client(self._site.rewriter.lines("ftp", reply))
        if verb in _LOGIN:
            self._note_login(code)

    def _greet(self, reply: bytes) -> None:
        if not self._site.veil.cover:
            self.wires.to_client(self._site.rewriter.ftp_greeting(reply))
        if reply[:1] in b"45":
            self.device_ended(Ending.CLOSED)
        elif reply[:1] == b"2":
            self._connecting, self._greeted = False, True
            self._unread = b"".join([*(line + b"\n" for line in self._deferred), self._unread])

    def _note_login(self, code: bytes) -> None:
        self._logged_in |= code in (b"230", b"202")
        if self._proof and code in (b"230", b"530", b"430"):
            proof, refused = self._proof.decode("latin-1"), code != b"230"
            self._site.throttle.note(self.wires.client, proof, "", refused=refused)
            if refused:
                self.wires.report("login_failed")

    def _passive(self, verb: bytes, theirs: int) -> bytes:
        """Only the port is taken from the device: the address that it names may be anyone's."""
        address = self._site.policy.passive_address or self.wires.front.host
        if verb != b"EPSV" and ":" in address:
            return b"425 Use EPSV."
        secure = self._protected
        port = theirs and self.wires.open_data(
            theirs, secure_client=secure, secure_device=secure and self._device_tls
        )
        if not port:
            return b"425 Cannot open a data connection."
        if verb == b"EPSV":
            return b"229 Entering Extended Passive Mode (|||%d|)" % port
        numbers = address.replace(".", ",").encode()
        return b"227 Entering Passive Mode (%b,%d,%d)." % (numbers, *divmod(port, 256))

    def _say(self, reply: bytes) -> None:
        self.wires.to_client(reply + b"\r\n")

    def _close(self) -> None:
        self._unread, self._connecting = b"", False
        self.wires.close()
