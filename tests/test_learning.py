import json
import shutil
import sys

import numpy as np
import pytest
import safetensors.numpy
import torch
from conftest import BRIEF_TRAINING, small_run
from hypothesis import given
from hypothesis import strategies as st
from test_runs import record

import amble
from amble import InputError
from amble.encodings.learned import models, training
from amble.encodings.learned.files import read_map, write_map
from amble.runs.defaults import resolve
from amble.runs.examples import read_examples

LEARNED = pytest.mark.parametrize("name", ["bottleneck", "denoiser"])


def learned_run(folder, **changes):
    settings = {"encoding": "bottleneck", "evaluations": 100, "encoding_options": BRIEF_TRAINING}
    return small_run(folder, **settings | changes)


def slabs(size=6):
    """Bodies that differ in height and in where one muscle gives way to the other."""
    x, _, z = np.indices((size,) * 3)
    cuts = [(height, cut) for height in range(1, size + 1) for cut in range(1, size)]
    return [np.where(x < cut, 3, 4) * (z < height) for height, cut in cuts]


def fitted(name, bodies, **options):
    experiment = resolve({"encoding": name, "size": len(bodies[0]), "encoding_options": options})
    encoding = experiment.new_encoding(experiment.space)
    encoding.use(encoding.fit(list(map(amble.VoxelCreature, bodies)), np.random.default_rng(0)))
    return encoding


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return learned_run(tmp_path_factory.mktemp("learned") / "run")


@LEARNED
def test_a_map_makes_bodies_that_it_was_not_shown_and_an_untrained_one_does_not(name):
    bodies = slabs()
    unseen = [amble.VoxelCreature(bodies.pop(index)) for index in (17, 12, 6)]

    def error(encoding):
        made = (encoding.decode(encoding.encode(body)) for body in unseen)
        return np.mean(list(map(encoding.space.distance, unseen, made)))

    assert error(fitted(name, bodies, training_steps=300)) < 15
    assert error(fitted(name, bodies, training_steps=0)) > 60


def test_the_denoiser_undoes_noise_and_never_writes_back():
    encoding, rng = fitted("denoiser", slabs(), training_steps=300), np.random.default_rng(0)
    clean = amble.VoxelCreature(slabs()[12])
    noisy = np.where(rng.random((6, 6, 6, 1)) < 0.2, encoding.random(rng), encoding.encode(clean))
    before = noisy.copy()
    assert np.count_nonzero(encoding.express(noisy) != clean.materials) > 20
    assert encoding.space.distance(encoding.decode(noisy), clean) < 5
    assert np.array_equal(noisy, before)


@given(size=st.integers(2, 21), axes=st.sampled_from([1, 3]))
def test_the_bottleneck_restores_any_grids_shape(size, axes):
    model = models.grid_bottleneck((size,) * axes, 5, 2, 3, 0.1)
    code = model.encode(torch.zeros((1, *(size,) * axes), dtype=torch.int64))
    assert (code.shape, model(code).shape) == ((1, 3), (1, 5, *(size,) * axes))


@LEARNED
@pytest.mark.parametrize("task", ["walk", "table", "scrabble"])
def test_training_keeps_every_tensor_on_the_chosen_device(name, task, monkeypatch):
    """PyTorch's meta device stands in for a GPU: it refuses to mix with the CPU's tensors."""
    experiment = resolve({"encoding": name, "task": task, "size": 4})
    space = experiment.space
    model = experiment.new_encoding(space).build(models).to("meta")
    kind = torch.int64 if space.symbols else torch.float32
    monkeypatch.setattr(model, "optimiser", lambda: torch.optim.SGD(model.parameters()))
    training.descend(model, torch.zeros((12, *space.shape), dtype=kind, device="meta"), steps=2)
    assert all(weight.grad.device.type == "meta" for weight in model.parameters())


def test_training_ignores_and_restores_torchs_global_state():
    threads, weights = torch.get_num_threads(), []
    for count in (1, 3):
        torch.set_num_threads(count)
        state = torch.manual_seed(count).get_state()
        encoding = fitted("bottleneck", slabs(), training_steps=20)
        weights.append(torch.cat([each.ravel() for each in encoding.model.parameters()]))
        assert (torch.get_num_threads(), torch.equal(torch.get_rng_state(), state)) == (count, True)
    torch.set_num_threads(threads)
    assert torch.equal(*weights)


