"""A NEAT network that is itself the brain."""

import numpy as np

from amble.creatures.brains import Brain
from amble.creatures.creature_spaces import BrainSpace
from amble.encodings.brains.base import BrainOptions, brain_on
from amble.encodings.networks import Network, NetworkEncoding, NetworkOptions

_FIRST_LINKS = 6  # For each muscle. A voxel body's full set would be too slow to copy and compare.


class BrainNetworkOptions(BrainOptions, NetworkOptions):
    pass


class NeatBrain(NetworkEncoding[BrainNetworkOptions]):
    """A brain whose links and neurons grow (NEAT)."""

    options_type, space_type, functions = BrainNetworkOptions, BrainSpace, ("tanh",)

    def __init__(self, space: BrainSpace, options: BrainNetworkOptions) -> None:
        self.layout = space.layout(options.regions)
        self.inputs, self.outputs = 1 + len(self.layout.sensors), len(self.layout.muscles)
        self.first_links = min(_FIRST_LINKS, self.inputs) * self.outputs
        super().__init__(space, options)

    def decode(self, genome: Network) -> Brain:
        hidden = sorted(key for key in genome.nodes if key >= self.outputs)
        number = {key: i for i, key in enumerate([*hidden, *range(self.outputs)])}
        links = [
            (
                self.inputs + number[source] if source >= 0 else -1 - source,
                number[target],
                0,
                link.weight,
            )
            for (source, target), link in sorted(genome.connections.items())
            if link.enabled
        ]
        return brain_on(self.layout, ["tanh"] * len(hidden), [np.reshape(links, (-1, 4))])
