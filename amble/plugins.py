"""Users' own classes, which settings name as `module:Class`."""

import sys
from importlib import import_module
from inspect import isabstract
from pathlib import Path
from typing import Any, TypeVar

from amble.errors import InputError, canonical

Base = TypeVar("Base")

# Those that have been passed in or found, so that one defined in a function has a name too.
known: dict[str, type[Any]] = {}


def is_plugin(name: str) -> bool:
    return ":" in name


def needs_import(name: str) -> bool:
    return is_plugin(name) and name not in known and name.partition(":")[0] not in sys.modules


def name_of(choice: object) -> str:
    """How settings spell a built-in's name, a `module:Class`, or a class itself."""
    if isinstance(choice, type):
        name = f"{choice.__module__}:{choice.__name__}"
        known[name] = choice
        return name
    return str(choice).strip() if is_plugin(str(choice)) else canonical(choice)


def short_name(name: str) -> str:
    return name.rpartition(":")[2].lower()


def find(name: str, base: type[Base], may_import: bool = False) -> type[Base]:
    """The subclass of `base` that `name` stands for.

    Importing runs code, so a name that comes from a run's folder needs the user's word.
    """
    module, _, attribute = name.partition(":")
    found: Any = known.get(name)
    if found is None:
        if not all(part.isidentifier() for part in (*module.split("."), attribute)):
            raise InputError(f"{name!r} is not of the form module:Class")
        if needs_import(name):
            if not may_import:
                raise InputError(
                    f"this needs the class {name}, and importing it runs its code: "
                    "allow that with --trust, or import it first in Python"
                )
            _import(module)
        found = vars(sys.modules[module]).get(attribute)
    if found is None:
        raise InputError(f"module {module} has no class {attribute}")
    if not isinstance(found, type) or not issubclass(found, base):
        raise InputError(f"{name} is not a subclass of {base.__name__}")
    if isabstract(found):
        raise InputError(f"{name} must define {', '.join(sorted(found.__abstractmethods__))}")  # type: ignore[attr-defined]
    known[name] = found
    return found


def _import(module: str) -> None:
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # Last, so that no file there can stand in for a library.
    try:
        import_module(module)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"cannot import {module}: {error}") from None
