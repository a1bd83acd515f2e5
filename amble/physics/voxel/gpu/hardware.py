"""What needs a real GPU: finding it, and compiling for it."""

import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from numba import cuda

from amble.compiled import keyed_on_sources
from amble.errors import InputError
from amble.physics.voxel.gpu.episode import MAX_THREADS, STATIC_SHARED_BYTES

_STARTING = threading.Lock()


def require_gpu() -> None:
    if not cuda.is_available():
        raise InputError("device cuda needs an NVIDIA GPU and its driver, and none was found")


def shared_bytes() -> int:
    """The most that a block can have for its body."""
    return int(cuda.get_current_device().MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) - STATIC_SHARED_BYTES


@cache
def _kernel(function: Callable[..., None]) -> Any:
    compiler = cuda.jit(fastmath=True, cache=True, launch_bounds=MAX_THREADS)
    return compiler(keyed_on_sources(function))


def _allow_shared(kernel: Any, arguments: Sequence[Any]) -> None:
    """A kernel must ask for more than 48 KiB, and Numba has no call for that."""
    from cuda.bindings import driver

    compiled = kernel.compile(tuple(map(kernel.typeof_pyval, arguments)))
    which = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
    handle, gpu = compiled.library.get_cufunc().handle, cuda.get_current_device().id
    if (status := driver.cuKernelSetAttribute(which, shared_bytes(), handle, gpu)[0]) != 0:
        raise OSError(f"the GPU refused {shared_bytes()} bytes of shared memory: {status!r}")


def start(function: Callable[..., None], shape: tuple[Any, ...], arguments: Sequence[Any]) -> None:
    """`shape` is the blocks, the threads in each, the stream, and each block's shared bytes."""
    with _STARTING, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Grid size")  # A small population is no mistake.
        kernel = _kernel(function)
        if not kernel.overloads:
            _allow_shared(kernel, arguments)
        kernel[shape](*arguments)
