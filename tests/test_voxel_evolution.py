"""Evolving voxel bodies: other tasks, costs, fewer materials, properties, and a given start."""

from pathlib import Path

import numpy as np
import pytest
from conftest import BRIEF_WORLD, small_run
from hypothesis import given
from hypothesis import strategies as st

import amble
from amble import InputError
from amble.analysis.comparison.methods import new_plan
from amble.analysis.comparison.sweeps import read_sweep
from amble.creatures.files import to_json
from amble.creatures.stock import arch
from amble.envs.costs import less_cost
from amble.runs.defaults import resolve

ROBOTS = Path(__file__).parents[2] / "shared" / "robots"


def encoding_of(**settings):
    experiment = resolve(settings)
    return experiment.new_encoding(experiment.space)


def arms(methods=None, vary=None, **settings):
    plan = new_plan(methods, 1, read_sweep(vary), True, settings)
    return {arm.label: arm.experiment(1) for arm in plan.arms}


@pytest.mark.parametrize(
    ("settings", "encoding", "kind"),
    [
        ({"task": "swim"}, "sims", "jointed"),
        ({"task": "swim", "encoding": "direct"}, "direct", None),
        ({"task": "jump", "encoding": "hybrid"}, "cppn", None),
        ({"task": "jump", "encoding": "bottleneck"}, "bottleneck", None),
        ({"task": "swim", "cost": "muscle"}, "cppn", None),
        ({"task": "follow", "kind": "voxel"}, "hyperneat", None),
        ({"task": "follow", "body": "arch"}, "direct", None),
        ({"task": "terrain"}, "cppn", None),
        ({"task": "terrain", "encoding": "neat"}, "neat", None),
    ],
)
def test_the_encoding_or_else_the_task_decides_the_kind_of_creature(settings, encoding, kind):
    experiment = resolve(settings)
    assert (experiment.encoding, experiment.kind) == (encoding, kind)
    assert resolve(experiment.settings()) == experiment


@pytest.mark.parametrize("task", ["swim", "jump", "follow", "follow-water", "terrain"])
def test_a_voxel_champion_replays_its_task_from_its_file(task, tmp_path):
    encoding = "hyperneat" if "follow" in task else "cppn"
    run = small_run(tmp_path, task=task, encoding=encoding, evaluations=16, size=3)
    champion, about = amble.load(tmp_path / "champion.json"), run.summary["champion"]
    assert amble.evaluate([champion])[0].fitness == about["fitness"]
    assert ("audited_fitness" in about) == (task == "jump") != ("audited_edges_per_cycle" in about)
    senses = {sensor.sense for sensor in champion.brain.sensors} if champion.brain else ()
    assert ("light" in senses) == ("follow" in task)


def test_a_comparison_keeps_to_voxels_and_each_task_sets_its_own_world():
    found = arms("direct", "task=terrain,swim")
    assert {name: (each.kind, each.world.terrain) for name, each in found.items()} == {
        "direct, task=terrain": (None, "rough"),
        "direct, task=swim": (None, "flat"),
        "cppn+random, task=terrain": (None, "rough"),
        "cppn+random, task=swim": (None, "flat"),
    }
    assert list(arms("hyperneat", task="follow")) == ["hyperneat", "hyperneat+random"]


def test_costs_match_the_papers_figures():
    body = np.zeros((10, 10, 10), int)
    body[:4], body[0] = 1, 3
    faces = 3 * 100 + 2 * 4 * 90
    for cost, kept in {"voxels": 0.6, "muscle": 0.9, "faces": 1 - faces / 2700}.items():
        plain, charged = (
            amble.evaluate([body], world={"cycles": 1, "warmup_cycles": 0}, cost=each)[0]
            for each in (None, cost)
        )
        assert charged.fitness == pytest.approx(kept * plain.fitness, rel=1e-12, abs=0)
        assert (charged.distance_m, charged.speed_m_s) == (plain.distance_m, plain.speed_m_s)
    assert less_cost(-1, "voxels", amble.VoxelCreature(body), body.shape) == -1.4


