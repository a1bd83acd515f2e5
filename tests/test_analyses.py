import csv
import shutil

import imageio_ffmpeg
import numpy as np
import pytest
from conftest import BRIEF_TRAINING, small_run
from test_learning import fitted, slabs

import amble
from amble import InputError
from amble.analysis import latent
from amble.analysis.mutants import Change, Offspring
from amble.encodings import ENCODINGS

# To an analysis, each of these genomes is like another's: a plain vector, bits, or a biomorph's.
ALIKE = ("field", "grn", "jakobi", "real", "gray", "delta", "biomorph")


@pytest.fixture(autouse=True)
def _brief_training(monkeypatch):
    monkeypatch.setattr(latent, "_TRAINING", {"training_steps": 200, "noise": 0.1})


def rows(done, name):
    with (done.folder / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def column(table, name):
    return np.array([float(row[name]) for row in table])


@pytest.fixture(scope="module", params=[name for name in ENCODINGS if name not in ALIKE])
def any_run(request, tmp_path_factory):
    learned = request.param in ("bottleneck", "denoiser")
    settings = {"encoding": request.param, "encoding_options": BRIEF_TRAINING if learned else {}}
    budget = 80 if learned else 24
    return small_run(tmp_path_factory.mktemp("any") / "run", evaluations=budget, **settings)


@pytest.fixture(scope="module")
def table_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table") / "run"
    return amble.evolve(task="table-level", evaluations=1500, out=folder, progress=False)


def test_evolvability_applies_to_every_encoding(any_run):
    done = amble.evolvability(any_run, mutants=12, walks=2, steps=3)
    mutants, walks = rows(done, "mutants"), rows(done, "walks")
    assert done.numbers["parent"] >= any_run.stages[-1].start
    assert (len(mutants), len(walks)) == (12, 8)
    for row in mutants + walks:
        assert float(row["novelty"]) > 0 or float(row["fitness_change"]) == 0
    assert [row["novelty"] for row in walks if row["step"] == "0"] == ["0.0"] * 2
    assert {path.stem for path in done.folder.glob("*.png")} == {"gallery", "signature", "walks"}


def test_a_landscape_of_every_encoding_is_centred_on_the_champion(any_run):
    done = amble.landscape(any_run, radii=[1, 20], planes=1, points=3, progress=False)
    points = rows(done, "slices")
    centres = [float(row["fitness"]) for row in points if float(row["a"]) == float(row["b"]) == 0]
    assert centres == [done.numbers["parent_fitness"]] * 2
    assert len(set(column(points, "fitness"))) > 1
    assert {path.stem for path in done.folder.glob("*.png")} == {"slices", "surface"}


def test_a_direct_tables_mutants_and_walks_spread_as_theory_says(table_run):
    done = amble.evolvability(table_run, mutants=400, walks=30, steps=9)
    assert np.mean(column(rows(done, "mutants"), "novelty") ** 2) == pytest.approx(20, rel=0.1)
    last = [row for row in rows(done, "walks") if row["step"] == "9"]
    assert np.mean(column(last, "novelty") ** 2) == pytest.approx(9 * 20, rel=0.15)
    again = amble.evolvability(table_run.folder, mutants=400, walks=30, steps=9)
    assert (again.folder.name, rows(again, "walks")) == ("evolvability-2", rows(done, "walks"))


@pytest.mark.parametrize("parent", [10, -10])
def test_outcomes_are_losses_of_a_tenth_and_of_nine_tenths(parent):
    brood = Offspring(evaluations=1, fitness=parent)
    changes = [Change(0, parent), *(Change(1, parent - loss) for loss in (-1, 1, 1.1, 9, 9.1))]
    assert list(map(brood.outcome, changes)) == [
        *("unchanged", "better", "viable", "worse", "worse", "lethal")
    ]


def test_a_slice_is_an_orthonormal_plane_measured_in_mutation_lengths(table_run):
    """A table's variance is a known quadratic: |step|^2 / legs, less the part along the mean."""
    done = amble.landscape(table_run, radii=[3], planes=1, points=5, progress=False)
    points, unit = rows(done, "slices"), done.numbers["mutation_length"]
    a, b = column(points, "a"), column(points, "b")
    terms = np.stack([a * a, b * b, a * b, a, b, np.ones(25)], axis=1)
    fit = np.linalg.lstsq(terms, column(points, "fitness") ** 2)[0]
    assert unit == pytest.approx(20**0.5, rel=0.1)
    assert fit[:3] * 100 / unit**2 == pytest.approx([1, 1, 0], abs=0.06)


@pytest.mark.slow
def test_both_paths_run_from_one_champion_to_the_other(finished_run, tmp_path):
    other = small_run(tmp_path / "other", encoding="direct")
    done = amble.interpolate(finished_run, other.folder, steps=3, out=tmp_path / "out")
    path = rows(done, "path")
    direct = column([row for row in path if row["path"] == "direct"], "speed_m_s")
    assert direct[[0, -1]] == pytest.approx([r.champion.speed_m_s for r in (finished_run, other)])
    assert max(done.numbers["map_error_at_the_ends"]) < done.numbers["distance"] / 4
    assert imageio_ffmpeg.count_frames_and_secs(done.folder / "path.mp4")[0] == 3 * 30
    saved = done.folder / "map.safetensors"
    again = amble.interpolate(
        finished_run, other, map=saved, steps=3, video=False, out=tmp_path / "b"
    )
    assert rows(again, "path") == path


def test_a_bottleneck_run_is_explored_in_its_own_map_from_its_own_genome(tmp_path):
    saved = amble.train(
        slabs(4), tmp_path / "m.safetensors", size=4, encoding_options={"training_steps": 100}
    )
    done = amble.interpolate(small_run(tmp_path / "run", map=saved), steps=2, video=False)
    assert done.numbers["map_error_at_the_ends"] == [0, 0]
    assert not (done.folder / "map.safetensors").exists()


def test_an_attribute_vector_edits_its_trait_and_leaves_an_independent_one():
    encoding = fitted("bottleneck", slabs(), training_steps=300)
    bodies = list(map(amble.VoxelCreature, slabs()))
    codes = np.array([encoding.encode(body) for body in bodies])
    vectors = latent.attribute_vectors(codes, [encoding.space.traits(body) for body in bodies])
    edited = [encoding.decode(codes[12] + s * vectors["height"]) for s in (-0.6, 0, 0.6)]
    heights = [encoding.space.traits(body)["height"] for body in edited]
    assert heights[0] <= heights[1] <= heights[2] != heights[0]
    assert all(np.array_equal(b.materials[..., 0], bodies[12].materials[..., 0]) for b in edited)
    assert "hard" not in vectors


def test_tables_and_strings_interpolate_too(table_run, tmp_path):
    words = amble.evolve(task="scrabble", size=20, evaluations=900, out=tmp_path, progress=False)
    for run in (table_run, words):
        path = rows(amble.interpolate(run, steps=3), "path")
        assert column(path, "fitness")[3] == run.score
    with pytest.raises(InputError, match="two or more real numbers"):
        amble.landscape(words)
    with pytest.raises(InputError, match="holds strings"):
        amble.interpolate(table_run, words)


@pytest.mark.parametrize(
    ("analysis", "options", "cause"),
    [
        ("evolvability", {"mutants": 0}, "mutants"),
        ("evolvability", {"out": "."}, "already holds a run"),
        ("landscape", {"points": 4}, "odd"),
        ("landscape", {"radii": [1, -1]}, "radii"),
        ("landscape", {"radii": "far"}, "radii"),
        ("interpolate", {"other": "."}, "both ends are the same"),
        ("interpolate", {"other": "none.json"}, "does not exist"),
        ("interpolate", {"map": "."}, "no map at"),
    ],
)
def test_bad_input_leaves_the_run_alone(
    finished_run, tmp_path, monkeypatch, analysis, options, cause
):
    folder = shutil.copytree(finished_run.folder, tmp_path / "run")
    monkeypatch.chdir(folder)
    before = sorted(folder.iterdir())
    with pytest.raises(InputError, match=cause):
        getattr(amble, analysis)(folder, **options)
    assert sorted(folder.iterdir()) == before
