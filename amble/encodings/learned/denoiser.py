"""The denoiser map: a direct genome, cleaned up by an autoencoder and never written back."""

from typing import Any

from pydantic import Field

from amble.creatures.spaces import Array
from amble.encodings import direct
from amble.encodings.base import Genome, Options
from amble.encodings.learned.base import Learned, TrainingOptions
from amble.encodings.learned.files import Map


class Denoiser(Learned[Genome, Options], direct.Direct[Genome, Options]):
    name = "denoiser"

    def decode(self, genome: Genome) -> Any:
        cleaned = self._run(self.model, self._input(self.express(genome)))
        return self.space.from_array(self._output(cleaned))


class BodyDenoiserOptions(direct.DirectBodyOptions, TrainingOptions):
    mutation_rate: float = Field(default=0.1, ge=0, le=1)
    channels: int = Field(default=16, ge=1, le=128)
    noise: float = Field(default=0.8, ge=0, le=1)


class BodyDenoiser(Denoiser[direct.Cells, Any], direct.DirectBody):
    """Genes for every cell, cleaned up by an autoencoder trained on fit bodies."""

    options_type = BodyDenoiserOptions
    evolves_properties = takes_start = False

    def build(self, models: Any) -> Any:
        fill, materials = self.options.fill, self.space.symbols - 1
        odds = [1 - fill] + [fill / materials] * materials
        return models.GridDenoiser(self.shape, odds, self.options.channels, self.options.noise)

    def use(self, trained: Map) -> None:
        super().use(trained)
        self.forget()


class VectorDenoiserOptions(direct.DirectVectorOptions, TrainingOptions):
    noise: float = Field(default=0.025, ge=0, le=10)


class VectorDenoiser(Denoiser[Array, Any], direct.DirectVector):
    options_type = VectorDenoiserOptions

    def build(self, models: Any) -> Any:
        return models.LinearDenoiser(self.space.size, self.options.noise)


class StringDenoiserOptions(direct.DirectStringOptions, TrainingOptions):
    channels: int = Field(default=48, ge=1, le=1024)
    noise: float = Field(default=0.25, ge=0, le=1)


class StringDenoiser(Denoiser[direct.Cells, Any], direct.DirectString):
    options_type = StringDenoiserOptions

    def build(self, models: Any) -> Any:
        bag = self.space.bag.tolist()
        return models.WindowDenoiser(bag, self.options.channels, self.options.noise)
