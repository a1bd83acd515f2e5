"""amble: evolve creatures that move.

The names below load on first use, so that the command line answers quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from amble.analysis.comparison.api import compare as compare
    from amble.analysis.comparison.api import merge as merge
    from amble.analysis.comparison.api import resume as resume
    from amble.analysis.evolvability import evolvability as evolvability
    from amble.analysis.interpolation import interpolate as interpolate
    from amble.analysis.landscape import landscape as landscape
    from amble.breeding.api import breed as breed
    from amble.creatures.brains import Brain as Brain
    from amble.creatures.files import save as save
    from amble.creatures.jointed import JointedCreature as JointedCreature
    from amble.creatures.jointed import Part as Part
    from amble.creatures.voxel import VoxelCreature as VoxelCreature
    from amble.creatures.voxel import central_piece as central_piece
    from amble.encodings.base import Encoding as Encoding
    from amble.encodings.codings import coded as coded
    from amble.encodings.vectors import VectorEncoding as VectorEncoding
    from amble.envs.audit import audit as audit
    from amble.envs.evaluation import evaluate as evaluate
    from amble.envs.tasks import Task as Task
    from amble.errors import InputError as InputError
    from amble.runs.checking import check_encoding as check_encoding
    from amble.runs.evolution import evolve as evolve
    from amble.runs.films import film as film
    from amble.runs.inline import play as play
    from amble.runs.run import inspect as inspect
    from amble.runs.run import load as load
    from amble.runs.run import open_run as open_run
    from amble.runs.training import train as train
    from amble.search.base import FAILED as FAILED
    from amble.search.base import Proposal as Proposal
    from amble.search.base import Scored as Scored
    from amble.search.base import Search as Search
    from amble.search.base import SearchOptions as SearchOptions
    from amble.settings import Settings as Settings
    from amble.worlds import JointedWorld as JointedWorld
    from amble.worlds import World as World

__version__ = "0.5.0"

_HOMES = {
    "Brain": "creatures.brains",
    "Encoding": "encodings.base",
    "FAILED": "search.base",
    "InputError": "errors",
    "JointedCreature": "creatures.jointed",
    "JointedWorld": "worlds",
    "Part": "creatures.jointed",
    "Proposal": "search.base",
    "Scored": "search.base",
    "Search": "search.base",
    "SearchOptions": "search.base",
    "Settings": "settings",
    "Task": "envs.tasks",
    "VectorEncoding": "encodings.vectors",
    "VoxelCreature": "creatures.voxel",
    "World": "worlds",
    "audit": "envs.audit",
    "breed": "breeding.api",
    "central_piece": "creatures.voxel",
    "check_encoding": "runs.checking",
    "coded": "encodings.codings",
    "compare": "analysis.comparison.api",
    "evaluate": "envs.evaluation",
    "evolvability": "analysis.evolvability",
    "evolve": "runs.evolution",
    "film": "runs.films",
    "inspect": "runs.run",
    "interpolate": "analysis.interpolation",
    "landscape": "analysis.landscape",
    "load": "runs.run",
    "merge": "analysis.comparison.api",
    "open_run": "runs.run",
    "play": "runs.inline",
    "resume": "analysis.comparison.api",
    "save": "creatures.files",
    "train": "runs.training",
}
__all__ = list(_HOMES)

_TASKS = ("walk", "swim", "jump", "follow", "follow-water")
for _kind, _tasks in (("Voxel", (*_TASKS, "terrain")), ("Creature", _TASKS)):
    for _task in _tasks:
        gymnasium.register(
            f"amble/{_kind}{_task.title().replace('-', '')}-v0",
            f"amble.envs.{_kind.lower()}_env:{_kind}Env",
            vector_entry_point=f"amble.envs.vector_env:{_kind}VectorEnv",
            kwargs={"task": _task, "reader": "amble.runs.run:creature_at"},
        )


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'amble' has no attribute {name!r}")
    return getattr(import_module(f"amble.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
