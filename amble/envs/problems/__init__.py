"""Tasks with no physics."""

from amble.envs.problems.automap import LevelTable, Scrabble, ShortTable
from amble.envs.problems.base import Problem
from amble.envs.problems.regression import REGRESSION
from amble.envs.problems.tracking import Tracking

PROBLEMS: dict[str, Problem] = {
    "table": ShortTable(),
    "table-level": LevelTable(),
    "scrabble": Scrabble(),
    "track": Tracking(),
    **REGRESSION,
}
