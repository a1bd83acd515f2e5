"""Laws and known answers, in each engine."""

import math
import sys
import threading
import weakref
from importlib.util import find_spec
from pathlib import Path

import mujoco
import numpy as np
import pytest
from conftest import founders, waving

import amble
from amble import Brain, JointedCreature, JointedWorld, Part
from amble.creatures.jointed import JOINTS
from amble.creatures.mechanics import drag_of, mechanics_of
from amble.creatures.stock import quadruped, snake
from amble.geometry import about
from amble.physics.rigid import mujoco_engine
from amble.physics.rigid import rig as at
from amble.physics.rigid.momentum import angular_momentum
from amble.physics.rigid.mujoco_pilot import MujocoPilot
from amble.physics.rigid.observation import RigidPilot, labels
from amble.physics.rigid.simulation import RigidSimulation

needs_bullet = pytest.mark.skipif(not find_spec("pybullet"), reason="PyBullet is not installed")
BOX = (0.4, 0.2, 0.1)


@pytest.fixture(params=["mujoco", pytest.param("pybullet", marks=needs_bullet)])
def world(request):
    return JointedWorld(engine=request.param, warmup_cycles=0, cycles=4)


def pair(joint, limits=(), second=BOX):
    return JointedCreature([Part(BOX), Part(second, 0, (0.2, 0, 0), joint=joint, limits=limits)])


def tongs():
    """Its brain closes them."""
    arms = [
        Part((0.6, 0.1, 0.1), 0, (0.1, y, 0), joint="revolute", limits=(1.2,))
        for y in (0.15, -0.15)
    ]
    brain = Brain([], ["sum"] * 2, [(0, 0, 0, -0.5), (0, 1, 0, 0.5)], [(1, 0, 0), (2, 0, 1)])
    return JointedCreature([Part((0.2, 0.4, 0.2)), *arms], brain=brain)


def mirror(simulation):
    """The same model in MuJoCo's own bindings."""
    model = mujoco.MjModel.from_xml_string(simulation.engine.text)
    mujoco.mj_forward(model, data := mujoco.MjData(model))
    return model, data


@pytest.mark.parametrize("task", ["walk", "swim", "jump"])
def test_a_limp_creature_goes_nowhere(world, task):
    limp = [each.with_brain(None) for each in (*founders(6), quadruped(), snake())]
    for result in amble.evaluate(limp, task, world):
        assert result.status == "ok"
        assert max(result.fitness, result.distance_m) < (1e-9 if task == "swim" else 0.02)


def test_nothing_moves_its_centre_of_mass_or_gains_spin_in_free_space(world):
    for creature in (*founders(5), waving(snake())):
        simulation = RigidSimulation(creature, world.replace(water_drag=0), on_land=False)
        path = simulation.advance(120)
        assert np.ptp(path.centre_m, axis=0).max() < 1e-9
        spin = angular_momentum(simulation.rig.parts, tuple(simulation.centre_m))
        assert np.abs(spin).max() < 1e-9
    assert np.ptp(path.positions_m, axis=0).max() > 0.2


def test_the_engines_own_state_keeps_to_the_momentum_guard():
    simulation = RigidSimulation(waving(snake()), JointedWorld(water_drag=0), on_land=False)
    model, data = mirror(simulation)
    start = data.subtree_com[1].copy()
    simulation.advance(900)
    data.qpos = simulation.engine.qpos
    mujoco.mj_forward(model, data)
    assert np.abs(data.subtree_com[1] - start).max() < 2e-3


