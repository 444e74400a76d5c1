"""The protocols that we read. One that we also veil has a relay of its name, in `relay/`."""

from typing import NamedTuple

from bannerveil.core.errors import InputError
from bannerveil.core.table import suggestion


class Traits(NamedTuple):
    """`opening`, `greeting` and `kept` are regular expressions."""

    port: int
    opening: bytes = b""
    """How a banner starts. Without it, the protocol is read only from files that name it."""
    greeting: bytes = b""
    """Where the device speaks first: found once it has said all that it will."""
    kept: str = ""
    """What clients act on in a line of text. The rest is free, and a group marks data."""
    tls_port: int = 0
    unchangeable: str = ""
    """Why no veil can change it, and the remedy."""


PROTOCOLS = {
    "http": Traits(
        80,
        rb"(?i)\s*(?:HTTP/[\d.]+\s+\d{3}|(?:\xef\xbb\xbf)?\s*<)|\xff\xfe<|\xfe\xff\0<",
        tls_port=443,
    ),
    "ftp": Traits(
        21,
        rb"[1-5]\d\d[ -]",
        greeting=rb"(?m)^\d{3}(?: .*)?\r?\n",
        kept=r"(?m)^(?:213|227|229|257)[ -]?(.*)|^\d{3}[ -]?",
        tls_port=990,
    ),
    "rtsp": Traits(554, rb"\s*RTSP/\d"),
    "ssh": Traits(
        22,
        rb"SSH-\d",
        greeting=rb"(?m)^SSH-.*\n",
        unchangeable="the SSH line is part of the key exchange: close the port, or use a jump host",
    ),
    "telnet": Traits(
        23,
        rb"(?is)\xff[\xfa-\xfe]|.*(?:login|user ?name|password) ?:\s*\Z",
        greeting=rb"[:>#$][ \r\n\0]*\Z",
        # Terminal control sequences, and the prompts that login scripts wait for.
        kept=r"(?i)\x1b(?:\[[0-?]*[ -/]*[@-~]|[()]?[0-~])"
        r"|(?:login|user ?(?:name)?|pass(?:word|code)) ?:",
    ),
    "tls": Traits(
        0,
        unchangeable="the device's certificate is signed: "
        "serve https:// through the gateway, with ours",
    ),
    "snmp": Traits(
        161, unchangeable="SNMP does not pass through the gateway: close UDP port 161 to outsiders"
    ),
}


def known_protocol(name: str) -> str | None:
    """The protocol of a scheme, or of a tool's name such as `https-alt`, if we read it."""
    name = name.strip().lower().partition("-")[0].replace("ssl", "tls")
    if (plain := name.removesuffix("s")) in PROTOCOLS and PROTOCOLS[plain].tls_port:
        return plain
    return name if name in PROTOCOLS else None


def protocol_named(name: str) -> str:
    if protocol := known_protocol(name):
        return protocol
    raise InputError(f"unknown protocol {name!a}; {suggestion(name, PROTOCOLS)}")
