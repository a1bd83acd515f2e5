"""What needs a real GPU: finding it, and compiling for it."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from numba import cuda

from amble.compiled import keyed_on_sources
from amble.errors import InputError
from amble.physics.voxel.gpu.episode import MAX_THREADS, STATIC_SHARED_BYTES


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


def ready(function: Callable[..., None], arguments: Sequence[Any]) -> Any:
    """As a kernel that may take all of `shared_bytes`. Numba has no call that asks for them."""
    from cuda.bindings import driver

    kernel = _kernel(function)
    compiled = kernel.compile(tuple(map(kernel.typeof_pyval, arguments)))
    which = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
    handle, gpu = compiled.library.get_cufunc().handle, cuda.get_current_device().id
    if (status := driver.cuKernelSetAttribute(which, shared_bytes(), handle, gpu)[0]) != 0:
        raise OSError(f"the GPU refused {shared_bytes()} bytes of shared memory: {status!r}")
    return kernel