@pytest.mark.parametrize(
    ("world", "setting", "solvers"),
    [
        ({}, {}, {"amble", "mujoco"}),
        ({}, {"precise": True}, {"mujoco"}),
        ({"friction": 0.3, "steps_per_second": 60}, {}, {"amble"}),
        ({}, {"on_land": False}, {"amble"}),
        ({}, {"rival": waving(snake())}, {"amble"}),
    ],
)
@pytest.mark.parametrize("friction", [True, False])
def test_each_step_is_the_one_that_mj_step_takes(world, setting, solvers, friction):
    """MuJoCo's solver, which has the precise setting and crowded steps, stops at a tolerance."""
    used = set()
    for creature in (*founders(2), waving(snake()), waving(quadruped()), tongs()):
        simulation = RigidSimulation(creature, JointedWorld(**world), **setting)
        engine, (model, data) = simulation.engine, mirror(simulation)
        engine._rig = simulation.rig._replace(rules=simulation.rig.rules._replace(steps_per_tick=1))
        engine.set_friction(friction)
        model.geom_condim[:], model.opt.tolerance = 3 if friction else 1, 0
        for _ in range(100):
            simulation.rig.vectors[: at.TWIRL + 1] = 0  # The momentum guard is not MuJoCo's.
            simulation.rig.counts[at.ADRIFT] = 0
            data.qpos, data.qvel = engine.qpos, engine.qvel
            simulation.advance(1)
            data.qfrc_applied = engine.loads
            mujoco.mj_step(model, data)
            ours = data.ncon <= engine.machine.contacts.room
            assert np.abs(engine.qvel - data.qvel).max() < (1e-9 if ours else 1e-4)
            used.add(data.ncon and ("amble" if ours else "mujoco"))
    assert used >= solvers


def test_flailing_in_the_air_falls_like_a_stone():
    simulation = RigidSimulation(waving(snake()), JointedWorld())
    simulation.engine.qpos[2] += 30
    simulation.engine.halt()
    path = simulation.advance(60)
    fallen = path.centre_m[0] - path.centre_m[-1]
    assert fallen == pytest.approx([0, 0, 9.81 / 2 * 2 * (2 + 1 / 120)], abs=1e-8)


def tower(width, brain=None):
    top = Part((0.6, width, width), 0, (0, 0, 0.5), about(1, -math.pi / 2), "revolute", (1.5,))
    return JointedCreature([Part((width, width, 1.0)), top], brain=brain)


def test_a_tower_falls_over_before_its_walk_is_scored(world):
    (result,) = amble.evaluate([tower(0.1)], "walk", world, record=True)
    assert result.trajectory.centre_m[0, 2] < 0.1
    assert result.distance_m < 0.01


def test_toppling_on_purpose_earns_nothing(world):
    """It stands through the settling, and throws itself over while the score counts."""
    foot, mast = Part((0.3, 0.3, 0.2)), (1.2, 0.12, 0.12)
    upright = Part(mast, 0, (0, 0, 0.1), about(1, -math.pi / 2), "revolute", (0.2,))
    weight = Part((0.5, 0.15, 0.15), 1, (0.6, 0, 0), joint="revolute", limits=(1.5,))
    brain = Brain([], ["sum"], [(0, 0, 0, 1)], [(1, 0, 0), (2, 0, 0)])
    creature = JointedCreature([foot, upright, weight._replace(limits=(0.2,))], brain=brain)
    (result,) = amble.evaluate([creature], "walk", world, record=True)
    heights = result.trajectory.centre_m[:, 2]
    assert (heights[0] > 0.6, heights[-1] < 0.25, result.distance_m > 0.4) == (True, True, True)
    assert result.fitness == 0


def test_settling_has_no_friction_and_the_trial_has(world):
    simulation = RigidSimulation(tower(0.1), world)
    at_rest = RigidSimulation(tower(0.1), world.replace(settle_cycles=0)).centre_m
    assert simulation.centre_m[:2] == pytest.approx(at_rest[:2], abs=0.03)
    toppled = RigidSimulation(tower(0.1), world.replace(settle_cycles=0)).advance(120)
    assert toppled.distance_m > 0.5


