"""Creature files: amble's own JSON, and NumPy arrays. docs/runs.md gives the format."""

import json
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from amble.creatures.voxel import PROPERTY_RANGES, Body, VoxelCreature, as_creature
from amble.errors import InputError, canonical, concerning, unknown_name
from amble.files import write_text
from amble.settings import read_document, tidy_keys

FORMAT, VERSION = "amble-voxel-creature", 1
MAX_FILE_BYTES = 64 * 2**20
_KEYS = ("format", "version", "world", "materials", *PROPERTY_RANGES)


def to_json(creature: VoxelCreature) -> str:
    document: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    if creature.world is not None:
        document["world"] = creature.world.model_dump()
    document["materials"] = creature.materials.tolist()
    document |= {name: values.tolist() for name, values in creature.properties.items()}
    return json.dumps(document, separators=(",", ":")) + "\n"


def from_json(text: str) -> VoxelCreature:
    document = json.loads(text, object_pairs_hook=tidy_keys)
    if not isinstance(document, dict) or "materials" not in document:
        raise InputError('not a creature: expected a JSON object with "materials"')
    written_as = canonical(document.pop("format", FORMAT)), document.pop("version", VERSION)
    if written_as != (FORMAT, VERSION):
        raise InputError(
            f"this amble reads {FORMAT} version {VERSION}, not {written_as[0]!r} "
            f"version {written_as[1]!r}"
        )
    for key in document:
        if key not in _KEYS:
            raise InputError(unknown_name("key", key, _KEYS))
    world = document.pop("world", None)
    if isinstance(world, str):  # A name only: a shared file must not make us read another.
        world = {"base": world}
    return VoxelCreature(**document, world=world)


def load(path: str | PathLike[str]) -> VoxelCreature:
    """Read a creature from a `.json` file, such as a run's champion, or a `.npy` array."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.suffix.lower() == ".json":
        creature: VoxelCreature = read_document(path, from_json, MAX_FILE_BYTES)
        return creature
    if path.suffix.lower() != ".npy":
        raise InputError(f"{path}: creatures are read from .json and .npy files only")
    array = read_array(path)
    with concerning(path):
        return VoxelCreature(array)


def read_array(path: Path) -> NDArray[Any]:
    """Mapped, not read, so that its shape can be refused before its size matters."""
    try:
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except (ValueError, OSError, TokenError) as error:
        raise InputError(f"{path}: {error}") from None


def save(creature: Body, path: str | PathLike[str]) -> None:
    """Write a creature, with its properties and its world, as JSON."""
    if Path(path).suffix.lower() != ".json":
        raise InputError(f"{path}: a creature is saved as .json")
    write_text(Path(path), to_json(as_creature(creature)))
