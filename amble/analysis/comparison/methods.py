"""From the methods that a user lists to the arms of a plan."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from amble.analysis.comparison.plan import (
    SHAREABLE,
    Arm,
    Plan,
    arm_settings,
    is_condition,
    seeds_from,
    shared_settings,
)
from amble.analysis.comparison.significance import fewest_runs
from amble.analysis.comparison.sweeps import Sweep, setting_names, variants
from amble.creatures.kinds import JOINTED, VOXEL
from amble.envs.problems import PROBLEMS
from amble.envs.tasks import task_name
from amble.errors import InputError, concerning, unknown_name
from amble.files import slug
from amble.plugins import function_name, name_of, short_name
from amble.runs.defaults import read_settings, resolve, split_method
from amble.runs.experiment import Experiment
from amble.runs.subjects import SUBJECT_KEYS, VOXEL_RULES, subject_of, voxel_rules, world_of
from amble.settings import tidy_keys

MethodLike: TypeAlias = str | type | PathLike[str] | Mapping[str, Any]
Methods: TypeAlias = MethodLike | Sequence[MethodLike]

_USUAL_RUNS = 5
_LONGEST_NAME = 60


def _named(given: MethodLike) -> tuple[str, dict[str, Any]]:
    """A method's name, and its own settings."""
    name = ""
    if isinstance(given, Mapping):
        own = tidy_keys(given)
    elif isinstance(given, str | PathLike) and str(given).strip().lower().endswith(".toml"):
        path = Path(str(given).strip())
        name, own = path.stem, read_settings(path)
    else:
        own = split_method(given)
    parts = (short_name(name_of(own[key])) for key in ("encoding", "search") if own.get(key))
    name = " ".join(str(own.pop("name", name or "+".join(parts))).split())
    if not name:
        raise InputError(f"a method needs an encoding or a name, got {given!r:.60}")
    if len(name) > _LONGEST_NAME:
        raise InputError(f"a method's name may have {_LONGEST_NAME} characters: {name!r:.80}")
    return name, own


def _with_kind(shared: dict[str, Any]) -> dict[str, Any]:
    """A plan leaves "voxel" unsaid, and some tasks would take that for "jointed"."""
    return shared if shared["task"] in PROBLEMS else {"kind": VOXEL} | shared


def _arms(
    given: MethodLike, plan: Plan, sweep: Sweep, seeds: list[int], trust: bool = True
) -> list[Arm]:
    name, own = _named(given)
    own = {key: value for key, value in own.items() if key not in ("seed", "video")}
    if "task" in own:
        own["task"] = task_name(own["task"])
    if "fitness" in own:
        own["fitness"] = function_name(own["fitness"])
    shared = _with_kind(plan.shared)
    with concerning(name):
        if not trust:  # The user named this method's classes, but not the folder's task.
            subject_of(shared, may_import=False)
        subject = subject_of((plan.shared if "encoding" in own else shared) | own, may_import=True)
        own |= {key: value for key, value in voxel_rules(own).items() if key in own}
        if [subject.get(key) for key in SUBJECT_KEYS] != list(map(shared.get, SUBJECT_KEYS)):
            raise InputError("it does not evolve the same kind of creature, or body, as the others")
        own = {key: value for key, value in own.items() if key not in SUBJECT_KEYS}
        if own.keys() & {"world", "engine"}:
            own["world"] = world_of(plan.shared | own).model_dump()
    if unequal := [key for key in own.keys() & shared if own[key] != shared[key]]:
        raise InputError(f"{name} sets its own {unequal[0]}, which all methods must share")
    arms = []
    with concerning(name):
        if not trust:  # The user named this method's classes, but not those of a stored sweep.
            resolve(own | shared)
        for varied, experiment in variants(own | shared, sweep, trust):
            plain = name.partition("+")[0] == experiment.encoding and "search" not in varied
            words = [experiment.encoding, experiment.search] if plain else [name]
            stem = slug("-".join([*words, *(f"{key}-{label}" for key, label in varied.items())]))
            settings = arm_settings(experiment)
            arms.append(Arm(method=name, varied=varied, stem=stem, seeds=seeds, settings=settings))
    return arms


def _listed(methods: Methods) -> list[MethodLike]:
    if isinstance(methods, str):
        methods = methods.split(",")
    listed = list(methods) if isinstance(methods, Sequence) else [methods]
    if not (listed := [method for method in listed if str(method).strip()]):
        raise InputError("no method is named")
    return listed