def test_the_champion_is_chosen_with_its_cost_counted(tmp_path):
    run = small_run(tmp_path, cost="voxels", evaluations=24)
    sound = {each.id: each.creature for each in run.individuals if each.status == "ok"}
    assert [each.fitness for each in amble.evaluate(sound.values(), cost="voxels")] == [
        run.individuals[id_].fitness for id_ in sound
    ]
    leaders = sorted(sound, key=lambda id_: -run.individuals[id_].fitness)[:8]
    speeds = {id_: amble.audit(sound[id_]).audited_speed_m_s for id_ in [*leaders, run.champion.id]}
    net = {id_: speed * (1 - sound[id_].filled.mean()) for id_, speed in speeds.items()}
    assert net[run.champion.id] == max(net.values())
    assert run.score == speeds[run.champion.id]


def test_costs_and_materials_are_shared_or_set_against_each_other():
    found = arms("cppn", "cost=none,faces", materials=2, task="swim")
    assert [(each.cost, each.materials) for each in found.values()] == [
        (None, 2),
        ("faces", 2),
        (None, 2),
    ]
    assert list(found) == ["cppn (cost=none)", "cppn (cost=faces)", "cppn+random"]


def test_a_comparison_shares_its_start_with_the_baseline():
    found = arms(start=own_robot(0))
    assert list(found) == ["direct", "direct+random"]
    (shared,) = {(each.start, each.task, each.size, each.world.gravity) for each in found.values()}
    assert shared[1:] == ("swim", 6, 5)
    with pytest.raises(InputError, match="start cannot be varied"):
        arms(vary="start=arch")


class Noise(amble.VectorEncoding):
    dimensions = 64

    def decode(self, genome):
        return (10 * abs(genome)).astype(int).reshape(self.shape) % 5


@pytest.mark.parametrize("name", ["cppn", "direct", "hyperneat", Noise])
@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_materials_are_added_in_the_papers_order(name, count):
    encoding, rng = encoding_of(encoding=name, size=4, materials=count), np.random.default_rng(0)
    bodies = [encoding.phenotype(encoding.random(rng)).materials for _ in range(20)]
    assert set(np.unique(bodies)) == {0, *[3, 1, 4, 2][:count]}


@pytest.mark.parametrize("name", ["cppn", "direct", "hyperneat"])
def test_properties_span_their_ranges_and_pass_to_the_direct_encoding_exactly(name):
    settings = {"size": 4, "properties": "stiffness,phase", "world": "evosoro"}
    encoding, direct = (encoding_of(encoding=each, **settings) for each in (name, "direct"))
    rng = np.random.default_rng(0)
    bodies = [encoding.phenotype(encoding.random(rng)).with_brain(None) for _ in range(20)]
    phase, stiffness = (
        np.concatenate([body.properties[key][body.muscles] for body in bodies])
        for key in ("phase", "stiffness")
    )
    assert -0.5 <= phase.min() < -0.4 < 0.4 < phase.max() < 0.5
    assert 5e6 <= stiffness.min() < 1e7 < 3e8 < stiffness.max() <= 5e8
    for body in bodies:
        assert to_json(direct.decode(direct.encode(body))) == to_json(body)
        assert to_json(direct.space.from_plain(direct.space.to_plain(body))) == to_json(body)


def test_properties_survive_a_polish_a_resume_and_the_analyses(tmp_path):
    settings = {"properties": ["phase", "stiffness"], "polish": {"after": 16}, "size": 3}
    whole = small_run(tmp_path / "whole", evaluations=36, **settings)
    small_run(tmp_path / "cut", evaluations=28, **settings)
    assert amble.resume(tmp_path / "cut", 36, progress=False).individuals[:] == whole.individuals[:]
    assert whole.individuals[16].fitness == max(each.fitness for each in whole.individuals[:16])
    champion = amble.load(whole.folder / "champion.json")
    assert champion.properties.keys() == {"phase", "stiffness"}
    assert amble.evaluate([champion])[0].fitness == whole.champion.fitness
    path = amble.interpolate(whole, steps=2, video=False).folder / "path.csv"
    assert np.loadtxt(path, delimiter=",", skiprows=1, usecols=3)[0] == whole.champion.audit.fitness