def test_gathering_is_a_cppn_run_that_counts_against_the_budget(source, tmp_path):
    assert [(s.name, s.start, s.end) for s in source.stages] == [
        ("gather by cppn", 0, 50),
        ("bottleneck", 50, 100),
    ]
    assert len(source.individuals) == source.summary["evaluations"] == 100
    plain = small_run(tmp_path, evaluations=50, search_options={})
    assert source.individuals[:50] == plain.individuals[:]
    best = max(plain.individuals, key=lambda individual: individual.fitness)
    assert source.individuals[50].parents == (best.id,)
    assert read_map(source.folder / "map.safetensors").header.evaluations == 50


@pytest.mark.parametrize(
    "settings",
    [
        {"encoding": "bootstrap", "gather": {"encoding": "direct", "populations": 3}},
        {"encoding": "denoiser", "polish": True},
        {"encoding": "hybrid", "encoding_options": {}},
        {"encoding": "denoiser", "task": "scrabble", "size": 30, "rounds": 2},
    ],
)
def test_stopping_after_any_generation_of_any_stage_changes_nothing(
    settings, tmp_path, monkeypatch
):

    whole = learned_run(tmp_path / "whole", **settings)
    for stage in whole.stages:
        encoding = whole.encoding(stage)
        for each in whole.individuals[stage.start : stage.end]:
            made = encoding.phenotype(encoding.from_bytes(each.genome))
            assert encoding.space.distance(made, each.phenotype) == 0

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("amble.runs.history.HistoryFile.follow", stop)
        with pytest.raises(KeyboardInterrupt):
            learned_run(tmp_path / "pieces", **settings)
        for _ in whole.history[1:]:
            with pytest.raises(KeyboardInterrupt):
                amble.resume(tmp_path / "pieces", progress=False)
    amble.resume(tmp_path / "pieces", progress=False)
    assert record(tmp_path / "pieces") == record(tmp_path / "whole")


def test_a_polish_starts_from_exact_copies_of_the_fittest(tmp_path):
    run = small_run(tmp_path, encoding="hybrid", evaluations=90)
    best = max(run.individuals[:60], key=lambda individual: individual.fitness)
    copy = run.individuals[60]
    assert (copy.parents, copy.fitness, len(copy.genome)) == ((best.id,), best.fitness, 5 * 4**3)


def test_each_round_trains_a_new_map_on_all_that_came_before(tmp_path):
    learned_run(tmp_path, encoding="bootstrap", evaluations=120)
    maps = [read_map(tmp_path / f"map{n}.safetensors").header for n in ("", "-2", "-3")]
    assert [header.evaluations for header in maps] == [60, 80, 100]
    assert maps[0].examples < maps[1].examples < maps[2].examples


def test_a_saved_map_is_used_as_it_is_and_outlives_its_source(source, tmp_path):
    saved = shutil.copy(source.folder / "map.safetensors", tmp_path / "mine.safetensors")
    run = small_run(tmp_path / "run", map=saved, evaluations=20)
    saved.unlink()
    run = amble.resume(run.folder, 30, progress=False)
    assert [stage.name for stage in run.stages] == ["bottleneck"]
    assert run.summary["outside_evaluations"] == 50
    theirs = source.encoding(source.stages[-1])
    for each in run.individuals:
        made = theirs.decode(theirs.from_bytes(each.genome))
        assert np.array_equal(made.materials, each.creature.materials)


@LEARNED
def test_a_map_trains_on_runs_files_and_folders_together(name, source, tmp_path):
    (own := tmp_path / "own").mkdir()
    np.save(own / "stack.npy", slabs(4)[:5])
    amble.save(np.full((9, 9, 9), 3) * (np.indices((9, 9, 9)).max(0) < 2), own / "Small.JSON")
    (own / "notes.md").write_text("not a body")
    run = learned_run(tmp_path / "run", encoding=name, train_on=[own, source.folder], examples=20)
    assert (len(run.stages), run.summary["outside_evaluations"]) == (1, 100)
    assert read_map(run.folder / "map.safetensors").header.examples == 26
    small = read_examples([own / "Small.JSON"], run.experiment.space, 0).phenotypes[0]
    assert (
        np.argwhere(small.materials).tolist() == np.argwhere(np.pad(np.ones((2,) * 3), 1)).tolist()
    )


