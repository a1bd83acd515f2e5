import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import amble
from amble.creatures.formulas import formula_of, multiplied_out, tree_of
from amble.creatures.trees import depth, subtree_end, values
from amble.runs.defaults import resolve

GOAL = "x^4 + x^3 + x^2 + x + 1"


def trees_for(task, size=6, **options):
    settings = {"task": task, "encoding": "gp", "size": size, "encoding_options": options}
    experiment = resolve(settings)
    return experiment.new_encoding(experiment.space)


def subtrees(tree):
    return [(start, subtree_end(tree, start)) for start in range(len(tree))]


def test_regression_recovers_the_polynomial_exactly(tmp_path):
    run = amble.evolve(task="regression", evaluations=8000, out=tmp_path / "run", progress=False)
    formula = json.loads((run.folder / "champion.json").read_text())["phenotype"]
    for x in (Fraction(7, 3), Fraction(-50), Fraction(1, 99)):
        exact = eval(formula.replace("1", "one"), {"x": x, "one": Fraction(1)})
        assert exact == x**4 + x**3 + x**2 + x + 1
    assert run.summary["champion"]["answer"] == f"{formula} = {GOAL}"


def test_parsimony_keeps_trees_small_and_is_in_no_recorded_fitness(tmp_path):
    def last_generation(parsimony):
        run = amble.evolve(
            task="regression",
            evaluations=600,
            encoding_options={"parsimony": parsimony},
            search_options={"population": 60},
            out=tmp_path / str(parsimony),
            progress=False,
        )
        last = run.individuals[-60:]
        again = amble.evaluate([each.phenotype for each in last], "regression")
        assert [each.fitness for each in last] == [each.fitness for each in again]
        return np.mean([len(tree_of(each.phenotype)) for each in last])

    assert 2 * last_generation(0.2) < last_generation(0)


def test_fitness_is_the_mean_error_and_always_finite():
    formulas = [GOAL, "x**4 + x*x*x + x^2 + x - -3", "(1e30*1e30)^20 - 1e30^40", "x"]
    scores = [each.fitness for each in amble.evaluate(formulas, "regression")]
    assert scores[:3] == [0, -2, -1e6]
    assert scores[3] < -1


@pytest.mark.parametrize(
    ("formula", "plain"),
    [
        ("(x + 1) * (x - 1)", "x^2 - 1"),
        ("(1 / x - 2) * x * x", "-2*x^2 + x"),
        ("x / (x - x) + x / 2", "1/2*x + 1"),
        ("x - x", "0"),
        ("1 / x", None),
    ],
)
def test_formulas_are_multiplied_out(formula, plain):
    assert multiplied_out(formula) == plain


@pytest.mark.parametrize(
    "text", ["", "y", "x +", "print(1)", "((x^99)^99)^99", "x^0.5", "1e999", "-" * 5000 + "x", 7]
)
def test_what_is_no_formula_is_refused(text):
    with pytest.raises(amble.InputError, match="expected a formula"):
        amble.evaluate([text], "regression")


@given(seed=st.integers(0, 999))
def test_a_formula_reads_back_as_its_tree_and_has_its_values(seed):
    (tree,) = trees_for("regression").random(np.random.default_rng(seed))
    assert tree_of(formula_of(tree)) == tree
    if "/" not in tree:
        x = np.array([0.3, -2])
        assert values(tree, {"x": x}) == pytest.approx(eval(formula_of(tree)) + 0 * x)


@given(seed=st.integers(0, 999))
def test_crossover_puts_one_subtree_in_place_of_another(seed):
    encoding, rng = trees_for("regression"), np.random.default_rng(seed)
    (first,), (second,) = parents = encoding.random(rng), encoding.random(rng)
    (child,) = encoding.crossover(*parents, rng)
    possible = (
        first[:a] + second[c:d] + first[b:] for a, b in subtrees(first) for c, d in subtrees(second)
    )
    assert child in possible


@pytest.mark.parametrize("max_nodes", [7, 200])
def test_trees_that_are_bred_for_size_stop_at_the_caps(max_nodes):
    encoding, rng = trees_for("regression", max_nodes=max_nodes), np.random.default_rng(0)
    genome = encoding.random(rng)
    for _ in range(400):
        children = genome, encoding.mutate(genome, rng), encoding.crossover(genome, genome, rng)
        genome = max(children, key=lambda each: (depth(each[0]), len(each[0])))
    assert (len(genome[0]), depth(genome[0])) == ((7, 3) if max_nodes == 7 else (199, 17))


def test_known_trees_paint_a_ball_in_two_halves():
    encoding = trees_for("walk")
    body = encoding.decode(encoding.from_bytes(b'[["-",0.0,"d"],[-1.0],[-1.0],["x"],[0.0]]'))
    xyz = np.indices((6, 6, 6)) * 0.4 - 1
    expected = (np.linalg.norm(xyz, axis=0) <= 1) * np.where(xyz[0] > 0, 3, 4)
    assert np.array_equal(body.materials, expected)


@pytest.mark.parametrize(
    "tree", [[], ["+", "x"], ["x", "x"], ["w"], [1e99], [np.nan], [["x"]], ["abs"] * 18 + ["x"], 3]
)
def test_a_damaged_tree_is_refused(tree):
    with pytest.raises(amble.InputError, match="damaged"):
        trees_for("walk").from_bytes(json.dumps([tree] * 5).encode())
