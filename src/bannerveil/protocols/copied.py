"""Text that people copy, such as a Wi-Fi key. A name in it may be respelt, but never changed."""

import re

from bannerveil.protocols.wanted import Wanted, touching

SECRET_LABEL = (
    r"(?:\b(?:pass(?:word|wort|phrase|code)?|kennwort|schl\Dssel|key|psk|pin|secret|token|ssid|s/n"
    r"|serial(?: n[^\W\d]+\.?)?|(?:host|user|network) ?name|contrase\Da|mot de passe|senha"
    r"|\u043f\u0430\u0440\u043e\u043b\u044c)\b"
    r"|\u5bc6[\u7801\u78bc\u94a5]|\u30d1\u30b9\u30ef\u30fc\u30c9|\ube44\ubc00\ubc88\ud638)"
)
"""Matches without regard to case. The escapes are Russian, Chinese, Japanese and Korean."""
CODE = re.compile(r"[\w.@!#$%*+-]+", re.A)
"""A key, a host name or a file name, with its punctuation."""

REACH = 256
"""How far back a label may stand."""
_SPACE = r"(?:\s|&nbsp;)*+"
_BETWEEN = r"[:=\uff1a]|</?(?:td|th|dd|dt|div|span|label|b|strong|font|code|br)\b[^<>]*+>"
_LABEL = re.compile(SECRET_LABEL.replace(r"\b", ""), re.I)
_LABELLED = re.compile(
    rf"{SECRET_LABEL}(?: ?\([^()<]*+\))?(?:{_SPACE}(?:{_BETWEEN}))++{_SPACE}[^\s<>]*+\Z",
    re.I,
)


def near_labels(markup: str) -> Wanted:
    """Where `is_labelled` may be true. That is slow to ask of every tag in a page."""
    return touching([(found.start(), found.end() + REACH) for found in _LABEL.finditer(markup)])


def is_labelled(markup: str, offset: int) -> bool:
    """Is this offset in the word after a label such as "Password:", or in the next cell?"""
    return _LABELLED.search(markup, max(offset - REACH, 0), offset) is not None