@pytest.mark.parametrize("joint", JOINTS)
@pytest.mark.parametrize("sign", [1, -1])
def test_each_hinge_turns_about_its_axis_as_far_as_its_limit(world, joint, sign):
    axes = JOINTS[joint]
    assert len(axes) == {"rigid": 0, "revolute": 1, "twist": 1, "spherical": 3}.get(joint, 2)
    limits = (0.9, 0.5, 0.1)[: len(axes)]
    for hinge, axis in enumerate(axes):
        simulation = RigidSimulation(pair(joint, limits), world, on_land=False)
        simulation.command(sign * np.eye(len(axes))[hinge])
        first, second = simulation.advance(45).orientations[-1].astype(float)
        relative = np.zeros(4)
        mujoco.mju_mulQuat(relative, first * [1, -1, -1, -1], second)
        assert abs(relative @ about(axis, sign * limits[hinge])) == pytest.approx(1, abs=2e-3)
        assert simulation.rig.hinges[hinge, at.ANGLE] == pytest.approx(
            sign * limits[hinge], abs=0.01
        )


def test_strength_goes_with_the_largest_cross_section_of_the_two_parts():
    world = JointedWorld()
    strengths = [
        mechanics_of(pair("twist", second=size), world).strength[1]
        for size in ((0.1, 0.1, 0.1), (0.2, 0.8, 0.4))
    ]
    assert strengths == pytest.approx([world.strength * 0.08, world.strength * 0.32])


def test_a_free_hinge_turns_at_the_worlds_joint_speed(world):
    simulation = RigidSimulation(pair("twist", (1.5,)), world.replace(joint_speed=2), on_land=False)
    simulation.command([1])
    simulation.advance(15)
    assert simulation.rig.hinges[0, at.SPEED] == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize("axis", range(3))
def test_water_stops_a_box_in_the_distance_that_its_faces_give(axis):
    world = JointedWorld()
    simulation = RigidSimulation(JointedCreature([Part(BOX)]), world, on_land=False)
    simulation.engine.qvel[axis] = 1
    simulation.engine.set_friction(True)
    expected = world.density * BOX[axis] / (2 * world.water_drag)
    assert simulation.advance(120).centre_m[-1, axis] == pytest.approx(expected - 1 / 120, rel=1e-5)


def test_drag_on_spin_is_the_integral_over_the_faces_and_joined_faces_are_dry():
    world, (x, y, z) = JointedWorld(water_drag=1), BOX
    along = (np.arange(1000) + 0.5) / 1000 - 0.5
    about_z = 2 * y * z * np.mean((y * along) ** 2) + 2 * x * z * np.mean((x * along) ** 2)
    assert drag_of(JointedCreature([Part(BOX)]), world)[0, 5] == pytest.approx(about_z, rel=1e-5)
    assert drag_of(pair("twist"), world)[:, :2] == pytest.approx(np.array([[y * z, 2 * x * z]] * 2))


def test_a_snake_swims_against_its_wave(world):
    ahead, back = (
        amble.evaluate([waving(snake(), lag)], "swim", world, record=True)[0].trajectory
        for lag in (1, -1)
    )
    assert ahead.centre_m[-1, 0] - ahead.centre_m[0, 0] > 1
    assert back.centre_m[-1, 0] - back.centre_m[0, 0] < -1


@needs_bullet
def test_the_engines_agree_in_water():
    swimmers = [waving(snake()), waving(quadruped()), *founders(6)]
    ours, theirs = (
        [r.distance_m for r in amble.evaluate(swimmers, "swim", {"cycles": 2}, engine=engine)]
        for engine in ("mujoco", "pybullet")
    )
    assert np.median(np.abs(np.divide(theirs, ours) - 1)) < 0.01
    assert theirs[0] == pytest.approx(ours[0], rel=0.005)


@pytest.mark.parametrize(
    ("turn", "face"), [(about(0, 0), 5), (about(0, math.pi), 4), (about(0, math.pi / 2), 3)]
)
def test_the_face_on_the_floor_feels_it(world, turn, face):
    box = JointedCreature([Part((0.4, 0.3, 0.3), turn=turn)])
    simulation = RigidSimulation(box, world, every_touch=True)
    simulation.advance(2)
    assert np.flatnonzero(simulation.rig.parts[0, at.TOUCH : at.MASS] > 0).tolist() == [face, 6]


