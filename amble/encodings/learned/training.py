"""Training and running an autoencoder, so that a seed gives one result."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from amble.creatures.spaces import Array
from amble.encodings.learned.models import Autoencoder

_WARM_UP = 0.05  # The share of training over which the rate rises.
_global_random = threading.Lock()


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums depend on how they are shared out, and so would the run on its machine's cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def warm_up() -> None:
    """The first optimiser that is made takes a second or two to load more of torch."""
    torch.optim.SGD([torch.zeros(1)])


def _tensor(array: Array) -> Tensor:
    return torch.from_numpy(array.astype(np.float32 if array.dtype.kind == "f" else np.uint8))


def descend(model: Autoencoder, examples: Tensor, steps: int) -> None:
    model.begin(examples)
    optimiser = model.optimiser()
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser,
        lambda step: min((step + 1) / (_WARM_UP * steps + 1), 1, 2 - 2 * step / (steps + 1)),
    )
    for _ in range(steps):
        optimiser.zero_grad()
        batch = examples[torch.randint(len(examples), (model.batch,), device=examples.device)]
        model.loss(batch if batch.is_floating_point() else batch.long()).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        model.finish(examples)


def train(
    build: Callable[[], Autoencoder], examples: Array, steps: int, seed: int
) -> dict[str, Array]:
    """The weights of a new model. Torch's own generators are left as they were."""
    device = best_device()
    with (
        _global_random,
        _one_thread(),
        torch.random.fork_rng(range(torch.cuda.device_count())),
        torch.backends.cudnn.flags(enabled=True, deterministic=True),
        torch.enable_grad(),
    ):
        torch.manual_seed(seed)
        model = build().to(device)
        descend(model, _tensor(examples).to(device), steps)
    return {name: weight.cpu().contiguous().numpy() for name, weight in model.state_dict().items()}


def restore(build: Callable[[], Autoencoder], weights: dict[str, Array]) -> Autoencoder:
    """A model on the CPU, where one small array is quickest. RuntimeError if they do not fit."""
    with _global_random, torch.random.fork_rng([]):
        model = build()
    model.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})
    return model.requires_grad_(False)


def run(part: Callable[[Tensor], Tensor], array: Array) -> Array:
    """One array at a time, because a batch's size changes the last digits."""
    with _one_thread():
        return part(_tensor(array[None])).numpy()[0]  # type: ignore[no-any-return]
