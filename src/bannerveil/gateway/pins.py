"""The certificates that devices show to us, pinned at first contact."""

import hashlib
from pathlib import Path

from bannerveil.core.address import Address
from bannerveil.core.errors import DeviceError
from bannerveil.core.files import read_toml, write_atomically
from bannerveil.core.table import Table
from bannerveil.gateway.veils import make_state, state_file

FORMAT = 1


def check_pin(to: Address, state: Path, certificate: bytes) -> None:
    """Trust on first use. The file is read each time, so that deleting it is all it takes."""
    seen = hashlib.sha256(certificate).hexdigest()
    path = state_file(state, to.host, f"-{to.port}.pin.toml")
    if not path.exists():
        make_state(state)
        write_atomically(path, f'format = {FORMAT}\nsha256 = "{seen}"\n'.encode(), mode=0o600)
        return
    pin = Table(read_toml(path), str(path), ("format", "sha256"))
    if pin.get("format", 0) != FORMAT:
        raise pin.error("this pin is from another version of bannerveil; delete it")
    if pin.text("sha256").replace(":", "").lower() != seen:
        raise DeviceError(
            f"the certificate of {to} has changed (its SHA-256 is now {seen}); "
            f"if you expected that, accept it by deleting {path}"
        )
