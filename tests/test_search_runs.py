"""The searches that need more than a fitness, through the loop and on creatures."""

from base64 import b64encode

import numpy as np
import pytest
from conftest import BRIEF_WORLD, small_run
from matplotlib.image import imread
from test_runs import _no_pictures_or_second_engine, record  # noqa: F401

import amble
from amble import InputError
from amble.runs.defaults import resolve
from amble.runs.loop import generations
from amble.runs.store import open_store
from amble.search import SEARCHES

BY_BOUNCE = {"search": "novelty", "search_options": {"descriptors": "bounce"}}
BY_GAIT = {"population": 8, "descriptors": "bounce,voxels", "cells": 4}


def elites(run):
    return {place: elite.id for place, elite in (run.archive or {}).items()}


@pytest.mark.parametrize(
    "method",
    [
        # At size 2 most bodies are repeats, whose traits must be remembered with their scores.
        {"search": "novelty", "size": 2},
        {"search": "map-elites", "size": 2, "search_options": BY_GAIT},
        {"search": "afpo", "size": 3},
        {"search": "map-elites", "encoding": "sims"},
        {"search": "mu-lambda", "encoding": "ctrnn"},
        {"search_options": {"population": 8, "replacement": "steady-state"}, "task": "table"},
    ],
    ids=lambda method: "-".join(str(value) for value in method.values() if isinstance(value, str)),
)
@pytest.mark.usefixtures("_no_pictures_or_second_engine")
def test_a_run_in_pieces_is_the_unbroken_run(method, tmp_path):
    whole = small_run(tmp_path / "whole", evaluations=45, workers=1, **method)
    small_run(tmp_path / "pieces", evaluations=19, workers=2, **method)
    pieces = amble.resume(tmp_path / "pieces", 45, progress=False)
    assert (record(whole.folder), elites(whole)) == (record(pieces.folder), elites(pieces))
    assert whole.history[-1].best_fitness == max(each.fitness for each in whole.individuals)


def test_the_archive_has_the_fittest_body_of_each_cell_and_a_picture_of_it(tmp_path):
    options = {"population": 8, "cells": 4}
    run = small_run(tmp_path, search="map-elites", evaluations=31, search_options=options)
    records = np.full((4, 4), np.nan)
    for each in (each for each in run.individuals if each.status == "ok"):  # The last seven too.
        voxels, muscle = each.creature.filled.sum(), each.creature.muscles.sum()
        place = min(voxels // 16, 3), min(4 * muscle // voxels, 3)
        records[place] = np.fmax(records[place], each.fitness)
    archive = amble.open_run(tmp_path).archive
    assert np.array_equal(archive.fitness, records, equal_nan=True)
    assert archive.coverage == np.isfinite(records).mean()
    assert archive.edges["voxels"].tolist() == [0, 16, 32, 48, 64]
    red, green, blue, _ = imread(tmp_path / "archive.png").T
    assert ((red > 0.5) & (green < 0.25) & (blue < 0.25)).mean() > 0.003  # Muscle.


@pytest.mark.usefixtures("_no_pictures_or_second_engine")
def test_an_archive_of_gaits_outlives_a_polish(tmp_path):
    options = {"population": 8, "descriptors": "travel_x"}
    run = small_run(
        tmp_path, search="map-elites", evaluations=24, search_options=options, polish={"after": 20}
    )
    edges, world = run.archive.edges["travel_x"], run.experiment.world
    assert len(run.archive) > 1
    for (place,), elite in run.archive.items():
        path = amble.evaluate([elite.creature], record=True)[0].trajectory.centre_m
        travel = (path[-1] - path[-1 - world.cycles * world.ticks_per_cycle])[0] / world.voxel_size
        assert edges[place] - 1e-6 <= travel <= edges[place + 1] + 1e-6
        assert elite.id < 20


@pytest.mark.usefixtures("_no_pictures_or_second_engine")
def test_a_body_from_a_stage_with_no_traits_is_measured_when_it_comes_again(tmp_path):
    polish = {"after": 16, "search": "map-elites", "search_options": BY_GAIT}
    run = small_run(tmp_path, size=3, evaluations=24, polish=polish)
    again, first = run.individuals[16], run.individuals[run.individuals[16].parents[0]]
    assert again.fitness == first.fitness == run.history[-2].best_fitness
    assert len(run.archive) > 1
    with open_store(tmp_path / "run.sqlite") as store:
        assert store.traits(16)["bounce"] > 0
        assert store.leaders(1, 0, 16) == [first.id]


@pytest.mark.parametrize("search", SEARCHES)
def test_every_search_starts_from_a_founder_and_its_mutants(search, tmp_path):
    method = {"task": "table", "size": 5}
    if search in ("neat", "cooperative"):
        encoding = "cppn" if search == "neat" else "team"
        method = {"encoding": encoding, "size": 2, "world": BRIEF_WORLD}
    experiment = resolve(method | {"search": search, "evaluations": 3})
    encoding = experiment.new_encoding(experiment.space)
    genome = encoding.random(np.random.default_rng(7))
    experiment = experiment.replace(founder=b64encode(encoding.to_bytes(genome)).decode())
    with open_store(tmp_path / "run.sqlite") as store:
        store.create(experiment=experiment.settings())
        list(generations(experiment, store, tmp_path, 1, print))
        first, *others = (each.genome for each in store.individuals(0, 3))
    assert first == encoding.to_bytes(genome)
    if method.get("task"):
        assert all(abs(encoding.from_bytes(other) - genome).max() < 10 for other in others)


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"task": "cube", "search": "novelty"}, "a contest measures no traits"),
        ({"task": "voxels", "fitness": np.sum, **BY_BOUNCE}, "unknown trait of voxel bodies"),
        ({"encoding": "team", "encoding_options": {"bodies": "hyperneat"}}, "these can: cppn, "),
        ({"encoding": "team", "encoding_options": {"body_options": {"x": 1}}}, "body_options: "),
    ],
)
def test_what_cannot_work_is_refused_before_a_folder_is_made(settings, fault, tmp_path):
    with pytest.raises(InputError, match=fault):
        amble.evolve(out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()
