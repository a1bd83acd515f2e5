"""The audit: does a creature keep its score on the precise setting, long after its trial ended?"""

from dataclasses import dataclass, replace

from amble.creatures.kinds import Body
from amble.envs.evaluation import result_of, run_trial
from amble.envs.tasks import TaskLike
from amble.envs.trials import Status, Trial, body_status, shine, trial_for
from amble.physics.rigid.simulation import is_installed
from amble.physics.trajectory import Trajectory
from amble.worlds import ENGINES, JointedWorld, WorldLike


@dataclass(frozen=True)
class Audit:
    """`speed_m_s` and `fitness` are over the scored span, and the audited ones over the two after.

    `other_engine` is the rigid engine that repeated the scored span, if one did.
    """

    status: Status
    speed_m_s: float = 0.0
    audited_speed_m_s: float = 0.0
    fitness: float = 0.0
    audited_fitness: float = 0.0
    other_engine: str | None = None
    other_engine_speed_m_s: float | None = None
    other_engine_fitness: float | None = None


def in_own_engine(trial: Trial) -> Audit:
    if (status := body_status(trial.creature)) != Status.OK:
        return Audit(status)
    scored: list[Trajectory] = []
    later: list[Trajectory] = []
    for case in trial.task.cases:
        simulation, span = trial.start(True, case), trial.ticks(trial.world.cycles)
        simulation.advance(trial.ticks(trial.world.unscored_cycles))
        scored.append(simulation.advance(span, trial.task.records))
        # Each span is taken start to end on its own, so that a gentle curve is not punished.
        for number in range(0 if trial.task.contested else 2):
            shine(simulation, trial.task.unseen_lights, case + number)
            later.append(simulation.advance(span, trial.task.records))
        if simulation.diverged:
            return Audit(Status.DIVERGED)
    first, rest = result_of(trial, scored), result_of(trial, later or scored)
    return Audit(status, first.speed_m_s, rest.speed_m_s, first.fitness, rest.fitness)


def with_other_engine(found: Audit, trial: Trial) -> Audit:
    if not isinstance(trial.world, JointedWorld) or found.status != Status.OK:
        return found
    (other,) = set(ENGINES) - {trial.world.engine}
    if not is_installed(other):
        return found
    again = run_trial(replace(trial, world=trial.world.replace(engine=other)), precise=True)
    return replace(
        found,
        other_engine=other,
        other_engine_speed_m_s=again.speed_m_s,
        other_engine_fitness=again.fitness,
    )


def audit(body: Body, world: WorldLike | None = None, task: TaskLike | None = None) -> Audit:
    """Run the trial on the precise setting, then two more scored spans that no search has seen.

    A jointed creature also repeats its trial in the other engine, if that is installed.
    """
    trial = trial_for(body, task, world)
    return with_other_engine(in_own_engine(trial), trial)
