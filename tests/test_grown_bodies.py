import json
from itertools import islice

import imageio_ffmpeg
import numpy as np
import pytest
from conftest import small_run
from PIL import Image

import amble
from amble.encodings.grown import turtle
from amble.encodings.grown.lsystem import MAX_SYMBOLS, Grammar, rewritings
from amble.render.growing import Growing
from amble.runs.defaults import resolve

NAMES = ("lsystem", "grn", "gp", "field")
CONSTANT, X, SIGNAL = 0, 1, 5  # Substances.
DIVIDE, DIE, SECRETE, SOFT, HARD, MUSCLE, COUNTER = range(7)  # Genes, where there is one signal.


def encoding_of(name, size=7, options=(), **settings):
    given = {"encoding": name, "size": size, "encoding_options": dict(options)}
    experiment = resolve(given | settings)
    return experiment.new_encoding(experiment.space)


def bodies(encoding, count):
    rng = np.random.default_rng(0)
    return [encoding.decode(encoding.mutate(encoding.random(rng), rng)) for _ in range(count)]


@pytest.mark.parametrize("name", NAMES)
def test_bodies_hold_just_the_materials_that_are_allowed(name):
    for count, allowed in enumerate(({3}, {1, 3}, {1, 3, 4}, {1, 2, 3, 4}), 1):
        made = [body.materials for body in bodies(encoding_of(name, 5, materials=count), 12)]
        assert set(np.unique(made)) == {0, *allowed}


@pytest.mark.parametrize("name", NAMES[1:])
def test_properties_vary_within_a_body(name):
    made = bodies(encoding_of(name, properties="phase,stiffness"), 5)
    for key in ("phase", "stiffness"):
        assert max(len(np.unique(body.properties[key])) for body in made) > 10


@pytest.mark.parametrize("name", NAMES)
def test_a_genome_fills_a_like_share_of_a_larger_grid(name):
    small, large = ([b.filled.mean() for b in bodies(encoding_of(name, n), 12)] for n in (9, 18))
    assert np.median(abs(np.subtract(small, large))) < 0.1 < np.median(large)


def test_a_field_is_a_sum_of_cosines():
    genome = np.zeros((5, 3, 3, 3), np.float32)
    genome[0, 0, 0, 1], genome[3, 2, 0, 0], genome[4, 2, 0, 0] = 1, 1, -1
    expected = np.zeros((8, 8, 8), int)
    expected[..., :4] = np.array([3, 3, 4, 4, 4, 4, 3, 3])[:, None, None]
    assert np.array_equal(encoding_of("field", 8).decode(genome.ravel()).materials, expected)


def test_lindenmayers_algae_grow_by_fibonaccis_numbers_until_the_cap():
    words = list(rewritings("A", {"A": "AB", "B": "A"}))
    assert words[:5] == ["A", "AB", "ABA", "ABAAB", "ABAABABA"]
    assert len(words[-1]) <= MAX_SYMBOLS < len(words[-1]) + len(words[-2])


def test_a_bracket_restores_the_turtles_place_heading_and_material():
    laid = turtle.strokes("[+hFF][^cFF]FF", turtle.Pen(np.pi / 2, 0.4, 0))
    expected = np.zeros((5, 5, 5), int)
    expected[2:, 2, 2], expected[2, 3:, 2], expected[2, 2, 3:] = 3, 2, 4
    assert np.array_equal(turtle.painted(laid, 5), expected)


def test_an_explosive_grammar_stops_growing():
    encoding = encoding_of("lsystem", options={"rules": 1, "rewrites": 20})
    assert len(list(islice(encoding.growth(Grammar(("FAA" * 6,), (0.5,) * 3)), 9))) == 3


def test_edited_rules_stay_whole():
    encoding, rng = encoding_of("lsystem"), np.random.default_rng(0)
    genome, seen = encoding.random(rng), set()
    for _ in range(500):
        genome = encoding.mutate(genome, rng)
        assert encoding.from_bytes(encoding.to_bytes(genome)) == genome
        seen |= {*"".join(genome.rules)}
    assert seen == set("ABCDF[]+-^&/\\#!shmc")