@needs_bullet
def test_walking_feet_feel_the_floor_about_as_often_in_both_engines():
    shares = []
    for engine in ("mujoco", "pybullet"):
        simulation = RigidSimulation(
            waving(quadruped()), JointedWorld(engine=engine), every_touch=True
        )
        touches = [
            (simulation.advance(1), simulation.rig.parts[:, at.TOUCH + 6] > 0)[1]
            for _ in range(150)
        ]
        shares.append(np.mean(touches))
    assert shares[0] == pytest.approx(shares[1], rel=0.12)


def test_limbs_cannot_pass_through_each_other_and_feel_it(world):
    simulation = RigidSimulation(tongs(), world, on_land=False, every_touch=True)
    simulation.advance(30)
    assert simulation.rig.hinges[:, at.ANGLE] == pytest.approx([-0.17, 0.17], abs=0.03)
    assert simulation.rig.parts[:, at.TOUCH + 6].tolist() == [-1, 1, 1]


def test_sensors_reach_the_brain(world):
    """Each sensor in turn drives a hinge, whose activation then shows the reading."""
    body = JointedCreature([Part(BOX, turn=about(2, math.pi / 2)), pair("twist").parts[1]])
    light = np.array([0.0, 60, 80])
    for sensor, expected in {
        ("light", 0, 0): 0.6,
        ("light", 0, 1): 0,
        ("contact", 1, 2): -1,
    }.items():
        brain = Brain([sensor], ["sum"], [(1, 0, 0, 1)], [(1, 0, 0)])
        simulation = RigidSimulation(
            body.with_brain(brain), world.replace(strength=0.01), on_land=False
        )
        simulation.light_m[:] = light
        simulation.advance(1)
        assert simulation.rig.hinges[0, at.DRIVE] == pytest.approx(expected, abs=0.002)
    servo = Brain([("angle", 1, 0)], ["sum"], [(0, 0, 0, 0.5), (1, 0, 0, -1)], [(1, 0, 0)])
    simulation = RigidSimulation(body.with_brain(servo), world, on_land=False)
    simulation.advance(60)
    assert simulation.rig.hinges[0, at.ANGLE] == pytest.approx(0.5 * 0.7, abs=0.01)


def test_the_precise_setting_halves_the_step_and_keeps_the_gait():
    quick, precise = (
        RigidSimulation(waving(snake()), JointedWorld(), p, False) for p in (False, True)
    )
    assert (
        quick.rig.rules.step_s
        == 2 * precise.rig.rules.step_s
        == 2 * mirror(precise)[0].opt.timestep
    )
    assert precise.advance(300).distance_m == pytest.approx(quick.advance(300).distance_m, rel=0.1)


def test_a_trial_is_the_same_in_pieces_and_in_threads(world):
    creature = waving(quadruped())
    whole, pieces = RigidSimulation(creature, world).advance(40), RigidSimulation(creature, world)
    assert [pieces.advance(n) for n in (1, 0, 22, 17)][-1].centre_m[-1].tolist() == whole.centre_m[
        -1
    ].tolist()
    creatures = founders(6)
    assert amble.evaluate(creatures, "walk", world, 3) == amble.evaluate(
        creatures, "walk", world, 1
    )


@pytest.mark.parametrize("on_land", [True, False])
def test_the_one_call_of_mujocos_pilot_does_what_the_plain_pilots_three_do(on_land):
    creature, rng = waving(quadruped()), np.random.default_rng(0)
    pilots = [
        kind(RigidSimulation(creature, JointedWorld(), on_land=on_land, every_touch=True))
        for kind in (RigidPilot, MujocoPilot)
    ]
    seen = np.zeros((2, len(list(labels(creature)))), np.float32)
    for action in rng.normal(size=(30, len(creature.hinges))).astype(np.float32):
        plain, quick = (pilot.step(action, out) for pilot, out in zip(pilots, seen, strict=True))
        assert (plain, seen[0].tolist()) == (quick, seen[1].tolist())
        for pilot in pilots:
            pilot.measure_travel_from((1.0, 2.0, 3.0))
    for pilot in pilots:
        assert pilot.step(action * np.nan, seen[0]) is None
        pilot.simulation.rig.parts[0, at.VELOCITY] = 1e9
        pilot.step(action, seen[0])
        assert (pilot.simulation.tick, pilot.simulation.diverged) == (30, True)


