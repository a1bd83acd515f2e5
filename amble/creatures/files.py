"""Creature files: amble's own JSON and NumPy arrays, and exports. docs/runs.md has the formats."""

import json
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from amble.creatures.jointed import JointedCreature
from amble.creatures.kinds import Body, Creature, as_creature
from amble.creatures.mjcf import to_mjcf
from amble.creatures.stock import STOCK
from amble.creatures.urdf import to_urdf
from amble.creatures.voxel import PROPERTY_RANGES, VoxelCreature
from amble.errors import InputError, canonical, concerning, unknown_name
from amble.files import write_text
from amble.settings import read_document, tidy_keys
from amble.worlds import JointedWorld

VOXEL_FORMAT, JOINTED_FORMAT = "amble-voxel-creature", "amble-jointed-creature"
MAX_FILE_BYTES = 64 * 2**20
_VOXEL_KEYS = ("world", "task", "materials", *PROPERTY_RANGES, "brain")
_FIRST_PROPERTIES = {"stiffness", "density", "phase", "amplitude"}
_JOINTED_KEYS = ("world", "task", "parts", "brain", "unfinished")
_EXPORTS = {".xml": to_mjcf, ".mjcf": to_mjcf, ".urdf": to_urdf}


def _voxel_version(creature: VoxelCreature) -> int:
    if creature.world or creature.task or creature.properties.keys() - _FIRST_PROPERTIES:
        return 3
    return 2 if creature.brain else 1


def to_document(creature: Creature) -> dict[str, Any]:
    """A file has the lowest version that can hold it."""
    document: dict[str, Any] = {"format": JOINTED_FORMAT, "version": 1}
    if creature.world is not None:
        document["world"] = creature.world.model_dump()
    if isinstance(creature, VoxelCreature):
        document |= {"format": VOXEL_FORMAT, "version": _voxel_version(creature)}
        document |= {"task": creature.task} if creature.task else {}
        document["materials"] = creature.materials.tolist()
        document |= {name: values.tolist() for name, values in creature.properties.items()}
    else:
        document |= {key: value for key in ("task", "unfinished") if (value := vars(creature)[key])}
        document["parts"] = [part._asdict() for part in creature.parts]
    return document | ({"brain": creature.brain.document()} if creature.brain else {})


def to_json(creature: Creature) -> str:
    return json.dumps(to_document(creature), separators=(",", ":")) + "\n"


def contents(document: dict[str, Any], name: str, newest: int, keys: tuple[str, ...]) -> Any:
    """A document without its format and version, once they and its keys are known to be right."""
    values = dict(document)
    written_as, version = canonical(values.pop("format", name)), values.pop("version", 1)
    if written_as != name or version not in range(1, newest + 1):
        raise InputError(
            f"this amble reads {name} version {newest}, not {written_as!r} version {version!r}"
        )
    for key in values.keys() - keys:
        raise InputError(unknown_name("key", key, ("format", "version", *keys)))
    if isinstance(values.get("world"), str):  # A name: a shared file must not make us read another.
        values["world"] = {"base": values["world"]}
    return values


def from_document(document: object) -> Creature:
    if isinstance(document, dict) and "parts" in document:
        return JointedCreature(**contents(document, JOINTED_FORMAT, 1, _JOINTED_KEYS))
    if isinstance(document, dict) and "materials" in document:
        return VoxelCreature(**contents(document, VOXEL_FORMAT, 3, _VOXEL_KEYS))
    raise InputError('not a creature: expected a JSON object with "materials" or "parts"')


def _parsed(text: str) -> Any:
    return json.loads(text, object_pairs_hook=tidy_keys)


def from_json(text: str) -> Creature:
    return from_document(_parsed(text))


def read_json(path: Path, build: Callable[[Any], Any]) -> Any:
    return read_document(path, lambda text: build(_parsed(text)), MAX_FILE_BYTES)


def read_creature(
    path: str | PathLike[str], build: Callable[[Any], Creature] = from_document
) -> Creature:
    """`build` makes a creature of what a JSON file holds."""
    path = Path(path)
    if not path.exists():
        if canonical(path) in STOCK:
            return STOCK[canonical(path)]()
        hint = "" if path.suffix else f", and is no stock body ({', '.join(STOCK)})"
        raise InputError(f"{path} does not exist{hint}")
    if path.suffix.lower() == ".json":
        creature: Creature = read_json(path, build)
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
    """Write a whole creature as `.json`, or a jointed body as MJCF (`.xml`, `.mjcf`) or `.urdf`."""
    path, creature = Path(path), as_creature(creature)
    suffix = path.suffix.lower()
    if suffix == ".json":
        write_text(path, to_json(creature))
    elif suffix in _EXPORTS and isinstance(creature, JointedCreature):
        write_text(path, _EXPORTS[suffix](creature, creature.world or JointedWorld()))
    else:
        raise InputError(
            f"{path}: a creature is saved as .json, and a jointed one also as {', '.join(_EXPORTS)}"
        )
