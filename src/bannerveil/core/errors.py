"""The errors that users meet. Each message says what, where, and what to do."""

from collections.abc import Callable

Notice = Callable[[str], None]
"""Is told, in one line, of something that was left out or could not be checked."""


class InputError(ValueError):
    """A file, an address, a setting or a device's reply that we cannot use."""


class DeviceError(OSError):
    """A device that could not be reached, or did not answer in its protocol."""


class MissingExtra(ImportError):
    """A feature whose optional dependencies are not installed."""

    def __init__(self, feature: str, extra: str = "learn") -> None:
        super().__init__(
            f"{feature} needs the '{extra}' extra: in the bannerveil folder, "
            f"run pip install '.[{extra}]'"
        )
