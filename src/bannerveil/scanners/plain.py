"""Rules in our plain form, pattern to label: regular expressions and keyword strings."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from bannerveil.banner import Banner
from bannerveil.core.errors import InputError
from bannerveil.core.files import read_text, write_atomically
from bannerveil.core.identity import LEVELS, Identity, Verdict
from bannerveil.core.protocol import PROTOCOLS
from bannerveil.core.table import Table, suggestion
from bannerveil.scanners.fields import whole_text
from bannerveil.scanners.labels import combined
from bannerveil.scanners.patterns.index import Index
from bannerveil.scanners.patterns.pattern import Found, Pattern

FORMAT = 1

_KEYS = ("pattern", "keyword", *LEVELS, "software", "protocol", "example")
_CAPTURE = re.compile(r"\$(\d)")


@dataclass(frozen=True, slots=True)
class Rule:
    """Either a `pattern` or a `keyword`, and what it shows. Labels may hold $1 to $9."""

    identity: Identity
    pattern: str = ""
    keyword: str = ""
    """Text to find as whole words, in any letter case."""
    software: str = ""
    protocol: str = ""
    """Empty means any."""
    example: str = ""

    def compiled(self, where: str) -> Pattern:
        if self.pattern:
            return Pattern(self.pattern, "", where)
        before = "(?<![a-z0-9])" if self.keyword[0].isalnum() else ""
        after = "(?![a-z0-9])" if self.keyword[-1].isalnum() else ""
        # Our letter case is ASCII's, so the other alphabets' is spelt out.
        letters = (
            f"[{c.lower()}{c.upper()}]" if c > "~" and c.lower() != c.upper() else re.escape(c)
            for c in self.keyword
        )
        return Pattern(before + "".join(letters) + after, "i", where)

    def verdict(self, found: Found) -> Verdict:
        def filled(label: str | None) -> str | None:
            return _CAPTURE.sub(lambda n: found.group(int(n[1])), label or "").strip() or None

        identity = Identity(*(filled(self.identity.at(level)) for level in LEVELS))
        evidence = tuple(found.evidence()) if self.pattern else (found.text,)
        return Verdict(identity, filled(self.software), evidence)


class PlainScanner:
    """Every rule that matches counts as evidence, and the earliest gives the labels."""

    def __init__(self, rules: Iterable[Rule], name: str = "rules") -> None:
        self.name = name
        self.rules = list(rules)
        self.patterns = [r.compiled(f"{name}, rule {n}") for n, r in enumerate(self.rules, 1)]

    @classmethod
    def load(cls, path: Path) -> "PlainScanner":
        try:
            document = json.loads(read_text(path))
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON: {error}") from error
        scanner = cls(read_rules(document, str(path)), path.name)
        for rule, pattern in zip(scanner.rules, scanner.patterns, strict=True):
            if rule.pattern:
                pattern.check()
        return scanner

    def identify(self, banners: Sequence[Banner]) -> list[Verdict]:
        return [combined(list(self.verdicts(b.protocol, whole_text(b)))) for b in banners]

    def verdicts(self, protocol: str, text: str) -> Iterator[Verdict]:
        for number, found in self._index.matches(text):
            if self.rules[number].protocol in ("", protocol):
                yield self.rules[number].verdict(found)

    @cached_property
    def _index(self) -> Index:
        return Index(self.patterns)


def write_rules(path: Path, rules: Iterable[Rule]) -> None:
    """Save rules, one to a line, for `load_rules`."""
    rows = (asdict(rule) | asdict(rule.identity) for rule in rules)
    lines = ",\n".join(json.dumps({key: row[key] for key in _KEYS if row[key]}) for row in rows)
    write_atomically(path, f'{{"format": {FORMAT}, "rules": [\n{lines}\n]}}\n'.encode())


def read_rules(document: object, where: str) -> list[Rule]:
    """From {"format": 1, "rules": [...]}, from the list alone, or from {pattern: label}."""
    if isinstance(document, dict) and "rules" in map(str.lower, document):
        table = Table(document, where, ("format", "rules"))
        if table.get("format", FORMAT) != FORMAT:
            raise table.error(f"these rules are not in format {FORMAT}; upgrade bannerveil")
        document = table.raw("rules")
    if isinstance(document, dict):
        document = [
            {"pattern": pattern} | (label if isinstance(label, dict) else {"product": label})
            for pattern, label in document.items()
        ]
    if not isinstance(document, list) or not document:
        raise InputError(f'{where} holds no rules; write {{"PATTERN": {{"vendor": "NAME"}}}}')
    return [_rule(values, f"{where}, rule {n}") for n, values in enumerate(document, 1)]


def _rule(values: object, where: str) -> Rule:
    if isinstance(values, dict):
        values = {key: value for key, value in values.items() if value is not None}
    table = Table(values, where, _KEYS)
    identity = Identity(*(table.text(level, "") or None for level in LEVELS))
    pattern, keyword = table.get("pattern", ""), table.get("keyword", "").strip()
    software, protocol = table.text("software", ""), table.text("protocol", "").lower()
    if bool(pattern) == bool(keyword):
        raise table.error("give either a 'pattern' or a 'keyword'")
    if not identity and not software:
        raise table.error("it names nothing; add a 'type', 'vendor', 'product' or 'software'")
    if protocol and protocol not in PROTOCOLS:
        raise table.error(f"unknown protocol {protocol!a}; {suggestion(protocol, PROTOCOLS)}")
    return Rule(identity, pattern, keyword, software, protocol, table.get("example", ""))
