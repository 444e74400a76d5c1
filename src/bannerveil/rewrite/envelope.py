"""The envelope: one status line, one set of headers and one order, whatever the device."""

import re
from collections.abc import Iterator
from functools import cache
from http import HTTPStatus

from bannerveil.core.data import data_lines
from bannerveil.core.edit import Cover
from bannerveil.core.slot import Place, Slot
from bannerveil.protocols.content import media_type
from bannerveil.protocols.fields import field_slots
from bannerveil.protocols.head import Field, Head
from bannerveil.protocols.text import Patch
from bannerveil.rewrite.matcher import Matcher
from bannerveil.rewrite.patches import patched
from bannerveil.rewrite.spelling import written

# Whoever sends the response writes its own framing and validator.
_DROPPED = frozenset(
    {"server", "etag", "connection", "keep-alive", "transfer-encoding", "content-length", "trailer"}
    | {"x-powered-by", "via", "mime-version", "p3p", "x-xss-protection", "content-md5", "alt-svc"}
)
_CREDENTIAL = re.compile(r"token|csrf|xsrf|session|auth|nonce|challenge|ticket", re.I)
_COOKIE_PATH = re.compile(r";\s*path\s*=\s*/[^;]*", re.I)
_CHARSET = re.compile(r'\s*([\w.+/-]+)\s*;\s*charset="?([\w.:-]+)"?\s*', re.I)
_PHRASES = {status.value: status.phrase for status in HTTPStatus} | {302: "Moved Temporarily"}
_RTSP_PHRASES = {
    454: "Session Not Found",
    455: "Method Not Valid in This State",
    461: "Unsupported Transport",
}
_HEADER = Slot(0, 0, Place.HEADER)


@cache
def _standard() -> dict[str, tuple[int, str]]:
    return {name.lower(): (rank, name) for rank, name in enumerate(data_lines("headers.txt"))}


def covered(head: Head, cover: Cover, names: Matcher) -> Head:
    """The head with the cover's identity, and only the fields that a client may need."""
    rtsp = head.version.startswith("RTSP")
    server = cover.rtsp_server if rtsp else cover.server
    ours = [*([("Server", server)] if server else []), *(() if rtsp else cover.headers)]
    fields = [(name, written(value, _HEADER)) for name, value in ours]
    fields += _needed(head, cover, names)
    phrase = (_RTSP_PHRASES if rtsp else {}).get(head.status) or _PHRASES.get(head.status, "Status")
    return Head("RTSP/1.0" if rtsp else "HTTP/1.1", head.status, phrase, tuple(fields))


def ordered(head: Head) -> Head:
    """The standard fields in our order and spelling, then the others as they came."""
    standard = _standard()
    ranked = [(standard.get(name.lower(), (len(standard), name)), v) for name, v in head.fields]
    ranked.sort(key=lambda field: field[0][0])
    return head.having([(name, value) for (_, name), value in ranked])


def _needed(head: Head, cover: Cover, names: Matcher) -> Iterator[Field]:
    # Scanners collect pages and refusals. Apps that read unusual headers ask for data.
    is_data = head.status < 300 and media_type(head) not in ("text/html", "application/sdp")
    is_data &= head.version.startswith("HTTP")
    for name, value in head.fields:
        key = name.lower()
        if key in _DROPPED:
            continue
        if key.endswith("-authenticate"):
            realms = [slot for slot in field_slots(key, value) if slot.place is Place.REALM]
            patches = [Patch(s.start, s.end, _realm(cover, s, value)) for s in realms]
            yield name, patched(value, patches)
        elif key == "set-cookie":
            yield name, _COOKIE_PATH.sub(lambda path: _nameless(path[0], names), value)
        elif key == "content-type" and (typed := _CHARSET.fullmatch(value)):
            yield name, f"{typed[1]}; charset={typed[2]}".lower()
        elif (
            key in _standard()
            or _CREDENTIAL.search(key)
            or names.keeps(name)
            or (is_data and not names.find(f"{name}: {value}"))
        ):
            yield name, value


def _nameless(path: str, names: Matcher) -> str:
    """A cookie's path, widened to the folder above the first name. Browsers match it undecoded."""
    hits = [hit for hit in names.find(path) if hit.start > path.index("/")]
    return path[: path.rindex("/", 0, hits[0].start) + 1] if hits else path


def _realm(cover: Cover, slot: Slot, value: str) -> str:
    realm = written(cover.realm, slot)
    return realm if value[slot.start - 1] == '"' else f'"{realm}"'
