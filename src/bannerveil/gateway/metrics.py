"""The gateway's figures, for Prometheus."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing, suppress

from bannerveil.gateway.front import Front, Shared
from bannerveil.gateway.session import Session

Sample = tuple[str, Mapping[str, object], int]


def measured(
    shared: Shared, fronts: Iterable[Front], sessions: Collection[Session]
) -> Iterator[Sample]:
    for front in fronts:
        service = {"service": front.service.name}
        yield "listening", service, int(front.site is not None)
        yield "device_up", service, int(not front.down)
        yield "clients", service, sum(session.owner is front for session in sessions)
        for status, count in front.learnt.answers.items():
            yield "responses_total", {**service, "status": status}, count
    for host, seats in shared.seats.items():
        yield "device_connections", {"device": host}, seats.open
        yield "device_cap", {"device": host}, seats.cap
        yield "queued", {"device": host}, seats.waiting
    for (name, event), count in shared.events.counts.items():
        yield "events_total", {"service": name, "event": event}, count


def exposition(samples: Iterable[Sample]) -> str:
    """Prometheus's text format."""
    families: dict[str, list[str]] = {}
    for name, labels, value in samples:
        pairs = ",".join(f'{key}="{_escaped(str(text))}"' for key, text in labels.items())
        families.setdefault(name, []).append(f"bannerveil_{name}{{{pairs}}} {value}\n")
    return "".join(
        f"# TYPE bannerveil_{name} {'counter' if name.endswith('_total') else 'gauge'}\n"
        + "".join(lines)
        for name, lines in families.items()
    )


async def answer_scrape(
    samples: Callable[[], Iterable[Sample]],
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
) -> None:
    with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
        await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 10)
        body = exposition(samples()).encode()
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
        writer.write(
            b"%bContent-Length: %d\r\nConnection: close\r\n\r\n%b" % (head, len(body), body)
        )


def _escaped(label: str) -> str:
    return label.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
