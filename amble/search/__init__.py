"""Ask/tell optimisers. They know genomes and scores, never physics."""

from typing import Any

from amble.search.base import Search
from amble.search.genetic import GeneticAlgorithm
from amble.search.neat import Neat
from amble.search.random_search import RandomSearch

SEARCHES: dict[str, type[Search[Any]]] = {
    "ga": GeneticAlgorithm,
    "neat": Neat,
    "random": RandomSearch,
}
