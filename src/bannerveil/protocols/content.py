"""What a response body is, judged by its first bytes as well as by a label that is often wrong."""

import re
from enum import StrEnum, auto

from bannerveil.protocols.head import Head

SNIFF = 1024
"""How much of a decoded body `kind_of` reads."""


class Kind(StrEnum):
    HTML = auto()
    XML = auto()
    SVG = auto()
    SCRIPT = auto()
    STYLE = auto()
    SDP = auto()
    PROSE = auto()
    ICON = auto()
    DATA = auto()  # JSON, a download or a stream: passed on unchanged


HASHABLE = (Kind.SCRIPT, Kind.STYLE)
"""What a page can load under an integrity hash."""

_STREAM = re.compile(r"multipart/|video/|audio/|text/event-stream|application/x-rtsp-tunnelled")
_DOCUMENT = re.compile(rb"<!doctype\s+html|<(?:html|head|body|title|frameset)[\s>]", re.I)
_TAG = re.compile(rb"</?[a-z!][^<>]*>", re.I)
_FIRST_ELEMENT = re.compile(rb"(?:<!--.*?-->|<\?.*?>|<!doctype[^>]*>|\s)*+<([\w:.-]+)", re.I | re.S)
_JSON = re.compile(rb"""\{\s*(?:["'}]|\w+\s*:|\Z)|\[\s*(?:["'\[\]{\d-]|true|false|null|\Z)|\"""")
_CODE = re.compile(rb"(?:var|let|const|function)\s|//|/\*|[\w$.\[\]]+\(|\(function")
_SENTENCE = re.compile(rb"[^=;|{}\0]*")
_ICON_PATH = re.compile(r"(?:favicon|apple-touch-icon)[^/]*$|\.ico$", re.I)
_IMAGE = (b"\0\0\1\0", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"BM")


def media_type(head: Head) -> str:
    return head.get("content-type").partition(";")[0].strip().lower()


def is_stream(head: Head) -> bool:
    """Does the head alone show an endless reply, which must flow without being looked at?"""
    return _STREAM.match(media_type(head)) is not None


def kind_of(head: Head, body: bytes, path: str = "/") -> Kind:
    """Classify a decoded body from its first `SNIFF` bytes that are not white space."""
    label, path = media_type(head), path.partition("?")[0].lower()
    if _STREAM.match(label) or head.get("content-disposition").lower().startswith("attachment"):
        return Kind.DATA
    if body.startswith(_IMAGE) and _ICON_PATH.search(path):
        return Kind.ICON
    start = _ascii_start(body)
    if _JSON.match(start) and label != "text/css":
        return Kind.DATA
    if start.startswith(b"<") and (markup := _markup_kind(label, start)):
        return markup
    if "javascript" in label or "ecmascript" in label or path.endswith((".js", ".mjs")):
        return Kind.SCRIPT
    if label == "text/css" or path.endswith(".css"):
        return Kind.STYLE
    if label == "application/sdp":
        return Kind.SDP
    if label in ("text/html", "") and b"\0" not in start:
        if _CODE.match(start):
            return Kind.SCRIPT
        if _DOCUMENT.search(start) or (b"=" not in start.partition(b"<")[0] and _TAG.search(start)):
            return Kind.HTML
        if label and len(start.split()) > 2 and _SENTENCE.fullmatch(start):
            return Kind.HTML
    is_text = label.startswith("text/") or not label
    return Kind.PROSE if is_text and (head.status >= 400 or path == "/robots.txt") else Kind.DATA


def _ascii_start(body: bytes) -> bytes:
    if body.startswith((b"\xff\xfe", b"\xfe\xff")) or b"<\0" in body[:3]:  # UTF-16
        body = body.lstrip(b"\xff\xfe\0 \t\r\n")[: 2 * SNIFF].replace(b"\0", b"")
    return body.removeprefix(b"\xef\xbb\xbf").lstrip()[:SNIFF]


def _markup_kind(label: str, start: bytes) -> Kind | None:
    first = _FIRST_ELEMENT.match(start)
    root = first[1].lower() if first else b""
    if root == b"svg" and label != "text/html":
        return Kind.SVG
    if label == "application/xhtml+xml" or root == b"html":
        return Kind.HTML
    if "xml" in label:
        return Kind.XML
    if start.startswith(b"<?xml") and not _DOCUMENT.search(start):
        return Kind.XML
    if label in ("text/html", "") or _DOCUMENT.search(start):
        return Kind.HTML
    # "<!--" also opens old scripts and style sheets.
    return Kind.XML if root and label in ("text/plain", "application/json") else None
