import json
import random
from functools import cache
from itertools import product

import neat
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import amble
from amble.creatures.spaces import ArraySpace
from amble.creatures.voxel import central_piece
from amble.encodings import ENCODINGS, encodings_for
from amble.encodings.checks import broken_promises
from amble.encodings.learned.base import Learned
from amble.encodings.networks import FUNCTIONS
from amble.envs.problems import PROBLEMS
from amble.runs.defaults import resolve
from amble.search import SEARCHES, searches_for
from amble.search.base import FAILED, Scored
from amble.search.neat import Reproduction

TRAINING = {"training_steps": 100}
_BY_SPACE = {
    type(resolve({"task": task}).space): task for task in (*reversed(PROBLEMS), "swim", "walk")
}
TASKS = sorted(_BY_SPACE.values())  # One for each kind of phenotype.
KINDS = {
    (task, name): kind
    for task in TASKS
    for name, kind in encodings_for(resolve({"task": task}).space).items()
}
# Neither knows the other's workings, so each is tried with one partner and not with them all.
USUAL_PAIRS = [(*key, kind.default_search) for key, kind in KINDS.items()]
_QUICKEST_FIRST = sorted(KINDS, key=lambda key: key != ("table", "direct"))
SEARCH_PAIRS = [
    next((*key, search) for key in _QUICKEST_FIRST if search in searches_for(KINDS[key]))
    for search in SEARCHES
]
every_encoding = pytest.mark.parametrize(("task", "name"), KINDS)


@cache
def trained_map(task, name, size):
    direct, rng = (
        new_search(task=task, encoding="direct", size=size).encoding,
        np.random.default_rng(0),
    )
    experiment = resolve(
        {"task": task, "encoding": name, "size": size, "encoding_options": TRAINING}
    )
    source = new_search(encoding="cppn", size=size).encoding if task == "walk" else direct
    examples = [source.decode(source.random(rng)) for _ in range(100)]
    return experiment.new_encoding(experiment.space).fit(examples, rng)


def new_search(task="walk", encoding="cppn", size=5, **more):
    learned = issubclass(KINDS[task, encoding], Learned)
    more |= {"encoding_options": TRAINING} if learned else {}
    experiment = resolve({"task": task, "encoding": encoding, "size": size, **more})
    search = experiment.new_search(experiment.space)
    if learned:
        search.encoding.use(trained_map(task, encoding, size))
    return search


def descendant(encoding, rng, generations):
    genome = encoding.random(rng)
    for _ in range(generations):
        genome = encoding.mutate(encoding.crossover(genome, encoding.random(rng), rng), rng)
    return genome


def generations(search, count, fitness, seed=0):
    rng, born = np.random.default_rng(seed), 0
    for _ in range(count):
        asked = search.ask(rng)
        scored = [
            Scored(id_, genome, fitness(genome), {name: rng.random() for name in search.traits})
            for id_, (genome, _) in enumerate(asked, born)
        ]
        search.tell(scored)
        born += len(asked)
        yield asked, scored


def test_every_registered_encoding_is_under_contract():
    assert set(KINDS.values()) == {kind for kinds in ENCODINGS.values() for kind in kinds}


@every_encoding
@settings(max_examples=12)
@given(seed=st.integers(0, 2**32), size=st.sampled_from([2, 5]), age=st.integers(0, 15))
def test_genomes_decode_to_the_space_and_survive_storage(task, name, seed, size, age):
    encoding = new_search(task, name, size).encoding
    space, genome = encoding.space, descendant(encoding, np.random.default_rng(seed), age)
    phenotype, back = encoding.phenotype(genome), encoding.from_bytes(encoding.to_bytes(genome))
    assert not isinstance(space, ArraySpace) or space.to_array(phenotype).shape == space.shape
    assert task != "walk" or phenotype.pieces() <= 1
    assert space.distance(encoding.decode(back), space.from_bytes(space.to_bytes(phenotype))) == 0
    children = [encoding.mutate(g, np.random.default_rng(seed)) for g in (genome, back)]
    assert encoding.to_bytes(children[0]) == encoding.to_bytes(children[1])


