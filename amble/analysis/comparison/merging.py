"""One plan from those of several folders, each a comparison or a single run."""

from collections.abc import Sequence
from pathlib import Path

from amble.analysis.comparison.plan import (
    SHAREABLE,
    Arm,
    Job,
    Plan,
    arm_settings,
    read_plan,
    shared_settings,
)
from amble.encodings import encodings_for
from amble.errors import InputError
from amble.files import slug
from amble.plugins import short_name
from amble.runs.defaults import up_to_date
from amble.runs.experiment import Experiment
from amble.runs.folder import COMPARISON, STORE, SUMMARY
from amble.runs.run import open_run


def _name_of(experiment: Experiment) -> str:
    name, built_in = short_name(experiment.encoding), encodings_for(experiment.space)
    usual = built_in[name].default_search if name in built_in else None
    if (experiment.rounds or 1) > 1:
        name = "bootstrap" if name == "bottleneck" else f"{name} bootstrap"
    if experiment.polish:
        name = "hybrid" if name == "cppn" else f"{name} hybrid"
    return name if experiment.search == usual else f"{name}+{short_name(experiment.search)}"


def _holdings(folder: Path) -> tuple[Plan, dict[Path, Path]]:
    """A folder's plan, and where each of its runs lies."""
    if (folder / COMPARISON).is_file():
        plan = read_plan(folder)
        return plan, {job.place: folder / job.place for job in plan.jobs()}
    experiment = up_to_date(open_run(folder).experiment)
    name, seed = _name_of(experiment), experiment.seed
    arm = Arm(method=name, stem=slug(name), seeds=[seed], settings=arm_settings(experiment))
    plan = Plan(shared=shared_settings(experiment), arms=[arm])
    return plan, {Job(arm, seed).place: folder}


def _same(first: Arm, second: Arm) -> bool:
    return first.settings | {"video": False} == second.settings | {"video": False}


def merged(folders: Sequence[Path]) -> tuple[Plan, dict[Path, Path]]:
    """The plan of them all, and the folder to copy to each of its places."""
    if not folders:
        raise InputError("name the folders to merge")
    holdings = [(folder, *_holdings(folder)) for folder in folders]
    plan, sources = holdings[0][1].replace(arms=[]), dict[Path, Path]()
    for folder, other, places in holdings:
        if other.vary.keys() != plan.vary.keys():
            raise InputError(f"{folder} and {folders[0]} do not vary the same settings")
        for key in sorted(SHAREABLE - {"video"} - plan.vary.keys()):
            if other.shared.get(key) != plan.shared.get(key):
                raise InputError(
                    f"{folder} and {folders[0]} differ in {key}, so they do not compare"
                )
        for key, values in other.vary.items():
            if any(plan.vary[key].get(label, value) != value for label, value in values.items()):
                raise InputError(f"{folder} gives a {key} of the same name a different meaning")
        plan = plan.replace(vary={key: plan.vary[key] | other.vary[key] for key in plan.vary})
        for arm in other.arms:
            twin = next((each for each in plan.arms if _same(each, arm)), None)
            if twin is None:
                plan = plan.with_arms([arm])
                twin = plan.arms[-1]
            else:
                joined = twin.replace(seeds=sorted({*twin.seeds, *arm.seeds}))
                plan = plan.replace(arms=[joined if each == twin else each for each in plan.arms])
            for seed in arm.seeds:  # A seed that was run twice counts once.
                source, place = places[Job(arm, seed).place], Job(twin, seed).place
                finished = place in sources and (sources[place] / SUMMARY).exists()
                if (source / STORE).exists() and not finished:
                    sources[place] = source
    return plan, sources
