import copy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import BRIEF_WORLD, waving
from gymnasium import wrappers
from gymnasium.utils.env_checker import check_env
from imageio_ffmpeg import count_frames_and_secs

import amble
from amble.creatures.stock import quadruped, snake
from amble.envs import tallies, trial_env
from amble.worlds import WORLDS

DATA = Path(__file__).parent / "data"
TERRAIN = "amble/VoxelTerrain-v0"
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


def assert_zero_actions_score_as_evaluated(name, body, **settings):
    env = gymnasium.make(name, body=body, **settings)
    task, rest = env.unwrapped.task, np.zeros(env.action_space.shape)
    episodes = [play(env, lambda: rest, light=case) for case in task.cases]
    (result,) = amble.evaluate([body], **{"task": env.spec.kwargs["task"], **settings})
    mean = np.mean([sum(step[1] for step in steps) for steps in episodes])
    floored = mean if len(episodes) == 1 else max(mean, 0)
    assert floored == pytest.approx(result.fitness, rel=1e-6, abs=1e-9)
    distances = [steps[-1][4]["distance_m"] for steps in episodes]
    assert np.mean(distances) == pytest.approx(result.distance_m, rel=1e-6)
    assert episodes[0][-1][2:4] == (False, True)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(rest)
    return episodes


@voxel_envs
@pytest.mark.parametrize(("world", "precise"), [("default", False), ("cheney", True)])
def test_zero_actions_score_what_evaluate_scores(name, lopsided, world, precise):
    assert_zero_actions_score_as_evaluated(name, lopsided, world=world, precise=precise)


def test_going_the_wrong_way_costs_reward_until_the_last_step_makes_it_up(lopsided):
    downhill = {"terrain": "slope", "terrain_height": 5, **BRIEF_WORLD}
    (steps,) = assert_zero_actions_score_as_evaluated(TERRAIN, lopsided, world=downhill)
    rewards = [step[1] for step in steps]
    assert sum(rewards[:-1]) == pytest.approx(steps[-2][4]["distance_m"] / 0.001)
    assert sum(rewards[:-1]) < 0 == pytest.approx(sum(rewards))


@every_env
def test_each_steps_reward_is_the_change_in_the_tasks_own_score(name, monkeypatch):
    def rewards_and_distances():
        env = gymnasium.make(name, world=BRIEF_WORLD)
        env.action_space.seed(0)
        return np.array([(s[1], s[4]["distance_m"]) for s in play(env, env.action_space.sample)])

    running = rewards_and_distances()
    monkeypatch.setattr(tallies, "RUNNING", {})
    assert running == pytest.approx(rewards_and_distances(), abs=1e-6)
    assert running[:, 1].any()


class Crouch(amble.Task):
    def score(self, scored, world):
        return -scored.positions_m[..., 2].max(axis=1).mean() / world.edge_m


def test_a_users_task_that_reads_each_piece_scores_as_evaluated(lopsided):
    for kind, body in (("Voxel", lopsided), ("Creature", waving(snake()))):
        (steps,) = assert_zero_actions_score_as_evaluated(
            f"amble/{kind}Walk-v0", body, task=Crouch, world=BRIEF_WORLD
        )
        assert sum(step[1] for step in steps) < 0


def test_a_long_episode_asks_a_users_task_for_work_in_proportion(lopsided, monkeypatch):
    lengths, score = [], Crouch.score
    monkeypatch.setattr(tallies, "EVERY_STEP_UP_TO", 10)
    monkeypatch.setattr(Crouch, "score", lambda *a: lengths.append(len(a[1])) or score(*a))
    assert_zero_actions_score_as_evaluated("amble/VoxelWalk-v0", lopsided, task=Crouch)
    assert lengths[:9] == list(range(2, 11))
    assert sum(lengths) < 15 * 321


@voxel_envs
def test_random_actions_stay_stable_and_in_bounds(name):
    env = gymnasium.make(name, body=np.full((7, 7, 7), 3), world="sprint")
    env.action_space.seed(0)
    steps = play(env, lambda: np.sign(env.action_space.sample()))
    assert len(steps) == 160
    assert all(step[0] in env.observation_space for step in steps)


