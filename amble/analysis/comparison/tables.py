"""The report's numbers, as rows that both its page and its CSV files use."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

from amble.analysis import mutants
from amble.analysis.comparison.figures import Curve
from amble.analysis.comparison.findings import Contender, Contest
from amble.analysis.comparison.significance import median_interval
from amble.analysis.mutants import Offspring
from amble.creatures.kinds import length_m as body_length_m
from amble.files import write_csv
from amble.runs.run import Run
from amble.worlds import World

Rows: TypeAlias = list[dict[str, Any]]
Samples: TypeAlias = Mapping[str, Sequence[tuple[Run, Offspring]]]


def _run_row(run: Run) -> dict[str, Any]:
    experiment, last, champion = run.experiment, run.history[-1], run.champion
    row: dict[str, Any] = {"seed": experiment.seed}
    if experiment.timed:
        world = experiment.world
        length_m = body_length_m(champion.creature, world) if champion else None
        row |= {
            "audited_speed_m_s": run.score,
            "body_lengths_s": run.score / length_m if length_m else 0.0,
            **(
                {"edges_per_cycle": world.edges_per_cycle(run.score)}
                if isinstance(world, World)
                else {}
            ),
            "body_length_m": length_m,
            "search_speed_m_s": champion.search_speed_m_s if champion else 0.0,
        }
        if experiment.kind:
            row["other_engine_speed_m_s"] = champion and champion.audit.other_engine_speed_m_s
    else:
        row["fitness"] = run.score
    return row | {
        "stage": run.stage_of(champion.id).name if champion else "no champion",
        "evaluations": last.evaluations,
        "simulations": last.simulations,
        "wall_s": last.wall_s,
        "cpu_s": last.cpu_s,
        "folder": run.folder.name,
    }


def _median_row(contender: Contender) -> dict[str, Any]:
    median, low, high = map(_cell, median_interval(contender.scores))
    best = max(contender.scores)
    return {"runs": len(contender.runs), "median": median, "low": low, "high": high, "best": best}


def _sample_rows(
    samples: Samples, columns: Sequence[str], rows_of: Any
) -> Iterator[dict[str, Any]]:
    for name, pairs in samples.items():
        for run, brood in pairs:
            for row in rows_of(brood):
                yield {
                    "method": name,
                    "seed": run.experiment.seed,
                    **dict(zip(columns, row, strict=True)),
                }


def tables_of(
    contest: Contest, curves: Mapping[str, Mapping[str, Curve]], samples: Samples
) -> dict[str, Rows]:
    contenders = contest.contenders
    return {
        "medians": [{"method": each.name, **_median_row(each)} for each in contenders],
        "runs": [
            {"method": each.name, **_run_row(run)} for each in contenders for run in each.runs
        ],
        "tests": [asdict(pair) | {"different": pair.different} for pair in contest.pairs],
        "curves": [
            {
                "method": name,
                "axis": axis,
                **dict(zip(Curve._fields, map(_cell, point), strict=True)),
            }
            for axis, by_name in curves.items()
            for name, curve in by_name.items()
            for point in zip(*curve, strict=True)
        ],
        "evolvability": [
            {"method": name, **mutants.shares([brood for _, brood in pairs])}
            for name, pairs in samples.items()
        ],
        "mutants": list(_sample_rows(samples, mutants.MUTANT_COLUMNS, mutants.mutant_rows)),
        "walks": list(_sample_rows(samples, mutants.WALK_COLUMNS, mutants.walk_rows)),
    }


def _cell(value: float) -> float | None:
    return float(value) if value == value else None


def write_tables(folder: Path, by_condition: Mapping[str, Mapping[str, Rows]]) -> None:
    for name in next(iter(by_condition.values())):
        rows = [
            {"condition": c} | row for c, tables in by_condition.items() for row in tables[name]
        ]
        if rows:
            write_csv(folder / f"{name}.csv", list(rows[0]), (row.values() for row in rows))