def own_robot(seed):
    rng, body = np.random.default_rng(seed), arch().materials
    stiffness, density = 10 ** rng.uniform(6.5, 8, (2, *body.shape))
    phase = rng.uniform(-2, 2, body.shape)
    trial = {"world": BRIEF_WORLD | {"gravity": 5}, "task": "swim"}
    return amble.VoxelCreature(
        body, stiffness=stiffness, density=density / 10, phase=phase, **trial
    )


@pytest.mark.parametrize(
    "more", [{}, {"size": 9, "properties": "phase,stiffness"}, {"search": "random"}]
)
def test_a_run_begins_exactly_at_its_start_and_resumes_without_the_file(more, tmp_path):
    amble.save(robot := own_robot(0), file := tmp_path / "robot.json")
    run = amble.evolve(start=file, evaluations=4, video=False, out=tmp_path / "run", **more)
    assert (run.experiment.encoding, run.experiment.task) == ("direct", "swim")
    assert run.individuals[0].fitness == amble.evaluate([robot])[0].fitness > 0
    assert run.score >= amble.audit(robot).audited_speed_m_s
    file.unlink()
    assert amble.resume(run.folder, 6, progress=False).evaluations == 6


@given(seed=st.integers(0, 999))
def test_a_descendant_keeps_the_starts_properties_and_a_new_voxel_takes_its_neighbours(seed):
    encoding = encoding_of(start=own_robot(seed))
    start, child = (
        encoding.space.tissue.start,
        encoding.phenotype(encoding.random(np.random.default_rng(seed))),
    )
    kept = start.filled & (child.materials == start.materials)
    assert kept.sum() > start.filled.sum() / 2
    for name, values in start.properties.items():
        assert np.array_equal(child.properties[name][kept], values[kept])
        assert np.isin(child.properties[name][child.muscles], values[start.muscles]).all()


@pytest.mark.skipif(not ROBOTS.is_dir(), reason="needs ../shared/robots")
@pytest.mark.parametrize("name", ["land_water/hexapus.vxa", "evosoro/Example_withPhaseOffset.vxa"])
def test_a_run_starts_from_another_programs_file(name):
    robot, experiment = amble.load(ROBOTS / name), resolve({"start": ROBOTS / name})
    assert (experiment.world, experiment.task) == (robot.world, robot.task or "walk")
    encoding = experiment.new_encoding(experiment.space)
    first = encoding.phenotype(encoding.encode(encoding.space.tissue.start))
    assert np.array_equal(
        *(each.property_grid(robot.world)[:, each.filled] for each in (first, robot))
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"encoding": "cppn", "task": "follow"}, "cannot steer.*these can: hyperneat, team, sims"),
        ({"encoding": "sims", "task": "terrain"}, "not for jointed"),
        ({"cost": "voxel"}, "did you mean 'voxels'"),
        ({"cost": "faces", "encoding": "sims"}, "cost is for evolving voxel bodies"),
        ({"materials": 2, "body": "arch"}, "materials is for evolving voxel bodies"),
        ({"materials": 0}, "materials"),
        ({"materials": 5}, "materials"),
        ({"properties": "phase", "task": "table"}, "not vectors"),
        ({"properties": "density"}, "unknown property"),
        ({"properties": 3}, "properties"),
        ({"properties": "phase", "encoding": "denoiser"}, "'denoiser' cannot evolve phase"),
        ({"start": "arch", "encoding": "cppn"}, "'cppn' cannot start.*these can: direct$"),
        ({"start": "arch", "encoding": "neat"}, "only brains"),
        ({"start": "arch", "size": 5}, "does not fit size 5"),
        ({"start": "arch", "materials": 2}, "beyond the first 2"),
        ({"start": "arch", "body": "arch"}, "only one"),
        ({"start": "snake"}, "voxel body with no brain"),
        ({"start": np.ones((2, 2, 2))}, "the start has no muscle"),
    ],
)
def test_what_cannot_work_is_refused_by_name(settings, cause):
    with pytest.raises(InputError, match=cause):
        resolve(settings)
