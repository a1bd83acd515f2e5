"""NumPy's .npy and .npz: a body, with per-voxel properties or EvoGym's connections."""

import math
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from amble.creatures.robots.evogym import from_arrays
from amble.creatures.robots.reading import MAX_CELLS, Reading, RobotFile
from amble.creatures.voxel import PROPERTY_RANGES, VoxelCreature
from amble.errors import InputError, unknown_name
from amble.files import replacing

MAX_NPZ_BYTES, MAX_ARRAYS = 32 * 2**20, 16
_BROKEN = (ValueError, OSError, TokenError, SyntaxError, OverflowError, TypeError)
_BROKEN_ZIP = (*_BROKEN, BadZipFile, zlib.error, EOFError, RuntimeError)


def read_array(path: Path) -> NDArray[Any]:
    """Mapped, not read, so that its shape can be refused before its size matters."""
    try:
        return np.asarray(npy.open_memmap(path, mode="r"))
    except _BROKEN as error:
        raise InputError(f"{error!s:.200}") from None


def _member(archive: ZipFile, entry: ZipInfo) -> NDArray[Any]:
    """NumPy would set aside whatever size the header declares."""
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InputError("it is not compressed as NumPy does it")
    with archive.open(entry) as file:
        if npy.read_magic(file) != (1, 0):
            raise InputError("an array's header is too long")
        shape, _, kind = npy.read_array_header_1_0(file)
        if kind.kind not in "iuf" or not 0 <= math.prod(shape) <= MAX_CELLS:
            raise InputError(
                f"an array must hold at most {MAX_CELLS:,} numbers, got {kind} of shape {shape}"
            )
        file.seek(0)
        return npy.read_array(file)


def _read_npz(path: Path) -> dict[str, NDArray[Any]]:
    try:
        if (size := path.stat().st_size) <= MAX_NPZ_BYTES:
            with ZipFile(path) as archive:
                entries = archive.infolist()
                size = sum(entry.file_size for entry in entries)
                if size <= MAX_NPZ_BYTES and len(entries) <= MAX_ARRAYS:
                    return {e.filename.removesuffix(".npy"): _member(archive, e) for e in entries}
    except _BROKEN_ZIP as error:
        raise InputError(f"{error!s:.200}" or "cut short") from None
    raise InputError(
        f"over the limit of {MAX_ARRAYS} arrays or {MAX_NPZ_BYTES // 2**20} MiB unpacked"
    )


def _from_one(array: NDArray[Any], format_name: str, file: RobotFile) -> Reading:
    if array.ndim == 2 and array.dtype.kind in "iuf":
        return from_arrays(array, None, file.depth)
    return Reading.of(format_name, VoxelCreature(array))


def read_npy(file: RobotFile) -> Reading:
    return _from_one(read_array(file.path), "npy", file)


def read_npz(file: RobotFile) -> Reading:
    arrays: dict[str, Any] = _read_npz(file.path)
    if "materials" in arrays:
        for name in arrays.keys() - {"materials", *PROPERTY_RANGES}:
            raise InputError(unknown_name("array", name[:40], PROPERTY_RANGES))
        return Reading.of("npz", VoxelCreature(**arrays))
    if len(arrays) == 1:
        return _from_one(next(iter(arrays.values())), "npz", file)
    if arrays.keys() == {"arr_0", "arr_1"} and arrays["arr_0"].ndim == 2:
        return from_arrays(arrays["arr_0"], arrays["arr_1"], file.depth)
    raise InputError("expected one array, an array named materials, or EvoGym's arr_0 and arr_1")


def write_npy(creature: VoxelCreature, path: Path) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.save(file, creature.materials)


def write_npz(creature: VoxelCreature, path: Path) -> None:
    arrays: dict[str, Any] = {"materials": creature.materials, **creature.properties}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **arrays)
