"""The slots of line-based text: greetings and replies, SDP and plain error bodies."""

import re
from collections.abc import Iterator

from bannerveil.core.protocol import PROTOCOLS
from bannerveil.core.slot import Place, Slot

_LINE = re.compile(r"[^\r\n\0]+")
_SDP_LINE = re.compile(
    r"^(?:[siuep]=|a=(?:tool|x-qt-text-\w+|title|author|copyright):)([^\r\n]*)"
    r"|^o=(\S*)|^([^\r\n]+)",
    re.M,
)


def line_slots(protocol: str, text: str) -> Iterator[Slot]:
    kept = re.compile(PROTOCOLS[protocol].kept or "(?!)")
    for line in _LINE.finditer(text):
        start = line.start()
        for found in kept.finditer(text, *line.span()):
            yield Slot(start, found.start(), Place.REPLY, note=protocol)
            if found.lastindex:
                yield Slot(
                    *found.span(found.lastindex), Place.FIXED, note="clients parse this reply"
                )
            start = found.end()
        yield Slot(start, line.end(), Place.REPLY, note=protocol)


def sdp_slots(text: str) -> Iterator[Slot]:
    for line in _SDP_LINE.finditer(text):
        if line.lastindex == 3:
            yield Slot(*line.span(), Place.FIXED, note="players parse this line")
        else:
            yield Slot(*line.span(line.lastindex or 0), Place.REPLY, note="sdp")


def prose_slots(text: str) -> Iterator[Slot]:
    return (Slot(*line.span(), Place.REPLY, note="text") for line in _LINE.finditer(text))
