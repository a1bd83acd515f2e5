"""Folders that released versions wrote. They are never regenerated."""

import json
import shutil
from pathlib import Path

import pytest

import amble
from amble.creatures.files import to_json

DATA = Path(__file__).parent / "data"
RUNS = sorted(path.parent for path in DATA.glob("*/*/run.sqlite"))


@pytest.mark.parametrize("stored", RUNS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_run_opens_whole_and_resumes(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "run")
    run = amble.open_run(folder)
    assert run.summary == json.loads((folder / "summary.json").read_text())
    space, everyone = run.experiment.space, list(run.individuals)
    for stage in run.stages:
        encoding = run.encoding(stage)
        for each in everyone[stage.start : stage.end]:
            made = encoding.phenotype(encoding.from_bytes(each.genome))
            assert space.distance(made, each.phenotype) < 0.01
    if run.experiment.simulated:
        champion = amble.load(folder / "champion.json")
        assert to_json(champion) == to_json(run.champion.creature)
        assert champion.world == run.experiment.world
        if (folder / "genome.json").exists():
            assert space.distance(amble.load(folder / "genome.json"), champion) < 1e-9
    longer = amble.resume(folder, run.evaluations + 20, progress=False)
    for before, after in zip(everyone, longer.individuals, strict=False):
        # A generation that the budget cut short is decoded again, with this machine's rounding.
        if before.generation == run.history[-1].generation:
            assert (after.genome, after.parents) == (before.genome, before.parents)
            assert after.fitness == pytest.approx(before.fitness, rel=1e-2, abs=1e-3)
        else:
            assert after == before


@pytest.mark.parametrize(
    ("version", "method", "varied"),
    [
        (1, "direct+random", {}),
        (2, "direct", {"gravity": "5"}),
        (3, "direct", {}),
        (4, "cppn", {"cost": "faces"}),
    ],
)
def test_a_stored_comparison_keeps_its_table_and_grows(version, method, varied, tmp_path):
    folder = shutil.copytree(DATA / f"format-{version}" / "comparison", tmp_path / "copy")
    table = (folder / "results.csv").read_text()
    amble.resume(folder, progress=False)
    assert (folder / "results.csv").read_text() == table
    rows = amble.resume(folder, 9, runs=2, workers=1, progress=False).rows
    assert [(row.method, row.seed, row.evaluations, row.varied) for row in rows] == [
        (method, seed, 9, varied) for seed in (1, 2)
    ]


def test_an_old_comparison_merges_with_a_new_run_though_worlds_have_gained_values(tmp_path):
    old = shutil.copytree(DATA / "format-1" / "comparison", tmp_path / "old")
    settings = old / "direct-random-seed1" / "experiment.toml"
    new = amble.evolve(settings, seed=77, out=tmp_path / "new", progress=False)
    rows = amble.merge([old, new], out=tmp_path / "both", workers=1, progress=False).rows
    assert [(row.method, row.seed) for row in rows] == [("direct+random", 1), ("direct+random", 77)]


def test_an_old_run_merges_with_a_new_one_of_the_same_method(tmp_path):
    old = shutil.copytree(DATA / "format-1" / "direct-ga", tmp_path / "old")
    new = amble.evolve(old / "experiment.toml", seed=77, out=tmp_path / "new", progress=False)
    rows = amble.merge([old, new], out=tmp_path / "both", workers=1, progress=False).rows
    assert [(row.method, row.audited_speed_m_s) for row in rows] == [
        ("direct", run.score) for run in (amble.open_run(old), new)
    ]