@every_env
def test_every_index_has_a_label_of_its_own(name):
    env = gymnasium.make(name).unwrapped
    assert len(set(env.action_labels)) == len(env.action_labels) == env.action_space.shape[0]
    assert len(set(env.observation_labels)) == len(env.reset()[0])


@every_env
def test_drawing_and_copying_leave_an_episode_as_it_was(name, monkeypatch):
    monkeypatch.setattr(trial_env, "_PICTURE", (64, 48))
    plain, drawn = (gymnasium.make(name, render_mode=mode) for mode in (None, "rgb_array"))
    plain.reset(seed=3), drawn.reset(seed=3), plain.action_space.seed(0)
    frames = []
    for _ in range(4):
        frames.append(drawn.render().tobytes())
        plain = copy.deepcopy(plain) if "Voxel" in name else plain
        action = plain.action_space.sample()
        assert np.array_equal(plain.step(action)[0], drawn.step(action)[0])
    assert frames[0] != frames[-1]


@every_env
def test_the_standard_wrappers_work(name):
    env = gymnasium.make(name, world=BRIEF_WORLD, max_episode_steps=40)
    env = wrappers.RescaleAction(
        wrappers.RecordEpisodeStatistics(env), np.float32(0), np.float32(1)
    )
    env = wrappers.FrameStackObservation(wrappers.NormalizeObservation(env), 3)
    steps = play(env, lambda: np.full(env.action_space.shape, 0.75, np.float32))
    observation, _, terminated, truncated, info = steps[-1]
    assert (info["episode"]["l"], terminated, truncated) == (40, False, True)
    assert info["episode"]["r"] == pytest.approx(sum(step[1] for step in steps))
    assert observation in env.observation_space


# MoviePy 1 has stray backslashes in its strings, and imports what SciPy has deprecated.
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::SyntaxWarning")
def test_record_video_writes_a_film(tmp_path):
    env = gymnasium.make("amble/VoxelSwim-v0", render_mode="rgb_array", max_episode_steps=3)
    with wrappers.RecordVideo(env, str(tmp_path / "films")) as filmed:
        play(filmed, env.action_space.sample)
    assert count_frames_and_secs(next(tmp_path.glob("films/*.mp4")))[0] == 4


def observed(env, observation):
    return dict(zip(env.unwrapped.observation_labels, observation.tolist(), strict=True))


@pytest.mark.parametrize("name", ["amble/VoxelWalk-v0", "amble/VoxelSwim-v0"])
def test_each_voxels_numbers_are_those_of_the_recorded_trial(name, lopsided):
    env, world = gymnasium.make(name, body=lopsided, world="sprint"), WORLDS["sprint"]
    steps = play(env, lambda: np.zeros(env.action_space.shape))
    (result,) = amble.evaluate([lopsided], env.spec.kwargs["task"], world, record=True)
    seen, path = observed(env, steps[-1][0]), result.trajectory
    travel = (path.centre_m[-1] - path.centre_m[32]) / world.voxel_size
    expected = {f"travel.{axis}": value for axis, value in zip("xyz", travel, strict=True)}
    for i, (x, y, z) in enumerate(env.unwrapped.voxels):
        place = path.positions_m[-1, i]
        values = *(place - path.centre_m[-1]) / world.voxel_size, place[2] / world.voxel_size
        fields = zip(("x", "y", "z", "height"), values, strict=True)
        for field, value in (*fields, ("touch", path.floor_contacts[-1, i])):
            expected[f"voxel[{x},{y},{z}].{field}"] = float(value)
    shared = seen.keys() & expected.keys()
    assert len(shared) > 3 * len(env.unwrapped.voxels)
    assert [seen[key] for key in shared] == pytest.approx([expected[k] for k in shared], abs=1e-4)


def test_a_falling_voxels_velocity_is_in_edges_a_cycle():
    world = {"drop_height": 0.1, "settle_cycles": 1, "global_damping": 0}
    env = gymnasium.make("amble/VoxelWalk-v0", body=[[[3]]], world=world)
    seen = observed(env, env.reset()[0])
    assert seen["voxel[0,0,0].vz"] == pytest.approx(-9.81 * 0.025**2 / 0.001, rel=1e-3)


