import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import amble

every_env = pytest.mark.parametrize(
    "name", [i for i in gymnasium.registry if i.startswith("amble/")]
)


def play(env, policy):
    env.reset(seed=0)
    steps = [env.step(policy())]
    while not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(policy()))
    return steps


@every_env
def test_the_checker_passes(name):
    check_env(gymnasium.make(name, render_mode="rgb_array").unwrapped)


@every_env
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


@every_env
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


def test_bad_bodies_and_actions_are_refused():
    with pytest.raises(amble.InputError, match="no muscle"):
        gymnasium.make("amble/VoxelWalk-v0", body=[[[1]]])
    env = gymnasium.make("amble/VoxelWalk-v0", body=[[[3]]]).unwrapped
    env.reset()
    for action in ([np.nan], [0, 0]):
        with pytest.raises(amble.InputError, match="1 finite numbers"):
            env.step(action)
