"""The start-up check for a device that skips its login for the gateway, as a peer on its LAN."""

import http.client
import re
from collections.abc import Iterator
from contextlib import closing, suppress

from bannerveil.banner import Banner
from bannerveil.core.address import Address
from bannerveil.core.tls import device_context

_ASKS_LOGIN = re.compile(rb"passw|log ?[io]n|sign ?in", re.I)
_STRANGER = "203.0.113.1"  # RFC 5737: only written into a header, and nobody's address


def trust_warnings(address: Address, first: Banner) -> Iterator[str]:
    is_page = first.protocol == "http" and first.head and first.head.status == 200
    is_shell = first.protocol == "telnet" and first.text.rstrip()[-1:] in ("#", "$", ">")
    if _ASKS_LOGIN.search(first.body) or not (is_page or is_shell):
        return
    advice = "give the gateway an address outside the subnet that it trusts, or use 'deny'"
    if is_page and _status_for_stranger(address) in (401, 403, 302, 303):
        yield f"{address} asks strangers for a login, but trusts the gateway; {advice}"
    else:
        yield f"{address} asked for no login; if it trusts its own network, {advice}"


def _status_for_stranger(address: Address) -> int:
    connection = (
        http.client.HTTPSConnection(address.host, address.port, timeout=5, context=device_context())
        if address.tls
        else http.client.HTTPConnection(address.host, address.port, timeout=5)
    )
    with suppress(OSError, http.client.HTTPException), closing(connection):
        connection.request("GET", address.path, headers={"X-Forwarded-For": _STRANGER})
        return connection.getresponse().status
    return 0
