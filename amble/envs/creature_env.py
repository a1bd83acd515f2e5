"""A jointed creature as a Gymnasium environment. docs/gymnasium.md gives the spaces and reward."""

from os import PathLike
from typing import Any

from amble.creatures.files import read_creature
from amble.creatures.jointed import JointedCreature
from amble.creatures.kinds import as_jointed
from amble.creatures.stock import usual_body
from amble.envs.tasks import TASKS
from amble.envs.trial_env import Floats, Info, TrialEnv
from amble.envs.trials import trial_for
from amble.errors import InputError, look_up
from amble.physics.rigid.observation import FACES, ROOT_NUMBERS, observe
from amble.worlds import WorldLike


class CreatureEnv(TrialEnv):
    """`hinges[i]` is the part that action i drives, and which hinge of its joint."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012
    actuator = "hinge"

    def __init__(
        self,
        body: JointedCreature | str | PathLike[str] | None = None,
        task: str = "walk",
        world: WorldLike | None = None,
        engine: str | None = None,
        precise: bool = False,
        render_mode: str | None = None,
    ) -> None:
        if (chosen := look_up("task", task, TASKS)).contested:
            raise InputError("a contest has two players, and is not a Gymnasium environment")
        body = usual_body(chosen.on_land) if body is None else body
        creature = as_jointed(read_creature(body) if isinstance(body, str | PathLike) else body)
        self.hinges = creature.hinges
        observations = 3 + ROOT_NUMBERS + 2 * len(self.hinges) + FACES * len(creature.parts)
        trial = trial_for(creature, task, world, engine)
        super().__init__(trial, len(self.hinges), observations, precise, render_mode)

    def _begin(self, options: Info) -> Any:
        cases = self.task.cases
        case = options.get("light", self.np_random.integers(len(cases)))
        if case not in cases:
            raise InputError(f"the option light is from 0 to {cases[-1]}, got {case!r}")
        return self._trial.start(self.precise, int(case), every_touch=True)

    def _fill(self, observation: Floats) -> None:
        observe(self._simulation.rig, self._travel_m(), observation)
