import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

import amble
from amble.envs.vector_env import quickest_of

WORLD = {"settle_cycles": 1, "warmup_cycles": 0, "cycles": 1}
FOLLOW = "amble/VoxelFollow-v0"


def native_and_sync(name, mode=AutoresetMode.NEXT_STEP, workers=2, **settings):
    settings = {"num_envs": 3, "world": WORLD, **settings}
    native = gymnasium.make_vec(name, workers=workers, autoreset_mode=mode, **settings)
    sync = gymnasium.make_vec(
        name, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **settings
    )
    assert type(native).__module__.startswith("amble.")
    return native, sync


def both(envs, call):
    native, sync = map(call, envs)
    assert data_equivalence(native, sync, exact=True)
    return native


def episodes_ended(envs, steps):
    """One environment is reset out of turn, so that episodes end at different steps."""
    envs[0].action_space.seed(0)
    both(envs, lambda env: env.reset(seed=5))
    disabled, ends = envs[0].metadata["autoreset_mode"] == AutoresetMode.DISABLED, np.zeros(2)
    for step in range(steps):
        actions = envs[0].action_space.sample()
        _, _, terminated, truncated, _ = both(envs, lambda env, a=actions: env.step(a))
        mask = (terminated | truncated) & disabled | [False, step == 2, False]
        if mask.any():
            both(envs, lambda env, mask=mask: env.reset(options={"reset_mask": mask}))
        ends += terminated.sum(), truncated.sum()
    return ends


@pytest.mark.parametrize("name", [i for i in gymnasium.registry if i.startswith("amble/")])
def test_every_id_steps_as_sync_vector_env_does(name):
    assert episodes_ended(native_and_sync(name), 35)[1] >= 3


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("workers", [None, 3])
def test_each_autoreset_mode_works_as_in_sync_vector_env(mode, workers):
    assert episodes_ended(native_and_sync(FOLLOW, mode, workers, max_episode_steps=5), 20)[1] >= 8


@pytest.mark.usefixtures("wild")
@pytest.mark.parametrize("mode", AutoresetMode)
def test_blow_ups_terminate_and_start_again(mode, lopsided):
    assert episodes_ended(native_and_sync(FOLLOW, mode, body=lopsided), 6)[0] >= 6


def test_seeds_options_and_frames_are_those_of_sync_vector_env():
    envs = native_and_sync(FOLLOW, render_mode="rgb_array")
    first = both(envs, lambda env: env.reset(seed=[1, 1, 0]))[0]
    assert np.array_equal(first[0], first[1])
    assert not np.array_equal(first[0], first[2])
    assert len(np.unique(both(envs, lambda env: env.reset(options={"light": 2}))[0], axis=0)) == 1
    assert [frame.shape for frame in both(envs, lambda env: env.render())] == [(480, 640, 3)] * 3
    both(envs, lambda env: env.get_attr("action_labels"))


def test_the_vector_wrappers_work():
    def wrapped(env):
        env = wrappers.NormalizeObservation(wrappers.RecordEpisodeStatistics(env))
        return wrappers.DictInfoToList(wrappers.ClipAction(wrappers.NormalizeReward(env)))

    last = []
    for env in map(wrapped, native_and_sync("amble/VoxelWalk-v0")):
        env.reset(seed=0)
        *arrays, infos = [env.step(np.full(env.action_space.shape, 0.1)) for _ in range(16)][-1]
        last.append((*arrays, [(info["episode"]["l"], info["episode"]["r"]) for info in infos]))
    assert data_equivalence(*last, exact=True)
    assert last[0][-1][0][0] == 16


def test_two_workers_step_at_once(monkeypatch):
    envs, meeting = gymnasium.make_vec(FOLLOW, 2, workers=2), threading.Barrier(2, timeout=20)
    envs.reset()
    step, threads = type(envs.envs[0]).step, set()

    def meet(env, action):
        meeting.wait()
        threads.add(threading.get_ident())
        return step(env, action)

    monkeypatch.setattr(type(envs.envs[0]), "step", meet)
    envs.step(envs.action_space.sample())
    envs.close()
    assert len(threads) == 2


def test_the_quickest_number_of_threads_is_found_and_found_again():
    tuner = quickest_of([1, 2, 4])
    count = next(tuner)
    for seconds in ({1: 3, 2: 2, 4: 2.5}, {1: 1, 2: 2, 4: 3}):
        used = [count := tuner.send(seconds[count]) for _ in range(2000)]
        assert used[1000:].count(min(seconds, key=seconds.get)) > 900


def test_bad_input_is_refused_and_steps_nothing():
    for bad in ({"num_envs": 0}, {"workers": 0}, {"autoreset_mode": "Later"}):
        with pytest.raises(amble.InputError, match=next(iter(bad))[:7]):
            gymnasium.make_vec(FOLLOW, **bad)
    envs = native_and_sync(FOLLOW, AutoresetMode.DISABLED, max_episode_steps=1)
    native, actions = envs[0], np.zeros(envs[0].action_space.shape)
    with pytest.raises(ResetNeeded):
        native.step(actions)
    for bad in ({"seed": [1]}, {"options": {"reset_mask": [1, 0, 1]}}, {"options": {"light": 9}}):
        with pytest.raises(amble.InputError):
            native.reset(**bad)
    both(envs, lambda env: env.reset(seed=0))
    for bad in (actions[:2], actions + np.array([[0], [0], [np.nan]])):
        with pytest.raises(amble.InputError, match="finite numbers of shape"):
            native.step(bad)
    both(envs, lambda env: env.step(actions))
    with pytest.raises(ResetNeeded):
        native.step(actions)
