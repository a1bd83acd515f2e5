from base64 import b64encode

import numpy as np
import pytest
from conftest import small_run
from hypothesis import given
from hypothesis import strategies as st

import amble
from amble import InputError
from amble.encodings.codings.binary import from_gray, to_gray
from amble.runs.defaults import resolve


class Point(amble.VectorEncoding):
    dimensions = 4

    def decode(self, genome):
        return genome


def coding(name, size=4, **options):
    experiment = resolve(
        {"task": "vector", "encoding": name, "size": size, "encoding_options": options}
    )
    return experiment.new_encoding(experiment.space)


def bits(text):
    return np.array([int(bit) for bit in text.replace(" ", "")], np.uint8)


def moves(count=2000, **options):
    real, rng = coding("real", **options), np.random.default_rng(0)
    return np.array([real.mutate(np.zeros(real.dimensions), rng) for _ in range(count)])


def test_known_genomes_decode_to_known_numbers():
    counting = bits("000 001 011 010 110 111 101 100")
    assert coding("gray", 8, bits=3, bounds=[0, 7]).decode(counting).tolist() == [*range(8)]
    binary = coding("binary", 8, bits=3, bounds=[10, 24])
    assert binary.decode(counting).tolist() == [10, 12, 16, 14, 22, 24, 20, 18]
    decades = coding("gray", bits=2, bounds=[0.1, 100], log=True)
    assert decades.decode(bits("00 01 11 10")) == pytest.approx([0.1, 1, 10, 100])
    each_its_own = coding("real", 2, bounds=[[0, 1], [-10, 30]])
    assert each_its_own.decode(np.array([9.0, -0.5])).tolist() == [1, 0]


@given(level=st.integers(0, 2**24 - 2))
def test_neighbours_differ_by_one_gray_bit(level):
    rows = to_gray(np.array([level, level + 1]), 24)
    assert (np.sum(rows[0] != rows[1]), from_gray(rows).tolist()) == (1, [level, level + 1])


def test_a_delta_shifts_every_later_number_and_stops_at_the_bounds():
    wing = coding("delta", bounds=[0, 255], taper=True)
    assert wing.decode(bits("10000000 0011 0000 1000")).tolist() == [255, 253, 253, 238]
    assert wing.decode(bits("10000000 0010 0000 1000")).tolist() == [255, 252, 252, 237]
    assert wing.decode(bits("00000010 0011 1000 0001")).tolist() == [3, 1, 0, 0]
    either_way = coding("delta", bounds=[0, 255], stride=2)
    assert either_way.decode(bits("00000000 1000 0000 1100")).tolist() == [0, 0, 16, 16]
    assert either_way.read(either_way.write(np.array([9, 15, 99, 21]))).tolist() == [9, 15, 31, 21]


def test_each_mutation_has_its_shape():
    gaussian, uniform = moves(size=50), moves(size=50, mutation="uniform")
    assert (gaussian.std(), uniform.std()) == pytest.approx((0.1, 0.1 / 3**0.5), rel=0.02)
    assert abs(uniform).max() <= 0.1 < abs(gaussian).max()
    lengths = np.linalg.norm(moves(size=50, mutation="vector"), axis=1)
    assert (np.mean(lengths**2) ** 0.5, np.median(lengths)) == pytest.approx((0.1, 0.0674), rel=0.1)
    assert (np.count_nonzero(moves(mutation_rate=1e-9, count=20), axis=1) == 1).all()


def test_mutation_is_clipped_only_where_there_are_bounds():
    assert abs(moves(100, step=5, bounds=[2, 3])).max() == 1 < abs(moves(100, step=5)).max()


def test_flips_is_how_many_bits_change():
    gray, rng = coding("gray", 100, flips=6), np.random.default_rng(0)
    flipped = [gray.mutate(np.zeros(800, np.uint8), rng).sum() for _ in range(500)]
    assert (min(flipped), np.mean(flipped)) == (1, pytest.approx(6, rel=0.05))


@pytest.mark.parametrize("name", ["real", "binary", "gray"])
def test_a_coding_starts_where_the_inner_encoding_would(name):
    experiment = resolve(
        {"task": "track", "encoding": f"{name}-ctrnn", "encoding_options": {"neurons": 3}}
    )
    encoding = experiment.new_encoding(experiment.space)
    genes = encoding.inner.random(np.random.default_rng(0))
    shares = encoding.shares(encoding.random(np.random.default_rng(0)))
    assert encoding.inner.options.neurons == 3
    assert 10 * shares - 5 == pytest.approx(genes, abs=10 / 255)


