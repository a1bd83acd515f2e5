import numpy as np
import pytest
from conftest import BRIEF_WORLD, small_run
from hypothesis import given
from hypothesis import strategies as st

import amble
from amble import Brain
from amble.creatures.brains import FUNCTIONS, SIMS_FUNCTIONS
from amble.creatures.layouts import layout_of
from amble.creatures.stock import arch, snake
from amble.encodings.brains import ctrnn
from amble.encodings.brains.hyperneat import expressed
from amble.envs.problems.tracking import Tracking
from amble.physics.circuit import circuit_of, respond
from amble.runs.defaults import resolve
from benchmarks.numpy_brain import NumpyBrain

SIGNAL, OUT = [("signal", 0, 0)], [(0, 0, 0)]


def encoding_of(name, **settings):
    experiment = resolve({"encoding": name, **settings})
    return experiment.new_encoding(experiment.space)


def answer(function, a, b=0.0, c=0.0, intervals=10):
    """The output of one neuron with constant inputs, over a tenth of a cycle."""
    brain = Brain([], [function], [(0, 0, port, w) for port, w in enumerate((a, b, c))], OUT)
    circuit = circuit_of(brain, 0.01, precise=False)
    respond(circuit, np.zeros(intervals))
    return circuit.signals[1]


KNOWN = {
    "sum": ((1, 2, -0.5), 2.5),
    "product": ((2, -0.5, 9), -1),
    "divide": ((1, 4), 0.25),
    "min": ((1, 2, -3), 1),
    "max": ((1, 2, 3), 2),
    "abs": ((-2,), 2),
    "sum-threshold": ((1, 1, 1.5), 1),
    "greater-than": ((1, 2), -1),
    "sign-of": ((-0.1,), -1),
    "if": ((-1, 2, 3), 3),
    "interpolate": ((1, 3, 0.25), 1.5),
    "sin": ((np.pi / 6,), 0.5),
    "cos": ((np.pi / 3,), 0.5),
    "atan": ((1,), np.pi / 4),
    "log": ((-np.e,), 1),
    "expt": ((1,), np.e),
    "sigmoid": ((np.log(3),), 0.75),
    "integrate": ((3,), 0.3),
    "differentiate": ((3,), 0),
    "smooth": ((2, 0.1), 2 * (1 - 1.05**-20)),
    "memory": ((2, -1), 0),
    "oscillate-wave": ((2.5, 2), 2),
    "oscillate-saw": ((2.5, 2, 0.5), 1),
}


def test_there_are_23_sims_functions_and_each_has_a_known_answer():
    assert (len(SIMS_FUNCTIONS), set(SIMS_FUNCTIONS)) == (23, set(KNOWN))
    for function, (inputs, expected) in KNOWN.items():
        assert answer(function, *inputs) == pytest.approx(expected, abs=1e-6), function


def test_outputs_stay_finite_and_clipped():
    assert [answer("divide", 1, 0), answer("expt", 1e6), answer("log", 0)] == [0, 5, -5]


@given(seed=st.integers(0, 999))
def test_the_compiled_step_matches_numpy(seed):
    rng, count = np.random.default_rng(seed), len(FUNCTIONS)
    ends = rng.integers([2 + count, count, 3], size=(120, 3))
    links = np.column_stack([ends, rng.normal(size=120)])
    effectors = [(0, i, i) for i in range(count)]
    brain = Brain(SIGNAL, list(FUNCTIONS), links, effectors, [0.05] * count)
    signal, plain = rng.normal(size=3), NumpyBrain(brain, 0.005)
    expected = [plain.think([value]) for value in signal]
    assert respond(circuit_of(brain, 0.01, False), signal) == pytest.approx(
        np.array(expected), abs=1e-6
    )


@pytest.mark.parametrize("time_constant", [0.005, 0.05, 0.7])
@pytest.mark.parametrize("interval", [1 / 16, 1 / 120])
def test_a_leaky_neuron_relaxes_exponentially_in_steps_of_a_tenth_of_its_time(
    time_constant, interval
):
    brain = Brain([], ["leaky"], [(0, 0, 0, 2.0)], OUT, [time_constant])
    quick, precise = (circuit_of(brain, interval, p) for p in (False, True))
    assert 2 * precise.step_cycles == quick.step_cycles <= time_constant / 10
    state = 2 * (1 - np.exp(-interval * np.arange(1, 30) / time_constant))
    errors = [
        abs(respond(c, np.zeros(29))[:, 0] - 1 / (1 + np.exp(-state))).max()
        for c in (quick, precise)
    ]
    assert errors[1] <= 0.6 * errors[0] + 1e-12 < 0.006


