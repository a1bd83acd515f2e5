"""The autoencoders. Each takes a batch of a space's arrays: symbols, or numbers near 1."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

_SMALLEST_SIDE = 3
_WIDEST = 4  # Channels double at each level, up to this many times the first level's.
_WINDOW_PASSES = 4
_WINDOW_REACH = 7  # Characters seen on either side.


class Autoencoder(nn.Module):
    batch = 32

    def loss(self, clean: Tensor) -> Tensor:
        raise NotImplementedError

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=0.008, fused=True)

    def begin(self, examples: Tensor) -> None:
        """Called once, before training."""

    def finish(self, examples: Tensor) -> None:
        """Called once, when training is over."""


class OneHot(nn.Module):
    """Symbols [batch, *shape] to channels [batch, symbols, *shape]."""

    def __init__(self, symbols: int) -> None:
        super().__init__()
        self.table = nn.Buffer(torch.eye(symbols), persistent=False)

    def forward(self, symbols: Tensor) -> Tensor:
        return self.table[symbols.long()].movedim(-1, 1)


def _hourglass(
    shape: tuple[int, ...], symbols: int, channels: int
) -> tuple[nn.Sequential, nn.Sequential, tuple[int, ...]]:
    """Convolutions that halve a grid until it is small, those that undo it, and that shape."""
    sides = [shape[0], math.ceil(shape[0] / 2)]
    while sides[-1] > _SMALLEST_SIDE:
        sides.append(math.ceil(sides[-1] / 2))
    widths = [symbols] + [channels * min(2**level, _WIDEST) for level in range(len(sides) - 1)]
    shrink, grow = (
        (nn.Conv3d, nn.ConvTranspose3d) if len(shape) == 3 else (nn.Conv1d, nn.ConvTranspose1d)
    )
    down, up = nn.Sequential(OneHot(symbols)), nn.Sequential()
    for side, (outer, inner) in zip(sides, pairwise(widths), strict=False):
        kernel = 3 if side % 2 else 4  # So that the way up restores the side exactly.
        down.extend([shrink(outer, inner, kernel, 2, 1), nn.SiLU()])
        up = nn.Sequential(nn.SiLU(), grow(inner, outer, kernel, 2, 1), *up)
    return down, up, (widths[-1], *(sides[-1],) * len(shape))


def _error(output: Tensor, clean: Tensor) -> Tensor:
    if clean.is_floating_point():
        return functional.mse_loss(output, clean)
    # Not cross_entropy, whose sum over a grid is not repeatable on CUDA.
    return -output.log_softmax(1).gather(1, clean[:, None]).mean()


class Bottleneck(Autoencoder):
    """Each number of the code has mean 0 and deviation 1 over the examples.

    Noise on the code in training makes nearby codes decode alike.
    """

    def __init__(self, encoder: nn.Module, decoder: nn.Module, latent: int, noise: float) -> None:
        super().__init__()
        self.encoder, self.decoder, self.noise = encoder, decoder, noise
        self.centre, self.spread = nn.Buffer(torch.zeros(latent)), nn.Buffer(torch.ones(latent))

    def standard(self, arrays: Tensor) -> Tensor:
        return arrays

    def _moments(self, codes: Tensor) -> tuple[Tensor, Tensor]:
        return codes.mean(0), (codes.var(0) + 1e-8).sqrt()

    def loss(self, clean: Tensor) -> Tensor:
        codes = self.encoder(self.standard(clean))
        centre, spread = self._moments(codes)
        blurred = (codes - centre) / spread + self.noise * torch.randn_like(codes)
        return _error(self.decoder(blurred), self.standard(clean))

    def finish(self, examples: Tensor) -> None:
        codes = [self.encoder(part) for part in torch.split(self.standard(examples), self.batch)]
        self.centre[:], self.spread[:] = self._moments(torch.cat(codes))

    def encode(self, arrays: Tensor) -> Tensor:
        return torch.div(self.encoder(self.standard(arrays)) - self.centre, self.spread)

    def forward(self, codes: Tensor) -> Tensor:
        return torch.as_tensor(self.decoder(codes))


def grid_bottleneck(
    shape: tuple[int, ...], symbols: int, channels: int, latent: int, noise: float
) -> Bottleneck:
    down, up, waist = _hourglass(shape, symbols, channels)
    encoder = nn.Sequential(*down, nn.Flatten(), nn.Linear(math.prod(waist), latent))
    decoder = nn.Sequential(nn.Linear(latent, math.prod(waist)), nn.Unflatten(1, waist), *up)
    return Bottleneck(encoder, decoder, latent, noise)


class LinearBottleneck(Bottleneck):
    """The paper's map for tables. It sees only how the examples differ, however little."""

    def __init__(self, length: int, latent: int, noise: float) -> None:
        super().__init__(nn.Linear(length, latent), nn.Linear(latent, length), latent, noise)
        for weight in self.decoder.parameters():
            nn.init.zeros_(weight)  # A random start would leave its noise in every output.
        self.typical, self.unit = nn.Buffer(torch.zeros(length)), nn.Buffer(torch.ones(1))

    def begin(self, examples: Tensor) -> None:
        self.typical[:] = examples.mean(0)
        self.unit[:] = (examples - self.typical).std()

    def standard(self, arrays: Tensor) -> Tensor:
        return (arrays - self.typical) / self.unit

    def forward(self, codes: Tensor) -> Tensor:
        return super().forward(codes) * self.unit + self.typical


