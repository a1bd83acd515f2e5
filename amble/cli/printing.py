"""What the commands print on stdout."""

import json
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from amble.units import length_text, speed_text

if TYPE_CHECKING:
    from amble.analysis.comparison import Comparison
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
        rows = "\n".join(json.dumps(asdict(row)) for row in done.rows)
        print(rows if as_json else _comparison(done))


def _run(run: "Run") -> str:
    from amble.runs.folder import CHAMPION_VIDEO

    if run.champion is None:
        return f"No body in {run.evaluations} evaluations could be simulated.\nRun: {run.folder}"
    speed = run.champion.audited_speed_m_s
    return (
        f"Champion: {speed_text(speed)} audited, "
        f"{run.experiment.world.edges_per_cycle(speed):.2f} voxels a cycle, "
        f"from generation {run.champion.generation}\nRun: {run.folder}"
    ) + (f"\nVideo: {run.folder / CHAMPION_VIDEO}" if run.experiment.video else "")


def _comparison(comparison: "Comparison") -> str:
    from amble.runs.folder import RESULTS

    speeds = defaultdict(list)
    for row in comparison.rows:
        speeds[row.method].append(row.audited_speed_m_s)
    lines = [
        f"{method}: median {speed_text(median(values))} audited, "
        f"from {speed_text(min(values))} to {speed_text(max(values))}"
        for method, values in speeds.items()
    ]
    return "\n".join([*lines, f"Table: {comparison.folder / RESULTS}"])


def choices(as_json: bool) -> None:
    from amble.encodings import ENCODINGS
    from amble.envs.tasks import TASKS
    from amble.runs.experiment import searches_for
    from amble.search import SEARCHES
    from amble.worlds import WORLDS

    listing: dict[str, dict[str, str | None]] = {
        "encodings": {
            name: f"{kind.__doc__} Searches: {', '.join(searches_for(name))} "
            f"(default {kind.default_search})."
            for name, kind in ENCODINGS.items()
        },
        "searches": {name: kind.__doc__ for name, kind in SEARCHES.items()},
        "tasks": {name: task.__doc__ for name, task in TASKS.items()},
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