def test_a_model_is_freed_with_its_simulation_and_not_before_its_views():
    simulation = RigidSimulation(snake(), JointedWorld())
    model, qpos = weakref.ref(simulation.engine._model), simulation.engine.qpos
    del simulation
    assert model() is not None
    del qpos
    assert model() is None
    with pytest.raises(at.EngineError):
        mujoco_engine.Model("<mujoco")


def test_the_episode_loop_lets_go_of_the_gil():
    simulation, turns, interval = (
        RigidSimulation(waving(quadruped()), JointedWorld()),
        0,
        sys.getswitchinterval(),
    )
    thread = threading.Thread(target=simulation.advance, args=(3000,))
    sys.setswitchinterval(30)  # So that only a release can bring this thread back.
    try:
        thread.start()
        while simulation.rig.counts[at.ROW] < 3001:
            turns += bool(simulation.rig.counts[at.ROW])
            threading.Event().wait(0.001)
    finally:
        sys.setswitchinterval(interval)
        thread.join()
    assert turns > 0


def test_a_creature_that_evolved_to_draw_energy_from_the_integrator_is_caught():
    """With no check on energy, it flings itself 95 m. At half the step it goes 5 m."""
    (result,) = amble.evaluate(
        [amble.load(Path(__file__).parent / "data" / "energy-leak.json")], record=True
    )
    assert (result.status, result.fitness) == ("diverged", 0)
    assert result.trajectory.centre_m[:, 2].max() < 2


def test_honest_thrashing_and_a_long_fall_are_not_taken_for_leaks(world):
    results = amble.evaluate(
        [waving(each) for each in (quadruped(), snake())], "walk", world.replace(strength=3000)
    )
    assert {result.status for result in results + amble.evaluate(founders(8), "walk", world)} == {
        "ok"
    }
    simulation = RigidSimulation(quadruped(), JointedWorld())
    simulation.engine.qpos[2] += 2
    simulation.engine.halt()
    assert simulation.advance(90).centre_m[-1, 2] < 0.3


def test_a_blow_up_is_a_status(world):
    (result,) = amble.evaluate([waving(snake())], "swim", world.replace(water_drag=1e5))
    assert (result.status, result.fitness) == ("diverged", 0)


@pytest.mark.parametrize("memory", [16_000, 24_000])
def test_a_fatal_error_in_mujoco_ends_only_its_own_trial(monkeypatch, tmp_path, capfd, memory):
    """So small an arena overflows. Unguarded, MuJoCo would drop contacts or exit the process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(mujoco_engine, "contact_room", lambda _: 0)  # Only its solver needs one.
    creatures = [waving(quadruped()), waving(pair("twist"))] * 2
    expected = amble.evaluate(creatures)
    monkeypatch.setattr(mujoco_engine, "MEMORY_BYTES", memory)
    results = amble.evaluate(creatures, workers=2)
    assert [result.status for result in results] == ["diverged", "ok"] * 2
    assert results[1::2] == expected[1::2]
    assert (list(tmp_path.iterdir()), *capfd.readouterr()) == ([], "", "")
    run = amble.evolve(encoding="sims", evaluations=40, video=False, progress=False)
    assert {individual.status for individual in run.individuals} == {"ok", "diverged"}


def test_a_model_that_an_engine_refuses_is_a_status(world, monkeypatch):
    monkeypatch.setattr("amble.creatures.mjcf.AXES", ("0 0 0",) * 3)
    if world.engine == "pybullet":
        monkeypatch.setattr("amble.physics.rigid.bullet_engine.to_urdf", lambda *_: "<robot")
    assert amble.evaluate([snake()], "walk", world)[0].status == "diverged"
    assert amble.audit(snake(), world).status == "diverged"
