"""Tasks with no physics."""

from amble.envs.problems.automap import LevelTable, Scrabble, ShortTable
from amble.envs.problems.base import Problem
from amble.envs.problems.beam import Beam
from amble.envs.problems.dilemma import Dilemma, DilemmaContest
from amble.envs.problems.onemax import OneMax
from amble.envs.problems.own import OWN
from amble.envs.problems.regression import Regression
from amble.envs.problems.tracking import Tracking

PROBLEMS: dict[str, Problem] = {
    "table": ShortTable(),
    "table-level": LevelTable(),
    "scrabble": Scrabble(),
    "track": Tracking(),
    "onemax": OneMax(),
    "dilemma": Dilemma(),
    "dilemma-contest": DilemmaContest(),
    "beam": Beam(),
    "regression": Regression(),
    **OWN,
}
