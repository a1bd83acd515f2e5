"""What a run evolves: voxel bodies, jointed creatures, or brains for a given body."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from amble.creatures.creature_spaces import BrainSpace, JointedSpace
from amble.creatures.files import from_json, to_document
from amble.creatures.kinds import JOINTED, VOXEL, as_creature, kind_of, world_of_kind
from amble.creatures.stock import STOCK, usual_body
from amble.encodings import ENCODINGS, classes_named
from amble.envs.problems import PROBLEMS
from amble.envs.tasks import find_task, task_name
from amble.envs.trials import require_kind, require_usable
from amble.errors import InputError, canonical, look_up
from amble.plugins import is_plugin, name_of, needs_import
from amble.runs.experiment import body_text
from amble.runs.run import creature_at
from amble.settings import MAX_SETTINGS_BYTES
from amble.worlds import AnyWorld

SUBJECT_KEYS = ("kind", "body")
JOINTED_DEFAULTS = {"size": 12, "evaluations": 12_000}


def is_spelt_out(body: object) -> bool:
    """Whether `body` is as an experiment stores it: a stock name, or a creature file's text."""
    return isinstance(body, str) and (canonical(body) in STOCK or body.lstrip().startswith("{"))


def _given_body(given: Any) -> dict[str, Any]:
    if isinstance(given, str) and canonical(given) in STOCK:
        return {"kind": kind_of(STOCK[canonical(given)]()), "body": canonical(given)}
    if is_spelt_out(given):
        try:
            creature = from_json(given)
        except (ValueError, RecursionError) as error:
            raise InputError(f"body: {error}") from None
    else:
        creature = creature_at(given) if isinstance(given, str | PathLike) else as_creature(given)
    require_usable(creature)
    if len(text := body_text(to_document(creature))) > MAX_SETTINGS_BYTES * 3 // 4:
        raise InputError("the body is too large to keep in a run's settings: 768 kB as JSON")
    own = {key: value for key in ("world", "task") if (value := getattr(creature, key, None))}
    return {"kind": kind_of(creature), "body": text, **own}


def subject_of(values: Mapping[str, Any], may_import: bool) -> dict[str, Any]:
    """The `kind` and `body` that these settings imply, and any `world` and `task` of the body's.

    Voxel bodies and tasks with no physics have no `kind`.
    """
    task = task_name(values.get("task") or "walk")
    if task in PROBLEMS:
        if stray := [key for key in (*SUBJECT_KEYS, "engine") if values.get(key) is not None]:
            raise InputError(f"{stray[0]} is for a task with physics, which {task} is not")
        return {}
    name, body = name_of(values.get("encoding", "")), values.get("body")
    classes = classes_named(name, may_import) if is_plugin(name) or name in ENCODINGS else ()
    makes = {each.space_type for each in classes}
    chosen = find_task(task, may_import)
    if body is None and makes == {BrainSpace}:
        body = usual_body(chosen.on_land)
    found = {"kind": JOINTED if makes == {JointedSpace} else chosen.kinds[0]}
    if named := values.get("kind"):
        found["kind"] = look_up("kind", named, {VOXEL: VOXEL, JOINTED: JOINTED})
    if body is not None:
        found = _given_body(body)
        if named and canonical(named) != found["kind"]:
            raise InputError(f"kind is {named}, but the body is {found['kind']}")
    if not values.get("task") and needs_import(task := found.get("task", task)):
        raise InputError(
            f"the body's task is {task}, and importing it runs its code: name that task or another"
        )
    require_kind(task, found["kind"])
    return {key: value for key, value in found.items() if (key, value) != ("kind", VOXEL)}


def world_of(values: Mapping[str, Any]) -> AnyWorld:
    """The world of settings that hold their subject, with any `engine` in it."""
    name, kind = task_name(values.get("task", "walk")), values.get("kind", VOXEL)
    task = find_task("walk" if name in PROBLEMS else name)
    world = world_of_kind(kind, values.get("world"), values.get("engine"), task.world)
    return task.checked_setting(world)
