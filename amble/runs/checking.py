"""`amble.check_encoding`, for the author of an encoding."""

from typing import Any

from amble.encodings.base import Encoding
from amble.encodings.checks import PROMISES, broken_promises
from amble.encodings.learned.base import Learned
from amble.errors import InputError
from amble.runs.defaults import resolve
from amble.runs.folder import map_at


def check_encoding(encoding: type | str, **settings: Any) -> str:
    """Test that an encoding serialises, repeats from a seed and leaves parents unchanged.

    Return a sentence that says so, or raise InputError naming each fault. `settings` are those of
    `evolve`, such as `size`, `task` and `encoding_options`. Nothing is simulated.
    """
    if isinstance(encoding, Encoding):
        raise InputError("check_encoding takes the class itself, not an instance of it")
    experiment = resolve(settings | {"encoding": encoding})
    name = experiment.encoding.rpartition(":")[2]

    def make() -> Encoding[Any, Any]:
        made = experiment.new_encoding(experiment.space)
        if isinstance(made, Learned):
            if not experiment.map:
                raise InputError(f"{name} cannot be checked untrained: pass a map")
            made.load(map_at(experiment.map))
        return made

    if faults := broken_promises(make):
        found = "; ".join(f"it fails {promise!r}: {fault}" for promise, fault in faults.items())
        raise InputError(f"{name}: {found}")
    *first, last = PROMISES
    return f"{name} {', '.join(first)} and {last}."
