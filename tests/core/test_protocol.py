"""What must hold for every row of the table of protocols."""

import pytest

from bannerveil import Banner, Edit, Veil
from bannerveil.core.address import PORTS, Address
from bannerveil.core.protocol import PROTOCOLS, Traits, known_protocol
from bannerveil.relay.relay import Relay, relay_for


@pytest.mark.parametrize("name", [name for name, t in PROTOCOLS.items() if not t.unchangeable])
def test_a_protocol_that_we_veil_has_an_address_and_a_relay(name):
    assert Address.parse(f"{name}://192.0.2.1").port == PROTOCOLS[name].port
    assert issubclass(relay_for(name), Relay)


@pytest.mark.parametrize("scheme", PORTS)
def test_a_scheme_names_its_protocol(scheme):
    address = Address.parse(f"{scheme}://192.0.2.1")
    assert known_protocol(scheme) == address.protocol
    assert address.tls == (address.port == PROTOCOLS[address.protocol].tls_port)


def test_one_row_is_enough_to_read_and_veil_a_protocol_of_lines(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "pop3", Traits(110, rb"\+OK", rb"\n", r"(?m)^\+OK"))
    banner = Banner.parse(b"+OK Acme mail\r\n")
    assert banner.protocol == "pop3"
    assert bytes(Veil((Edit("Acme"), Edit("OK"))).apply(banner)) == b"+OK  mail\r\n"


def test_a_name_after_a_bare_return_in_an_ftp_reply_is_veiled():
    assert b"Acme" not in Veil((Edit("Acme"),)).rewriter.lines("ftp", b"230 Hello\rAcme\r\n")
