"""Numba decorators: `inline` for a kernel's parts, `kernel` for what Python calls."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def inline(function: Function) -> Function:
    """Compile into whichever kernel calls it. From Python it stays a plain function.

    It cannot allocate: counting references to its arrays would cost more than its arithmetic.
    """
    options = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    return cast(Function, register_jitable(**options)(function))


def keyed_on_sources(function: Function) -> Function:
    """Numba's cache sees edits to a kernel's own file only. It names its files after the
    function, so a digest of the other sources in that name covers the inlined parts too.
    """
    function.__qualname__ += "_" + _digest(function.__module__)
    return function


def kernel(function: Function) -> Function:
    """Compile without the GIL, and cache the machine code on disk."""
    compiler = njit(cache=True, nogil=True, error_model="numpy")
    return cast(Function, compiler(keyed_on_sources(function)))


@cache
def _digest(module: str) -> str:
    """Of the module's folder, and of every module of amble whose names it reaches."""
    reached, paths = [module], set(Path(inspect.getfile(sys.modules[module])).parent.glob("*.py"))
    for name in reached:
        paths.add(Path(inspect.getfile(sys.modules[name])))
        for value in vars(sys.modules[name]).values():
            home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
            if str(home).startswith("amble.") and home not in reached:
                reached.append(home)
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()[:12]
