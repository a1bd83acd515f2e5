"""From the settings that a user gives to an experiment with every default filled in."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from amble.creatures.kinds import JOINTED, VOXEL
from amble.creatures.spaces import ArraySpace, BodySpace, Space
from amble.creatures.stock import CHAMPIONS
from amble.encodings import ENCODINGS, check_able, find_encoding
from amble.encodings.codings import split_coding
from amble.encodings.learned.base import FEWEST_EXAMPLES, Learned
from amble.encodings.learned.files import read_map
from amble.envs.devices import CPU
from amble.envs.problems import PROBLEMS
from amble.envs.problems.base import Game
from amble.envs.tasks import find_task, space_for, task_name
from amble.errors import InputError, canonical, concerning, look_up
from amble.plugins import function_name, is_plugin, name_of
from amble.runs.experiment import Experiment, Gather, Method, Polish
from amble.runs.folder import map_at
from amble.runs.founders import check_place
from amble.runs.stages import stages_of
from amble.runs.subjects import (
    JOINTED_DEFAULTS,
    SUBJECT_KEYS,
    VOXEL_RULES,
    is_spelt_out,
    subject_of,
    voxel_rules,
    world_of,
)
from amble.search import find_search, searches_for
from amble.settings import read_toml, tidy_keys


class Recipe(NamedTuple):
    """A method of several stages, which may be named wherever an encoding may."""

    settings: dict[str, Any]
    about: str


RECIPES = {
    "bootstrap": Recipe(
        {"encoding": "bottleneck", "rounds": 3}, "A bottleneck, retrained twice on what it finds."
    ),
    "hybrid": Recipe(
        {"encoding": "cppn", "polish": True}, "HybrID: a CPPN, then the direct encoding."
    ),
}
LEARNING_KEYS = ("gather", "train_on", "map", "examples", "rounds", "retrain_every")
CONTEST_DEFAULTS = {"pairing": "best", "species": 2}
_CONTESTANTS, _ALL_AGAINST_ALL = 100, 12  # In each species.
_EXAMPLES = 300
_POPULATIONS = 3
_FEWEST_GATHERED = 3 * FEWEST_EXAMPLES  # Some bodies will be unusable, and some repeats.


def split_method(name: object) -> dict[str, Any]:
    """`encoding` or `encoding+search`, as settings."""
    if isinstance(name, type):
        return {"encoding": name_of(name)}
    encoding, _, search = map(name_of, str(name).partition("+"))
    return {"encoding": encoding} | ({"search": search} if search else {})


def _table(key: str, value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{key} must be a table of settings, got {value!r}")
    return tidy_keys(value)


def _path(key: str, value: object, folder: Path) -> str:
    if not isinstance(value, str | PathLike):
        raise InputError(f"{key} takes paths of files or folders, got {value!r:.60}")
    return str((folder / Path(value).expanduser()).absolute())


def anchored(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The same settings, with the task as a name and each path taken from `folder`."""
    values = {key: value for key, value in values.items() if value is not None}
    if "task" in values:
        values["task"] = task_name(values["task"])
    if "fitness" in values:
        values["fitness"] = function_name(values["fitness"])
    if "map" in values:
        values["map"] = _path("map", values["map"], folder)
    if "train_on" in values:
        paths = values["train_on"]
        paths = paths if isinstance(paths, list | tuple) else [paths]
        if not paths:
            raise InputError("too little training data: train_on is empty")
        values["train_on"] = [_path("train_on", path, folder) for path in paths]
    for key in ("body", "start"):
        if isinstance(body := values.get(key), str | PathLike) and not is_spelt_out(body):
            path = _path(key, body, folder)
            shipped = canonical(body) in CHAMPIONS and not Path(path).exists()
            values[key] = body if shipped else path
    if isinstance(world := values.get("world"), str) and world.lower().endswith(".toml"):
        values["world"] = folder / world
    return values


def resolve_method(
    values: Mapping[str, Any],
    task: str,
    space: Space[Any],
    may_import: bool,
    pairing: str | None = None,
) -> dict[str, Any]:
    name = name_of(values["encoding"])
    encoding = find_encoding(name, space, may_import)
    check_able(name, encoding, space)
    search_name = name_of(values.get("search") or encoding.default_search)
    search = find_search(search_name, may_import)
    if not issubclass(encoding, search.works_with):
        raise InputError(
            f"search {search_name!r} cannot evolve encoding {name!r}, "
            f"which works with: {', '.join(searches_for(encoding))}"
        )
    own, searching = (_table(k, values.get(k, {})) for k in ("encoding_options", "search_options"))
    suited: dict[str, Any] = {}
    if pairing == "all" or (pairing and search_name == "sims"):
        suited = {"population": _ALL_AGAINST_ALL if pairing == "all" else _CONTESTANTS}
    if problem := PROBLEMS.get(task):
        suited |= problem.ga_options if search_name == "ga" else {}
        own = problem.encoding_options(name, space.size) | own
    return {
        "encoding": name,
        "search": search_name,
        "encoding_options": encoding.options_type(**own).model_dump(exclude_none=True),
        "search_options": search.options_type(**suited | searching).model_dump(exclude_none=True),
    }


