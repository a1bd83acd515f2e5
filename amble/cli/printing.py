"""What the commands print on stdout."""

import json
import shutil
import textwrap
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

_WIDEST = 110  # Columns.


def trial(path: Path, result: "Result", task: str) -> str:
    from amble.envs.tasks import is_timed

    if result.status != "ok":
        return f"{path}: {result.status}"
    if not is_timed(task):
        return f"{path}: ok, fitness {result.fitness:.4g}"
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
    experiment, about = run.experiment, run.summary["champion"]
    score = score_text(run.score, experiment.timed)
    score += f" {experiment.fitness_unit}".rstrip() * (not experiment.timed)
    facts = [f"{'fitness ' * (not experiment.timed)}{score}{' audited' * experiment.simulated}"]
    facts[0] += " against a block" * bool(experiment.pairing and experiment.simulated)
    for key, unit in (("edges_per_cycle", "voxels a cycle"), ("lengths_per_s", "lengths a second")):
        facts += [f"{about[f'audited_{key}']:.2f} {unit}"] if f"audited_{key}" in about else []
    if experiment.cost and experiment.timed:
        facts.append(f"fitness {about['audited_fitness']:.4g} after the cost of {experiment.cost}")
    stage = f" ({about['stage']})" if experiment.simulated and "stage" in about else ""
    lines = [f"Champion: {', '.join(facts)}, from generation {about['generation']}{stage}"]
    lines += [about["answer"]] if "answer" in about else []
    if other := about.get("other_engine"):
        again = about.get("other_engine_speed_m_s", about.get("other_engine_fitness"))
        lines.append(f"In {other}: {score_text(again, experiment.timed)}")
    if about.get("step_sensitive"):
        lines.append(f"Its fitness changes by {about['half_step_change']:.0%} at half the step")
    lines.append(f"Run: {run.folder}")
    filmed = experiment.video and experiment.simulated
    return "\n".join(lines + [f"Video: {run.folder / CHAMPION_VIDEO}"] * filmed)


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


def _summary(owner: object) -> str:
    """The first paragraph of its docstring."""
    return " ".join((owner.__doc__ or "").split("\n\n")[0].split())


def choices(as_json: bool) -> None:
    from amble.creatures.stock import CHAMPIONS, STOCK
    from amble.encodings import ENCODINGS
    from amble.envs.problems import PROBLEMS
    from amble.envs.tasks import TASKS
    from amble.runs.defaults import RECIPES
    from amble.search import SEARCHES, searches_for
    from amble.worlds import JOINTED_WORLDS, WORLDS

    universal = set(SEARCHES).intersection(*(searches_for(kind) for kind, *_ in ENCODINGS.values()))

    def searched_by(kind: Any) -> str:
        more = [
            name for name in searches_for(kind) if name not in {*universal, kind.default_search}
        ]
        return f"Search: {kind.default_search}{'; also ' * bool(more)}{', '.join(more)}."

    listing: dict[str, dict[str, Any]] = {
        "encodings": {
            name: f"{_summary(kind)} {searched_by(kind)}" for name, (kind, *_) in ENCODINGS.items()
        }
        | {name: recipe.about for name, recipe in RECIPES.items()},
        "searches": {
            name: _summary(kind) + " For any encoding." * (name in universal)
            for name, kind in SEARCHES.items()
        },
        "tasks": {name: _summary(task) for name, task in (TASKS | PROBLEMS).items()},
        "worlds": {
            name: f"{length_text(world.voxel_size)} voxels at {1 / world.period:g} Hz; "
            f"{world.cycles} cycles scored after {world.unscored_cycles} unscored."
            + f" Terrain: {world.terrain}."
            * (world.terrain != "flat")
            for name, world in WORLDS.items()
        },
        "jointed worlds": {
            name: f"{world.cycles} s scored after {world.warmup_cycles} s unscored."
            for name, world in JOINTED_WORLDS.items()
        },
        "bodies": {name: make.__doc__ for name, make in STOCK.items()},
        "champions": CHAMPIONS,
    }
    if as_json:
        print(json.dumps(listing))
        return
    width = min(max(shutil.get_terminal_size().columns, 60), _WIDEST)
    print("\n\n".join(_section(*each, width) for each in listing.items()))


def _section(heading: str, entries: dict[str, str], width: int) -> str:
    indent = 4 + max(map(len, entries))
    rows = (
        textwrap.fill(
            about, width, initial_indent=f"  {name}".ljust(indent), subsequent_indent=" " * indent
        )
        for name, about in entries.items()
    )
    return "\n".join([heading.capitalize(), *rows])
