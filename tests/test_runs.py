import csv
import json
import shutil
import sqlite3
import tracemalloc
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from conftest import BRIEF_TRAINING, small_run
from test_encodings_and_searches import SEARCH_PAIRS, USUAL_PAIRS

import amble
from amble import InputError
from amble.envs.evaluation import Result
from amble.envs.trials import Status
from amble.runs.defaults import resolve
from amble.runs.folder import locked
from amble.runs.loop import generations
from amble.runs.store import open_store


def record(folder):
    """All of a run that must not depend on how it was executed."""
    run = amble.open_run(folder)
    files = [(folder / name).read_bytes() for name in ("history.csv", "champion.json")]
    return list(run.individuals), files, run.summary["champion"], run.summary["simulations"]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_finished_folder_has_every_file(finished_run):
    assert {path.name for path in finished_run.folder.iterdir()} - {".lock"} == {
        *("experiment.toml", "run.sqlite", "history.csv", "summary.json", "progress.png"),
        *("champion.json", "champion.mp4", "champion.vxa"),
    }


def test_the_champion_replays_to_its_reported_scores(finished_run):
    summary = json.loads((finished_run.folder / "summary.json").read_text())
    creature, champion = amble.load(finished_run.folder / "champion.json"), summary["champion"]
    assert summary["evaluations"] == 60
    assert amble.evaluate([creature])[0].fitness == champion["fitness"]
    assert amble.evaluate([creature], precise=True)[0].speed_m_s == pytest.approx(
        champion["speed_m_s"]
    )
    assert amble.audit(creature).audited_speed_m_s == champion["audited_speed_m_s"]


def test_the_champion_is_the_best_audited_leader(finished_run):
    world = finished_run.experiment.world
    distinct = {i.creature.materials.tobytes(): i for i in finished_run.individuals}.values()
    leaders = sorted(distinct, key=lambda i: -i.fitness)[:8]
    speeds = [amble.audit(leader.creature, world).audited_speed_m_s for leader in leaders]
    assert finished_run.champion.audited_speed_m_s >= max(speeds) > min(speeds)


def test_every_individual_opens_with_its_parents_and_scores(finished_run):
    run = amble.open_run(finished_run.folder)
    everyone, encoding = list(run.individuals), run.encoding(run.stages[0])
    assert [i.id for i in everyone] == list(range(60))
    assert (run.individuals[-1], run.individuals[3:5]) == (everyone[-1], everyone[3:5])
    assert any(i.parents for i in everyone)
    results = amble.evaluate([i.creature for i in everyone])
    for individual, result in zip(everyone, results, strict=True):
        assert (individual.status, individual.fitness) == (result.status, result.fitness)
        assert all(everyone[p].generation < individual.generation for p in individual.parents)
        decoded = encoding.decode(encoding.from_bytes(individual.genome))
        assert np.array_equal(decoded.materials, individual.creature.materials)
    with (run.folder / "history.csv").open() as file:
        for row in csv.DictReader(file):
            so_far = everyone[: int(row["evaluations"])]
            assert float(row["best_fitness"]) == max(i.fitness for i in so_far)


@pytest.fixture
def _no_pictures_or_second_engine(monkeypatch):
    for name in ("save_progress", "draw_genome", "draw_archive"):
        monkeypatch.setattr(f"amble.runs.results.{name}", lambda *_: None)
    monkeypatch.setattr("amble.envs.audit.is_installed", lambda _: False)


@pytest.mark.parametrize(("task", "encoding", "search"), sorted({*USUAL_PAIRS, *SEARCH_PAIRS}))
@pytest.mark.usefixtures("_no_pictures_or_second_engine")
def test_a_seed_gives_one_run_however_it_is_threaded_or_extended(tmp_path, task, encoding, search):
    method = {"task": task, "encoding": encoding, "search": search, "evaluations": 60}
    budgets = (5, 8, 29, 30, 60)
    if encoding in ("bottleneck", "denoiser"):
        method |= {"gather": {"evaluations": 30}, "encoding_options": BRIEF_TRAINING}
        budgets = (33, 38, 47, 60)
    small_run(tmp_path / "whole", workers=1, **method)
    small_run(tmp_path / "pieces", workers=3, **method | {"evaluations": budgets[0]})
    for budget in budgets[1:]:
        assert amble.resume(tmp_path / "pieces", budget, progress=False).evaluations == budget
    small_run(tmp_path / "other", seed=2, **method)
    assert record(tmp_path / "whole") == record(tmp_path / "pieces") != record(tmp_path / "other")


