"""A jointed creature as a Gymnasium environment. docs/gymnasium.md gives the spaces and reward."""

from amble.creatures.kinds import as_jointed
from amble.creatures.stock import STOCK, usual_body
from amble.envs.tasks import TaskLike, find_task
from amble.envs.trial_env import FILE_READER, BodyOrFile, TrialEnv, loaded
from amble.envs.trials import trial_for
from amble.physics.rigid.observation import RigidPilot, hinge_names, labels
from amble.physics.rigid.simulation import RigidSimulation
from amble.worlds import WorldLike


class CreatureEnv(TrialEnv):
    """`hinges[i]` is the part that action i drives, and which hinge of its joint."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012
    actuator = "hinge"

    def __init__(
        self,
        body: BodyOrFile | None = None,
        task: TaskLike = "walk",
        world: WorldLike | None = None,
        engine: str | None = None,
        precise: bool = False,
        render_mode: str | None = None,
        reader: str = FILE_READER,
    ) -> None:
        if body is None:
            body = STOCK[usual_body(find_task(task, may_import=True).on_land)]()
        creature = as_jointed(loaded(body, reader))
        self.hinges = creature.hinges
        trial = trial_for(creature, task, world, engine)
        super().__init__(trial, hinge_names(creature), labels(creature), precise, render_mode)

    def _begin(self, case: int) -> RigidPilot:
        simulation = self._trial.start(self.precise, case, every_touch=True)
        assert isinstance(simulation, RigidSimulation)
        if simulation.world.engine != "mujoco" or simulation.diverged:
            return RigidPilot(simulation)
        from amble.physics.rigid.mujoco_pilot import MujocoPilot

        return MujocoPilot(simulation)
