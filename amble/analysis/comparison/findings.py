"""A finished plan as contests between methods, with the test of every pair."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from pathlib import Path
from statistics import median

from amble.analysis.comparison.methods import is_baseline
from amble.analysis.comparison.plan import Job, Plan
from amble.analysis.comparison.significance import LEVEL, holm, mann_whitney
from amble.runs.experiment import Experiment
from amble.runs.run import Run, open_run


@dataclass(frozen=True)
class Contender:
    """A method, with any of its own settings that were varied."""

    name: str
    runs: list[Run]

    @property
    def experiment(self) -> Experiment:
        return self.runs[0].experiment

    @property
    def is_baseline(self) -> bool:
        return is_baseline(self.experiment)

    @cached_property
    def scores(self) -> list[float]:
        return [run.score for run in self.runs]

    @property
    def median(self) -> float:
        return median(self.scores)

    @property
    def median_and_best(self) -> tuple[Run, Run]:
        """Of an even number of runs, the lower of the middle two stands for the median."""
        ranked = sorted(self.runs, key=lambda run: run.score)
        return ranked[(len(ranked) - 1) // 2], ranked[-1]


@dataclass(frozen=True)
class Pair:
    """A Mann-Whitney test. `effect` is how often a run of `first` beats one of `second`."""

    condition: str
    first: str
    second: str
    median_difference: float
    effect: float
    u: float
    p: float
    p_holm: float

    @property
    def different(self) -> bool:
        return self.p_holm <= LEVEL


@dataclass(frozen=True)
class Contest:
    """Contenders that had the same task, world, size and budget, best median first."""

    condition: str
    contenders: list[Contender] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)

    @property
    def experiment(self) -> Experiment:
        return self.contenders[0].experiment


def judge_pairs(samples: dict[str, dict[str, list[float]]]) -> list[Pair]:
    """Test the methods of each condition, correcting across all the conditions at once."""
    rows = []
    for condition, scores in samples.items():
        for first, second in combinations(scores, 2):
            u, p, effect = mann_whitney(scores[first], scores[second])
            if effect < 0.5:  # The test is two-sided, so p stands.
                matches = len(scores[first]) * len(scores[second])
                first, second, u, effect = second, first, matches - u, (matches - u) / matches
            gap = median(scores[first]) - median(scores[second])
            rows.append((condition, first, second, gap, effect, u, p))
    adjusted = holm([row[-1] for row in rows])
    return [Pair(*row, p_holm) for row, p_holm in zip(rows, adjusted, strict=True)]


def contests_of(plan: Plan, folder: Path) -> list[Contest]:
    contests: dict[str, Contest] = {}
    for arm in plan.arms:
        runs = [open_run(folder / Job(arm, seed).place) for seed in arm.seeds]
        contest = contests.setdefault(arm.condition, Contest(arm.condition))
        contest.contenders.append(Contender(arm.contender, runs))
    for contest in contests.values():
        contest.contenders.sort(key=lambda contender: -contender.median)
    samples = {name: {c.name: c.scores for c in each.contenders} for name, each in contests.items()}
    for pair in judge_pairs(samples):
        contests[pair.condition].pairs.append(pair)
    return list(contests.values())
