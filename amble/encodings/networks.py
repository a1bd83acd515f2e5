"""Feed-forward NEAT genomes on neat-python, kept free of its global state and counters."""

import json
import random
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, ClassVar, TypeVar

import numpy as np
from neat.genes import DefaultConnectionGene, DefaultNodeGene
from neat.genome import DefaultGenome
from numpy.typing import NDArray
from pydantic import Field

from amble.creatures.spaces import Array, Space
from amble.encodings.base import Encoding
from amble.settings import Settings

# As in the code of Cheney et al. neat-python's own functions scale their inputs.
FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "sigmoid": lambda x: np.tanh(x / 2),
    "sine": np.sin,
    "gaussian": lambda x: np.exp(-x * x),
    "linear": lambda x: np.clip(x, -3, 3) / 3,
}
MAX_WEIGHT = 3.0
MAX_NEW_LINKS = 125  # Growth stops there, so that a long run's time and memory stay flat.
_NODE_KEYS = 2**30
_global_random = threading.Lock()


class NetworkOptions(Settings):
    """Each rate is a chance: per child for structure, per link or node for the rest."""

    add_node_rate: float = Field(default=0.2, ge=0, le=1)
    add_link_rate: float = Field(default=0.3, ge=0, le=1)
    remove_node_rate: float = Field(default=0.03, ge=0, le=1)
    remove_link_rate: float = Field(default=0.05, ge=0, le=1)
    function_rate: float = Field(default=0.03, ge=0, le=1)
    weight_rate: float = Field(default=0.3, ge=0, le=1)
    weight_step: float = Field(default=0.4, ge=0, le=2 * MAX_WEIGHT)  # A standard deviation.


@contextmanager
def neat_random(rng: np.random.Generator) -> Iterator[None]:
    """Seed the global `random`, which neat-python draws from, and put it back afterwards."""
    with _global_random:
        saved = random.getstate()
        random.seed(int(rng.integers(2**63)))
        try:
            yield
        finally:
            random.setstate(saved)


class Innovations:
    """Numbers a link by its two ends, so that no counter has to survive a restart."""

    def get_innovation_number(self, source: int, target: int, _kind: str = "") -> int:
        return source * _NODE_KEYS + target

    def reset_generation(self) -> None:
        """There is nothing to forget."""


class Network(DefaultGenome):
    def copy(self) -> "Network":
        twin = Network(0)
        twin.nodes = {key: gene.copy() for key, gene in self.nodes.items()}
        twin.connections = {key: gene.copy() for key, gene in self.connections.items()}
        return twin

    def configure_crossover(self, genome1: Any, genome2: Any, config: Any) -> None:
        # The child has the links of one parent, so the slow search for cycles can find none.
        super().configure_crossover(genome1, genome2, SimpleNamespace(feed_forward=False))

    def mutate_add_node(self, config: Any) -> None:
        if len(self.connections) + 2 <= config.most_links and len(self.nodes) < config.most_links:
            super().mutate_add_node(config)

    def mutate_add_connection(self, config: Any) -> None:
        if len(self.connections) < config.most_links:
            super().mutate_add_connection(config)

    def outputs(self, inputs: NDArray[np.float64], count: int) -> NDArray[np.float64]:
        """(count, points), for `inputs` of (inputs, points)."""
        links: dict[int, dict[int, float]] = {key: {} for key in self.nodes}
        for (source, target), link in self.connections.items():
            if link.enabled:
                links[target][source] = link.weight
        values: dict[int, NDArray[np.float64]] = {-1 - i: row for i, row in enumerate(inputs)}

        def value_of(key: int) -> NDArray[np.float64]:
            """Nodes that lead to no output are never worked out."""
            if key not in values:
                total = np.zeros(inputs.shape[1])
                for source, weight in links[key].items():
                    total += weight * value_of(source)
                values[key] = FUNCTIONS[self.nodes[key].activation](total)
            return values[key]

        outputs = np.array([value_of(key) for key in range(count)])
        values.clear()  # The function refers to itself, which would keep them until a collection.
        return outputs


def _number(name: str, mean: float, spread: float = 0, rate: float = 0, step: float = 0) -> Any:
    settings = {
        "init_type": "uniform",
        "init_mean": mean,
        "init_stdev": spread / 2,
        "min_value": mean - spread,
        "max_value": mean + spread,
        "mutate_rate": rate,
        "mutate_power": step,
        "replace_rate": 0,
    }
    return {f"{name}_{key}": value for key, value in settings.items()}


