"""From the methods that a user lists to the arms of a plan."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from amble.analysis.comparison.plan import SHARED, Arm, Plan, arm_settings, is_condition, seeds_from
from amble.analysis.comparison.significance import fewest_runs
from amble.analysis.comparison.sweeps import Sweep, setting_names, variants
from amble.errors import InputError, concerning, unknown_name
from amble.files import slug
from amble.plugins import name_of, short_name
from amble.runs.defaults import read_settings, resolve, split_method
from amble.runs.experiment import Experiment
from amble.settings import tidy_keys
from amble.worlds import get_world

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


def _arms(
    given: MethodLike, plan: Plan, sweep: Sweep, seeds: list[int], trust: bool = True
) -> list[Arm]:
    name, own = _named(given)
    own = {key: value for key, value in own.items() if key not in ("seed", "video")}
    if "world" in own:
        own["world"] = get_world(own["world"]).model_dump()
    if unequal := [key for key in own.keys() & SHARED if own[key] != plan.shared[key]]:
        raise InputError(f"{name} sets its own {unequal[0]}, which all methods must share")
    arms = []
    with concerning(name):
        if not trust:  # The user named this method's classes, but not those of a stored sweep.
            resolve(own | plan.shared)
        for varied, experiment in variants(own | plan.shared, sweep, trust):
            plain = name.partition("+")[0] == experiment.encoding and "search" not in varied
            words = [experiment.encoding, experiment.search] if plain else [name]
            stem = slug("-".join([*words, *(f"{key}-{label}" for key, label in varied.items())]))
            settings = arm_settings(experiment)
            arms.append(Arm(method=name, varied=varied, stem=stem, seeds=seeds, settings=settings))
    return arms


def with_methods(plan: Plan, methods: Methods, seeds: list[int], trust: bool = True) -> Plan:
    """The plan with these methods too. One that it has already is left as it is."""
    if isinstance(methods, str):
        methods = methods.split(",")
    listed = list(methods) if isinstance(methods, Sequence) else [methods]
    if not (listed := [method for method in listed if str(method).strip()]):
        raise InputError("no method is named")
    held = [(arm.label, arm.settings) for arm in plan.arms]
    arms = [arm for method in listed for arm in _arms(method, plan, plan.vary, seeds, trust)]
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
    if own := sorted(set(settings) - SHARED - {"seed"}):
        if own[0] not in Experiment.model_fields:
            raise InputError(unknown_name("setting", own[0], SHARED | {"seed"}))
        raise InputError(f"{', '.join(own)} cannot be shared: give it in a method's .toml file")
    video = settings.pop("video", None)
    first = {"task": next(iter(sweep["task"].values()))} if "task" in sweep else {}
    shared = resolve(settings | first | {"video": bool(video)})
    plan = Plan(
        clips=video is not False, shared=shared.model_dump(include=SHARED), vary=sweep, arms=[]
    )
    usual = "cppn,direct" if shared.simulated else "direct,bottleneck,denoiser"
    seeds = seeds_from(shared.seed, _USUAL_RUNS if runs is None else runs)
    plan = with_methods(plan, usual if methods is None else methods, seeds)
    experiments = [arm.experiment(seeds[-1]) for arm in plan.arms]
    if any(experiment.simulated != shared.simulated for experiment in experiments):
        raise InputError("tasks with physics and tasks without need separate comparisons")
    for key in sweep.keys() - {key for arm in plan.arms for key in arm.varied}:
        known = {name for experiment in experiments for name in setting_names(experiment)}
        raise InputError(unknown_name("setting to vary", key, known))
    if baseline and not any(map(is_baseline, experiments)):
        # The task's usual encoding: random CPPNs are a far harder baseline than random cells.
        conditions = {key: values for key, values in sweep.items() if is_condition(key)}
        plan = plan.with_arms(_arms(f"{shared.encoding}+random", plan, conditions, seeds))
    return plan.with_runs(max(_USUAL_RUNS, fewest_runs(plan.tests))) if runs is None else plan