def test_train_takes_arrays_repeats_from_a_seed_and_overwrites_nothing(tmp_path):
    def train(name, seed):
        options = {"size": 6, "seed": seed, "encoding_options": BRIEF_TRAINING}
        return amble.train(slabs(), tmp_path / f"{name}.safetensors", **options).read_bytes()

    assert train("a", 1) == train("b", 1) != train("c", 2)
    with pytest.raises(InputError, match="exists already"):
        train("a", 2)


def test_strings_are_read_as_people_save_them(tmp_path):
    space = resolve({"task": "scrabble", "size": 8}).space
    (tmp_path / "words.TXT").write_bytes(b"\xef\xbb\xbfThe Cat \r\n\r\n  sat\r\n")
    assert read_examples([tmp_path], space, 0).phenotypes == ["the cat ", "sat     "]


def flipped(path):
    data = bytearray(path.read_bytes())
    data[-9] ^= 1
    path.write_bytes(data)


def rewritten(change):
    return lambda path: write_map(path, change(read_map(path)))


def newer(path):
    safetensors.numpy.save_file({}, path, {"amble-map": json.dumps({"version": 2})})


@pytest.mark.parametrize(
    ("damage", "settings", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), {}, "damaged"),
        (lambda path: path.write_bytes(b""), {}, "damaged"),
        (lambda path: torch.save({"a": torch.ones(2)}, path), {}, "damaged"),
        (lambda path: safetensors.numpy.save_file({"a": np.ones(2)}, path), {}, "no amble header"),
        (lambda path: path.unlink(), {}, "no map at"),
        (flipped, {}, "checksum"),
        (newer, {}, "version is 2"),
        (rewritten(lambda m: m._replace(weights={})), {}, "do not fit"),
        (rewritten(lambda m: m._replace(weights={"a": np.array([np.nan])})), {}, "not finite"),
        (None, {"size": 5}, "of size 4, but this needs .* of size 5"),
        (None, {"encoding": "denoiser"}, "is a bottleneck map"),
        (None, {"encoding": "cppn"}, "is a bottleneck map"),
        (None, {"task": "table"}, "makes voxel bodies, not vectors"),
        (None, {"encoding_options": {"latent": 3}}, "latent = .*, not 3"),
        (None, {"gather": "direct"}, "trained already"),
    ],
)
def test_a_damaged_or_mismatched_map_is_refused(source, tmp_path, damage, settings, cause):
    path = shutil.copy(source.folder / "map.safetensors", tmp_path / "m.safetensors")
    if damage:
        damage(path)
    with pytest.raises(InputError, match=cause):
        small_run(tmp_path / "run", map=path, **settings)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("bodies", "settings", "cause"),
    [
        (None, {"evaluations": 40}, "too little training data: 20 evaluations"),
        (None, {"examples": 3}, "too little training data"),
        (None, {"train_on": []}, "too little training data"),
        (slabs(4)[:3], {}, "at least 10 distinct examples, and has 3"),
        (slabs(4)[:2] * 20, {}, "and has 2"),
        (slabs(5), {}, "5x5x1 voxels does not fit size 4"),
        (np.ones((12, 4, 4, 4), int), {}, "own.npy: the body has no muscle"),
        (np.ones((12, 4)), {}, "3D array"),
        (None, {"train_on": "missing"}, "does not exist"),
        (None, {"train_on": slabs(4)}, "takes paths"),
        (None, {"gather": {"task": "table"}}, "would find vectors"),
        (None, {"gather": "denoiser"}, "cannot gather"),
        (None, {"gather": {"evaluations": 100}}, "no evaluations are left"),
        (None, {"retrain_every": 5}, "needs rounds"),
        (None, {"encoding": "cppn", "encoding_options": {}, "rounds": 2}, "for a learned"),
    ],
)
def test_training_that_cannot_work_is_refused_at_once(tmp_path, bodies, settings, cause):
    if bodies is not None:
        np.save(tmp_path / "own.npy", bodies)
        settings = {"train_on": tmp_path / "own.npy"}
    with pytest.raises(InputError, match=cause):
        learned_run(tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_without_torch_the_error_names_the_extra_and_a_learned_run_still_opens(
    source, tmp_path, monkeypatch
):
    monkeypatch.setitem(sys.modules, "torch", None)
    for part in ("training", "models"):
        monkeypatch.delitem(sys.modules, f"amble.encodings.learned.{part}")
    with pytest.raises(InputError, match=r"needs torch.*\[learn\]"):
        learned_run(tmp_path / "run")
    assert not list(tmp_path.iterdir())
    assert amble.open_run(source.folder).individuals[-1].creature.materials.shape == (4, 4, 4)
