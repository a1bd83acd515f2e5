"""MuJoCo as an engine: its model, and the tables that `mujoco_step` works on."""

import ctypes

import mujoco
import numpy as np

from amble.creatures import mjcf
from amble.creatures.boxes import Floats
from amble.physics.rigid.addresses import Scratch
from amble.physics.rigid.assembly import IDLE
from amble.physics.rigid.contact_forces import EDGE_COLUMNS, EDGES, Solver
from amble.physics.rigid.contacts import COLUMNS, Contacts
from amble.physics.rigid.mujoco_model import Model
from amble.physics.rigid.mujoco_step import Machine, Places, run
from amble.physics.rigid.rig import Brains, EngineError, Record, Rig, Stage

MEMORY_BYTES = 16 * 2**20
_UNUSED = (
    *("equality", "frictionloss", "limit", "spring", "damper", "actuation", "eulerdamp"),
    *("autoreset", "midphase", "island"),
)
_FLAGS = " ".join(f'{name}="disable"' for name in _UNUSED)
_NO_RECORD = Record(np.zeros((0, 4)), np.zeros((0, 0, 8), np.float32))


def model_text(stage: Stage, step_s: float, on_land: bool) -> str:
    more = f'<size memory="{MEMORY_BYTES}"/>', f"<option><flag {_FLAGS}/></option>"
    trees = "".join(mjcf.body_tree(*actor) for actor in stage.actors)
    return mjcf.model(stage.world, step_s, on_land, trees, more)


def contact_room(dofs: int) -> int:
    """Beyond about so many contacts, MuJoCo's solver is the quicker."""
    return 9 + dofs // 6


class Mujoco:
    """The precise setting leaves every contact's force to MuJoCo's own solver."""

    def __init__(self, stage: Stage, rig: Rig) -> None:
        self.text = model_text(stage, rig.rules.step_s, rig.rules.on_land)
        self._model = model = Model(self.text)
        self._rig, self._world, self._scratch = rig, stage.world, Scratch()
        sizes, blank, ints = model.fixed, self._scratch.blank, self._scratch.ints
        self._friction = ctypes.c_double(stage.world.friction)
        bodies = [model.body(f"part{part}") for part in range(len(rig.parts))]
        feeling = [-1, 0] * sizes.nbody
        for part in stage.felt:
            feeling[2 * bodies[part]] = part
        room = 0 if rig.rules.precise else contact_room(sizes.nv)
        edges, rows = EDGES * room, room * sizes.nv
        self.machine = Machine(
            model.arrays,
            Places(
                bodies=ints(bodies),
                joints=ints(self._joints(stage, bodies)),
                friction=ctypes.addressof(self._friction),
                landing=model.landing,
                **blank(wrenches=6 * sizes.nbody, pressing=1),
            ),
            Contacts(
                feeling=ints(feeling),
                room=room,
                bodies=sizes.nbody,
                **blank(found=(room + 1 + mujoco.mjMAXCONPAIR) * COLUMNS, between=room + 1),
            ),
            Solver(
                dofs=sizes.nv,
                **blank(levers=3 * rows, chains=room + rows, edges=edges * EDGE_COLUMNS),
                **blank(matrix=edges**2, factor=(edges + 4) ** 2, pushing=edges),
            ),
        )
        self._catch_up()

    @property
    def qpos(self) -> Floats:
        """MuJoCo's own state, in place, as are the next two."""
        return self._model.view("qpos", self._model.fixed.nq)

    @property
    def qvel(self) -> Floats:
        return self._model.view("qvel", self._model.fixed.nv)

    @property
    def loads(self) -> Floats:
        return self._model.view("qfrc_applied", self._model.fixed.nv)

    def _joints(self, stage: Stage, bodies: list[int]) -> list[int]:
        firsts, places, dofs = (
            ctypes.cast(getattr(self._model.fixed, name), ctypes.POINTER(ctypes.c_int))
            for name in ("body_jntadr", "jnt_qposadr", "jnt_dofadr")
        )
        rows: list[int] = []
        for creature, _, _, first in stage.actors:
            for part, hinge in creature.hinges:
                body = bodies[first + part]
                rows += places[firsts[body] + hinge], dofs[firsts[body] + hinge], body
        return rows

    def _catch_up(self) -> None:
        self.run((IDLE, IDLE), _NO_RECORD)

    def run(self, brains: Brains, record: Record) -> None:
        if not run(self.machine, self._rig, brains, record):
            raise EngineError("MuJoCo reported an error")

    def set_friction(self, on: bool) -> None:
        self._model.view("geom_condim", self._model.fixed.ngeom, ctypes.c_int)[:] = 3 if on else 1
        self._friction.value = self._world.friction * on
        self._catch_up()

    def halt(self) -> None:
        self.qvel[:] = 0
        self._catch_up()