def test_a_ctrnn_starts_centre_crossing_with_times_even_on_a_log_scale():
    encoding, rng, times = encoding_of("ctrnn", body="snake"), np.random.default_rng(0), []
    for _ in range(100):
        brain = encoding.decode(encoding.random(rng))
        source, neuron, port, weight = brain.links.T
        for own in range(6):
            recurrent = weight[(neuron == own) & (source > len(brain.sensors))]
            assert weight[(neuron == own) & (port == 1)].sum() == pytest.approx(
                -recurrent.sum() / 2, abs=1e-4
            )
        times += brain.time_constants[:6]
    quartiles = np.geomspace(ctrnn.FASTEST, ctrnn.SLOWEST, 5)
    assert np.percentile(times, [0, 25, 50, 75, 100]) == pytest.approx(quartiles, rel=0.2)


def test_one_leaky_neuron_solves_the_tracking_exercise_and_no_gain_alone_can():
    gain = 0.02  # It keeps the neuron where the logistic function is straight.
    links = [(1, 0, 0, gain), (2, 1, 0, 4 / gain), (0, 1, 0, -2 / gain)]
    known = Brain(SIGNAL, ["leaky", "sum"], links, [(0, 0, 1)], [Tracking.lag, 0])
    gains = [Brain(SIGNAL, ["sum"], [(1, 0, 0, g)], OUT) for g in np.linspace(0, 1, 21)]
    best, *others = (result.fitness for result in amble.evaluate([known, *gains], "track"))
    assert (best > -0.01, max(others) < -0.15) == (True, True)


def test_a_ctrnn_evolves_to_track_and_passes_the_half_step_check(tmp_path):
    settings = {"encoding_options": {"neurons": 2}, "search": "cmaes", "evaluations": 1500}
    run = amble.evolve(task="track", out=tmp_path, progress=False, **settings)
    champion, (halved,) = (
        run.summary["champion"],
        amble.evaluate([run.champion.phenotype], "track", precise=True),
    )
    assert run.score > -0.03
    assert champion["half_step_change"] == pytest.approx(abs(halved.fitness / run.score - 1))
    assert champion["step_sensitive"] == (champion["half_step_change"] > 0.05)


def test_hyperneat_expresses_outputs_past_a_fifth_up_to_three():
    assert expressed(np.array([0.2, -0.1, 0.6, -1])) == pytest.approx([0, 0, 1.5, -3])


def cppn(encoding, links):
    """Linear outputs, which give a third of their sum."""
    nodes = [[key, "linear"] for key in range(encoding.outputs)]
    document = {"nodes": nodes, "links": [[*link, True] for link in links]}
    return encoding.from_bytes(str(document).replace("'", '"').replace("True", "true"))


def motor_weights(brain, source):
    count, rows = len(brain.effectors), brain.links[brain.links[:, 0] == source]
    return np.bincount(rows[:, 1].astype(int) - count, rows[:, 3], count)


def test_hyperneat_paints_weights_by_where_they_are_on_the_body():
    encoding, sine = encoding_of("hyperneat", body="snake"), 1
    brain = encoding.decode(cppn(encoding, [(-5, sine, 3.0)]))  # The target's x.
    places = np.repeat(np.linspace(-1, 1, 7)[1:], 2)
    assert motor_weights(brain, source=1) == pytest.approx(expressed(places), abs=1e-5)
    assert len(brain.links) == np.count_nonzero(expressed(places))


def test_one_cppn_fills_a_finer_substrate_and_still_walks():
    speeds, muscles, body = [], [], np.full((12, 4, 4), 3)
    for regions in (4, 6):
        encoding = encoding_of("hyperneat", body=body, encoding_options={"regions": regions})
        genome = cppn(encoding, [(-5, 1, 3.0), (-7, 2, 3.0), (-10, 2, 1.0)])
        creature = encoding.phenotype(genome)
        speeds.append(amble.evaluate([creature], world="sprint")[0].speed_m_s)
        muscles.append(len(creature.brain.effectors))
    assert muscles == [64, 96]
    assert speeds[1] > speeds[0] / 2 > 0.003


def driven(body, links, sensors=(("clock", 0, 0),)):
    muscles = layout_of(body, (), 2).muscles
    return body.with_brain(Brain(sensors, ["sum"], links, [(*m, 0) for m in muscles], regions=2))