@every_encoding
def test_variation_changes_children_and_nothing_else(task, name):
    size = 100 if task in ("table", "scrabble", "onemax") else 5
    encoding, rng = new_search(task, name, size).encoding, np.random.default_rng(0)
    global_state = random.getstate()
    parents = encoding.random(rng), encoding.random(rng)
    before = {encoding.to_bytes(parent) for parent in parents}
    assert {encoding.to_bytes(encoding.mutate(parents[0], rng)) for _ in range(9)} - before
    mixed = {encoding.to_bytes(encoding.crossover(*parents, rng)) for _ in range(9)}
    assert mixed - before or encoding.dimensions == 1
    assert broken_promises(lambda: new_search(task, name, size).encoding) == {}
    assert random.getstate() == global_state


@pytest.mark.parametrize("task", ["walk", "table", "scrabble", "onemax"])
@given(seed=st.integers(0, 999))
def test_the_direct_encoding_takes_over_any_phenotype_exactly(task, seed):
    encoding = new_search(task, "direct").encoding
    phenotype = encoding.decode(encoding.random(np.random.default_rng(seed)))
    assert encoding.space.distance(encoding.decode(encoding.encode(phenotype)), phenotype) == 0


def test_the_most_central_piece_is_kept_even_if_smaller():
    body = np.zeros((7, 7, 7), np.int8)
    body[0], body[3, 3, 2:4] = 1, 3
    assert np.argwhere(central_piece(body)).tolist() == [[3, 3, 2], [3, 3, 3]]


def test_direct_genes_are_a_presence_bit_and_four_scores():
    genome = np.zeros((2, 2, 2, 5), np.uint8)
    genome[0, 0] = [1, 9, 2, 30, 4], [1, 9, 20, 3, 4]
    genome[1, 0, 0] = 0, 9, 9, 9, 200
    body = new_search(encoding="direct", size=2).encoding.decode(genome).materials
    assert body.ravel().tolist() == [3, 2, 0, 0, 0, 0, 0, 0]


def test_a_direct_mutation_is_seldom_silent_even_in_a_small_body():
    encoding, rng = new_search(encoding="direct", size=10).encoding, np.random.default_rng(0)
    genome = np.zeros((10, 10, 10, 5), np.uint8)
    genome[3:6, 4:6, 4:6, 0] = 1
    body = encoding.decode(genome).materials
    children = [encoding.decode(encoding.mutate(genome, rng)).materials for _ in range(50)]
    assert sum(np.array_equal(child, body) for child in children) <= 1


def test_a_known_cppn_paints_a_ball_in_two_halves():
    nodes = [[key, "linear"] for key in range(5)]
    links = [[-5, 0, 1.0, True], [-4, 0, -1.0, True], [-1, 3, 1.0, True], [-1, 4, -1.0, True]]
    encoding = new_search(encoding="cppn", size=6).encoding
    body = encoding.decode(encoding.from_bytes(json.dumps({"nodes": nodes, "links": links})))
    xyz = np.indices((6, 6, 6)) * 0.4 - 1
    expected = (np.linalg.norm(xyz, axis=0) <= 1) * np.where(xyz[0] > 0, 3, 4)
    assert np.array_equal(body.materials, expected)


@given(seed=st.integers(0, 999))
def test_numpy_evaluation_matches_neat_python(seed):
    options = {"add_node_rate": 0.7, "remove_node_rate": 0, "remove_link_rate": 0}
    search, rng = new_search(encoding="cppn", encoding_options=options), np.random.default_rng(seed)
    genome = search.encoding.random(rng)
    for _ in range(12):
        genome = search.encoding.mutate(genome, rng)
    for link in genome.connections.values():
        link.enabled = True  # neat-python leaves out nodes that no input reaches.
    search.encoding.genome_config.activation_defs.functions = FUNCTIONS
    point = rng.uniform(-1, 1, 5)
    theirs = neat.nn.FeedForwardNetwork.create(genome, search.encoding).activate(point)
    assert genome.outputs(point[:, None], 5).ravel() == pytest.approx(theirs)


