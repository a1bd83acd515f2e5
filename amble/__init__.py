"""amble: evolve creatures that move.

The names below load on first use, so that the command line answers quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from amble.analysis.comparison import compare as compare
    from amble.analysis.comparison import resume as resume
    from amble.creatures.files import load as load
    from amble.creatures.files import save as save
    from amble.creatures.voxel import VoxelCreature as VoxelCreature
    from amble.envs.audit import audit as audit
    from amble.envs.evaluation import evaluate as evaluate
    from amble.errors import InputError as InputError
    from amble.runs.evolution import evolve as evolve
    from amble.runs.films import film as film
    from amble.runs.run import open_run as open_run
    from amble.worlds import World as World

__version__ = "0.1.0"

_HOMES = {
    "InputError": "errors",
    "VoxelCreature": "creatures.voxel",
    "World": "worlds",
    "audit": "envs.audit",
    "compare": "analysis.comparison",
    "evaluate": "envs.evaluation",
    "evolve": "runs.evolution",
    "film": "runs.films",
    "load": "creatures.files",
    "open_run": "runs.run",
    "resume": "analysis.comparison",
    "save": "creatures.files",
}
__all__ = list(_HOMES)

gymnasium.register("amble/VoxelWalk-v0", "amble.envs.voxel_env:VoxelEnv", kwargs={"task": "walk"})


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'amble' has no attribute {name!r}")
    return getattr(import_module(f"amble.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