def test_experiment_toml_repeats_the_run(finished_run, tmp_path):
    settings = finished_run.folder / "experiment.toml"
    amble.evolve(settings, out=tmp_path, video=False, progress=False)
    assert record(tmp_path) == record(finished_run.folder)


def test_repeats_count_against_the_budget_but_are_not_simulated(tmp_path):
    run = small_run(tmp_path, size=2, evaluations=200)
    distinct = {i.creature.materials.tobytes() for i in run.individuals if i.status == "ok"}
    assert run.summary["simulations"] == len(distinct) < run.summary["evaluations"] == 200


@pytest.mark.usefixtures("wild")
def test_a_blow_up_never_breeds_or_wins(tmp_path):
    run = small_run(tmp_path)
    blown = {i.id for i in run.individuals if i.status == "diverged"}
    assert blown
    assert not blown & {run.champion.id, *(p for i in run.individuals for p in i.parents)}


def test_a_run_with_no_sound_body_finishes_without_a_champion(tmp_path):
    run = small_run(tmp_path, world={"gravity": 1e30}, video=True)
    assert json.loads((tmp_path / "summary.json").read_text())["champion"] is None
    with pytest.raises(InputError, match="no body that could be simulated"):
        amble.film(run, tmp_path / "film.mp4")


def test_memory_does_not_grow_with_the_run(tmp_path, monkeypatch):
    def count_muscles(bodies, *_, **__):
        return [Result(Status.OK, float(body.muscles.sum())) for body in bodies]

    monkeypatch.setattr("amble.runs.experiment.evaluate", count_muscles)
    with open_store(tmp_path / "run.sqlite") as store:
        store.create()
        tracemalloc.start()
        experiment = resolve({"encoding": "direct", "size": 6, "evaluations": 3000})
        rows = generations(experiment, store, tmp_path, 1, print)
        used = [tracemalloc.get_traced_memory()[0] for _ in rows]
        tracemalloc.stop()
    assert min(used[-20:]) < min(used[20:40]) + 100_000


def test_nothing_is_overwritten(finished_run, tmp_path, monkeypatch):
    before = snapshot(finished_run.folder)
    with pytest.raises(InputError, match="already holds a run"):
        small_run(finished_run.folder)
    with pytest.raises(InputError, match="cannot stop at 10"):
        amble.resume(finished_run.folder, 10)
    amble.resume(finished_run.folder)
    assert snapshot(finished_run.folder) == before

    (tmp_path / "notes.txt").write_text("mine")
    for out, cause in ((tmp_path, "not empty"), (tmp_path / "notes.txt", "cannot make")):
        with pytest.raises(InputError, match=cause):
            small_run(out)
    assert snapshot(tmp_path) == {tmp_path / "notes.txt": b"mine"}

    monkeypatch.chdir(tmp_path)
    folders = [small_run(None, evaluations=1).folder.as_posix() for _ in range(2)]
    assert folders == ["runs/cppn-seed1", "runs/cppn-seed1-2"]


def test_a_locked_run_refuses_a_second_writer_but_not_a_reader(finished_run):
    with locked(finished_run.folder):
        with pytest.raises(InputError, match="in use"):
            amble.resume(finished_run.folder, 100)
        assert amble.open_run(finished_run.folder).evaluations == 60


@pytest.fixture
def copied(finished_run, tmp_path):
    return Path(shutil.copytree(finished_run.folder, tmp_path / "copy"))


def test_edited_settings_are_not_mixed_into_a_run(copied):
    settings = copied / "experiment.toml"
    settings.write_text(settings.read_text().replace("gravity = 9.81", "gravity = 1.62"))
    with pytest.raises(InputError, match=r"world in .* changed"):
        amble.resume(copied, 100)


def test_a_newer_or_damaged_store_is_refused_by_name(copied):
    with closing(sqlite3.connect(copied / "run.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="format version 99"):
        amble.open_run(copied)
    (copied / "run.sqlite").write_text("not a database" * 100)
    with pytest.raises(InputError, match="damaged"):
        amble.resume(copied)
