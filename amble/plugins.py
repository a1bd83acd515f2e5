"""Users' own classes and functions, which settings name as `module:name`."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from inspect import isabstract
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from amble.errors import InputError, canonical

Base = TypeVar("Base")

# Those that have been passed in or found, so that one defined in a function has a name too.
known: dict[str, Any] = {}
_NAMELESS = "#"  # It marks a function that no module holds, such as a lambda.
_lent: ContextVar[Mapping[str, Any]] = ContextVar("lent")


@contextmanager
def lent(things: Mapping[str, Any]) -> Iterator[None]:
    """Know these in this thread alone: a cluster's worker serves users whose names may clash."""
    token = _lent.set(things)
    try:
        yield
    finally:
        _lent.reset(token)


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
    return re.sub(r"[\w.]*:", "", name).lower()


def _held(name: str, kind: str, may_import: bool) -> Any:
    module, _, attribute = name.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), attribute)):
        raise InputError(f"{name!r} is not of the form module:{kind.replace('class', 'Class')}")
    if needs_import(name):
        if not may_import:
            raise InputError(
                f"this needs the class {name}, and importing it runs its code: "
                "allow that with --trust, or import it first in Python"
            )
        _import(module)
    if (found := vars(sys.modules[module]).get(attribute)) is None:
        raise InputError(f"module {module} has no {kind} {attribute}")
    return found


def find(name: str, base: type[Base], may_import: bool = False) -> type[Base]:
    """The subclass of `base` that `name` stands for.

    Importing runs code, so a name that comes from a run's folder needs the user's word.
    """
    found = _lent.get({}).get(name) or known.get(name) or _held(name, "class", may_import)
    if not isinstance(found, type) or not issubclass(found, base):
        hint = "; a plain function is given as fitness" * is_function(found)
        raise InputError(f"{name} is not a subclass of {base.__name__}{hint}")
    if isabstract(found):
        raise InputError(f"{name} must define {', '.join(sorted(found.__abstractmethods__))}")  # type: ignore[attr-defined]
    known[name] = found
    return found


def is_function(value: object) -> bool:
    return callable(value) and not isinstance(value, type)


def _own_name(function: object) -> str | None:
    """`module:name`, if that is where it was defined and where it still is."""
    module, name = (str(getattr(function, key, "")) for key in ("__module__", "__name__"))
    return f"{module}:{name}" if getattr(sys.modules.get(module), name, None) is function else None


def function_name(choice: object) -> str:
    """How settings spell a `module:function`, or a function itself."""
    if isinstance(choice, str):
        return choice.strip()
    if not is_function(choice):
        raise InputError(f"fitness takes a function, or its module:function, got {choice!r:.60}")
    name = _own_name(choice) or next((key for key in known if known[key] is choice), None)
    # Two lambdas must not share a name, or one's run could be resumed with the other.
    label = getattr(choice, "__name__", type(choice).__name__).strip("<>")
    name = name or f"local:{label}{_NAMELESS}{uuid4().hex[:8]}"
    known[name] = choice
    return name


def find_function(name: str, may_import: bool = False) -> Callable[..., Any]:
    """Without the user's word, only one that they passed in, or defined in their own script.

    It is not enough that its module is loaded, as it is for a class: a folder could name `exec`.
    """
    if name in _lent.get({}):
        return _lent.get()[name]  # type: ignore[no-any-return]
    if name not in known:
        if _NAMELESS in name:
            raise InputError(
                f"the fitness {name} lasted only as long as its program: to resume a run in "
                "another, define its fitness with def, at the top level of a file"
            )
        in_script = getattr(sys.modules["__main__"], name.removeprefix("__main__:"), None)
        if not may_import and _own_name(in_script) != name:
            raise InputError(
                f"this needs the function {name}, and importing it runs its code: "
                "allow that with --trust, or trust=True in Python"
            )
        known[name] = _held(name, "function", may_import)
    if not is_function(function := known[name]):
        raise InputError(f"{name} is not a function")
    return function  # type: ignore[no-any-return]


def _import(module: str) -> None:
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # Last, so that no file there can stand in for a library.
    try:
        import_module(module)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"cannot import {module}: {error}") from None