def test_a_voxel_brain_replaces_the_sine_wave_and_can_copy_it():
    plain, silent, copying = amble.evaluate(
        [arch(), driven(arch(), []), driven(arch(), [(1, 0, 0, 1)])]
    )
    assert silent.fitness < 0.01 * plain.fitness
    assert copying.fitness == pytest.approx(plain.fitness, rel=0.1)


def test_a_voxel_brain_cannot_move_a_muscle_faster_than_its_wave():
    buzzing = driven(arch(), [(1, 0, 0, 1000)])
    edges = amble.evaluate([buzzing], world=BRIEF_WORLD, record=True)[0].trajectory.edges_m
    assert abs(np.diff(edges, axis=0)).max() == pytest.approx(0.14e-3 * 2 * np.pi / 16, rel=1e-3)


@pytest.mark.parametrize(
    ("sensor", "swelling"), [(("contact", 4, 0), 0.14), (("contact", 5, 0), -0.14)]
)
def test_a_voxel_brain_feels_the_floor(sensor, swelling):
    column = amble.VoxelCreature(np.reshape([1, 1, 3, 3], (1, 1, 4)))
    site = sensor[1] + 2
    creature = driven(column, [(1, 0, 0, 1)], [(sensor[0], site, 0)])
    edges = amble.evaluate([creature], world=BRIEF_WORLD, record=True)[0].trajectory.edges_m
    assert edges[-1, -1] == pytest.approx(1e-3 * (1 + swelling), rel=1e-3)


def test_a_voxel_brain_feels_its_height():
    """Swelling lifts the top, which calls for shrinking: it comes to rest between."""
    column = amble.VoxelCreature(np.full((2, 2, 4), 3))
    creature = driven(column, [(0, 0, 0, 1), (1, 0, 0, -1)], [("height", 1, 0)])
    edges = amble.evaluate([creature], world=BRIEF_WORLD, record=True)[0].trajectory.edges_m
    assert edges[-1] == pytest.approx(1e-3 * (1 + 0.14 / (1 + 3 * 0.14)), rel=0.003)


@pytest.mark.parametrize("body", ["snake", "arch"])
@pytest.mark.parametrize("encoding", ["direct", "neat", "hyperneat", "ctrnn"])
def test_every_brain_evolves_on_either_kind_of_body_and_reads_its_sensors(tmp_path, encoding, body):
    run = small_run(tmp_path, encoding=encoding, body=body, evaluations=24)
    creature = amble.load(tmp_path / "champion.json")
    assert amble.evaluate([creature])[0].fitness == run.champion.fitness > 0
    assert run.experiment.space.distance(creature, run.champion.creature) == 0
    assert not (tmp_path / "champion.vxa").exists()
    brain = creature.brain
    numb = brain.links[(brain.links[:, 0] < 3) | (brain.links[:, 0] > len(brain.sensors))]
    open_loop = creature.with_brain(Brain(**brain.document() | {"links": numb}))
    assert amble.evaluate([open_loop])[0].fitness != run.champion.fitness


def test_hyperneat_alone_evolves_a_voxel_body_and_its_brain(tmp_path):
    run = small_run(tmp_path, encoding="hyperneat", evaluations=24)
    creatures = [each.creature for each in run.individuals if each.status == "ok"]
    assert len({each.materials.tobytes() for each in creatures}) > 3
    assert all(each.brain.effectors for each in creatures)


def test_a_brain_too_large_for_cmaes_is_refused_before_the_run_starts(tmp_path):
    with pytest.raises(amble.InputError, match="up to 4,000 genes"):
        small_run(
            tmp_path / "run",
            body=np.full((6, 6, 6), 3),
            search="cmaes",
            encoding_options={"regions": 6},
        )
    assert not list(tmp_path.iterdir())


def test_a_given_body_is_kept_in_the_run_with_its_task_and_world(tmp_path):
    body = amble.JointedCreature(
        snake().parts[:3], world={"cycles": 1, "density": 400}, task="swim"
    )
    amble.save(body, tmp_path / "short.json")
    settings = {"body": tmp_path / "short.json", "video": False, "progress": False}
    run = amble.evolve(evaluations=10, out=tmp_path / "run", **settings)
    (tmp_path / "short.json").unlink()
    champion = amble.resume(run.folder, 20, progress=False).champion.creature
    assert (champion.parts, champion.world, champion.task) == (body.parts, body.world, "swim")
    assert "short" not in (run.folder / "experiment.toml").read_text()
