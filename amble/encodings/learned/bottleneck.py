"""The bottleneck map: a genome is a short code, and the phenotype is what it decodes to."""

from typing import Any, TypeVar

import numpy as np
from pydantic import Field

from amble.creatures.spaces import Space, StringSpace, Vector, VectorSpace
from amble.encodings.learned.base import Learned, TrainingOptions
from amble.encodings.vectors import VectorEncoding, VectorOptions


class BottleneckOptions(VectorOptions, TrainingOptions):
    latent: int = Field(default=16, ge=1, le=256)
    noise: float = Field(default=0.3, ge=0, le=10)


Options = TypeVar("Options", bound=BottleneckOptions)


class Bottleneck(VectorEncoding[Options], Learned[Vector, Options]):
    name = "bottleneck"

    def __init__(self, space: Space[Any], options: Options) -> None:
        super().__init__(space, options)
        self.dimensions = options.latent

    def decode(self, genome: Vector) -> Any:
        return self.space.from_array(self._output(self._run(self.model, genome)))

    def encode(self, phenotype: Any) -> Vector:
        return self._run(self.model.encode, self._input(self.space.to_array(phenotype)))


class GridOptions(BottleneckOptions):
    channels: int = Field(default=16, ge=1, le=128)
    step: float = Field(default=0.8, gt=0, le=1e6)


class GridBottleneck(Bottleneck[GridOptions]):
    bound = 4.0  # Deviations. Further out, the decoder has seen no example.

    def build(self, models: Any) -> Any:
        options = self.options
        return models.grid_bottleneck(
            self.shape, self.space.symbols, options.channels, options.latent, options.noise
        )


class BodyBottleneck(GridBottleneck):
    """A short code, which an autoencoder trained on fit bodies turns into a body."""

    options_type = GridOptions


class StringBottleneckOptions(GridOptions):
    latent: int = Field(default=64, ge=1, le=256)
    channels: int = Field(default=32, ge=1, le=128)


class StringBottleneck(GridBottleneck):
    options_type, space_type = StringBottleneckOptions, StringSpace


class VectorBottleneckOptions(BottleneckOptions):
    latent: int = Field(default=1, ge=1, le=256)
    noise: float = Field(default=0.0, ge=0, le=10)


class VectorBottleneck(Bottleneck[VectorBottleneckOptions]):
    options_type, space_type = VectorBottleneckOptions, VectorSpace
    space: VectorSpace

    def build(self, models: Any) -> Any:
        return models.LinearBottleneck(self.space.size, self.options.latent, self.options.noise)

    def random(self, rng: np.random.Generator) -> Vector:
        """The task says where a search starts, and that holds through any map."""
        return self.encode(self.space.draw(rng))
