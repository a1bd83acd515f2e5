"""Creature files: amble's own JSON, and the way in and out for every other format."""

import json
import logging
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from amble.creatures.jointed import JointedCreature
from amble.creatures.kinds import Body, Creature, as_creature
from amble.creatures.mjcf import to_mjcf
from amble.creatures.robots import arrays, evogym
from amble.creatures.robots.dialects import dialect_named
from amble.creatures.robots.drawing import MAX_DRAWING_BYTES, from_drawing, to_drawing
from amble.creatures.robots.reading import Reading, RobotFile
from amble.creatures.robots.voxcad import read_voxcad
from amble.creatures.robots.vxa import to_vxa
from amble.creatures.stock import CHAMPIONS, CHAMPIONS_FOLDER, STOCK
from amble.creatures.urdf import to_urdf
from amble.creatures.voxel import PROPERTY_RANGES, VoxelCreature
from amble.errors import InputError, canonical, concerning, unknown_name
from amble.files import write_text
from amble.settings import read_document, tidy_keys
from amble.worlds import JointedWorld

VOXEL_FORMAT, JOINTED_FORMAT = "amble-voxel-creature", "amble-jointed-creature"
MAX_FILE_BYTES, MAX_JSON_VALUES = 64 * 2**20, 4_000_000
_VOXEL_KEYS = ("world", "task", "materials", *PROPERTY_RANGES, "brain")
_FIRST_PROPERTIES = {"stiffness", "density", "phase", "amplitude"}
_JOINTED_KEYS = ("world", "task", "parts", "brain", "unfinished")
_EXPORTS = {".xml": to_mjcf, ".mjcf": to_mjcf, ".urdf": to_urdf}
_VOXEL_EXPORTS = (".vxa", ".npy", ".npz", ".txt")
_READERS = dict.fromkeys((".vxa", ".vxc", ".vxd"), read_voxcad)
_READERS |= {".npy": arrays.read_npy, ".npz": arrays.read_npz}
READ_SUFFIXES = (".json", *_READERS, ".txt")
_log = logging.getLogger("amble")  # Unless a program sets up logging, its warnings go to stderr.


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


def _parsed_within_limits(text: str) -> Any:
    if text.count(",") + 8 * (text.count("[") + text.count("{")) > MAX_JSON_VALUES:
        raise InputError(f"over the limit of {MAX_JSON_VALUES:,} JSON values")
    return _parsed(text)


def read_json(path: Path, build: Callable[[Any], Any]) -> Any:
    return read_document(path, lambda text: build(_parsed_within_limits(text)), MAX_FILE_BYTES)


def _read(file: RobotFile, build: Callable[[Any], Creature]) -> Reading:
    def from_any_json(document: Any) -> Reading:
        if isinstance(document, dict) and "objects" in document:
            return evogym.from_world(document, file)
        return Reading.of("json", build(document))

    path, suffix = file.path, file.path.suffix.lower()
    reading: Reading
    if suffix == ".json":
        reading = read_json(path, from_any_json)
    elif suffix == ".txt":
        reading = Reading.of("drawing", read_document(path, from_drawing, MAX_DRAWING_BYTES))
    elif suffix in _READERS:
        with concerning(path):
            reading = _READERS[suffix](file)
    else:
        raise InputError(f"{path}: creatures are read from {', '.join(READ_SUFFIXES)} files only")
    return reading


def as_robot_file(path: str | PathLike[str]) -> RobotFile:
    return path if isinstance(path, RobotFile) else RobotFile(Path(path))


def read_file(
    source: str | PathLike[str], build: Callable[[Any], Creature] = from_document
) -> Reading:
    """A file in any format, or a shipped name. `build` makes a creature of amble's own JSON."""
    file = as_robot_file(source)
    if file.dialect is not None:
        dialect_named(file.dialect)
    if (path := file.path).exists():
        return _read(file, build)
    if canonical(path) in STOCK:
        return Reading.of("stock", STOCK[canonical(path)]())
    if canonical(path) in CHAMPIONS:
        return _read(RobotFile(CHAMPIONS_FOLDER / f"{canonical(path)}.json"), build)
    hint = f", and is no stock body or champion ({', '.join(STOCK | CHAMPIONS)})"
    raise InputError(f"{path} does not exist{'' if path.suffix else hint}")


def creature_of(reading: Reading, source: str | PathLike[str]) -> Creature:
    """Refuse what is not supported, and say on stderr how the rest was read."""
    file = as_robot_file(source)
    with concerning(file.path):
        creature = reading.taken(file.body_only)
    notes = reading.notes
    if reading.dialect and file.body_only:
        notes = ["took the body alone"]
    elif reading.dialect:
        notes = [f"read in the dialect {reading.dialect} ({reading.dialect_reason})", *notes]
    _tell(file.path, notes)
    return creature


def read_creature(source: str | PathLike[str]) -> Creature:
    return creature_of(read_file(source), source)


def _tell(path: Path, notes: list[str]) -> None:
    for note in notes:
        _log.warning("%s: %s", path, note)


def _write_voxels(creature: VoxelCreature, path: Path) -> list[str]:
    """Returns notes on what the file does not keep."""
    suffix = path.suffix.lower()
    if suffix == ".vxa":
        with concerning(path):
            text, notes = to_vxa(creature)
        write_text(path, text)
        return notes
    if suffix == ".txt":
        write_text(path, to_drawing(creature.materials))
    else:
        (arrays.write_npz if suffix == ".npz" else arrays.write_npy)(creature, path)
    lost = [name for name in ("world", "task", "brain") if getattr(creature, name)]
    lost += [] if suffix == ".npz" else [f"per-voxel {name}" for name in creature.properties]
    return [f"a {suffix} does not keep its {', '.join(lost)}"] * bool(lost)


def save(creature: Body, path: str | PathLike[str]) -> None:
    """Write a whole creature as `.json`, or a jointed body as MJCF (`.xml`, `.mjcf`) or `.urdf`.

    A voxel creature may also be a `.vxa`, a `.npy` or `.npz` array, or a `.txt` drawing. What the
    file cannot keep is said on stderr.
    """
    path, creature = Path(path), as_creature(creature)
    suffix = path.suffix.lower()
    if suffix == ".json":
        write_text(path, to_json(creature))
    elif suffix in _EXPORTS and isinstance(creature, JointedCreature):
        write_text(path, _EXPORTS[suffix](creature, creature.world or JointedWorld()))
    elif suffix in _VOXEL_EXPORTS and isinstance(creature, VoxelCreature):
        _tell(path, _write_voxels(creature, path))
    else:
        raise InputError(
            f"{path}: a creature is saved as .json, a voxel one also as "
            f"{', '.join(_VOXEL_EXPORTS)}, and a jointed one also as {', '.join(_EXPORTS)}"
        )