def _genome_config(
    inputs: int, outputs: int, links: int, functions: Sequence[str], options: NetworkOptions
) -> Any:
    share = links / (inputs * outputs)
    config = Network.parse_config(
        {
            "num_inputs": inputs,
            "num_outputs": outputs,
            "num_hidden": 0,
            "feed_forward": "true",
            "initial_connection": "full_direct" if share == 1 else f"partial_direct {share}",
            "single_structural_mutation": "false",
            "compatibility_disjoint_coefficient": 2.0,
            "compatibility_weight_coefficient": 1.0,
            "node_add_prob": options.add_node_rate,
            "node_delete_prob": options.remove_node_rate,
            "conn_add_prob": options.add_link_rate,
            "conn_delete_prob": options.remove_link_rate,
            "activation_default": "random",
            "activation_options": " ".join(functions),
            "activation_mutate_rate": options.function_rate,
            "aggregation_default": "sum",
            "aggregation_options": "sum",
            "aggregation_mutate_rate": 0,
            "enabled_default": "true",
            "enabled_mutate_rate": 0.01,
            **_number("weight", 0, MAX_WEIGHT, options.weight_rate, options.weight_step),
            **_number("bias", 0),
            **_number("response", 1),
        }
    )
    config.innovation_tracker, config.most_links = Innovations(), links + MAX_NEW_LINKS
    config.get_new_node_key = lambda nodes: next(
        key for key in iter(lambda: random.randrange(outputs, _NODE_KEYS), None) if key not in nodes
    )
    return config


Options = TypeVar("Options", bound=NetworkOptions)


class NetworkEncoding(Encoding[Network, Options]):
    """An encoding whose genome is a network, which is what NEAT can search."""

    options_type = NetworkOptions
    default_search = "neat"
    functions: ClassVar[Sequence[str]] = tuple(FUNCTIONS)
    inputs: int
    outputs: int
    first_links: int | None = None  # Left out, every input starts linked to every output.

    def __init__(self, space: Space[Any], options: Options) -> None:
        super().__init__(space, options)
        shape = self.inputs, self.outputs, self.first_links or self.inputs * self.outputs
        self.genome_config = _genome_config(*shape, self.functions, options)

    def random(self, rng: np.random.Generator) -> Network:
        genome = Network(0)
        with neat_random(rng):
            genome.configure_new(self.genome_config)
        return genome

    def mutate(self, genome: Network, rng: np.random.Generator) -> Network:
        child = genome.copy()
        with neat_random(rng):
            child.mutate(self.genome_config)
        return child

    def crossover(self, fitter: Network, other: Network, rng: np.random.Generator) -> Network:
        first, second = (
            SimpleNamespace(nodes=parent.nodes, connections=parent.connections, fitness=rank)
            for rank, parent in ((1, fitter), (0, other))
        )
        child = Network(0)
        with neat_random(rng):
            child.configure_crossover(first, second, self.genome_config)
        return child

    def to_numbers(self, genome: Network) -> Array:
        """The weights; the topology stays as it is."""
        return np.array([link.weight for link in genome.connections.values()])

    def gene_names(self, genome: Network) -> list[Hashable]:
        return list(genome.connections)

    def with_numbers(self, genome: Network, numbers: Array) -> Network:
        child, weights = genome.copy(), numbers.clip(-MAX_WEIGHT, MAX_WEIGHT).tolist()
        for link, weight in zip(child.connections.values(), weights, strict=True):
            link.weight = weight
        return child

    def to_bytes(self, genome: Network) -> bytes:
        nodes = [(key, node.activation) for key, node in genome.nodes.items()]
        links = [(*key, link.weight, link.enabled) for key, link in genome.connections.items()]
        return json.dumps({"nodes": nodes, "links": links}).encode()

    def from_bytes(self, stored: bytes) -> Network:
        document, genome = json.loads(stored), Network(0)
        for key, function in document["nodes"]:
            node = genome.nodes[key] = DefaultNodeGene(key)
            vars(node).update(
                activation=function, aggregation="sum", bias=0.0, response=1.0, time_constant=1.0
            )
        for source, target, weight, enabled in document["links"]:
            number = Innovations().get_innovation_number(source, target)
            link = genome.connections[source, target] = DefaultConnectionGene(
                (source, target), number
            )
            link.weight, link.enabled = weight, enabled
        return genome
