"""What the gateway tells its operator: events, which are counted and logged."""

from collections import Counter
from collections.abc import Callable, Mapping

Log = Callable[[str, Mapping[str, object]], None]
"""Gets an event's name and details. The details may hold a client's or a device's text."""

LINES_A_SECOND = 20


class Events:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.counts: Counter[tuple[str, str]] = Counter()
        self._lines = 0

    def of_client(self, service: str, event: str, details: Mapping[str, object]) -> None:
        """Always counted, but a flood of them is not all logged."""
        if event != "request":
            self.counts[service, event] += 1
            self._lines += 1
        if event == "request" or self._lines <= LINES_A_SECOND:
            self.log(event, {"service": service, **details})

    def tick(self) -> None:
        if self._lines > LINES_A_SECOND:
            self.log("not_logged", {"events": self._lines - LINES_A_SECOND})
        self._lines = 0
