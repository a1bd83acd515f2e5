from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amble.creatures.voxel import Material
from amble.encodings.biomorph_drawing import to_svg
from amble.encodings.biomorphs import PRIMITIVES, tree_of
from amble.errors import InputError
from amble.runs.defaults import resolve
from amble.search.base import Scored

both_forms = pytest.mark.parametrize("name", ["biomorph", "biomorph15"])
TEE = [6, 6, 0, 0, 2, 3, 1, 0, 2]  # A trunk, and two branches at right angles to it.


def search_of(name, size=7, **settings):
    experiment = resolve({"encoding": name, "size": size, **settings})
    return experiment.new_search(experiment.space)


def genes(*values):
    return np.array(values, np.int8)


def branches(genome):
    tree = tree_of(genome)
    return set(zip(tree.starts.round(6).tolist(), tree.ends.round(6).tolist(), strict=True))


def test_a_known_tree_and_its_drawing():
    assert branches(genes(*TEE)) == {(0, 4), (4, 4 + 3j), (4, 4 - 3j)}
    paths = ElementTree.fromstring(to_svg(genes(*TEE)))[0]
    assert {path.get("d") for path in paths} == {
        "M0.00,0.00 0.00,-4.00",
        "M0.00,-4.00 3.00,-4.00",
        "M0.00,-4.00 -3.00,-4.00",
    }


def test_the_genes_repeat_past_the_fourth_level():
    tree = tree_of(genes(1, 2, 3, 4, 5, 6, 7, 8, 6))
    lengths = abs(tree.ends - tree.starts)[2 ** np.arange(6) - 1]
    assert lengths == pytest.approx(np.array([5, 6, 7, 8, 5, 6]) * [6, 5, 4, 3, 2, 1])
    assert np.angle(tree.ends[31] - tree.starts[31], deg=True) == pytest.approx(15 * (10 + 1))


def test_six_more_genes_give_colour_segments_and_shapes():
    assert to_svg(genes(*TEE, 0, 0, 0, 1, 5, 0)) == to_svg(genes(*TEE))
    behind = {(-10, -6), (-6, -6 + 3j), (-6, -6 - 3j)}
    joined = {(-10, 4), (4, 4 + 3j), (4, 4 - 3j)}
    assert branches(genes(*TEE, 0, 0, 0, 2, 5, 0)) == behind | joined
    drawings = {to_svg(genes(*TEE, 7, 0, 0, 1, 1, shape)) for shape in range(len(PRIMITIVES))}
    assert len(drawings) == 5
    assert {ElementTree.fromstring(each)[0].get("stroke") for each in drawings} == {"#c80000"}


def test_a_known_body_has_its_trunk_aloft_and_two_legs_on_the_floor():
    body = search_of("biomorph").encoding.decode(genes(*TEE)).materials
    assert body[1:6, 3, 4].tolist() == [Material.MUSCLE] * 5
    assert (body[5, :, 0] > 0).tolist() == [True, True, False, False, False, True, True]


@both_forms
@given(seed=st.integers(0, 2**32), size=st.integers(4, 9))
def test_a_body_is_whole_and_mirrored_and_a_step_moves_one_gene_by_one(name, seed, size):
    encoding, rng = search_of(name, size).encoding, np.random.default_rng(seed)
    genome = encoding.random(rng)
    body, child = encoding.decode(genome), encoding.step(genome, rng)
    assert (body.pieces(), np.array_equal(body.materials, body.materials[:, ::-1])) == (1, True)
    assert abs(encoding.from_bytes(child.tobytes()) - genome).sum() == 1
    assert np.count_nonzero(encoding.mutate(genome, rng) - genome) <= 1
    assert np.array_equal(encoding.with_numbers(genome, encoding.to_numbers(child)), child)


@pytest.mark.parametrize("stored", [b"", bytes(15), bytes([0] * 8 + [100]), bytes(9)])
def test_a_stored_genome_beyond_the_limits_is_refused(stored):
    with pytest.raises(InputError, match="not a biomorph"):
        search_of("biomorph").encoding.from_bytes(stored)


@both_forms
def test_the_ga_comes_nearer_to_a_given_biomorph_than_random_search(name):
    def least_error(search):
        searcher, rng = search_of(name, search=search), np.random.default_rng(0)
        target, errors = searcher.encoding.random(np.random.default_rng(1)), []
        for _ in range(20):
            asked = [proposal.genome for proposal in searcher.ask(rng)]
            errors += (new := [int(abs(genome - target).sum()) for genome in asked])
            searcher.tell([Scored(i, asked[i], -error) for i, error in enumerate(new)])
        return min(errors)

    assert least_error("ga") < least_error("random") / 2
