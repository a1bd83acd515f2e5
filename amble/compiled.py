"""Numba decorators: `inline` for a kernel's parts, `kernel` for what Python calls; and calls by
address.
"""

import ctypes
import hashlib
import inspect
import logging
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
from llvmlite import ir
from numba import cfunc, njit, types
from numba.core import event
from numba.extending import intrinsic, register_jitable

COMPILING = "Compiling for this processor, which takes up to half a minute. Later runs reuse it."
_kept: list[Any] = []  # An address is good only while its function lives.
Function = TypeVar("Function", bound=Callable[..., Any])


class _Announcer(event.Listener):
    """Says why nothing is happening, the first time that a kernel is not found on disk."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].__module__.startswith("amble."):
            self.said = True
            logging.getLogger("amble").warning(COMPILING)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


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


def pointed_to(function: Callable[..., None], signature: Any) -> int:
    """Compile now, cached on disk, and return an address for `caller(signature)`."""
    compiler = cfunc(signature, cache=True, error_model="numpy", _nrt=False)
    _kept.append(compiler(keyed_on_sources(function)))
    return int(_kept[-1].address)


def caller(signature: Any) -> Any:
    """For kernels: `call(address, arguments)`, with the arguments as a tuple."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        kinds = [context.get_value_type(kind) for kind in signature.args]
        result = context.get_value_type(types.none)
        function = builder.inttoptr(args[0], ir.FunctionType(result, kinds).as_pointer())
        builder.call(function, [builder.extract_value(args[1], i) for i in range(len(kinds))])

    typed = types.void(types.intp, types.Tuple(signature.args))
    return intrinsic(lambda _, address, arguments: (typed, generate))


def external(name: str, function: Any, result: Any, words: int, *more: Any) -> Any:
    """A C function, linked by name, since an address in a kernel would keep it off the disk."""
    llvm.add_symbol(f"amble_{name}", ctypes.cast(function, ctypes.c_void_p).value)
    return types.ExternalFunction(f"amble_{name}", result(*[types.intp] * words, *more))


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
