"""Ask/tell optimisers. They know genomes and scores, never physics."""

from typing import Any

from amble import plugins
from amble.encodings.base import Encoding
from amble.errors import look_up
from amble.search.afpo import Afpo
from amble.search.base import Search
from amble.search.classic_es import MuLambda, OnePlusOne
from amble.search.cma_es import CmaEs
from amble.search.cooperative import Cooperative
from amble.search.es import GradientStrategy
from amble.search.genetic import GeneticAlgorithm
from amble.search.map_elites import MapElites
from amble.search.neat import Neat
from amble.search.novelty import NoveltySearch
from amble.search.random_search import RandomSearch
from amble.search.sims import SimsSearch

SEARCHES: dict[str, type[Search[Any]]] = {
    "ga": GeneticAlgorithm,
    "neat": Neat,
    "es": GradientStrategy,
    "cmaes": CmaEs,
    "one-plus-one": OnePlusOne,
    "mu-lambda": MuLambda,
    "afpo": Afpo,
    "novelty": NoveltySearch,
    "map-elites": MapElites,
    "cooperative": Cooperative,
    "sims": SimsSearch,
    "random": RandomSearch,
}


def searches_for(encoding: type[Encoding[Any, Any]]) -> list[str]:
    return [name for name, search in SEARCHES.items() if issubclass(encoding, search.works_with)]


def find_search(name: str, may_import: bool) -> type[Search[Any]]:
    if plugins.is_plugin(name):
        return plugins.find(name, Search, may_import)  # type: ignore[type-abstract]
    return look_up("search", name, SEARCHES)