def _as_the_map_was_trained(values: dict[str, Any]) -> dict[str, Any]:
    header = read_map(map_at(values["map"])).header
    values = {"encoding": header.encoding, "size": header.size} | values
    if (named := name_of(values["encoding"])) != header.encoding:
        raise InputError(f"{values['map']} is a {header.encoding} map, so {named} cannot use it")
    subject: dict[str, Any] = {
        key: values[key] for key in ("task", "kind", "body") if key in values
    }
    space = Experiment(size=header.size, **subject).space
    if space.plural != header.phenotypes:
        raise InputError(f"{values['map']} makes {header.phenotypes}, not {space.plural}")
    own = _table("encoding_options", values.get("encoding_options", {}))
    return values | {"encoding_options": header.options | own}


def _polish(given: object, base: Experiment, may_import: bool) -> Polish:
    values = {} if given is True else _table("polish", given)
    values = {"encoding": "direct", "after": max(base.evaluations * 2 // 3, 1)} | values
    makes_brains = find_encoding(base.encoding, base.space, may_import).makes_brains
    if makes_brains or not isinstance(base.space, ArraySpace):
        raise InputError(f"a polish has no place for the brains that {base.encoding} makes")
    if values["encoding"] != "direct":
        raise InputError("a polish is in the direct encoding, and can take no other")
    return Polish.of(values | resolve_method(values, base.task, base.space, may_import))


def gather_table(given: object) -> dict[str, Any]:
    return split_method(given) if isinstance(given, str | type) else _table("gather", given)


def _gather(given: object, base: Experiment, budget: int, may_import: bool) -> Gather:
    usual = "cppn" if base.simulated else "direct"
    values = {"encoding": usual, "evaluations": max(budget // 2, 1)} | gather_table(given)
    usual_task = None if base.simulated else PROBLEMS[base.task].gather_task
    task = task_name(values.get("task", usual_task or base.task))
    kind = (
        JOINTED
        if task not in PROBLEMS and VOXEL not in find_task(task, may_import).kinds
        else VOXEL
    )
    if (made := space_for(task, base.size, kind).plural) != base.space.plural:
        raise InputError(f"gathering on {task} would find {made}, not {base.space.plural}")
    values |= resolve_method(values, task, base.space, may_import) | {"task": task}
    gather = Gather.of(values)
    gatherer = find_encoding(gather.encoding, base.space, may_import)
    if gatherer.makes_brains:
        raise InputError(f"{gather.encoding} cannot gather: a map learns bodies without brains")
    if issubclass(gatherer, Learned):
        raise InputError(f"{gather.encoding} cannot gather: it needs training data itself")
    if gather.evaluations < _FEWEST_GATHERED:
        raise InputError(
            f"too little training data: {gather.evaluations} evaluations go to gathering, and "
            f"a map needs at least {_FEWEST_GATHERED}; raise the budget, or give train_on or map"
        )
    if "populations" not in values:
        wanted = _POPULATIONS if base.simulated else PROBLEMS[base.task].populations
        room = gather.evaluations // (5 * gather.search_options["population"])
        return gather.replace(populations=max(min(wanted, room), 1))
    if gather.populations > gather.evaluations:
        raise InputError(f"{gather.populations} populations need as many evaluations at least")
    return gather


def _with_learning(base: Experiment, gather: object, may_import: bool) -> Experiment:
    if base.map and (base.train_on or gather is not None):
        raise InputError("map is trained already, so it takes neither train_on nor gather")
    budget = base.polish.after if base.polish else base.evaluations
    if gather is not None or not (base.map or base.train_on):
        chosen = _gather({} if gather is None else gather, base, budget, may_import)
        base, budget = base.replace(gather=chosen), budget - chosen.evaluations
    if base.examples is not None and base.examples < FEWEST_EXAMPLES:
        raise InputError(f"too little training data: examples must be {FEWEST_EXAMPLES} or more")
    rounds = base.rounds or 1
    every = (base.retrain_every or max(budget // rounds, 1)) if rounds > 1 else None
    if base.retrain_every and not every:
        raise InputError("retrain_every needs rounds to be 2 or more")
    return base.replace(examples=base.examples or _EXAMPLES, rounds=rounds, retrain_every=every)


def _defaults(values: Mapping[str, Any]) -> dict[str, Any]:
    if (task := values["task"]) in PROBLEMS:
        usual = PROBLEMS[task].defaults
    elif "kind" in values:
        usual = {"encoding": "sims", **JOINTED_DEFAULTS}
    else:
        usual = {"encoding": "hyperneat" if "light" in find_task(task).senses else "cppn"}
    if isinstance(PROBLEMS[task], Game) if task in PROBLEMS else find_task(task).contested:
        usual = CONTEST_DEFAULTS | usual
    elif stray := [key for key in CONTEST_DEFAULTS if key in values]:
        raise InputError(f"{stray[0]} is for a contest, which {task} is not")
    return usual | ({"encoding": "direct"} if values.keys() & {"body", "start"} else {})


def _check_voxel_rules(base: Experiment) -> None:
    if not isinstance(space := base.space, BodySpace):
        for key in filter(base.settings().get, VOXEL_RULES):
            raise InputError(f"{key} is for evolving voxel bodies, not {space.plural}")
    elif not base.simulated:
        for key in filter(base.settings().get, ("cost", "properties")):
            raise InputError(f"{key} is for a task with physics, which {base.task} is not")
    elif (start := space.tissue.start) and space.distance(space.checked(start), start):
        raise InputError(f"the start has materials beyond the first {base.materials}")


def resolve(given: Mapping[str, Any], may_import: bool = True, begun: bool = False) -> Experiment:
    """Check the settings and fill in the rest. A run that has `begun` holds its own map."""
    values = anchored(tidy_keys(given), Path())
    named = name_of(values.get("encoding", "cppn"))
    if not is_plugin(named) and not split_coding(named)[0]:
        look_up("encoding", named, ENCODINGS | RECIPES)
    if recipe := RECIPES.get(named):
        values = recipe.settings | values | {"encoding": recipe.settings["encoding"]}
    subject = subject_of(values, may_import)
    values = subject | {key: value for key, value in values.items() if key not in SUBJECT_KEYS}
    if values.get("kind") == VOXEL:  # An experiment leaves that unsaid.
        del values["kind"]
    task = values["task"] = values.get("task", "walk")
    if "map" in values and not begun:
        values = _as_the_map_was_trained(values)
    values = _defaults(values) | values | {"world": world_of(values)}
    values.pop("engine", None)
    method = {key: values.pop(key) for key in Method.model_fields if key in values}
    gather, polish = values.pop("gather", None), values.pop("polish", False)
    base = Experiment.of(values | voxel_rules(values))
    if base.bounds and task != "vector":
        raise InputError(f"bounds is for the task vector, not {task}; a coding has its own option")
    _check_voxel_rules(base)
    if base.device == CPU:  # An experiment leaves that unsaid.
        base = base.replace(device=None)
    elif base.device and not base.simulated:
        raise InputError(f"device {base.device} is for voxel bodies, and {task} has none")
    base = base.replace(**resolve_method(method, task, base.space, may_import, base.pairing))
    if polish is not False:
        base = base.replace(polish=_polish(polish, base, may_import))
    if issubclass(find_encoding(base.encoding, base.space, may_import), Learned):
        base = _with_learning(base, gather, may_import)
    elif stray := [key for key in LEARNING_KEYS if (values | {"gather": gather}).get(key)]:
        raise InputError(f"{stray[0]} is for a learned encoding, which {base.encoding} is not")
    if base.founder is not None:
        check_place(base)
    if idle := [stage for stage in stages_of(base) if stage.end <= stage.start]:
        raise InputError(
            f"no evaluations are left for the stage {idle[0].name!r}: "
            f"it would start at {idle[0].start} and end at {idle[0].end}"
        )
    return base


def up_to_date(stored: Experiment) -> Experiment:
    """With any options that are newer than it, unless a user's class must be imported to tell."""
    if stored.plugins:
        return stored
    return resolve(stored.settings(), may_import=False, begun=True)


def read_settings(path: str | PathLike[str]) -> dict[str, Any]:
    """The settings in a TOML file, whose paths are taken from its own folder."""
    path = Path(path)
    values: dict[str, Any] = read_toml(path, lambda read: anchored(tidy_keys(read), path.parent))
    return values


def read_experiment(
    path: str | PathLike[str], changes: Mapping[str, Any] | None = None, **how: bool
) -> Experiment:
    """The experiment in a TOML file, with `changes` in place of the file's values."""
    values = read_settings(path) | dict(changes or {})
    with concerning(path):
        return resolve(values, **how)
