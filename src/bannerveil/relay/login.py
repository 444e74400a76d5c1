"""One request's login, in HTTP or RTSP: throttled, translated if need be, and its outcome noted."""

from bannerveil.protocols.head import Head
from bannerveil.protocols.request import Refusal, Request
from bannerveil.relay.digest import Account, DigestLogin, WrongPassword, is_stale, proof_of
from bannerveil.relay.relay import Wires


class Attempt:
    def __init__(
        self, wires: Wires, login: DigestLogin, request: Request, form: bytes = b""
    ) -> None:
        """`form` is the body of a request that carries its password there."""
        self._wires, self._site, self._login, self._request = wires, wires.site, login, request
        self._secure = wires.front.scheme == "https"
        self._proof = proof_of(request.head.get("authorization"))
        self._is_form = bool(form) and not self._proof
        self._proof = self._proof or form.decode("latin-1")
        self._door = f"{request.method} {request.target}"
        self._account: Account | None = None
        self._repeated = self._answered_challenge = False

    def check(self) -> None:
        """Raises Refusal for a login that the device need not see."""
        self.check_pace()
        try:
            if not self._site.trusted:
                self._account = self._login.account(self._request, secure=self._secure)
        except WrongPassword:
            self._note(refused=True)
            raise

    def check_pace(self) -> None:
        """Asked again at the front of the queue, where guesses sent all at once would pass."""
        attempts = self._site.policy.login_attempts
        if self._proof and (
            wait := self._site.throttle.wait(self._wires.client, self._proof, attempts)
        ):
            raise Refusal(429, "too many failed logins", ("Retry-After", str(wait)))

    def signed(self, request: Request) -> Request:
        self._answered_challenge = self._login.has_challenge
        return self._login.signed(request, self._account) if self._account else request

    def should_repeat(self, head: Head, *, possible: bool = True) -> bool:
        """Read the device's answer. True if the request must be signed and sent once more."""
        if self._is_form and not head.get("www-authenticate"):
            self._note(refused=head.status in (401, 403))
            return False
        if head.status == 401:
            helps = self._login.learn(head) and self._account and not self._repeated
            if helps and possible:
                self._repeated = True
                return True
            # A guess in a request that we cannot repeat still counts, if the device could judge it.
            if (helps and not self._answered_challenge) or self._is_form or is_stale(head):
                return False
        if head.status <= 401 and head.status != 400:
            self._note(refused=head.status == 401)
        return False

    def shown(self, head: Head) -> Head:
        """The device's answer, as the client may see it."""
        if self._account:
            head = head.without("authentication-info")
        if head.status != 401 or self._site.trusted:
            return head
        stale = bool(self._account) and not self._repeated
        head = self._login.shown(head, secure=self._secure, stale=stale)
        offers = " ".join(v for v in head.values("www-authenticate") if "digest" in v.lower())
        if self._site.rewriter.matcher.find(offers) and self._site.is_news("realm"):
            advice = "to hide it, set 'user' and 'password_file', or serve TLS"
            self._wires.report("warning", message=f"a Digest realm names the device; {advice}")
        return head

    def _note(self, *, refused: bool) -> None:
        self._site.throttle.note(self._wires.client, self._proof, self._door, refused=refused)
        if refused and self._proof:
            self._wires.report("login_failed")
            ours = self._account and self._account.password == self._site.policy.password
            if ours and self._site.is_news("password"):
                self._wires.report("warning", message="the device refuses the configured password")