def test_a_voxel_body_sees_the_light_the_ground_and_its_best_jump():
    env = gymnasium.make("amble/VoxelFollow-v0")
    seen = observed(env, env.reset(options={"light": 1})[0])
    assert [seen[f"light.{axis}"] for axis in "xyz"] == pytest.approx([0, 1, 0], abs=0.01)
    env = gymnasium.make(TERRAIN, terrain="slope")
    assert env.unwrapped.world == WORLDS["slope"]
    seen = observed(env, env.reset()[0])
    # Two lengths of the arch are twelve edges, over which the slope rises by two.
    drop = seen["ground[0,0]"] - seen["ground[2,0.5]"]
    assert drop == pytest.approx(2 * np.cos(np.arctan(2 / 12)), abs=1e-3)
    feet = [value for label, value in seen.items() if label.endswith(",0].height")]
    assert min(feet) == pytest.approx(0.5, abs=0.1)
    env = gymnasium.make("amble/VoxelJump-v0", world={"gravity": 1})
    steps = play(env, lambda: np.zeros(env.action_space.shape))
    assert 0 < observed(env, steps[-1][0])["fitness"] == pytest.approx(sum(s[1] for s in steps))


def test_terrain_changes_only_the_terrain_of_a_given_world():
    world = gymnasium.make(TERRAIN, terrain="rings", world="sprint").unwrapped.world
    assert world == WORLDS["sprint"].replace(terrain="rings")
    assert gymnasium.make(TERRAIN).unwrapped.world == WORLDS["rough"]
    with pytest.raises(amble.InputError, match="Choices: rings, rough, slope, steps"):
        gymnasium.make(TERRAIN, terrain="flat")


def test_a_body_may_be_a_file_a_name_or_a_run(tmp_path, lopsided):
    np.save(file := tmp_path / "body.npy", lopsided)
    run = DATA / "format-3/neat-voxel"
    sources = {file: file, "arch": "arch", run: run / "champion.json"}
    for body, same in sources.items():
        creature = gymnasium.make("amble/VoxelSwim-v0", body=body).unwrapped.creature
        assert np.array_equal(creature.materials, amble.load(same).materials)
    genome = DATA / "format-3/sims/genome.json"
    env = gymnasium.make("amble/CreatureWalk-v0", body=genome)
    assert env.unwrapped.hinges == amble.load(genome).hinges
    with pytest.raises(amble.InputError, match="needs a voxel body"):
        gymnasium.make("amble/VoxelWalk-v0", body="snake")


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
    env = gymnasium.make(
        "amble/VoxelWalk-v0", body=lopsided, world="cheney", render_mode="rgb_array"
    )
    steps = play(env, env.action_space.sample)
    assert env.render().shape == (480, 640, 3)
    assert (steps[-1][2], steps[-1][3], steps[-1][4]["status"]) == (True, False, "diverged")
    assert sum(step[1] for step in steps) == pytest.approx(0)


@creature_envs
@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_a_creatures_own_brain_scores_what_evaluate_scores(name, engine):
    pytest.importorskip(engine)
    body, world = waving(snake()), {"cycles": 1, "warmup_cycles": 1}
    episodes = assert_zero_actions_score_as_evaluated(name, body, world=world, engine=engine)
    assert len(episodes[0]) == 60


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


@pytest.mark.parametrize("name", ["amble/CreatureFollowWater-v0", "amble/VoxelFollow-v0"])
def test_the_seed_chooses_the_light(name):
    env = gymnasium.make(name)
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
    for name in ("amble/VoxelWalk-v0", "amble/CreatureWalk-v0"):
        env = gymnasium.make(name).unwrapped
        count = len(env.action_labels)
        env.reset()
        expected = env.step(np.ones(count))[0]
        env.reset()
        for action in ([*[1] * (count - 1), np.nan], [0, 0], np.zeros((1, count)), 0):
            with pytest.raises(amble.InputError, match=f"{count} finite numbers"):
                env.step(action)
        assert np.array_equal(env.step(np.full(2 * count, 9, np.float32)[::2])[0], expected)


@every_env
def test_the_manual_gives_each_ids_spaces_and_length(name):
    env = gymnasium.make(name)
    sizes = env.action_space.shape[0], env.observation_space.shape[0]
    steps = len(play(env, lambda: np.zeros(sizes[0])))
    page = (Path(__file__).parents[1] / "docs/gymnasium.md").read_text("utf-8")
    assert f"| `{name}` | {sizes[0]} | {sizes[1]} | {steps} |" in page