class GridDenoiser(Autoencoder):
    """Restores a grid in which up to `noise` of the cells were redrawn with the given odds."""

    def __init__(
        self, shape: tuple[int, ...], odds: list[float], channels: int, noise: float
    ) -> None:
        super().__init__()
        down, up, waist = _hourglass(shape, len(odds), channels)
        # Convolutions cannot tell where they are; a full layer at the waist sees the whole body.
        whole = nn.Linear(math.prod(waist), 2 * channels), nn.SiLU()
        back = nn.Linear(2 * channels, math.prod(waist)), nn.Unflatten(1, waist)
        self.layers = nn.Sequential(*down, nn.Flatten(), *whole, *back, *up)
        self.noise = noise
        self.bounds = nn.Buffer(torch.tensor(odds[:-1]).cumsum(0), persistent=False)

    def forward(self, grids: Tensor) -> Tensor:
        return torch.as_tensor(self.layers(grids))

    def loss(self, clean: Tensor) -> Tensor:
        shares = self.noise * torch.rand(len(clean), 1, 1, 1, device=clean.device)
        chance, symbol = torch.rand(2, *clean.shape, device=clean.device)
        noisy = torch.where(chance < shares, torch.bucketize(symbol, self.bounds), clean)
        return _error(self(noisy), clean)


class LinearDenoiser(Autoencoder):
    """The paper's map for tables: one layer with no bias, and weights in [0, 1]."""

    batch = 256

    def __init__(self, length: int, noise: float) -> None:
        super().__init__()
        self.weight, self.noise = nn.Parameter((0.5 + torch.rand(length, length)) / length), noise

    def forward(self, vectors: Tensor) -> Tensor:
        return functional.linear(vectors, self.weight)

    def loss(self, clean: Tensor) -> Tensor:
        self.finish(clean)
        return _error(self(clean + self.noise * torch.randn_like(clean)), clean)

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=0.05, momentum=0.9)

    def finish(self, examples: Tensor) -> None:
        self.weight.data.clamp_(0, 1)


class WindowDenoiser(Autoencoder):
    """The paper's map for strings, far smaller: each character from a window of 15."""

    def __init__(self, bag: list[int], channels: int, noise: float) -> None:
        super().__init__()
        symbols = max(bag) + 1
        self.layers = nn.Sequential(
            OneHot(symbols),
            nn.Conv1d(symbols, channels, 5, padding=_WINDOW_REACH),
            nn.ReLU(),
            nn.Conv1d(channels, channels, 2 * _WINDOW_REACH - 3),
            nn.ReLU(),
            nn.Conv1d(channels, symbols, 1),
        )
        self.noise, self.bag = noise, nn.Buffer(torch.tensor(bag), persistent=False)

    def forward(self, strings: Tensor) -> Tensor:
        for _ in range(_WINDOW_PASSES - 1):
            strings = self.layers(strings).argmax(1)
        return torch.as_tensor(self.layers(strings))

    def loss(self, clean: Tensor) -> Tensor:
        redrawn = torch.rand(clean.shape, device=clean.device) < self.noise
        noisy = torch.where(redrawn, self.bag[torch.randint_like(clean, len(self.bag))], clean)
        return _error(self.layers(noisy), clean)
