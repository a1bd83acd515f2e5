"""A trained map on disk: safetensors, with one JSON header. docs/learning.md gives the format."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from amble.creatures.spaces import Array
from amble.errors import InputError
from amble.files import replacing
from amble.settings import Settings

SUFFIX, VERSION = ".safetensors", 1
MAX_FILE_BYTES = 2**30
_KEY = "amble-map"


class Header(Settings):
    encoding: str
    phenotypes: str
    size: int
    options: dict[str, Any]
    examples: int
    evaluations: int  # What finding the examples cost, as far as is known.


class Map(NamedTuple):
    header: Header
    weights: dict[str, Array]


def _checksum(header: object, weights: dict[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].tobytes())
    return digest.hexdigest()


def write_map(path: Path, trained: Map) -> None:
    header = trained.header.model_dump()
    notes = {"version": VERSION, "header": header, "sha256": _checksum(header, trained.weights)}
    with replacing(path) as draft:
        draft.write_bytes(safetensors.numpy.save(trained.weights, {_KEY: json.dumps(notes)}))


def read_map(path: Path) -> Map:
    if not path.is_file():
        raise InputError(f"there is no map at {path}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            if _KEY not in (file.metadata() or {}):
                raise ValueError("it has no amble header")
            notes = json.loads(file.metadata()[_KEY])
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if notes["version"] != VERSION:
            raise ValueError(f"its version is {notes['version']!r}, and this amble reads {VERSION}")
        if notes["sha256"] != _checksum(notes["header"], weights):
            raise ValueError("its checksum does not match")
        if not all(np.isfinite(weight).all() for weight in weights.values()):
            raise ValueError("a weight is not finite")
        return Map(Header(**notes["header"]), weights)
    except (safetensors.SafetensorError, ValueError, LookupError, TypeError, RecursionError) as e:
        raise InputError(f"{path} is damaged, or not a map that amble can use: {e}") from None
