"""A body as smooth fields, each the sum of a few cosine waves."""

import numpy as np
from pydantic import Field

from amble.creatures.spaces import BodySpace, Vector
from amble.creatures.voxel import VoxelCreature
from amble.encodings.painting import body_from_values, values_in_use
from amble.encodings.vectors import VectorEncoding, VectorOptions


class FieldOptions(VectorOptions):
    frequencies: int = Field(default=3, ge=2, le=8)  # Along each axis, the constant included.
    falloff: float = Field(default=1.0, ge=0, le=4)  # How much weaker the shorter waves are.


class CosineField(VectorEncoding[FieldOptions]):
    """A few low-frequency cosine coefficients for each material."""

    # A genome is [value in use, x frequency, y frequency, z frequency], flattened.
    options_type = FieldOptions
    default_search = "cmaes"
    evolves_properties = True
    space: BodySpace

    def __init__(self, space: BodySpace, options: FieldOptions) -> None:
        super().__init__(space, options)
        count = options.frequencies
        self.dimensions = len(values_in_use(space)) * count**3
        centres = (np.arange(space.size) + 0.5) / space.size
        self._waves = np.cos(np.pi * np.outer(np.arange(count), centres))
        frequency = np.linalg.norm(np.indices((count,) * 3), axis=0)
        self._strengths = np.maximum(frequency, 1) ** -options.falloff
        self._strengths[0, 0, 0] = 0.5

    def decode(self, genome: Vector) -> VoxelCreature:
        fields = np.nan_to_num(genome).reshape(-1, *self._strengths.shape) * self._strengths
        for _ in "xyz":
            fields = np.tensordot(fields, self._waves, (1, 0))
        return body_from_values(self.space, fields.reshape(len(fields), -1))
