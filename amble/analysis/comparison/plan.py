"""`comparison.toml`: which runs a comparison is made of."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import tomli_w
from pydantic import Field, model_validator

from amble.errors import InputError
from amble.files import slug, write_text
from amble.runs.defaults import up_to_date
from amble.runs.experiment import Experiment
from amble.runs.folder import COMPARISON
from amble.runs.subjects import SUBJECT_KEYS, VOXEL_RULES
from amble.settings import Settings, read_toml, tidy_keys
from amble.worlds import JointedWorld, World

VERSION = 4
MAX_ARMS, MAX_SEEDS = 500, 10_000
CONDITIONS = ("task", "size", "evaluations", "world", "body")
_WHERE_THEY_APPLY = {*SUBJECT_KEYS, "fitness", "bounds"}
SHARED = {*CONDITIONS, *_WHERE_THEY_APPLY, "video"}
# Methods may also differ in those, as in Cheney et al. 2013.
SHAREABLE = {*SHARED, *VOXEL_RULES, "device"}
_ALWAYS_SHARED = SHARED - _WHERE_THEY_APPLY


def is_condition(key: str) -> bool:
    """Whether a setting changes what methods are asked to do, and not how they do it."""
    return (
        key.partition(".")[0] in CONDITIONS or key in World.model_fields | JointedWorld.model_fields
    )


def shared_settings(experiment: Experiment) -> dict[str, Any]:
    return experiment.model_dump(include=SHAREABLE, exclude_none=True)


class Arm(Settings):
    """One method at one combination of the varied settings, run once for each seed."""

    method: str
    varied: dict[str, str] = Field(default_factory=dict)  # Only the settings that apply to it.
    stem: str = Field(pattern=r"^[a-z0-9_][a-z0-9_.-]*$")  # Its run folders' names begin so.
    seeds: list[int] = Field(min_length=1, max_length=MAX_SEEDS)
    settings: dict[str, Any]  # Spelt out, so that later defaults cannot change them.

    def _varied(self, conditions: bool) -> list[str]:
        pairs = sorted(self.varied.items())
        return [f"{key}={label}" for key, label in pairs if is_condition(key) == conditions]

    @property
    def condition(self) -> str:
        return ", ".join(self._varied(conditions=True))

    @property
    def contender(self) -> str:
        own = ", ".join(self._varied(conditions=False))
        return f"{self.method} ({own})" if own else self.method

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.contender, self.condition)))

    def experiment(self, seed: int) -> Experiment:
        return Experiment.of(self.settings | {"seed": seed})


class Job(NamedTuple):
    arm: Arm
    seed: int

    @property
    def place(self) -> Path:
        return Path(f"{self.arm.stem}-seed{self.seed}")


class Plan(Settings):
    version: int = VERSION
    clips: bool = True
    shared: dict[str, Any]
    vary: dict[str, dict[str, Any]] = Field(default_factory=dict)  # Setting, label, value.
    arms: list[Arm] = Field(max_length=MAX_ARMS)

    @model_validator(mode="after")
    def _no_run_counts_twice(self) -> Self:
        if len({job.place for job in self.jobs()}) < sum(len(arm.seeds) for arm in self.arms):
            raise InputError("two runs have the same folder")
        return self

    @property
    def seeds(self) -> list[int]:
        return sorted({seed for arm in self.arms for seed in arm.seeds})

    @property
    def tests(self) -> int:
        """One for each pair of arms that share a condition."""
        return sum(math.comb(n, 2) for n in Counter(arm.condition for arm in self.arms).values())

    def jobs(self) -> Iterator[Job]:
        """Seed by seed, so that an unfinished comparison is balanced."""
        every = (Job(arm, seed) for arm in self.arms for seed in arm.seeds)
        return iter(sorted(every, key=lambda job: job.seed))

    def with_arms(self, new: list[Arm]) -> Self:
        """More arms, each with a name, an experiment and folders of its own."""
        arms = list(self.arms)
        for arm in new:
            for earlier in arms:
                if arm.settings == earlier.settings:
                    raise InputError(f"{arm.label!r} is the same method as {earlier.label!r}")
                if arm.label == earlier.label:
                    raise InputError(f"two different methods are called {arm.label!r}")
            stems, stem = {each.stem for each in arms}, arm.stem
            while stem in stems:
                stem += "_"
            arms.append(arm.replace(stem=stem))
        return self.replace(arms=arms)

    def with_runs(self, runs: int) -> Self:
        """`runs` for every arm: first the seeds that others have, then new ones."""
        seeds = self.seeds
        if runs < (most := max(len(arm.seeds) for arm in self.arms)):
            raise InputError(f"the comparison has {most} runs of a method; that cannot shrink")
        seeds += seeds_from(seeds[-1] + 1, runs)

        def filled(arm: Arm) -> Arm:
            return arm.replace(seeds=sorted(list(dict.fromkeys(arm.seeds + seeds))[:runs]))

        return self.replace(arms=list(map(filled, self.arms)))

    def with_budget(self, evaluations: int) -> Self:
        if "evaluations" in self.vary:
            raise InputError(
                "this comparison varies evaluations, so it has no one budget to extend"
            )
        budget = Experiment(**self.shared).evaluations
        if Experiment(evaluations=evaluations).evaluations < budget:
            raise InputError(
                f"the comparison gives each run {budget} evaluations; that cannot shrink"
            )
        more = {"evaluations": evaluations}
        arms = [arm.replace(settings=arm.settings | more) for arm in self.arms]
        return self.replace(shared=self.shared | more, arms=arms)

    def write(self, folder: Path) -> None:
        write_text(folder / COMPARISON, tomli_w.dumps(self.model_dump()))


def seeds_from(first: int, runs: int) -> list[int]:
    if not isinstance(runs, int) or not 1 <= runs <= MAX_SEEDS:
        raise InputError(f"runs must be a whole number from 1 to {MAX_SEEDS}, got {runs!r}")
    return list(range(first, first + runs))


def arm_settings(experiment: Experiment) -> dict[str, Any]:
    return {key: value for key, value in experiment.settings().items() if key != "seed"}


class _FirstVersion(Settings):
    methods: dict[str, dict[str, Any]]
    runs: int
    shared: dict[str, Any]

    def migrated(self) -> Plan:
        arms = []
        for name, own in self.methods.items():
            experiment = Experiment(**self.shared | own)
            stem = slug(f"{experiment.encoding}-{experiment.search}")
            seeds = seeds_from(experiment.seed, self.runs)
            arms.append(Arm(method=name, stem=stem, seeds=seeds, settings=arm_settings(experiment)))
        return Plan(shared=shared_settings(Experiment(**self.shared)), arms=arms)


def read_plan(folder: Path) -> Plan:
    def build(document: dict[str, Any]) -> Plan:
        document = tidy_keys(document)
        if document.get("version", VERSION) not in range(2, VERSION + 1):
            raise InputError(f"its version is {document['version']!r}: upgrade amble")
        plan = Plan(**document) if "version" in document else _FirstVersion(**document).migrated()
        if not plan.arms:
            raise InputError("it names no method")
        if not _ALWAYS_SHARED <= plan.shared.keys() <= SHAREABLE:
            raise InputError(
                f"shared must hold {', '.join(sorted(_ALWAYS_SHARED))}, and no method's setting"
            )
        arms = [
            arm.replace(settings=arm_settings(up_to_date(arm.experiment(0)))) for arm in plan.arms
        ]

        # With the values that worlds have gained since, so that it merges with newer ones.
        def whole(world: Any) -> dict[str, Any]:
            return Experiment.of(plan.shared | {"world": world}).world.model_dump()

        worlds = {label: whole(world) for label, world in plan.vary.get("world", {}).items()}
        return plan.replace(
            arms=arms,
            shared=plan.shared | {"world": whole(plan.shared["world"])},
            vary=plan.vary | ({"world": worlds} if worlds else {}),
            version=VERSION,
        )

    plan: Plan = read_toml(folder / COMPARISON, build, max_bytes=64 * 2**20)
    return plan