def _shared_subject(methods: Methods | None, settings: dict[str, Any]) -> dict[str, Any]:
    """A method that needs a jointed creature, or a body, settles that for them all."""
    subjects = [subject_of(settings, may_import=True)] if methods is None else []
    for name, own in map(_named, [] if methods is None else _listed(methods)):
        with concerning(name):
            subjects.append(subject_of(own | settings, may_import=True))
    subject = max(subjects, key=lambda each: ("body" in each, each.get("kind") == JOINTED))
    return subject | {
        key: settings[key] for key in (subject.keys() & settings).difference(SUBJECT_KEYS)
    }


def _spelt_out(sweep: Sweep, shared: dict[str, Any]) -> Sweep:
    """With no path in it, so that the comparison can be finished anywhere."""
    spellings: dict[str, Callable[[Any], Any]] = {
        "world": lambda world: world_of(shared | {"world": world}).model_dump(),
        "body": lambda body: subject_of(shared | {"body": body}, may_import=False)["body"],
    }
    return sweep | {
        key: {label: spell(value) for label, value in sweep[key].items()}
        for key, spell in spellings.items()
        if key in sweep
    }


def _usual_methods(shared: Experiment) -> str:
    if shared.body or shared.task == "track":
        return "direct,neat,hyperneat,ctrnn"
    if shared.start or shared.encoding in ("sims", "hyperneat"):  # No other can do it.
        return shared.encoding
    return "cppn,direct" if shared.simulated else shared.problem().compared or shared.encoding


def with_methods(plan: Plan, methods: Methods, seeds: list[int], trust: bool = True) -> Plan:
    """The plan with these methods too. One that it has already is left as it is."""
    held = [(arm.label, arm.settings) for arm in plan.arms]
    arms = [
        arm for method in _listed(methods) for arm in _arms(method, plan, plan.vary, seeds, trust)
    ]
    return plan.with_arms([arm for arm in arms if (arm.label, arm.settings) not in held])


def is_baseline(experiment: Experiment) -> bool:
    return experiment.search == "random" and not experiment.rounds and not experiment.polish


def new_plan(
    methods: Methods | None,
    runs: int | None,
    sweep: Sweep,
    baseline: bool,
    settings: dict[str, Any],
) -> Plan:
    if own := sorted(set(settings) - SHAREABLE - {"seed", "engine"}):
        if own[0] not in Experiment.model_fields:
            raise InputError(unknown_name("setting", own[0], SHAREABLE | {"seed"}))
        raise InputError(f"{', '.join(own)} cannot be shared: give it in a method's .toml file")
    video = settings.pop("video", None)
    settings = {key: value for key, value in settings.items() if value is not None}
    if len({task in PROBLEMS for task in sweep.get("task", {}).values()}) > 1:
        raise InputError("tasks with physics and tasks without need separate comparisons")
    settings |= {key: next(iter(sweep[key].values())) for key in ("task", "body") if key in sweep}
    if methods is None and sweep.keys() & VOXEL_RULES and settings.get("task") not in PROBLEMS:
        settings.setdefault("kind", VOXEL)
    settings |= _shared_subject(methods, settings)
    shared = resolve(settings | {"video": bool(video)})
    sweep = _spelt_out(sweep, shared_settings(shared) | {"engine": settings.get("engine")})
    common = shared_settings(shared)
    if "task" in sweep and shared.simulated:  # Each task sets it in its own way.
        common["world"] = world_of(
            _with_kind(common) | {key: settings.get(key) for key in ("world", "engine")},
            as_set=False,
        ).model_dump()
    plan = Plan(clips=video is not False, shared=common, vary=sweep, arms=[])
    seeds = seeds_from(shared.seed, _USUAL_RUNS if runs is None else runs)
    plan = with_methods(plan, _usual_methods(shared) if methods is None else methods, seeds)
    experiments = [arm.experiment(seeds[-1]) for arm in plan.arms]
    if any(experiment.timed != shared.timed for experiment in experiments):
        raise InputError("tasks that are timed and tasks that are not need separate comparisons")
    for key in sweep.keys() - {key for arm in plan.arms for key in arm.varied}:
        known = {name for experiment in experiments for name in setting_names(experiment)}
        raise InputError(unknown_name("setting to vary", key, known))
    if baseline and not any(map(is_baseline, experiments)):
        # The task's usual encoding: random CPPNs are a far harder baseline than random cells.
        conditions = {key: values for key, values in sweep.items() if is_condition(key)}
        plan = plan.with_arms(_arms(f"{shared.encoding}+random", plan, conditions, seeds))
    return plan.with_runs(max(_USUAL_RUNS, fewest_runs(plan.tests))) if runs is None else plan
