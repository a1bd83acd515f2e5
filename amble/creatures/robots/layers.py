"""The layers of a `Structure`: its cells in each coding, and its per-voxel numbers."""

import zlib
from base64 import b64decode
from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from amble.errors import InputError, concerning

Shape = tuple[int, ...]
Decoder = Callable[[str, int], NDArray[Any]]  # A layer's text, and the cells that it should hold.
FIRST_CODE = ord("0")


def _characters(text: str, _: int) -> NDArray[Any]:
    return np.frombuffer(text.encode("latin-1"), np.uint8) - np.int16(FIRST_CODE)


def _base64(text: str, _: int) -> NDArray[Any]:
    return np.frombuffer(b64decode(text), np.int8)


def _zlib(text: str, cells: int) -> NDArray[Any]:
    stream = zlib.decompressobj()
    data = stream.decompress(b64decode(text), cells + 1)
    if len(data) > cells:
        raise InputError(f"inflates past the declared {cells} cells")
    if not stream.eof:
        raise InputError("the compressed data is cut short")
    return np.frombuffer(data, np.int8)


def _decimals(text: str, cells: int) -> NDArray[Any]:
    text = text.removesuffix(",")
    _require_length(text.count(",") + bool(text), cells)
    return np.array(text.split(","), np.float64)


def _require_length(found: int, cells: int) -> None:
    if found != cells:
        raise InputError(f"has {found} cells, but X_Voxels x Y_Voxels is {cells}")


CODINGS: dict[str, Decoder] = {
    "ASCII_READABLE": _characters,
    "ZLIB": _zlib,
    "BASE64": _base64,
    "LONG_READABLE": _decimals,
}


def coding_of(structure: Element) -> str:
    name = structure.get("Compression", "")
    if name in ("QT_ZLIB", "RAW_DATA"):
        raise InputError(f"the obsolete layer coding {name} is not supported")
    return name if name in CODINGS else "BASE64"


def read_layers(holder: Element, shape: Shape, decode: Decoder = _decimals) -> NDArray[Any]:
    """The `Layer`s in an element, as an array [x, y, z]."""
    (width, depth, height), layers = shape, holder.findall("Layer")
    if len(layers) != height:
        raise InputError(f"{holder.tag} has {len(layers)} layers, but Z_Voxels is {height}")
    rows = []
    for z, layer in enumerate(layers):
        with concerning(f"layer {z + 1} of {holder.tag}"):
            try:
                rows.append(decode((layer.text or "").strip(), width * depth))
            except (ValueError, zlib.error) as error:
                raise InputError(f"{error!s:.100}") from None
            _require_length(len(rows[-1]), width * depth)
    return np.reshape(rows, shape[::-1]).T
