"""What a scanner says of a banner."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["type", "vendor", "product"]
LEVELS: tuple[Level, ...] = ("type", "vendor", "product")


@dataclass(frozen=True, slots=True)
class Identity:
    """A device's labels, each None where unknown. False when all are."""

    type: str | None = None
    vendor: str | None = None
    product: str | None = None

    def at(self, level: Level) -> str | None:
        label: str | None = getattr(self, level)
        return label

    def __bool__(self) -> bool:
        return bool(self.type or self.vendor or self.product)

    def __str__(self) -> str:
        name = " ".join(filter(None, (self.vendor, self.product)))
        return f"{name} ({self.type})" if name and self.type else name or self.type or "nothing"


@dataclass(frozen=True, slots=True)
class Verdict:
    """One scanner's answer for one banner."""

    identity: Identity = Identity()
    software: str | None = None
    """A general-purpose program, such as nginx: recognising it names no device."""
    evidence: tuple[str, ...] = ()
    """The stretches of the banner that a rule matched."""
    confidence: float | None = None

    @classmethod
    def of(cls, level: Level, label: str, confidence: float) -> "Verdict":
        """A classifier's."""
        return cls(Identity(**{level: label}), confidence=confidence)

    def __str__(self) -> str:
        if not self.identity:
            return f"only {self.software}" if self.software else "nothing"
        return str(self.identity) + (f" {self.confidence:.0%}" if self.confidence else "")
