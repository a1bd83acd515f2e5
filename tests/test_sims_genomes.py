import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import amble
from amble.creatures.brains import SIMS_FUNCTIONS
from amble.creatures.jointed import JOINTS, MAX_PARTS, corners_of
from amble.encodings.sims import variation
from amble.encodings.sims.dice import Dice
from amble.encodings.sims.encoding import creature_of
from amble.encodings.sims.graph import Edge, Graph, Neuron, Node, Wire, checked_graph, to_document
from amble.physics.rigid.simulation import RigidSimulation
from amble.runs.defaults import resolve
from amble.search.base import FAILED, Scored

SENSES = ("contact", "light")


def grown(*nodes, central=()):
    return creature_of(Graph(nodes, central), MAX_PARTS)


def new_search(**settings):
    experiment = resolve({"encoding": "sims", "task": "follow", **settings})
    return experiment.new_search(experiment.space)


def wires(*given):
    return (*given, Wire(), Wire(), Wire())[:3]


def test_recursion_makes_a_chain_whose_scale_builds_up():
    parts = grown(Node(0.4, recursion=4, edges=(Edge(0, scale=0.8),))).parts
    assert [part.parent for part in parts] == [-1, 0, 1, 2]
    assert [part.size[0] for part in parts] == pytest.approx(0.4 * 0.8 ** np.arange(4))


def test_repeats_are_counted_along_each_path_and_a_terminal_edge_waits_for_the_last():
    spine = Node(
        recursion=3,
        edges=(Edge(0), Edge(1, "+y", reflection="both"), Edge(2, "+z", terminal_only=True)),
    )
    creature = grown(spine, Node(recursion=2, edges=(Edge(1),)), Node())
    assert Counter(part.colour for part in creature.parts) == {0: 3, 1: 12, 2: 1}
    (tip,) = (part for part in creature.parts if part.colour == 2)
    assert creature.boxes[tip.parent, 0] == pytest.approx(0.6)


@given(seed=st.integers(0, 999))
def test_a_mirrored_limb_is_the_mirror_image_in_shape_and_in_motion(seed):
    dice = Dice(seed, ("light",))
    limb = new_search(size=5).encoding.random(np.random.default_rng(seed))
    nodes = [
        node._replace(
            edges=tuple(edge._replace(target=edge.target + 1) for edge in node.edges),
            effectors=wires(*(dice.wire(limb, 0)._replace(scope="self") for _ in range(3))),
        )
        for node in limb.nodes
    ]
    edge = dice.edge(1)._replace(terminal_only=False)
    twins = [
        grown(Node(edges=(edge._replace(reflection=side),)), *nodes, central=limb.central)
        for side in ("none", "mirrored")
    ]
    mirror = np.array([1, -1, 1])
    assert np.sort(corners_of(twins[0].boxes) * mirror, axis=0) == pytest.approx(
        np.sort(corners_of(twins[1].boxes), axis=0)
    )
    if twins[0].fault or '"side"' in json.dumps([nodes, limb.central]):
        return
    ends = []
    for twin, flip in zip(twins, (1, mirror), strict=True):
        simulation = RigidSimulation(twin, amble.JointedWorld(), on_land=False)
        simulation.light_m[:] = np.array([3, 4, 5]) * flip
        ends.append(simulation.advance(4).positions_m[-1] * flip)
    assert ends[0] == pytest.approx(ends[1], abs=1e-3)


def test_a_side_wire_makes_a_pair_of_limbs_alternate():
    limb = Node(joint="twist", effectors=wires(Wire("side", 0.5)))
    still = Node(joint="twist", effectors=wires(Wire("constant", 0.5)))
    weights = [
        grown(Node(edges=(Edge(1, "+y", reflection="both"),)), node).brain.links[:, 3].tolist()
        for node in (limb, still)
    ]
    assert weights == [[0.5, 0.5], [0.5, -0.5]]  # A twist's own sense is mirrored too.


def test_each_part_has_its_own_circuit_and_the_central_one_exists_once():
    count = Neuron(7, "sum", wires(Wire("neuron", 1, "parent", 7), Wire("neuron", 1, "central", 9)))
    tail = Neuron(9, "abs", wires(Wire("angle", 2, "child", 0, which=2)))
    node = Node(
        recursion=4,
        edges=(Edge(0),),
        neurons=(count,),
        effectors=wires(Wire("neuron", 1, "self", 7)),
    )
    brain = grown(node, central=(tail, Neuron(10, "sin"))).brain
    assert Counter(brain.neurons) == {"sum": 3 + 4, "abs": 1}
    assert brain.sensors == (("angle", 3, 0),)
    central = 1 + len(brain.sensors) + brain.neurons.index("abs")
    assert np.count_nonzero(brain.links[:, 0] == central) == 4


def test_a_leaning_part_cannot_bend_past_its_parents_face():
    limb = Node(joint="bend-twist", limit_1=1.3, limit_2=1.3)
    assert grown(Node(edges=(Edge(1, yaw=0.8),)), limb).parts[1].limits == pytest.approx(
        (np.pi / 2 - 0.8, 1.3)
    )


def test_overlapping_and_oversized_bodies_are_rejected_unsimulated():
    clash = grown(Node(edges=(Edge(1), Edge(1, across=0.3))), Node())
    long = grown(Node(0.7, recursion=8, edges=(Edge(0),)))
    bush = grown(Node(recursion=8, edges=(Edge(0, reflection="both"),) * 4))
    rigid = grown(Node(joint="rigid", recursion=2, edges=(Edge(0),)))
    results = amble.evaluate([clash, long, bush, rigid])
    assert [r.status for r in results] == ["overlapping", "oversized", "oversized", "no_muscle"]
    assert {result.fitness for result in results} == {0}


