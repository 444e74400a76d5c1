"""Hiding a Digest realm, which is hashed into the login and so cannot just be edited.

With the password configured, we run a Digest of our own towards the client (RFC 7616). Without it,
a client on TLS is asked for Basic. Either way, we then answer the device's Digest ourselves.
"""

import base64
import hashlib
import hmac
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from bannerveil.core.recent import Recent
from bannerveil.protocols.fields import challenges
from bannerveil.protocols.head import Field, Head
from bannerveil.protocols.request import Refusal, Request

NONCE_SECONDS = 600

_PARAMETER = re.compile(r'(?<![\w-])([\w-]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^\s,]*))')
_HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256"}


class Account(NamedTuple):
    user: str
    password: str


class WrongPassword(Refusal):
    pass


@dataclass(slots=True)
class _Challenge:
    given: dict[str, str]
    uses: int = 0


def is_digest(authorization: str) -> bool:
    return authorization[:7].lower() == "digest "


def proof_of(authorization: str) -> str:
    """What the throttle knows a login by."""
    return (
        f"nonce {_parameters(authorization).get('nonce')}"
        if is_digest(authorization)
        else authorization
    )


def is_stale(head: Head) -> bool:
    """Does this 401 say that the password was right, and only the nonce old?"""
    return any(given.get("stale", "").lower() == "true" for given in _digests(head))


class DigestLogin:
    """Shared by a service's HTTP connections. In RTSP, nonces belong to one connection."""

    def __init__(self, realm: str, user: str, password: str, rtsp: bool = False) -> None:
        self.now = 0
        self._realm = re.sub(r'[^ -~]|["\\]', "", realm)
        self._account = Account(*(text.encode().decode("latin-1") for text in (user, password)))
        self._rtsp = rtsp
        self._secret = secrets.token_bytes(16)
        self._used: Recent[int, bool] = Recent(16384)
        self._challenge: _Challenge | None = None

    @property
    def has_challenge(self) -> bool:
        return self._challenge is not None

    def account(self, request: Request, *, secure: bool) -> Account | None:
        """Whom we must log in as, or None to pass the request on. Refuses a wrong login."""
        scheme, _, rest = request.head.get("authorization").partition(" ")
        if scheme.lower() == "basic" and secure:
            with suppress(ValueError):
                user, _, password = base64.b64decode(rest).decode("latin-1").partition(":")
                return Account(user, password) if user.isprintable() else None
        if scheme.lower() != "digest" or not self._account.password:
            return None
        given = _parameters(rest)
        if given.get("realm") != self._realm:
            return None
        expected = _response(given, self._account, request.method)
        if not (
            hmac.compare_digest(expected.encode(), given.get("response", "").encode())
            and (self._rtsp or given.get("uri") == request.target)
        ):
            raise WrongPassword(401, "a wrong login", *self.offers(secure=secure))
        if not self._is_fresh(given):
            raise Refusal(401, "a stale nonce", *self.offers(secure=secure, stale=True))
        return self._account

    def signed(self, request: Request, account: Account) -> Request:
        """The request with an answer to the device's latest challenge, if it has made one."""
        if not (challenge := self._challenge):
            ours = is_digest(request.head.get("authorization"))
            return request._replace(head=request.head.without("authorization")) if ours else request
        challenge.uses += 1
        kept = ("realm", "nonce", "opaque", "algorithm")
        answer = {"username": account.user, "uri": request.target}
        answer |= {key: challenge.given[key] for key in kept if key in challenge.given}
        if "qop" in challenge.given:
            answer |= {"qop": "auth", "nc": f"{challenge.uses:08x}", "cnonce": secrets.token_hex(8)}
        answer["response"] = _response(answer, account, request.method)
        bare = ("algorithm", "qop", "nc")
        pairs = (f"{k}={v if k in bare else _quoted(v)}" for k, v in answer.items())
        return request.setting("Authorization", f"Digest {', '.join(pairs)}")

    def learn(self, refusal: Head) -> bool:
        """Take the challenge from a 401. True if trying again can make a difference."""
        before = self._challenge
        self._challenge = next(map(_Challenge, filter(_is_answerable, _digests(refusal))), None)
        if before and self._challenge and before.given.get("nonce") == self._nonce():
            self._challenge.uses = before.uses
        return bool(before or self._challenge)

    def shown(self, head: Head, *, secure: bool, stale: bool = False) -> Head:
        """A 401 with our challenge in place of the device's Digest, where we can stand in."""
        if not ((secure or self._account.password) and any(map(_is_answerable, _digests(head)))):
            return head
        others = [
            ("WWW-Authenticate", value[start:end].rstrip(", "))
            for value in head.values("www-authenticate")
            for scheme, start, end in challenges(value)
            if scheme != "digest" and not (secure and scheme == "basic")
        ]
        offers = self.offers(secure=secure, stale=stale)
        return head.without("www-authenticate").plus(*offers, *others)

    def offers(self, *, secure: bool, stale: bool = False) -> list[Field]:
        offers = [f'Basic realm="{self._realm}"'] if secure else []
        if self._account.password:
            nonce = self._sealed(f"{self.now:08x}{secrets.token_hex(4)}")
            # Many RTSP clients know only the older form, without qop (RFC 2069).
            extras = ("" if self._rtsp else ', qop="auth"') + ", stale=true" * stale
            offers.insert(0, f'Digest realm="{self._realm}", nonce="{nonce}"{extras}')
        return [("WWW-Authenticate", offer) for offer in offers]

    def _nonce(self) -> str | None:
        return self._challenge.given.get("nonce") if self._challenge else None

    def _sealed(self, stamp: str) -> str:
        return stamp + hmac.new(self._secret, stamp.encode(), "sha256").hexdigest()[:16]

    def _is_fresh(self, given: dict[str, str]) -> bool:
        nonce = given.get("nonce", "")
        if not hmac.compare_digest(self._sealed(nonce[:16]).encode(), nonce.encode()):
            return False
        if self._rtsp:
            return True
        use = hash(given["response"])  # one that is seen twice was overheard
        if self._used.get(use) or self.now - int(nonce[:8], 16) > NONCE_SECONDS:
            return False
        self._used.put(use, True)
        return True


def _parameters(text: str) -> dict[str, str]:
    found = _PARAMETER.findall(text)
    return {key.lower(): re.sub(r"\\(.)", r"\1", quoted) or bare for key, quoted, bare in found}


def _digests(head: Head) -> list[dict[str, str]]:
    return [
        _parameters(value[start:end])
        for value in head.values("www-authenticate")
        for scheme, start, end in challenges(value)
        if scheme == "digest"
    ]


def _is_answerable(given: dict[str, str]) -> bool:
    known = given.get("algorithm", "MD5").upper().removesuffix("-SESS") in _HASHES
    return known and "auth" in given.get("qop", "auth").lower().replace(",", " ").split()


def _quoted(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def _response(given: dict[str, str], account: Account, method: str) -> str:
    """RFC 7616 3.4.1."""
    algorithm = given.get("algorithm", "MD5").upper()

    def digest(*parts: str) -> str:
        name = _HASHES.get(algorithm.removesuffix("-SESS"), "md5")
        return hashlib.new(name, ":".join(parts).encode("latin-1")).hexdigest()

    nonce, count, ours, qop = (given.get(key, "") for key in ("nonce", "nc", "cnonce", "qop"))
    secret = digest(account.user, given.get("realm", ""), account.password)
    if algorithm.endswith("-SESS"):
        secret = digest(secret, nonce, ours)
    middle = (count, ours, qop) if qop else ()
    return digest(secret, nonce, *middle, digest(method, given.get("uri", "")))
