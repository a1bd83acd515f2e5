"""Libraries that a plain install leaves out."""

from importlib import import_module
from types import ModuleType

from amble.errors import InputError


def require(module: str, extra: str, user: str) -> ModuleType:
    """Import `module`, which `user` needs and amble's `extra` installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"{user} needs {error.name}: install amble with its {extra} extra, "
            f'as in: pip install ".[{extra}]"'
        ) from None
