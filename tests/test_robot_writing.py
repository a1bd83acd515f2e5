import numpy as np
import pytest
from conftest import BRIEF_WORLD, small_run
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from robot_samples import SHARED

import amble
from amble import InputError, VoxelCreature
from amble.creatures.voxel import PROPERTY_RANGES
from amble.worlds import WORLDS

SIMULATORS = ("classic", "main", "land-water", "voxcraft")
OF_MUSCLES = ("phase", "amplitude", "max_swell", "max_shrink")
bodies = arrays(
    np.int8, array_shapes(min_dims=3, max_dims=3, max_side=5), elements=st.integers(0, 4)
).filter(np.any)
worlds = st.builds(
    lambda world, laws, **changes: world.replace(**laws, **changes),
    st.sampled_from([world for world in WORLDS.values() if world.terrain == "flat"]),
    st.sampled_from([{}, {"model": "voxcad"}, {"model": "voxcad", "poissons_ratio": 0.35}]),
    settle_cycles=st.floats(0, 3),
    period=st.floats(0.01, 1),
    amplitude=st.sampled_from([0, 0.07, 1 / 3]),
    drop_height=st.sampled_from([0, 0.0123]),
    kin_links=st.integers(1, 12),
    self_collision=st.booleans(),
)


@st.composite
def creatures(draw):
    body, rng = draw(bodies), np.random.default_rng(draw(st.integers(0, 99)))
    names = sorted(draw(st.sets(st.sampled_from(list(PROPERTY_RANGES)))))
    properties = {name: rng.uniform(0.01, 0.5, body.shape) for name in names}
    task = draw(st.sampled_from(["walk", "swim"]))
    return VoxelCreature(body, world=draw(worlds), task=task, **properties)


def through(creature, path, **choices):
    amble.save(creature, path)
    return amble.load(path, **choices)


def behaviour(creature):
    """What moves it: each voxel's matter, and each muscle's wave from when settling ends."""
    values = creature.resolved(creature.world)
    phase, amplitude, swell, shrink = (values.pop(name)[creature.muscles] for name in OF_MUSCLES)
    wave = amplitude * np.sin(2 * np.pi * (np.arange(16)[:, None] / 16 + phase))
    return wave.clip(-shrink, swell), [each[creature.filled] for each in values.values()]


def assert_same_trial(back, creature):
    assert (back.world, back.task) == (creature.world, creature.task)
    assert np.array_equal(back.materials, creature.materials)
    for found, expected in zip(behaviour(back), behaviour(creature), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-9)


@given(creatures())
def test_a_vxa_reads_back_to_the_same_trial(tmp_path_factory, creature):
    assert_same_trial(through(creature, tmp_path_factory.getbasetemp() / "a.vxa"), creature)


@pytest.mark.parametrize("suffix", [".txt", ".npy", ".npz"])
@given(creatures())
def test_arrays_and_drawings_read_back(tmp_path_factory, suffix, creature):
    back = through(creature, tmp_path_factory.getbasetemp() / f"a{suffix}")
    assert np.array_equal(back.materials, creature.materials)
    np.testing.assert_equal(back.properties, creature.properties if suffix == ".npz" else {})


@pytest.mark.parametrize("dialect", SIMULATORS)
def test_every_simulator_finds_the_same_wave_and_matter(tmp_path, lopsided, dialect):
    x, _, z = np.indices(lopsided.shape)
    creature = VoxelCreature(
        lopsided,
        phase=x / 7,
        amplitude=0.1 + 0.1 * (z > 1),
        stiffness=1e6 * (1 + x),
        density=2e6,
        sliding_friction=0.2 + 0.1 * (z > 1),
        world={"settle_cycles": 1.25},
    )
    amble.save(creature, tmp_path / "a.vxa")
    back = amble.load(tmp_path / "a.vxa", dialect=dialect)
    (wave, matter), (expected, own_matter) = behaviour(back), behaviour(creature)
    early = 4 * (dialect == "classic")  # It does not wait for settling to end.
    np.testing.assert_allclose(np.roll(wave, -early, axis=0), expected, atol=1e-9)
    np.testing.assert_allclose(matter, own_matter)
    assert back.world.total_cycles == creature.world.total_cycles


def test_more_voxels_than_materials_are_rounded_and_it_is_said(tmp_path, caplog):
    rng, body = np.random.default_rng(0), np.full((5, 5, 5), 3)
    creature = VoxelCreature(body, phase=rng.random(body.shape), world="default")
    for dialect in SIMULATORS:
        wave, _ = behaviour(through(creature, tmp_path / "a.vxa", dialect=dialect))
        error = 0.14 * 2 * np.pi / 40 if dialect == "classic" else 1e-9
        np.testing.assert_allclose(wave, behaviour(creature)[0], atol=error)
    assert "the palette holds phase only roughly" in caplog.text
    crowded = creature.replace(
        density=1 + rng.random(body.shape), stiffness=1 + rng.random(body.shape)
    )
    assert_same_trial(through(crowded, tmp_path / "a.vxa"), crowded)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared/robots")
@pytest.mark.parametrize(
    "name",
    [
        "land_water/full_cross.vxa",
        "voxcraft/ten_materials.vxa",
        "evosoro/Example_withPhaseOffset.vxa",
    ],
)
def test_a_converted_file_moves_alike_in_its_own_simulator(tmp_path, name):
    creature, dialect = amble.load(SHARED / name), amble.inspect(SHARED / name)["dialect"]
    assert_same_trial(through(creature, tmp_path / "a.vxa"), creature)
    assert_same_trial(
        amble.load(tmp_path / "a.vxa", dialect=dialect).replace(world=creature.world), creature
    )


def test_what_a_format_cannot_keep_is_said_or_refused(tmp_path, walker, caplog):
    amble.save(walker, tmp_path / "a.txt")
    assert not caplog.text
    amble.save(VoxelCreature(walker, phase=0.1, world="sprint", task="swim"), tmp_path / "a.txt")
    assert "does not keep its world, task, per-voxel phase" in caplog.text
    brain = amble.Brain([("clock", 0, 0)], ["sum"], [(1, 0, 0, 1.0)], [(0, 0, 0)])
    for name, change in {"brain": brain, "world": "steps", "task": "jump"}.items():
        with pytest.raises(
            InputError, match=f"cannot hold .*{'brain' if name == 'brain' else change}"
        ):
            amble.save(VoxelCreature(walker, **{name: change}), tmp_path / "a.vxa")
    assert not (tmp_path / "a.vxa").exists()


def test_a_champions_vxa_holds_its_trial_or_is_not_written(tmp_path):
    run = small_run(tmp_path / "flat", evaluations=16)
    assert_same_trial(amble.load(run.folder / "champion.vxa"), amble.load(run))
    assert amble.inspect(run)["world"]["warmup_cycles"] == 1
    run = small_run(tmp_path / "steps", world=BRIEF_WORLD | {"terrain": "steps"}, evaluations=16)
    assert (run.folder / "champion.json").exists()
    assert not (run.folder / "champion.vxa").exists()
