"""One jointed creature, or two and a cube, advanced tick by tick in either engine."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
from numpy.typing import ArrayLike

from amble.creatures.boxes import Floats, gaps_to
from amble.creatures.jointed import JointedCreature
from amble.extras import require
from amble.physics.rigid import rig as at
from amble.physics.rigid.assembly import brains_of, cast, felt_by, rig_of
from amble.physics.rigid.momentum import mean_of
from amble.physics.rigid.rig import Engine, EngineError, Record, Stage
from amble.physics.trajectory import Trajectory, check_record_size
from amble.worlds import JointedWorld

_ENGINES = {"mujoco": ("mujoco_engine", "Mujoco"), "pybullet": ("bullet_engine", "Bullet")}
_STEPS_PER_CALL = 20_000  # Ctrl-C is heard between calls.
_SETTLING_TICKS = 10
_STILL_M = 0.001
_TOUCHING_M = 0.002


def is_installed(engine: str) -> bool:
    return find_spec(engine) is not None


def check_installed(engine: str) -> None:
    if not is_installed(engine):
        require(engine, "bullet", "this engine")


def _engine_named(name: str) -> type[Engine]:
    """Imported only now, since PyBullet may be absent and announces itself."""
    check_installed(name)
    module, kind = _ENGINES[name]
    found: type[Engine] = getattr(import_module(f"amble.physics.rigid.{module}"), kind)
    return found


class RigidSimulation:
    """Tick 0 finds the creature at rest: afloat, settled on the floor, or facing its `rival`.

    Any failure of the engine sets `diverged`. Touch is read for the parts whose brain asks,
    or for `every_touch`.
    """

    def __init__(
        self,
        creature: JointedCreature,
        world: JointedWorld,
        precise: bool = False,
        on_land: bool = True,
        rival: JointedCreature | None = None,
        every_touch: bool = False,
    ) -> None:
        self.world, self.tick, self.diverged = world, 0, False
        self.actors = cast(creature, rival, world, on_land)
        self.rig = rig_of(self.actors, world, on_land, precise)
        self.brains = brains_of(self.actors, world, precise)
        felt = range(len(self.rig.parts)) if every_touch else felt_by(self.brains)
        try:
            stage = Stage(self.actors, world, felt)
            self.engine = _engine_named(world.engine)(stage, self.rig)
            if on_land and rival is None:
                self._settle()
        except EngineError:
            self.diverged = True
        self.tick = self.rig.counts[at.STEP] = 0
        self.rig.counts[at.AWAKE] = 1

    def _settle(self) -> None:
        """With no friction and no muscles, it comes down without going anywhere."""
        self.engine.set_friction(False)
        for _ in range(self.world.settle_cycles * self.world.ticks_per_cycle // _SETTLING_TICKS):
            heights = self.advance(_SETTLING_TICKS).centre_m[:, 2]
            if self.diverged:
                return
            if np.ptp(heights) < _STILL_M:
                break
        self.rig.vectors[: at.TWIRL + 1] = self.rig.counts[at.ADRIFT] = 0
        self.engine.set_friction(True)
        self.engine.halt()

    @property
    def light_m(self) -> Floats:
        """Write to it to move the light. NaN is no light."""
        return np.asarray(self.rig.vectors[at.LIGHT])

    @property
    def centre_m(self) -> Floats:
        return np.array(mean_of(self.rig.parts, 0, self.rig.rules.rival, at.CENTRE))

    @property
    def command_weight(self) -> float:
        """Against a brain a command counts double, so that it can overrule."""
        return 2.0 if self.actors[0].creature.brain else 1.0

    def command(self, muscles: ArrayLike) -> None:
        """Add to each hinge's drive."""
        self.rig.hinges[:, at.PUSH] = self.command_weight * np.asarray(muscles)

    def run(self, record: Record) -> int:
        """Fill `record`, and return the ticks done: fewer after a blow-up."""
        counts = self.rig.counts
        counts[at.ROW] = 0
        try:
            self.engine.run(self.brains, record)
        except EngineError:
            counts[at.DIVERGED] = 1
        done, self.diverged = max(int(counts[at.ROW]) - 1, 0), bool(counts[at.DIVERGED])
        self.tick += done
        return done

    def advance(self, ticks: int, record: bool = True) -> Trajectory:
        """The present frame and one for each tick. A blow-up cuts it short and sets `diverged`.

        Poses cost so little that they are always recorded.
        """
        shape = ticks + 1, len(self.rig.parts), 8
        check_record_size(shape)
        centres, poses, done = np.zeros((ticks + 1, 4)), np.zeros(shape, np.float32), 0
        stride = _STEPS_PER_CALL // self.rig.rules.steps_per_tick + 1
        while not self.diverged:
            rows = slice(done, done + stride + 1)
            done += self.run(Record(centres[rows], poses[rows]))
            if done == ticks:
                break
        time_s = np.arange(self.tick - done, self.tick + 1) / self.world.ticks_per_cycle
        centres, poses = centres[: done + 1], poses[: done + 1]
        lit = not np.isnan(self.light_m[0])
        return Trajectory(
            time_s,
            centres[:, :3],
            poses[..., : at.TURN],
            poses[..., at.TURN : at.SIZE],
            floor_contacts=(poses[..., at.SIZE] < _TOUCHING_M) & self.rig.rules.on_land,
            clearance_m=centres[:, 3],
            light_m=np.tile(self.light_m, (done + 1, 1)) if lit else None,
            gaps_m=self._gaps_m(poses.astype(np.float64)) if self.actors[1:] else None,
        )

    def _gaps_m(self, poses: Floats) -> Floats:
        sizes, rules = self.rig.parts[:, at.SIZE : at.VELOCITY], self.rig.rules
        centres, turns = poses[..., : at.TURN], poses[..., at.TURN : at.SIZE]
        gaps = gaps_to(centres[:, rules.cube], centres, turns, sizes)
        return np.minimum.reduceat(gaps[:, : rules.cube], [0, rules.rival], axis=1)