@pytest.mark.parametrize(
    "damage",
    [
        *({"rules": [rule] * 4} for rule in ("]F[", "[F", "", "A" * 25, 7)),
        *({"pen": pen} for pen in ([0.5], [1e300] * 3, [np.nan] * 3, None)),
        {"rules": ["F"]},
    ],
)
def test_a_damaged_grammar_is_refused(damage):
    stored = json.dumps({"rules": ["F"] * 4, "pen": [0.5] * 3} | damage).encode()
    with pytest.raises(amble.InputError, match="damaged"):
        encoding_of("lsystem").from_bytes(stored)


def grown(affinities):
    genome = np.zeros((7, 6), np.float32)
    genome[MUSCLE, CONSTANT] = 1
    for place, affinity in affinities.items():
        genome[place] = affinity
    return np.array(list(encoding_of("grn", options={"signals": 1}).growth(genome.ravel())))


def counts(stages):
    return np.count_nonzero(stages, axis=(1, 2, 3))


def test_one_cell_divides_until_the_grid_is_full_unless_a_gene_stops_it():
    assert counts(grown({}))[[0, 1, 2, 3, -1]].tolist() == [1, 3, 9, 27, 343]
    assert counts(grown({(DIVIDE, CONSTANT): -9}))[-1] == 45


def test_cells_die_and_differentiate_along_a_gradient():
    body = grown({(DIE, X): 2, (HARD, X): -1.2})[-1]
    assert [set(layer.ravel()) for layer in body] == [{2}, {2}, {3}, {3}, {3}, {0}, {0}]


def test_a_signal_reaches_cells_that_do_not_make_it():
    """The middle layer makes none, and those beyond it take it up."""
    source = {(SECRETE, X): 9, (SECRETE, CONSTANT): 0, (MUSCLE, CONSTANT): 0}
    assert set(grown(source)[-1].ravel()) == {1}
    body = grown(source | {(COUNTER, SIGNAL): 9})[-1]
    assert (set(body[4:].ravel()), set(body[:3].ravel())) == ({4}, {1})


@pytest.mark.parametrize("name", ["grn", "field"])
@pytest.mark.parametrize("gene", [np.nan, np.inf, -3e38, 1e-44])
def test_any_numbers_make_a_body(name, gene):
    encoding = encoding_of(name, properties="phase")
    assert encoding.decode(np.full(encoding.dimensions, gene, np.float32)).pieces() <= 1


@pytest.mark.parametrize("name", ["lsystem", "grn"])
def test_growth_is_filmed_up_to_the_champion(name, tmp_path):
    run = small_run(tmp_path / "run", encoding=name, evaluations=8)
    encoding = run.encoding(run.stages[0])
    stages = list(encoding.growth(encoding.from_bytes(run.individuals[run.champion.id].genome)))
    assert np.array_equal(stages[-1], run.champion.creature.materials)
    movie = amble.film(run, tmp_path / "a.mp4", growth=True, width=160)
    assert imageio_ffmpeg.count_frames_and_secs(movie)[0] == 60
    sheet = np.asarray(Image.open(amble.film(run, tmp_path / "a.png", growth=True)), int)
    coloured = np.ptp(sheet, axis=-1) > 60
    assert 0 < 2 * coloured[:360, :426].sum() < coloured[360:].sum()


def test_cells_appear_outward_between_two_stages():
    first, last = np.zeros((2, 5, 1, 1), np.int8)
    first[2], last[:] = 3, 3
    assert Growing([first, last]).body(0.5).ravel().tolist() == [0, 3, 3, 3, 0]


def test_what_did_not_grow_cannot_be_filmed_growing(finished_run, walker, tmp_path):
    with pytest.raises(amble.InputError, match=r"from cppn.*these do: .*lsystem"):
        amble.film(finished_run, tmp_path / "a.mp4", growth=True)
    with pytest.raises(amble.InputError, match="one run folder"):
        amble.film(walker, tmp_path / "a.mp4", growth=True)
    with pytest.raises(amble.InputError, match="ask for one"):
        amble.film(finished_run, tmp_path / "a.mp4", growth=True, evolution=True)


class Sprawling(amble.VectorEncoding):
    dimensions = 1

    def decode(self, genome):
        return np.full(self.shape, 3)

    def growth(self, genome):
        while True:
            yield self.decode(genome)


def test_a_users_growth_that_never_ends_is_refused(tmp_path):
    run = small_run(tmp_path / "run", encoding=Sprawling, evaluations=1)
    with pytest.raises(amble.InputError, match="up to 1000 arrays"):
        amble.film(run, tmp_path / "a.mp4", growth=True)
