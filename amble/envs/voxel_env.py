"""A voxel creature as a Gymnasium environment. docs/gymnasium.md gives the spaces and reward."""

from typing import Any

import numpy as np

from amble.creatures.kinds import Body, as_voxel
from amble.creatures.stock import arch
from amble.envs.trial_env import Floats, Info, TrialEnv
from amble.envs.trials import trial_for
from amble.worlds import WorldLike

_SHARED, _PER_VOXEL = 5, 7  # Numbers in an observation.


class VoxelEnv(TrialEnv):
    """`muscles[i]` is the cell of the body that action i drives, and `voxels[i]` is the cell that
    the i-th group of seven observations describes.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 32}  # noqa: RUF012
    actuator = "muscle"

    def __init__(
        self,
        body: Body | None = None,
        task: str = "walk",
        world: WorldLike | None = None,
        precise: bool = False,
        render_mode: str | None = None,
    ) -> None:
        creature = arch() if body is None else as_voxel(body)
        self.voxels, self.muscles = np.argwhere(creature.filled), np.argwhere(creature.muscles)
        sizes = len(self.muscles), _SHARED + _PER_VOXEL * len(self.voxels)
        super().__init__(trial_for(creature, task, world), *sizes, precise, render_mode)

    def _begin(self, options: Info) -> Any:
        simulation = self._trial.start(self.precise)
        simulation.advance(self._trial.ticks(self.world.settle_cycles))
        return simulation

    def _fill(self, observation: Floats) -> None:
        latest, edge = self._latest, self.world.edge_m
        assert latest.positions_m is not None
        assert latest.floor_contacts is not None
        observation[:2] = self._travel_m()[:2] / edge
        voxels = observation[2:].reshape(-1, _PER_VOXEL).T
        voxels[:3] = latest.positions_m[-1].T
        voxels[:2] -= latest.centre_m[-1, :2, None].astype(np.float32)
        voxels[:3] /= edge
        voxels[3:6] = self._simulation.velocities_m_s().T * (self.world.period / edge)
        voxels[6] = latest.floor_contacts[-1]
