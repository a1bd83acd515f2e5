"""The settings of one run, spelt out. `defaults.resolve` makes them from what a user gives."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Any

import tomli_w
from pydantic import Field, model_validator

from amble.creatures.bounds import Bounds
from amble.creatures.files import from_json
from amble.creatures.kinds import JOINTED, VOXEL, Creature, as_voxel
from amble.creatures.spaces import BodySpace, Space
from amble.creatures.stock import STOCK
from amble.creatures.tissue import EVOLVABLE, MATERIAL_ORDER, Tissue
from amble.encodings import find_encoding
from amble.encodings.base import Encoding
from amble.encodings.codings import split_coding
from amble.envs.costs import COSTS
from amble.envs.devices import CPU, DEVICES
from amble.envs.evaluation import Result, charged, evaluate, solve
from amble.envs.problems import PROBLEMS
from amble.envs.problems.base import Problem
from amble.envs.problems.own import OWN
from amble.envs.tasks import find_task, is_timed, space_for
from amble.plugins import find_function, is_plugin
from amble.search import find_search
from amble.search.base import Search
from amble.search.pairings import PAIRINGS
from amble.settings import Settings, one_of
from amble.worlds import AnyWorld, JointedWorld, World

MAX_EVALUATIONS = 10**9
MAX_EXAMPLES = 100_000


def body_text(document: dict[str, Any]) -> str:
    """A creature file without its brain or its trial. As text, it is one line of TOML."""
    body = {key: value for key, value in document.items() if key not in ("brain", "world", "task")}
    return json.dumps(body | {"version": 1}, separators=(",", ":"))


@lru_cache(maxsize=8)
def _body_of(text: str) -> Creature:
    return STOCK[text]() if text in STOCK else from_json(text)


class Method(Settings):
    """An encoding and a search, by name. Nothing that they name is imported to read them."""

    encoding: str = "cppn"
    search: str = ""
    encoding_options: dict[str, Any] = Field(default_factory=dict)
    search_options: dict[str, Any] = Field(default_factory=dict)

    def new_encoding(self, space: Space[Any]) -> Encoding[Any, Any]:
        kind = find_encoding(self.encoding, space, may_import=False)
        return kind(space, kind.options_type(**self.encoding_options))

    def new_search(self, space: Space[Any]) -> Search[Any]:
        kind = find_search(self.search, may_import=False)
        return kind(self.new_encoding(space), kind.options_type(**self.search_options))


class Gather(Method):
    """Independent populations that share the first `evaluations`, to find training data."""

    evaluations: int = Field(ge=1, le=MAX_EVALUATIONS)
    populations: int = Field(default=1, ge=1, le=10_000)
    task: str = "walk"


class Polish(Method):
    """HybrID: `after` so many evaluations, the fittest go on in the direct encoding."""

    after: int = Field(ge=1, le=MAX_EVALUATIONS)


class Experiment(Method):
    """Everything that decides a run's result. None marks what does not apply to it."""

    task: str = "walk"
    fitness: str | None = None  # A user's `module:function`, for the tasks that take one.
    bounds: Bounds | None = None  # Of the vector that it is given.
    size: int = 10
    evaluations: int = Field(default=3000, ge=1, le=MAX_EVALUATIONS)
    seed: int = Field(default=1, ge=0, lt=2**63)
    video: bool = True
    device: Annotated[str, one_of("device", DEVICES)] | None = None  # None is the CPU.
    kind: str | None = None  # "jointed", or None for voxel bodies and tasks with no physics.
    body: str | None = None  # A stock body's name, or `body_text`.
    start: str | None = None  # The same, for the voxel body that the search begins from.
    founder: str | None = None  # A stored genome in base64, whose mutants are the first generation.
    cost: Annotated[str, one_of("cost", COSTS)] | None = None
    materials: int | None = Field(default=None, ge=1, le=len(MATERIAL_ORDER))
    properties: list[Annotated[str, one_of("property", EVOLVABLE)]] | None = None
    pairing: Annotated[str, one_of("pairing", PAIRINGS)] | None = None
    species: int | None = Field(default=None, ge=1, le=2)
    world: AnyWorld = World()
    gather: Gather | None = None
    train_on: list[str] | None = None
    map: str | None = None
    examples: int | None = Field(default=None, ge=1, le=MAX_EXAMPLES)
    rounds: int | None = Field(default=None, ge=1, le=1000)
    retrain_every: int | None = Field(default=None, ge=1, le=MAX_EVALUATIONS)
    polish: Polish | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_world_by_kind(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and isinstance(values.get("world"), Mapping):
            kind = JointedWorld if values.get("kind") == JOINTED else World
            return {**values, "world": kind.of(values["world"])}
        return values

    @property
    def space(self) -> Space[Any]:
        return self.space_for(self.task)

    def space_for(self, task: str) -> Space[Any]:
        if task in PROBLEMS:
            return self.problem(task).space(self.size)
        body = None if self.body is None else _body_of(self.body)
        return space_for(task, self.size, self.kind or VOXEL, body, self._tissue())

    def problem(self, task: str | None = None) -> Problem:
        """The task with no physics; `task` is a stage's own."""
        if (task := task or self.task) not in OWN:
            return PROBLEMS[task]
        return replace(OWN[task], function=self.fitness, bounds=self.bounds, tissue=self._tissue())

    def import_task(self, trust: bool) -> None:
        """Make a user's task or fitness ready to score with, or say that it needs their word."""
        if self.fitness:
            find_function(self.fitness, may_import=trust)
        elif self.simulated:
            find_task(self.task, may_import=trust)

    def _tissue(self) -> Tissue | None:
        if not isinstance(self.world, World):
            return None
        start = BodySpace(self.size).on_grid(as_voxel(_body_of(self.start))) if self.start else None
        return Tissue(
            self.world, self.materials or len(MATERIAL_ORDER), self.properties or (), start
        )

    def score(
        self, phenotypes: Sequence[Any], workers: int, task: str | None = None, device: str = CPU
    ) -> list[Result]:
        """As the search sees them. `task` is a stage's own."""
        if (task := task or self.task) in PROBLEMS:
            problem = self.problem(task)
            return [solve(problem, each) for each in phenotypes]
        find_task(task)  # Which, unlike `evaluate`, imports nothing.
        results = evaluate(phenotypes, task, self.world, workers, device=device)
        return list(map(self.charged, results, phenotypes))

    def charged(self, result: Result, phenotype: Any) -> Result:
        return charged(result, self.cost, phenotype, (self.size,) * 3)

    def simulates(self, task: str | None) -> bool:
        """Whether a stage's own task has physics."""
        return (task or self.task) not in PROBLEMS

    @property
    def simulated(self) -> bool:
        """Whether the task has physics, and so an audit and films."""
        return self.simulates(self.task)

    @property
    def creature_task(self) -> str:
        """What its creatures are put to when they are filmed or simulated."""
        return self.task if self.simulated else "walk"

    @property
    def timed(self) -> bool:
        """Whether the figure to report is a speed. If not, it is a fitness."""
        return is_timed(self.task)

    @property
    def fitness_unit(self) -> str:
        """Empty where it has none, or only the user knows it."""
        if not self.simulated or is_plugin(self.task) or self.pairing:
            return ""
        return "m" if self.kind else "voxel edges"

    @property
    def first_contender(self) -> int:
        """The first individual that is scored on the run's own task, and so may be its best."""
        return self.gather.evaluations if self.gather and self.gather.task != self.task else 0

    @property
    def methods(self) -> list[Method]:
        return [method for method in (self.gather, self, self.polish) if method is not None]

    @property
    def plugins(self) -> set[str]:
        """The users' classes and functions that it names."""
        names = [self.task, (self.gather or self).task, self.fitness or ""]
        for method in self.methods:
            names += [split_coding(method.encoding)[1], method.search]
        return set(filter(is_plugin, names))

    def settings(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)

    def to_toml(self) -> str:
        return tomli_w.dumps(self.settings())
