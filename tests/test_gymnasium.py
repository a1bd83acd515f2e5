import gymnasium
import numpy as np
import pytest
from conftest import waving
from gymnasium.utils.env_checker import check_env

import amble
from amble.creatures.stock import quadruped, snake

every_env = pytest.mark.parametrize(
    "name", [i for i in gymnasium.registry if i.startswith("amble/")]
)


voxel_envs, creature_envs = (
    pytest.mark.parametrize(
        "name", [i for i in gymnasium.registry if i.startswith(f"amble/{kind}")]
    )
    for kind in ("Voxel", "Creature")
)


def play(env, policy, **options):
    env.reset(seed=0, options=options)
    steps = [env.step(policy())]
    while not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(policy()))
    return steps


@every_env
def test_the_checker_passes(name):
    check_env(gymnasium.make(name, render_mode="rgb_array").unwrapped)


@voxel_envs
@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize("world", ["default", "cheney"])
def test_zero_actions_score_what_evaluate_scores(name, lopsided, world, precise):
    env = gymnasium.make(name, body=lopsided, world=world, precise=precise)
    steps = play(env, lambda: np.zeros(env.action_space.shape, np.float32))
    (result,) = amble.evaluate([lopsided], env.spec.kwargs["task"], world, precise=precise)
    assert sum(step[1] for step in steps) == pytest.approx(result.fitness, rel=1e-6)
    assert steps[-1][2:4] == (False, True)
    assert steps[-1][4]["distance_m"] == pytest.approx(result.distance_m, rel=1e-6)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(env.action_space.sample())


@voxel_envs
def test_random_actions_stay_stable_and_in_bounds(name):
    env = gymnasium.make(name, body=np.full((7, 7, 7), 3), world="sprint")
    env.action_space.seed(0)
    steps = play(env, lambda: np.sign(env.action_space.sample()))
    assert len(steps) == 160
    assert all(step[0] in env.observation_space for step in steps)


def test_an_action_drives_the_muscle_that_it_is_mapped_to():
    env = gymnasium.make("amble/VoxelWalk-v0", body=[[[3, 1, 4]]], world={"gravity": 0.1})
    assert env.unwrapped.muscles.tolist() == [[0, 0, 0], [0, 0, 2]]
    env.reset()
    for _ in range(4):
        observation = env.step(np.float32([-1, 1]))[0]
    heights = observation[5:].reshape(3, 7)[:, 2]
    assert np.diff(heights) == pytest.approx([0.93, 1.07], abs=0.005)


@pytest.mark.usefixtures("wild")
def test_a_blow_up_terminates_with_the_worst_return(lopsided):
    env = gymnasium.make("amble/VoxelWalk-v0", body=lopsided, world="cheney")
    steps = play(env, env.action_space.sample)
    assert (steps[-1][2], steps[-1][3], steps[-1][4]["status"]) == (True, False, "diverged")
    assert sum(step[1] for step in steps) == pytest.approx(0)


@creature_envs
@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_a_creatures_own_brain_scores_what_evaluate_scores(name, engine):
    pytest.importorskip(engine)
    body, world = waving(snake()), {"cycles": 1, "warmup_cycles": 1}
    env = gymnasium.make(name, body=body, world=world, engine=engine)
    episodes = [play(env, lambda: np.zeros(12), light=case) for case in env.unwrapped.task.cases]
    (result,) = amble.evaluate([body], env.spec.kwargs["task"], world, engine=engine)
    returns = [sum(step[1] for step in steps) for steps in episodes]
    assert max(np.mean(returns), 0) == pytest.approx(result.fitness, abs=1e-9)
    assert np.mean([steps[-1][4]["distance_m"] for steps in episodes]) == pytest.approx(
        result.distance_m
    )
    assert (len(episodes[0]), *episodes[0][-1][2:4]) == (60, False, True)


@creature_envs
def test_random_torques_stay_stable(name):
    env = gymnasium.make(name)
    env.action_space.seed(0)
    steps = play(env, lambda: np.sign(env.action_space.sample()))
    assert steps[-1][2:4] == (False, True)
    assert all(step[0] in env.observation_space for step in steps)


def test_each_index_is_the_hinge_or_face_that_the_docs_say():
    env = gymnasium.make("amble/CreatureSwim-v0", body="quadruped")
    assert env.unwrapped.hinges[:4] == [(1, 0), (1, 1), (2, 0), (3, 0)]
    env.reset()
    for _ in range(60):
        observation = env.step(np.eye(12)[3])[0]
    assert observation[19 + 2 * 3] == pytest.approx(quadruped().parts[3].limits[0], abs=0.01)
    env = gymnasium.make("amble/CreatureFollow-v0", body="snake")
    observation = env.reset(options={"light": 1})[0]
    assert observation[6:9] == pytest.approx([0, 0, 1], abs=0.01)
    assert observation[15:19] == pytest.approx([0, 1, 0, 0.1], abs=0.05)
    assert (observation[19 + 24 :].reshape(7, 6) > 0).nonzero()[1].tolist() == [5] * 7


def test_the_seed_chooses_the_light():
    env = gymnasium.make("amble/CreatureFollowWater-v0")
    assert len({env.reset(seed=seed)[0].tobytes() for seed in range(30)}) == 4


def test_an_action_can_overrule_a_voxel_brain():
    shrink = amble.Brain([], ["sum"], [(0, 0, 0, -1)], [(0, 0, 0)])
    body = amble.VoxelCreature([[[3, 3]]], brain=shrink)
    env = gymnasium.make("amble/VoxelWalk-v0", body=body, world={"gravity": 0.1})
    for action, edge in ((0, 0.86), (1, 1.14)):
        env.reset()
        heights = [env.step(np.float32([action] * 2))[0] for _ in range(8)][-1][5:].reshape(2, 7)[
            :, 2
        ]
        assert np.diff(heights) == pytest.approx(edge, abs=0.005)


def test_bad_bodies_and_actions_are_refused():
    with pytest.raises(amble.InputError, match="no muscle"):
        gymnasium.make("amble/VoxelWalk-v0", body=[[[1]]])
    env = gymnasium.make("amble/VoxelWalk-v0", body=[[[3]]]).unwrapped
    env.reset()
    for action in ([np.nan], [0, 0]):
        with pytest.raises(amble.InputError, match="1 finite numbers"):
            env.step(action)
