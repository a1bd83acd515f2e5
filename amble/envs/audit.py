"""The audit: does a creature keep its speed on the precise engine, long after its trial ended?"""

from dataclasses import dataclass

from amble.creatures.voxel import Body, as_creature
from amble.envs.evaluation import Status, body_status, start, world_for
from amble.physics.voxel.episode import TICKS_PER_CYCLE
from amble.worlds import WorldLike


@dataclass(frozen=True)
class Audit:
    """`speed_m_s` is over the scored span; `audited_speed_m_s` over the two spans after it."""

    status: Status
    speed_m_s: float = 0.0
    audited_speed_m_s: float = 0.0


def audit(body: Body, world: WorldLike | None = None) -> Audit:
    """Run the trial on the precise setting, then two more scored spans that no search has seen."""
    creature = as_creature(body)
    world = world_for(creature, world)
    status = body_status(creature)
    if status != Status.OK:
        return Audit(status)
    simulation = start(creature, world, precise=True)
    simulation.advance(world.unscored_cycles * TICKS_PER_CYCLE)
    spans = [simulation.advance(world.cycles * TICKS_PER_CYCLE) for _ in range(3)]
    if simulation.diverged:
        return Audit(Status.DIVERGED)
    # Each span is taken start to end on its own, so that a gentle curve is not punished.
    scored, second, third = (span.speed_m_s for span in spans)
    return Audit(status, scored, (second + third) / 2)
