"""Work for another machine, packed so that unpickling it does it.

A Dask scheduler unpickles the tasks that pass through it. Each of ours is just `pickle.loads` and
some bytes, so the scheduler needs no amble.
"""

import hashlib
import pickle
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle

from amble import plugins
from amble.errors import InputError

# As text, since it must also run where amble is old or missing.
IDENTITY = (
    "'amble %s on Python %d.%d'"
    " % (__import__('amble').__version__, *__import__('sys').version_info[:2])"
)
OURS: str = eval(IDENTITY)
_MOST_KEPT = 16
_received: dict[bytes, dict[str, Any]] = {}  # On a worker: users' code, by its digest.


class Code(NamedTuple):
    """Users' classes and functions, pickled. `data` is left out for workers that have them."""

    digest: bytes
    data: bytes | None

    def brief(self) -> "Code":
        return self._replace(data=None) if self.data else self


class Reply(NamedTuple):
    outcomes: list[Any]
    wall_s: float
    cpu_s: float


def _is_the_users(name: str, module: ModuleType) -> bool:
    """Whether it is a Python file that no installer put there."""
    if not isinstance(module, ModuleType) or name.partition(".")[0] == "amble":
        return False
    file = Path(vars(module).get("__file__") or "")
    installed = {"site-packages", "dist-packages"} & set(file.parts)
    standard = file.is_relative_to(sysconfig.get_path("stdlib"))
    return file.suffix == ".py" and module.__name__ == name and not installed and not standard


def _by_value(things: dict[str, Any]) -> bytes:
    """With what they use of the user's modules. Installed libraries go by name."""
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as registry:
        for name, module in list(sys.modules.items()):
            if name not in registered and _is_the_users(name, module):
                cloudpickle.register_pickle_by_value(module)
                registry.callback(cloudpickle.unregister_pickle_by_value, module)
        return bytes(cloudpickle.dumps(things))


def code_of(names: Iterable[str]) -> Code:
    things = {name: plugins.known[name] for name in sorted(names)}
    try:
        data = _by_value(things) if things else b""
    except (TypeError, ValueError, pickle.PicklingError):
        try:  # What uses a lock or a C library, say, can still be imported there by its name.
            data = cloudpickle.dumps(things)
        except (TypeError, ValueError, pickle.PicklingError) as error:
            raise InputError(f"cannot send {', '.join(things)} to a worker: {error}") from None
    return Code(hashlib.sha256(data).digest(), data)


def _unpacked(code: Code) -> dict[str, Any] | None:
    if (things := _received.get(code.digest)) is None and code.data is not None:
        try:
            things = pickle.loads(code.data) if code.data else {}
        except (ImportError, AttributeError) as error:
            raise InputError(f"a worker cannot load your task or fitness: {error}") from None
        for oldest in list(_received)[:-_MOST_KEPT]:
            _received.pop(oldest, None)
        _received[code.digest] = things
    return things


def work(sender: str, digest: bytes, data: bytes | None, job: bytes) -> bytes | None:
    """On a worker: a pickled `Reply`, or None if it must be sent the code."""
    if sender != OURS:
        raise InputError(f"a worker has {OURS}, and this machine has {sender}")
    if (things := _unpacked(Code(digest, data))) is None:
        return None
    with plugins.lent(things):
        function, items = pickle.loads(job)
        wall_zero, cpu_zero = time.perf_counter(), time.thread_time()
        outcomes = function(items)
    wall_s, cpu_s = time.perf_counter() - wall_zero, time.thread_time() - cpu_zero
    return pickle.dumps(Reply(outcomes, wall_s, cpu_s))


class _Call:
    def __init__(self, *arguments: object) -> None:
        self._arguments = arguments

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return work, self._arguments


def parcel(code: Code, function: Callable[[Any], list[Any]], items: Sequence[Any]) -> bytes:
    # Protocol 5 keeps arrays read-only, so that Numba needs no second version of each kernel.
    return pickle.dumps(_Call(OURS, *code, pickle.dumps((function, items), protocol=5)))
