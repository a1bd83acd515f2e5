"""Decoding a genome once, though its birth, its trial and its children's births all need it."""

from collections.abc import Callable
from functools import cached_property, lru_cache

from amble.creatures.voxel import VoxelCreature
from amble.encodings.base import Encoding, Genome, Options

_CELLS = 2**17  # In all the bodies that are kept: a few usual generations' worth.
_FEWEST = 4


class Remembering(Encoding[Genome, Options]):
    """For a mutation that looks at bodies. A creature cannot be changed, so it can be shared."""

    @cached_property
    def _body_of(self) -> Callable[[bytes], VoxelCreature]:
        decoded = super().phenotype
        keep = lru_cache(max(_CELLS // self.space.size**3, _FEWEST))
        return keep(lambda stored: decoded(self.from_bytes(stored)))

    def phenotype(self, genome: Genome) -> VoxelCreature:
        return self._body_of(self.to_bytes(genome))

    def forget(self) -> None:
        """For when genomes come to mean something else."""
        vars(self).pop("_body_of", None)
