"""What the commands print on stdout."""

import json
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

from amble.units import length_text, score_text, speed_text

if TYPE_CHECKING:
    from amble.analysis.comparison.api import Comparison
    from amble.analysis.subject import Analysis
    from amble.envs.evaluation import Result
    from amble.runs.run import Run


def trial(path: Path, result: "Result") -> str:
    if result.status != "ok":
        return f"{path}: {result.status}"
    return f"{path}: ok, {length_text(result.distance_m)} at {speed_text(result.speed_m_s)}"


def outcome(done: "Run | Comparison", as_json: bool) -> None:
    from amble.runs.run import Run

    if isinstance(done, Run):
        print(json.dumps({"folder": str(done.folder), **done.summary}) if as_json else _run(done))
    else:
        rows = "\n".join(json.dumps(row.cells()) for row in done.rows)
        print(rows if as_json else _comparison(done))


def _run(run: "Run") -> str:
    from amble.runs.folder import CHAMPION_VIDEO

    if run.champion is None:
        return f"No body in {run.evaluations} evaluations could be simulated.\nRun: {run.folder}"
    if not run.experiment.simulated:
        born = run.champion.generation
        return f"Champion: fitness {run.score:.4g}, from generation {born}\nRun: {run.folder}"
    speed = run.champion.audited_speed_m_s
    stage = f" ({run.stage_of(run.champion.id).name})" if run.stages[1:] else ""
    return (
        f"Champion: {speed_text(speed)} audited, "
        f"{run.experiment.world.edges_per_cycle(speed):.2f} voxels a cycle, "
        f"from generation {run.champion.generation}{stage}\nRun: {run.folder}"
    ) + (f"\nVideo: {run.folder / CHAMPION_VIDEO}" if run.experiment.video else "")


def _comparison(comparison: "Comparison") -> str:
    from amble.runs.folder import REPORT, RESULTS

    scores, timed = defaultdict(list), comparison.rows[0].fitness is None
    for row in comparison.rows:
        name = ", ".join([row.method, *(f"{key}={label}" for key, label in row.varied.items())])
        scores[name].append((row.audited_speed_m_s if timed else row.fitness) or 0.0)
    lines = [
        f"{name}: median {score_text(median(values), timed)}{' audited' * timed}, "
        f"from {score_text(min(values), timed)} to {score_text(max(values), timed)}"
        for name, values in scores.items()
    ]
    files = f"Table: {comparison.folder / RESULTS}", f"Report: {comparison.folder / REPORT}"
    return "\n".join([*lines, comparison.verdict, *files])


def analysis(done: "Analysis", as_json: bool) -> None:
    if as_json:
        print(json.dumps({"folder": str(done.folder), **done.numbers}))
        return
    rounded = json.loads(json.dumps(done.numbers), parse_float=lambda text: f"{float(text):.4g}")
    for name, value in rounded.items():
        parts = [f"{k}: {v}" for k, v in value.items()] if isinstance(value, dict) else value
        print(f"{name.replace('_', ' ')}:", ", ".join(parts) if isinstance(parts, list) else parts)
    print(f"Figures: {done.folder}")


def choices(as_json: bool) -> None:
    from amble.encodings import ENCODINGS
    from amble.envs.problems import PROBLEMS
    from amble.envs.tasks import TASKS
    from amble.runs.defaults import RECIPES
    from amble.search import SEARCHES, searches_for
    from amble.worlds import WORLDS

    listing: dict[str, dict[str, Any]] = {
        "encodings": {
            name: f"{kind.__doc__} Searches: {', '.join(searches_for(kind))} "
            f"(default {kind.default_search})."
            for name, (kind, *_) in ENCODINGS.items()
        }
        | {name: recipe.about for name, recipe in RECIPES.items()},
        "searches": {name: kind.__doc__ for name, kind in SEARCHES.items()},
        "tasks": {name: task.__doc__ for name, task in (TASKS | PROBLEMS).items()},
        "worlds": {
            name: f"{length_text(world.voxel_size)} voxels at {1 / world.period:g} Hz; "
            f"{world.cycles} cycles scored after {world.unscored_cycles} unscored."
            for name, world in WORLDS.items()
        },
    }
    if as_json:
        print(json.dumps(listing))
        return
    for heading, entries in listing.items():
        print(heading.capitalize())
        for name, description in entries.items():
            print(f"  {name:<12} {description}")
