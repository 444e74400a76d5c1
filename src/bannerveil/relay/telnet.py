"""Telnet: the text before the login is veiled, and the session after it is left untouched."""

import re

from bannerveil.core.errors import InputError
from bannerveil.relay.relay import Ending, Relay, Wires
from bannerveil.relay.telnet_options import Options, Splitter

HEAR_CLIENT, AT_PROMPT, IN_WORD = 0.25, 0.03, 0.6
"""Seconds: for the client's answer to our opening, and of silence before a part line is sent."""
LOGIN_SECONDS = 300

_MAX_HELD = 16 * 1024
_END = rb"[ \t\r\n\0]*(?:\x1b\[[0-?]*[@-~][ \t]*)*\Z"
_ASKS = re.compile(
    rb"(?:(pass(?:word|code|wd))|login|user ?(?:name)?|account)[^\n]{0,24}[:>?]" + _END, re.I
)
_SHELL = re.compile(rb"(?<![#$>%])[#$>%] ?(?:\x1b\[[0-?]*[@-~] ?)*\Z")
_FAILED = re.compile(
    rb"incorrect|invalid|fail|denied|wrong|bad (?:pass|user|login)|error|retry", re.I
)
_SETTLED = re.compile(rb"[:>#$%?\]\n]" + _END)
_TAIL = 256


class TelnetRelay(Relay):
    def __init__(self, wires: Wires) -> None:
        super().__init__(wires)
        self._open = wires.site.trusted
        """Logged in: bytes now pass as they are."""
        self._options = Options(covered=wires.site.veil.cover is not None)
        self._from_client, self._from_device = Splitter(), Splitter()
        self._early: bytes | None = b""
        """What the client sent before the device was reached."""
        self._text = self._shown = self._typed = self._echo = b""
        self._password = ""
        self._dialled = self._answered = self._planning = self._watched = self._refused = False
        self._age = 0

    @property
    def idle(self) -> bool:
        return not self._open

    def opened(self) -> None:
        if self._is_throttled():
            self.wires.close()
        elif self.wires.site.veil.cover:
            self.wires.to_client(self.wires.site.rewriter.telnet_opening())
            self.wires.wake_in(HEAR_CLIENT)
        else:
            self._dial()

    def device_ready(self, reused: bool) -> None:
        early, self._early = self._early, None
        self.wires.stream()
        self._to_device(early or b"")
        self.wires.hold_client(False)

    def from_client(self, data: bytes) -> None:
        try:
            pieces = [(False, data)] if self._open else list(self._from_client.feed(data))
        except InputError:
            self.wires.close()
            return
        for is_command, piece in pieces:
            if not (is_command or self._open or self._hear(piece)):
                self.wires.close()
                return
            self._to_device(self._options.from_client(piece) if is_command else piece)
        self._dial()

    def from_device(self, data: bytes) -> None:
        if self._open:
            self.wires.to_client(data)
            return
        try:
            for is_command, piece in self._from_device.feed(data):
                if is_command:
                    shown, answer = self._options.from_device(piece)
                    self.wires.to_client(shown)
                    self._to_device(answer)
                else:
                    self._gather(piece)
        except InputError as error:
            self.wires.report("not_sent", reason=str(error))
            self.wires.close()
        if len(self._text) > _MAX_HELD:
            self._flush(self._text.rfind(b"\n") + 1 or len(self._text))
        if self._text:
            # After a login, what follows is judged as a whole: a welcome, or a refusal.
            tail = self._text[-_TAIL:]
            prompt = _ASKS.search(tail) or _SHELL.search(tail)
            settled = prompt or (not self._answered and _SETTLED.search(tail))
            self.wires.wake_in(AT_PROMPT if settled else IN_WORD)

    def device_ended(self, ending: Ending) -> None:
        self._watched, self._planning = True, False
        self.woken()
        self.wires.close()

    def woken(self) -> None:
        if not self._dialled:
            self._dial()
        elif self._text and not self._planning:
            watch, first, self._watched = self.wires.site.watch, not self._watched, True
            if first and watch.looks > 0 and watch.is_new(self._text):
                self._planning = self.wires.replan(self._replanned)
            if not self._planning:
                self._judge()
                self._flush(len(self._text))

    def tick(self, quiet: int) -> None:
        self._age += 1
        if self._age > LOGIN_SECONDS and not self._open and quiet > LOGIN_SECONDS // 2:
            self.wires.close()

    def _replanned(self) -> None:
        self._planning = False
        self.woken()

    def _gather(self, text: bytes) -> None:
        if not self._text and self._echo.startswith(text):
            self._echo = self._echo[len(text) :]
            self.wires.to_client(text)  # the user's own typing, which must not lag
        else:
            self._text, self._echo = self._text + text, b""

    def _hear(self, typed: bytes) -> bool:
        """Follow the user's side of the login. False if this client must stop guessing."""
        line, entered, _ = typed.replace(b"\r", b"\n").partition(b"\n")
        self._typed = (self._typed + line)[-_TAIL:]
        asked = _ASKS.search(self._shown)
        if asked or _SHELL.search(self._shown):
            self._echo = (self._echo + line)[-_TAIL:]
        if not entered:
            return True
        line, self._typed = self._typed, b""
        if asked:
            self._answered, self._shown = True, b""
            self._password = f"telnet {line.decode('latin-1')}" if asked[1] else ""
            return not (self._password and self._is_throttled())
        # A command, at a menu that followed the password or at a shell that asks for none.
        at_menu = self._password and self._shown.strip()
        at_shell = not self._refused and _SHELL.search(self._shown)
        if self._options.spoken and line.strip(b"\0") and (at_menu or at_shell):
            self._admit()
        return True

    def _judge(self) -> None:
        if not self._answered:
            return
        said = self._shown + self._text
        first, last = said.strip().partition(b"\n")[0], said.strip().rpartition(b"\n")[2]
        if _ASKS.search(last[-_TAIL:]) or any(map(_is_refusal, (first, last))):
            self._refused |= bool(self._password)
            self._note(refused=True)
            self._answered, self._password = False, ""
        elif _SHELL.search(said[-_TAIL:]):
            self._admit()

    def _admit(self) -> None:
        self._note(refused=False)
        self._open = True
        self.wires.to_client(self._options.at_prompt() + self._text + self._from_device.held)
        self._to_device(self._from_client.held)
        self._text = b""

    def _note(self, *, refused: bool) -> None:
        self.wires.site.throttle.note(self.wires.client, self._password, "", refused=refused)
        if refused and self._password:
            self.wires.report("login_failed")

    def _is_throttled(self) -> bool:
        site = self.wires.site
        return site.throttle.wait(self.wires.client, self._password, site.policy.login_attempts) > 0

    def _flush(self, size: int) -> None:
        text, self._text = self._text[:size], self._text[size:]
        self._shown = (self._shown + text)[-_TAIL:]
        echo = self._options.at_prompt() if _ASKS.search(self._shown) else b""
        self.wires.to_client(self.wires.site.rewriter.lines("telnet", text) + echo)

    def _to_device(self, data: bytes) -> None:
        if self._early is None:
            self.wires.to_device(data)
        else:
            self._early += data
            self.wires.hold_client(len(self._early) > _MAX_HELD)

    def _dial(self) -> None:
        if not self._dialled:
            self._dialled = True
            self.wires.connect()


def _is_refusal(line: bytes) -> bool:
    """Not "Last failed login", nor a prompt that holds the device's name."""
    return bool(_FAILED.search(line)) and not (b"last" in line.lower() or _SHELL.search(line))
