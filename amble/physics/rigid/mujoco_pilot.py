"""A pilot for MuJoCo, in which one cheap call acts, runs a tick and observes."""

from collections.abc import Callable
from typing import Any

from numba import typeof, types
from numba.experimental import structref

from amble.compiled import kernel
from amble.physics.rigid import rig as at
from amble.physics.rigid.mujoco_engine import Mujoco
from amble.physics.rigid.mujoco_step import Machine, run
from amble.physics.rigid.observation import Gauges, Reading, RigidPilot, Singles, observe, push
from amble.physics.rigid.rig import Brains, Rig
from amble.physics.rigid.simulation import RigidSimulation

_REFUSED = -1


@structref.register
class _ParcelType(types.StructRef):
    pass


class _Parcel(structref.StructRefProxy):
    """Arguments that are unpacked once. To pass them all would cost a third of a tick."""


structref.define_proxy(_Parcel, _ParcelType, ["contents"])


@kernel
def _pack(machine: Machine, rig: Rig, brains: Brains, gauges: Gauges) -> Any:
    return _Parcel((machine, rig, brains, gauges))


@kernel
def _act_and_observe(parcel: Any, action: Singles, out: Singles) -> tuple[int, Reading]:
    """Return the ticks done, and the reading."""
    machine, rig, brains, gauges = parcel.contents
    if not push(rig, gauges, action):
        return _REFUSED, (0.0, 0.0, 0.0, 0.0)
    rig.counts[at.ROW] = 0
    if rig.counts[at.DIVERGED] or not run(machine, rig, brains, gauges.record):
        rig.counts[at.DIVERGED] = 1
    return 1 - rig.counts[at.DIVERGED], observe(rig, gauges, out)


class MujocoPilot(RigidPilot):
    def __init__(self, simulation: RigidSimulation) -> None:
        super().__init__(simulation)
        assert isinstance(simulation.engine, Mujoco)
        parts = simulation.engine.machine, simulation.rig, simulation.brains, self._gauges
        self._parcel = _pack(*parts)
        self._compiled: Callable[..., tuple[int, Reading]] | None = None

    def step(self, action: Singles, out: Singles) -> Reading | None:
        if self._compiled is None:  # Numba would work out the types afresh on every call.
            signature = tuple(map(typeof, (self._parcel, action, out)))
            self._compiled = _act_and_observe.compile(signature)  # type: ignore[attr-defined]
        done, reading = self._compiled(self._parcel, action, out)
        if done == 1:
            self.simulation.tick += 1
        elif done == _REFUSED:
            return None
        else:
            self.simulation.diverged = True
        return reading