def test_a_genome_that_would_grow_for_ever_is_refused(tmp_path):
    nodes = [
        Node(recursion=8, edges=tuple(Edge((i + n) % 8, reflection="both") for n in range(4)))
        for i in range(8)
    ]
    (path := tmp_path / "genome.json").write_text(json.dumps(to_document(Graph(tuple(nodes)))))
    with pytest.raises(amble.InputError, match=r"genome\.json: .*grows past the limit of 40 parts"):
        amble.load(path)


@given(seed=st.integers(0, 2**32))
def test_variation_leaves_only_valid_genes_that_are_reachable(seed):
    dice, encoding, rng = Dice(seed, SENSES), new_search().encoding, np.random.default_rng(seed)
    graph = encoding.random(rng)
    for vary in (encoding.crossover, encoding.graft) * 3:
        graph = encoding.mutate(vary(graph, encoding.random(rng), rng), rng)
        assert checked_graph(json.loads(json.dumps(graph))) == graph == variation.tidied(graph)
        assert encoding.decode(graph).fault is None
    loose = graph._replace(
        nodes=(*graph.nodes, dice.node()), central=(*graph.central, Neuron(5, "sin"))
    )
    assert variation.tidied(loose) == graph


def test_mutation_reaches_every_kind_of_gene():
    encoding, rng, seen = new_search().encoding, np.random.default_rng(0), set()
    graph, sizes = encoding.random(rng), set()
    for _ in range(4000):
        graph = encoding.mutate(graph, rng)
        seen |= set(json.dumps(graph).split('"')) | {
            e.terminal_only for n in graph.nodes for e in n.edges
        }
        sizes.add(len(graph.nodes))
    wanted = {
        *JOINTS,
        *SIMS_FUNCTIONS,
        "mirrored",
        "both",
        True,
        "angle",
        "contact",
        "light",
        "central",
        "child",
    }
    assert (wanted - seen, "rival" in seen, sizes >= {1, 2, 3, 4}) == (set(), False, True)


def test_a_large_genome_gets_no_more_mutations_than_a_small_one():
    encoding, means = new_search().encoding, []
    for count in (2, 8):
        nodes = [Node(edges=(Edge(i + 1),) * (i + 1 < count)) for i in range(count)]
        graph, dice = Graph(tuple(nodes)), Dice(0, SENSES)
        before = dict(zip(encoding.gene_names(graph), encoding.to_numbers(graph), strict=True))
        children = [variation.mutated(graph, dice, 3, 0.25) for _ in range(300)]
        changed = [
            sum(
                before.get(name, value) != value
                for name, value in zip(encoding.gene_names(c), encoding.to_numbers(c), strict=True)
            )
            for c in children
            if len(c.nodes) == count
        ]
        means.append(np.mean(changed))
    assert 1 < means[0] == pytest.approx(means[1], rel=0.3)


def chain(length, count):
    return Graph(tuple(Node(length, edges=(Edge(min(i + 1, count - 1)),)) for i in range(count)))


def test_crossover_lines_nodes_up_and_grafting_hangs_one_parent_on_the_other():
    first, second, dice = chain(0.2, 3), chain(0.5, 4), Dice(0, SENSES)

    def lengths(mate):
        return {
            "".join("ab"[n.length > 0.3] for n in mate(first, second, dice).nodes)
            for _ in range(300)
        }

    assert {"abbb", "aabb", "baa", "bba", "aba"} <= lengths(variation.crossed)
    assert lengths(variation.grafted) == {
        "a" * a + "b" * b for a in (1, 2, 3) for b in (1, 2, 3, 4)
    }


def told(search, fitness, rng):
    asked = search.ask(rng)
    search.tell([Scored(i, p.genome, fitness(i)) for i, p in enumerate(asked)])
    return asked


def test_a_fifth_of_300_survive_and_breed_in_proportion_to_fitness():
    search, rng = (
        new_search(search_options={"crossover_rate": 0, "graft_rate": 0}),
        np.random.default_rng(0),
    )
    assert len(told(search, lambda i: 0.1 + (i < 60) + 2 * (i < 30), rng)) == 300
    assert sorted(each.id for each in search.survivors) == list(range(60))
    children = Counter(child.parents[0] for child in search.ask(rng))
    assert sum(children.values()) == 240
    assert all(abs(children[each.id] - 240 * each.fitness / 126) < 1 for each in search.survivors)


def test_children_are_40_percent_asexual_30_crossed_and_30_grafted(monkeypatch):
    search, rng, calls = (
        new_search(search_options={"population": 2000}),
        np.random.default_rng(0),
        Counter(),
    )
    for name in ("random", "mutate", "crossover", "graft"):
        monkeypatch.setattr(search.encoding, name, lambda *_, name=name: calls.update([name]))
    told(search, lambda i: 1 + i, rng)
    alone = sum(len(child.parents) == 1 for child in search.ask(rng))
    assert np.divide([alone, calls["crossover"], calls["graft"]], 1600) == pytest.approx(
        [0.4, 0.3, 0.3], abs=0.04
    )


def test_founders_that_score_nothing_are_drawn_again():
    search, rng = new_search(search_options={"population": 20}), np.random.default_rng(0)
    told(search, lambda i: (1.0, 2.0, FAILED)[i] if i < 3 else 0.0, rng)
    again = search.ask(rng)
    assert (len(again), {child.parents for child in again}) == (18, {()})
