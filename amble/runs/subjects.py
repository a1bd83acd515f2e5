"""What a run evolves: voxel bodies, jointed creatures, or brains for a given body."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from amble.creatures.creature_spaces import BrainSpace, JointedSpace
from amble.creatures.files import from_json, to_document
from amble.creatures.kinds import JOINTED, VOXEL, Creature, as_creature, kind_of, world_of_kind
from amble.creatures.spaces import BodySpace, VectorSpace
from amble.creatures.stock import STOCK, usual_body
from amble.creatures.tissue import MATERIAL_ORDER
from amble.creatures.voxel import VoxelCreature
from amble.encodings import ENCODINGS, classes_named
from amble.encodings.codings import split_coding
from amble.envs.costs import cost_name
from amble.envs.problems import PROBLEMS
from amble.envs.problems.own import OWN
from amble.envs.tasks import Task, find_task, task_name
from amble.envs.trials import require_kind, require_usable
from amble.errors import InputError, canonical, look_up
from amble.plugins import find_function, function_name, is_plugin, name_of, needs_import
from amble.runs.experiment import body_text
from amble.runs.run import creature_at
from amble.settings import MAX_SETTINGS_BYTES, validated
from amble.worlds import AnyWorld

SUBJECT_KEYS = ("kind", "body", "start")
VOXEL_RULES = ("cost", "materials", "properties")
JOINTED_DEFAULTS = {"size": 12, "evaluations": 12_000}


def is_spelt_out(body: object) -> bool:
    """Whether `body` is as an experiment stores it: a stock name, or a creature file's text."""
    return isinstance(body, str) and (canonical(body) in STOCK or body.lstrip().startswith("{"))


def _creature(key: str, given: Any) -> Creature:
    if not is_spelt_out(given):
        return creature_at(given) if isinstance(given, str | PathLike) else as_creature(given)
    try:
        return STOCK[canonical(given)]() if canonical(given) in STOCK else from_json(given)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{key}: {error}") from None


def _given(key: str, given: Any) -> dict[str, Any]:
    """The settings that a `body` or a `start` brings."""
    creature = _creature(key, given)
    require_usable(creature, f"the {key}")
    own = {name: value for name in ("world", "task") if (value := getattr(creature, name))}
    if key == "start":
        if not isinstance(creature, VoxelCreature) or creature.brain:
            raise InputError(
                "start takes a voxel body with no brain; "
                "give this creature as body, to evolve a new brain for it"
            )
        own["size"] = max(*creature.materials.shape, 2)
    is_stock = isinstance(given, str) and canonical(given) in STOCK
    text = canonical(given) if is_stock else body_text(to_document(creature))
    if len(text) > MAX_SETTINGS_BYTES * 3 // 4:
        raise InputError(f"the {key} is too large to keep in a run's settings: 768 kB as JSON")
    return {"kind": kind_of(creature), key: text, **own}


def voxel_rules(values: Mapping[str, Any]) -> dict[str, Any]:
    """As an experiment stores them. What is as good as left out becomes None."""
    materials, names = values.get("materials"), values.get("properties") or []
    if isinstance(names, str):
        names = names.replace(",", " ").replace("+", " ").split()
    names = sorted({*map(canonical, validated(list[str], names, "properties"))} - {"none"})
    return {
        "cost": cost_name(values.get("cost")),
        "materials": None if materials == len(MATERIAL_ORDER) else materials,
        "properties": names or None,
    }


def _implied_kind(values: Mapping[str, Any], makes: set[type], task: Task) -> str:
    if makes == {JointedSpace}:
        return JOINTED
    # A recipe has no class of its own, and they all make voxel bodies.
    paints = BodySpace in makes or (values.get("encoding") and not makes)
    return VOXEL if paints or any(map(values.get, ("map", *VOXEL_RULES))) else task.kinds[0]


def _makes(encoding: str, may_import: bool) -> set[type]:
    known = is_plugin(encoding) or encoding in ENCODINGS or split_coding(encoding)[0]
    return {each.space_type for each in classes_named(encoding, may_import)} if known else set()


def _own_fitness(values: Mapping[str, Any], may_import: bool) -> dict[str, Any]:
    """A user's function, and the task that says what it is given."""
    if values.get("fitness") is None:
        return {}
    find_function(name := function_name(values["fitness"]), may_import)
    makes = _makes(name_of(values.get("encoding", "")), may_import)
    only_bodies = BodySpace in makes and VectorSpace not in makes
    task = task_name(values.get("task") or ("voxels" if only_bodies else "vector"))
    if task not in OWN:
        raise InputError(
            f"fitness is for the tasks {', '.join(OWN)}, and {task} has its own; "
            "to score a creature's motion, subclass Task"
        )
    return {"task": task, "fitness": name}


def subject_of(values: Mapping[str, Any], may_import: bool) -> dict[str, Any]:
    """The `kind`, `body` and `start` that these settings imply, and what such a creature brings.

    That is its `world`, its `task` and a `size` that fits. A task with no physics has no `kind`,
    but may have a `fitness`.
    """
    own = _own_fitness(values, may_import)
    name = task_name(own.get("task") or values.get("task") or "walk")
    if name in PROBLEMS:
        if stray := [key for key in (*SUBJECT_KEYS, "engine") if values.get(key) is not None]:
            raise InputError(f"{stray[0]} is for a task with physics, which {name} is not")
        return own
    task, encoding = find_task(name, may_import), name_of(values.get("encoding", ""))
    makes = _makes(encoding, may_import)
    named = values.get("kind") and look_up("kind", values["kind"], {VOXEL: VOXEL, JOINTED: JOINTED})
    given = {key: values[key] for key in ("body", "start") if values.get(key) is not None}
    if len(given) > 1:
        raise InputError("body stays as it is and start evolves, so give only one of them")
    if makes == {BrainSpace} and "start" in given:
        raise InputError(f"encoding {encoding!r} makes only brains: give it a body, not a start")
    if makes == {BrainSpace} and not given:
        jointed = JOINTED in task.kinds and named != VOXEL
        given = {"body": usual_body(task.on_land) if jointed else "arch"}
    found = {"kind": named or _implied_kind(values, makes, task)}
    for key, creature in given.items():
        found = _given(key, creature)
        if named and named != found["kind"]:
            raise InputError(f"kind is {named}, but the {key} is {found['kind']}")
    if not values.get("task") and needs_import(name := found.get("task", name)):
        raise InputError(
            f"the creature's task is {name}, and importing it runs its code: "
            "name that task or another"
        )
    require_kind(name, found["kind"])
    return found


def world_of(values: Mapping[str, Any], as_set: bool = True) -> AnyWorld:
    """The world of settings that hold their subject, with any `engine`, `as_set` by the task."""
    name, kind = task_name(values.get("task", "walk")), values.get("kind", VOXEL)
    task = find_task("walk" if name in PROBLEMS else name)
    world = world_of_kind(kind, values.get("world"), values.get("engine"), task.world)
    return task.checked_setting(world) if as_set else world
