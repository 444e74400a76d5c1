"""Nmap's version detection, from its own nmap-service-probes file.

The format is in https://nmap.org/book/vscan-fileformat.html.
"""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bannerveil.banner import Banner
from bannerveil.core.errors import InputError
from bannerveil.core.files import read_bytes
from bannerveil.core.identity import Verdict
from bannerveil.core.protocol import PROTOCOLS
from bannerveil.scanners.labels import device
from bannerveil.scanners.patterns.index import Index
from bannerveil.scanners.patterns.pattern import Found, Pattern

FILE_NAME = "nmap-service-probes"
MAX_READ = 0x8FFFF
"""The most that Nmap takes from a socket at once."""

_GREETING = ("NULL", "GenericLines", "Help")
_ERRORS = ("GenericLines", "HTTPOptions", "RTSPRequest", "FourOhFourRequest", "SIPOptions", "Help")
PROBES = {
    "http": ("GetRequest", "NULL", *_ERRORS),
    "rtsp": ("RTSPRequest", "GetRequest", "NULL", *_ERRORS),
    "ftp": (*_GREETING, "GetRequest", "SMBProgNeg"),
    "telnet": (*_GREETING, "GetRequest", "tn3270"),
    "ssh": _GREETING,
}
"""The probes that can draw each kind of banner, the likeliest first."""

_FIELD = re.compile(r"(?:^|\s)([pvihod]|cpe:)([^\w\s])(.*?)\2")
_VARIABLE = re.compile(r'\$(?:(\d)|(P|I|SUBST)\((\d)(?:,\s*"([^"]*)")?(?:,\s*"([^"]*)")?\))')
_UNPRINTABLE = re.compile(r"[^ -~]")


@dataclass(frozen=True, slots=True)
class Service:
    """What `nmap -sV` prints for a port."""

    name: str
    product: str = ""
    version: str = ""
    info: str = ""
    type: str = ""
    cpes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        hardware = next((cpe for cpe in self.cpes if cpe.startswith("h:")), "")
        _, vendor, product, *_ = f"{hardware}::".replace("_", " ").split(":")
        identity = device(self.type, vendor, product, f"{self.product}; {self.info}")
        if not identity:
            return Verdict(software=f"{self.product} {self.version}".strip() or None)
        if not identity.vendor:
            identity = replace(identity, product=self.product or None)
        return Verdict(identity)


@dataclass(slots=True)
class Rule:
    probe: str
    service: str
    soft: bool
    pattern: Pattern
    template: str

    def reports(self, found: Found) -> Service:
        fields = [
            (key, _VARIABLE.sub(lambda variable: _value(variable, found), text))
            for key, _, text in _FIELD.findall(self.template)
        ]
        cpes = tuple(text for key, text in fields if key == "cpe:")
        product, version, info, kind = (dict(fields).get(key, "") for key in "pvid")
        return Service(self.service, product, version, info, kind, cpes)


class NmapScanner:
    name = "nmap"

    def __init__(self, path: Path) -> None:
        self.rules = list(_rules(path))
        self._indexed: dict[str, tuple[list[Rule], Index]] = {}
        if not self.rules:
            raise InputError(f"{path} holds no 'match' line; give Nmap's {FILE_NAME} file")

    def identify(self, banners: Sequence[Banner]) -> list[Verdict]:
        return [self._verdict(banner) for banner in banners]

    def service(self, banner: Banner) -> Service | None:
        match = self._match(banner)
        return match[0].reports(match[1]) if match else None

    def _verdict(self, banner: Banner) -> Verdict:
        if not (match := self._match(banner)):
            return Verdict()
        rule, found = match
        verdict = rule.reports(found).verdict
        evidence = (text.encode("latin-1").decode(errors="replace") for text in found.evidence())
        return Verdict(verdict.identity, verdict.software, tuple(dict.fromkeys(evidence)))

    def _match(self, banner: Banner) -> tuple[Rule, Found] | None:
        """Each probe stops at its first match. After a soft one, the next probe is tried."""
        rules, index = self.indexed(banner.protocol)
        soft: tuple[Rule, Found] | None = None
        answered = set()
        for number, found in index.matches(banner.data[:MAX_READ].decode("latin-1")):
            rule = rules[number]
            if rule.probe not in answered:
                if not rule.soft:
                    return rule, found
                soft = soft or (rule, found)
                answered.add(rule.probe)
        return soft

    def indexed(self, protocol: str) -> tuple[list[Rule], Index]:
        """The rules that a banner meets, in their order."""
        if protocol not in self._indexed:
            probes = dict.fromkeys(
                PROBES.get(protocol, _GREETING * bool(PROTOCOLS[protocol].greeting))
            )
            rules = [rule for probe in probes for rule in self.rules if rule.probe == probe]
            self._indexed[protocol] = rules, Index([rule.pattern for rule in rules])
        return self._indexed[protocol]


def installed_probes() -> Path | None:
    """The file that this machine's Nmap would read: https://nmap.org/book/data-files.html."""
    folders = [os.environ.get("NMAPDIR"), os.path.expanduser("~/.nmap")]  # noqa: PTH111
    if program := shutil.which("nmap"):
        home = Path(program).resolve().parent
        folders += [str(home), str(home.parent / "share/nmap")]
    folders += ["/usr/local/share/nmap", "/usr/share/nmap"]
    paths = (Path(folder, FILE_NAME) for folder in folders if folder)
    return next((path for path in paths if os.access(path, os.R_OK)), None)


def _rules(path: Path) -> Iterator[Rule]:
    probe, where = "", f"{path}, line "
    text = read_bytes(path).removeprefix(b"\xef\xbb\xbf").decode("latin-1")
    for number, line in enumerate(text.split("\n"), 1):
        match line.split(None, 2):
            case ["match" | "softmatch" as kind, service, rest] if probe:
                source, closed, rest = rest[2:].partition(rest[1:2] or " ")
                if not closed:
                    raise InputError(f"{where}{number}: expected 'match SERVICE m|PATTERN|'")
                template = rest.lstrip("is")
                pattern = Pattern(source, rest[: len(rest) - len(template)], f"{where}{number}")
                yield Rule(probe, service, kind == "softmatch", pattern, template)
            case ["Probe", transport, rest]:
                probe = rest.split()[0] if transport == "TCP" else ""


def _value(variable: re.Match[str], found: Found) -> str:
    plain, function, number, first, second = variable.groups("")
    text = found.group(int(plain or number))
    if function == "P":
        return _UNPRINTABLE.sub("", text)
    if function == "I":
        return str(int.from_bytes(text[:8].encode("latin-1"), "big" if first == ">" else "little"))
    if function == "SUBST":
        text = text.replace(first.replace(r"\r", "\r").replace(r"\n", "\n"), second)
    return text