def test_a_network_stops_growing():
    options = {"add_node_rate": 1, "add_link_rate": 1, "remove_node_rate": 0}
    encoding, rng = new_search(encoding_options=options).encoding, np.random.default_rng(0)
    genome = encoding.random(rng)
    for _ in range(200):
        genome = encoding.mutate(genome, rng)
    assert 145 < len(genome.connections) <= 150


# The encodings that can draw any body. The others have hills of their own to climb.
@pytest.mark.parametrize(
    ("encoding", "search"),
    [
        ("cppn", "neat"),
        ("cppn", "ga"),
        ("direct", "ga"),
        ("direct", "sims"),
        ("hyperneat", "neat"),
        ("denoiser", "ga"),
    ],
)
def test_each_search_beats_random_search_at_matching_a_body(encoding, search):
    target = np.where(np.indices((5, 5, 5))[2] < 2, 3, 4) * (np.indices((5, 5, 5))[0] > 0)
    population, count = (100, 15) if search == "sims" else (30, 30)  # Only a fifth of its breed.

    def best(name):
        searcher = new_search(
            encoding=encoding, search=name, search_options={"population": population}
        )
        decode = searcher.encoding.decode
        history = generations(
            searcher, count, lambda g: float((decode(g).materials == target).sum())
        )
        return max(individual.fitness for _, scored in history for individual in scored)

    assert best(search) > best("random") + 10


class Point(amble.VectorEncoding):
    dimensions = 8

    def decode(self, genome):
        return genome


@pytest.mark.parametrize(
    ("search", "stretch", "error"), [("ga", 1, 0.5), ("es", 1, 0.5), ("cmaes", 1000, 1e-4)]
)
def test_a_search_of_vectors_finds_the_top_of_a_hill(search, stretch, error):
    """CMA-ES must learn the covariance, or it would not get along so narrow a ridge."""
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((8, 8))).Q
    scales = np.geomspace(1, stretch, 8)[:, None] * rotation
    experiment = resolve({"encoding": Point, "search": search})
    searcher = experiment.new_search(experiment.space)
    history = generations(
        searcher, 200, lambda genome: -float(np.linalg.norm(scales @ (genome - 3)))
    )
    assert max(each.fitness for _, scored in history for each in scored) > -error


@pytest.mark.parametrize(
    ("task", "encoding", "search", "failing", "population", "count"),
    [(*pair, 0.5, 13, 4) for pair in USUAL_PAIRS]
    + [
        (*pair, failing, population, 20)
        for pair in SEARCH_PAIRS
        for failing, population in product([0.5, 0.95, 1.0], [None, 13])
    ],
)
def test_a_failed_trial_is_never_a_parent(task, encoding, search, failing, population, count):
    smallest = SEARCHES[search].options_type.model_fields["population"].metadata[0].ge
    population = population or smallest
    searcher = new_search(task, encoding, search=search, search_options={"population": population})
    rng, sound = np.random.default_rng(1), set()
    history = generations(
        searcher, count, lambda _: FAILED if rng.random() < failing else -rng.random()
    )
    for asked, scored in history:
        assert 1 <= len(asked) <= population
        assert {parent for proposal in asked for parent in proposal.parents} <= sound
        sound |= {individual.id for individual in scored if individual.fitness > FAILED}


@given(sizes=st.lists(st.integers(2, 40), min_size=1, max_size=8), spare=st.integers(0, 30))
def test_neat_shares_out_exactly_the_population(sizes, spare):
    population = 2 * len(sizes) + spare
    shares = Reproduction(None, None, None)._adjust_spawn_exact(sizes, population, 2)
    assert (sum(shares), min(shares) >= 2) == (population, True)


def test_neat_keeps_several_species_its_best_and_a_bounded_memory():
    search, rng = new_search(encoding="cppn", search="neat"), np.random.default_rng(0)
    best, counts = FAILED, []
    for _, scored in generations(search, 120, lambda _: rng.random()):
        best = max(best, *(individual.fitness for individual in scored))
        assert max(survivor.fitness for survivor in search.survivors) == best
        assert len(json.dumps(search.memory)) < 1500
        counts.append(len(search.memory["species"]))
    assert 2 <= np.median(counts) <= 8
