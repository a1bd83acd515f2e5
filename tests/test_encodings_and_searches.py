import json
import random

import neat
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amble.creatures.voxel import central_piece
from amble.encodings import ENCODINGS
from amble.encodings.networks import FUNCTIONS, MAX_LINKS
from amble.runs.experiment import Experiment, searches_for
from amble.search.base import FAILED, Scored
from amble.search.neat import Reproduction

PAIRS = [(encoding, search) for encoding in ENCODINGS for search in searches_for(encoding)]
every_encoding = pytest.mark.parametrize("name", ENCODINGS)
every_pair = pytest.mark.parametrize(("encoding", "search"), PAIRS)


def new_search(**settings):
    return Experiment(**{"size": 5, **settings}).new_search()


def descendant(encoding, rng, generations):
    genome = encoding.random(rng)
    for _ in range(generations):
        genome = encoding.mutate(encoding.crossover(genome, encoding.random(rng), rng), rng)
    return genome


def generations(search, count, fitness, seed=0):
    rng, born = np.random.default_rng(seed), 0
    for _ in range(count):
        asked = search.ask(rng)
        scored = [Scored(born + i, p.genome, fitness(p.genome)) for i, p in enumerate(asked)]
        search.tell(scored)
        born += len(asked)
        yield asked, scored


@every_encoding
@given(seed=st.integers(0, 2**32), size=st.integers(2, 7), age=st.integers(0, 15))
def test_genomes_decode_to_one_piece_and_survive_storage(name, seed, size, age):
    encoding = new_search(encoding=name, size=size).encoding
    genome = descendant(encoding, np.random.default_rng(seed), age)
    creature, stored = encoding.decode(genome), encoding.to_bytes(genome)
    assert creature.materials.shape == (size,) * 3
    assert creature.pieces() <= 1
    back = encoding.from_bytes(stored)
    assert np.array_equal(encoding.decode(back).materials, creature.materials)
    children = [encoding.mutate(g, np.random.default_rng(seed)) for g in (genome, back)]
    assert encoding.to_bytes(children[0]) == encoding.to_bytes(children[1])


@every_encoding
def test_variation_changes_children_and_nothing_else(name):
    encoding, rng = new_search(encoding=name).encoding, np.random.default_rng(0)
    global_state = random.getstate()
    parents = encoding.random(rng), encoding.random(rng)
    before = [encoding.to_bytes(parent) for parent in parents]
    assert encoding.to_bytes(encoding.mutate(parents[0], rng)) not in before
    assert encoding.to_bytes(encoding.crossover(*parents, rng)) not in before
    assert [encoding.to_bytes(parent) for parent in parents] == before
    assert random.getstate() == global_state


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
    assert MAX_LINKS - 5 < len(genome.connections) <= MAX_LINKS


@pytest.mark.parametrize(("encoding", "search"), [pair for pair in PAIRS if pair[1] != "random"])
def test_each_search_beats_random_search_at_matching_a_body(encoding, search):
    target = np.where(np.indices((5, 5, 5))[2] < 2, 3, 4) * (np.indices((5, 5, 5))[0] > 0)

    def best(name):
        searcher = new_search(encoding=encoding, search=name)
        decode = searcher.encoding.decode
        history = generations(searcher, 30, lambda g: float((decode(g).materials == target).sum()))
        return max(individual.fitness for _, scored in history for individual in scored)

    assert best(search) > best("random") + 10


@every_pair
@pytest.mark.parametrize("failing", [0.5, 0.95, 1.0])
@pytest.mark.parametrize("population", [2, 12])
def test_a_failed_trial_is_never_a_parent(encoding, search, failing, population):
    searcher = new_search(
        encoding=encoding, search=search, search_options={"population": population}
    )
    rng, sound = np.random.default_rng(1), set()
    history = generations(
        searcher, 40, lambda _: FAILED if rng.random() < failing else -rng.random()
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
