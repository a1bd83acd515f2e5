"""A voxel creature as a Gymnasium environment. docs/gymnasium.md gives the spaces and reward."""

import numpy as np

from amble.creatures.kinds import as_voxel
from amble.creatures.stock import arch
from amble.envs.tasks import TaskLike
from amble.envs.trial_env import FILE_READER, BodyOrFile, TrialEnv, loaded
from amble.envs.trials import trial_for
from amble.errors import look_up
from amble.physics.voxel.observation import VoxelPilot, cell_names, labels
from amble.physics.voxel.simulation import VoxelSimulation
from amble.worlds import TERRAINS, WORLDS, World, WorldLike, get_world

_UNEVEN = {name: WORLDS[name] for name in TERRAINS if name != "flat"}


class VoxelEnv(TrialEnv):
    """`muscles[i]` is the cell of the body that action i drives, and `voxels[i]` is the cell that
    the i-th voxel's group of observations describes.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 32}  # noqa: RUF012
    actuator = "muscle"

    def __init__(
        self,
        body: BodyOrFile | None = None,
        task: TaskLike = "walk",
        world: WorldLike | None = None,
        precise: bool = False,
        render_mode: str | None = None,
        terrain: str | None = None,
        reader: str = FILE_READER,
    ) -> None:
        creature = arch() if body is None else as_voxel(loaded(body, reader))
        trial = trial_for(creature, task, world)
        if terrain is not None:
            named = look_up("terrain", terrain, _UNEVEN)
            given = world is not None or creature.world is not None
            where = get_world(trial.world).replace(terrain=named.terrain) if given else named
            trial = trial_for(creature, task, where)
        assert isinstance(trial.world, World)
        on_land, lit = trial.task.on_land, len(trial.task.lights) > 0
        self._uneven = on_land and trial.world.terrain != "flat"
        self._length = int(creature.extent[:2].max())
        self.voxels, self.muscles = np.argwhere(creature.filled), np.argwhere(creature.muscles)
        names = cell_names("muscle", self.muscles), labels(creature, on_land, lit, self._uneven)
        # A reward for beating the best height so far can be foreseen only by knowing it.
        super().__init__(trial, *names, precise, render_mode, shows_fitness=not trial.task.timed)

    def _begin(self, case: int) -> VoxelPilot:
        simulation = self._trial.start(self.precise, case)
        assert isinstance(simulation, VoxelSimulation)
        simulation.advance(self._trial.ticks(self.world.settle_cycles))
        return VoxelPilot(simulation, self._length, self._uneven)