@pytest.mark.parametrize("name", ["binary", "gray", "delta"])
def test_a_landscape_can_move_one_number_of_a_bit_coding(name):
    encoding = coding(name, bounds=[0, 255], **{"stride": 1} if name == "delta" else {})
    genome = encoding.with_numbers(None, np.array([9, 12, 7, 10]) / 255)
    assert encoding.decode(genome).tolist() == [9, 12, 7, 10]
    assert 255 * encoding.to_numbers(genome) == pytest.approx([9, 12, 7, 10])


def test_gray_bits_evolve_a_walker_and_resume(tmp_path):
    whole = small_run(tmp_path / "whole", encoding="gray", evaluations=32)
    small_run(tmp_path / "part", encoding="gray", evaluations=12)
    resumed = amble.resume(tmp_path / "part", 32, progress=False)
    assert [each.genome for each in resumed.individuals] == [e.genome for e in whole.individuals]
    assert whole.champion.audited_speed_m_s > 0


def test_a_coding_of_a_brain_brings_a_body_and_one_of_a_class_needs_trust():
    assert resolve({"encoding": "Delta-CTRNN"}).body == resolve({"encoding": "ctrnn"}).body
    name = amble.coded("gray", Point)
    assert resolve({"encoding": name}).plugins == {"test_codings:Point"}
    with pytest.raises(InputError, match="--trust"):
        resolve({"encoding": "gray-strangers:Genes"}, may_import=False)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"encoding": "gray-cppn"}, "it can code: direct, ctrnn"),
        ({"encoding": "gray-real"}, "not a plain vector"),
        ({"encoding": "gray-bottleneck"}, "not a plain vector"),
        ({"encoding": "gray-crtnn"}, "did you mean 'ctrnn'"),
        ({"encoding": "gray", "search": "cmaes"}, "which works with: ga"),
        ({"encoding_options": {"bits": 25}}, "bits"),
        ({"encoding_options": {"log": True, "bounds": [0, 1]}}, "bounds above 0"),
        ({"encoding_options": {"bounds": [1, 1]}}, "bounds must rise"),
        ({"encoding_options": {"bounds": [0, np.nan]}}, "bounds must rise"),
        ({"encoding_options": {"bounds": [1, 2, 3]}}, "a low and a high"),
        ({"encoding_options": {"bounds": [[0, 1]] * 3}}, "3 pairs, for 20 numbers"),
    ],
)
def test_what_cannot_be_coded_is_refused_before_a_folder_is_made(settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        amble.evolve(task="beam", out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def stored(*numbers):
    return b64encode(np.array(numbers, "<f4").tobytes()).decode()


def test_a_founders_mutants_are_the_first_generation(tmp_path):
    run = small_run(tmp_path, task="beam", encoding="real", founder=stored(1, 1, -1, -1))
    assert run.individuals[0].phenotype == pytest.approx([1.3, 1.3, 0.025, 0.025])
    assert all(each.phenotype[0] > 1 > each.phenotype[3] for each in run.individuals[:8])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"founder": "not base64!"}, "in base64"),
        ({"founder": ""}, "not a genome"),
        ({"founder": stored(0)}, "not a genome"),
        ({"founder": stored(0, 0, 0, np.nan)}, "not a genome"),
        ({"encoding": "gray"}, "not a genome"),
        ({"task": "onemax", "encoding": "binary"}, "not a genome"),
        ({"search": "random"}, "with random search"),
        ({"task": "dilemma-contest", "encoding": "binary", "size": 6}, "with a contest"),
        ({"encoding": "bottleneck", "evaluations": 999}, "yet to be trained"),
        ({"task": "walk", "encoding": "direct", "start": "arch", "size": 9}, "with a start"),
    ],
)
def test_a_founder_that_cannot_found_is_refused(settings, cause, tmp_path):
    usual = {"task": "beam", "encoding": "real", "founder": stored(0, 0, 0, 0)}
    with pytest.raises(InputError, match=cause):
        small_run(tmp_path / "run", **usual | settings)
    assert not (tmp_path / "run").exists()
