"""The child process that plans veils, so that the gateway itself never loads a scanner.

It reads a JSON list of orders, and writes one line of JSON for each as it is done.
"""

import json
import socket
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bannerveil.audit import audit
from bannerveil.banner import Banner
from bannerveil.capture import capture
from bannerveil.core.address import Address
from bannerveil.core.errors import DeviceError, InputError
from bannerveil.core.tls import device_context
from bannerveil.gateway.pins import check_pin
from bannerveil.gateway.trust import trust_warnings
from bannerveil.gateway.veils import Order, Seen, planned_veil
from bannerveil.planner import plan
from bannerveil.relay.watch import words
from bannerveil.veil import Veil

_HOSTS_AT_ONCE, _OLD_WORDS = 32, 10_000


class _Captured(NamedTuple):
    banners: dict[str, list[Banner]]
    unreachable: dict[str, str]
    warnings: list[str]


def _capture(order: Order) -> _Captured:
    captured = _Captured({}, {}, [])
    for text in order.addresses:
        try:
            _pin(address := Address.parse(text), Path(order.state))
            banners = capture(address)
        except (DeviceError, InputError) as error:
            captured.unreachable[text] = str(error)
        else:
            captured.banners[text] = banners
            captured.warnings.extend(trust_warnings(address, banners[0]))
    return captured


def _pin(address: Address, state: Path) -> None:
    """This is the first contact. If it fails, capturing will say why."""
    certificate = None
    if address.tls:
        with (
            suppress(OSError),
            socket.create_connection((address.host, address.port), 10) as peer,
            device_context().wrap_socket(peer, server_hostname=address.host) as secure,
        ):
            certificate = secure.getpeercert(binary_form=True)
    if certificate:
        check_pin(address, state, certificate)


def _plan(order: Order, banners: list[Banner]) -> Veil:
    decoy = order.decoy or None
    return plan(banners, look=order.look, names=order.names, keep=order.keep, decoy=decoy)


def _fulfil(order: Order, captured: _Captured) -> dict[str, object]:
    """Raises InputError for a fault in the settings or the state folder, but not in the device."""
    banners = [banner for service in captured.banners.values() for banner in service]
    outcome: dict[str, object] = {"unreachable": captured.unreachable}
    if not banners:
        return outcome
    seen = Seen.load(order)
    old = planned_veil(order) if order.path.exists() else None
    first_time = not set(captured.banners) <= set(seen.paths)
    try:
        stale = old is None or first_time or audit(banners, old, ()).stale
        veil = _merged(old, _plan(order, banners)) if stale else None
        leaks = [*_leaks(order, captured.banners, veil)] if veil else []
    except Exception as error:
        _plan(order, [Banner.parse(b"220 Ready\r\n")])  # fails too if the settings are at fault
        return {"unreachable": dict.fromkeys(order.addresses, f"cannot plan {order.host}: {error}")}
    if veil:
        veil.save(order.path)
        outcome["new"] = len(veil.edits) - len(old.edits if old else ())
        outcome["notes"] = [*(captured.warnings if first_time else ()), *leaks]
    known = {word.decode() for banner in banners for word in words(banner.data)}
    paths = {url: [banner.path for banner in got] for url, got in captured.banners.items()}
    Seen(seen.paths | paths, sorted(known.union(seen.words[:_OLD_WORDS]))).save(order)
    return outcome


def _merged(old: Veil | None, new: Veil) -> Veil:
    """The old names stay: pages behind the login may still hold them."""
    if old is None:
        return new
    known = {(edit.word, edit.action, edit.places) for edit in old.edits}
    edits = [edit for edit in new.edits if (edit.word, edit.action, edit.places) not in known]
    hashed, spared = sorted({*old.hashed, *new.hashed}), sorted({*old.spared, *new.spared})
    return replace(old, edits=(*old.edits, *edits), hashed=tuple(hashed), spared=tuple(spared))


def _leaks(order: Order, services: dict[str, list[Banner]], veil: Veil) -> Iterator[str]:
    for address, banners in services.items():
        found = audit([banner for banner in banners if not banner.unchangeable], veil, ()).leaks
        stands_in = address in order.logs_in
        if leaks := [leak for leak in found if not (stands_in and "Digest" in leak.reason)]:
            more = f"; 'bannerveil plan {address}' lists the other leaks" * (len(leaks) > 1)
            yield f"{address} still shows {leaks[0].word!a}: {leaks[0].reason}{more}"


def main() -> None:
    wanted = [Order(**given) for given in json.load(sys.stdin)]
    with ThreadPoolExecutor(_HOSTS_AT_ONCE) as pool:
        by_host = {order.host: order for order in wanted}
        captures = {pool.submit(_capture, order): host for host, order in by_host.items()}
        for future in as_completed(captures):
            for index, order in enumerate(wanted):
                if order.host == captures[future]:
                    try:
                        outcome = _fulfil(order, future.result())
                    except InputError as error:
                        outcome = {"error": str(error)}
                    sys.stdout.write(json.dumps({"order": index, **outcome}) + "\n")
                    sys.stdout.flush()


if __name__ == "__main__":
    main()
