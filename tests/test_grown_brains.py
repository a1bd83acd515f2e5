import numpy as np
import pytest

from amble.encodings.brains.jakobi import MAX_STEPS, cells_met
from amble.encodings.brains.kitano import link_matrix
from amble.runs.defaults import resolve


def test_kitanos_example_grammar_gives_its_matrix():
    genes = ["sabcd", "a1c01", "b0011", "c001e", "d1100", "e1001"]
    symbols = "01" + "".join(gene[0] for gene in genes)
    rules = np.array([[symbols.index(each) for each in gene[1:]] for gene in genes])
    rows = ["".join(map(str, row)) for row in link_matrix(rules.reshape(-1, 2, 2), 3).astype(int)]
    assert " ".join(rows) == (
        "11000000 11100000 00111111 00111111 00001111 00001111 11100000 11010000"
    )


def test_kitanos_rules_decide_which_links_there_are():
    experiment = resolve({"encoding": "kitano", "body": "snake"})
    encoding = experiment.new_encoding(experiment.space)
    genome = encoding.random(np.random.default_rng(0))
    counts = [
        len(encoding.decode(genome._replace(rules=np.full_like(genome.rules, symbol))).links)
        for symbol in (0, 1, 2)
    ]
    assert counts == [0, len(genome.weights), 0]


@pytest.mark.parametrize(
    ("heading", "curl", "length", "met"),
    [
        (0, 0, MAX_STEPS, 1),  # Not 2, which lies behind it.
        (0, 0, 2, -1),
        (np.pi, 0, MAX_STEPS, 3),  # Over the sheet's edge.
        (np.pi / 2, 0, MAX_STEPS, -1),
        (np.pi / 2, -0.2, MAX_STEPS, 1),  # A half circle.
        (np.pi / 2, 1.0, MAX_STEPS, -1),  # Round and round its own cell.
    ],
)
def test_a_dendrite_stops_at_the_first_other_cell(heading, curl, length, met):
    places = np.array([(0.1, 0.5), (0.3, 0.5), (0.4, 0.5), (-0.1, 0.5)])
    dendrite = (np.array([each]) for each in (0, heading, curl, length))
    assert cells_met(places, *dendrite, reach=0.02).tolist() == [met]
