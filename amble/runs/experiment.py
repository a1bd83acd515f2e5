"""The settings of one run."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import Field, model_validator

from amble.creatures.voxel import MAX_SIDE
from amble.encodings import ENCODINGS
from amble.envs.tasks import TASKS
from amble.errors import InputError, canonical, look_up
from amble.search import SEARCHES
from amble.search.base import Search
from amble.settings import Settings, read_toml, tidy_keys
from amble.worlds import World, get_world

MAX_EVALUATIONS = 10**9


class Experiment(Settings):
    """Everything that decides a run's result, with every default filled in."""

    encoding: str = "cppn"
    search: str = ""  # The encoding's own, unless named.
    task: str = "walk"
    size: int = Field(default=10, ge=2, le=MAX_SIDE)
    evaluations: int = Field(default=3000, ge=1, le=MAX_EVALUATIONS)
    seed: int = Field(default=1, ge=0, lt=2**63)
    video: bool = True
    world: World = World()
    encoding_options: dict[str, Any] = Field(default_factory=dict)
    search_options: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _resolve_names(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = {name: field.default for name, field in cls.model_fields.items()}
        values |= {"encoding_options": {}, "search_options": {}} | tidy_keys(given)
        encoding = look_up("encoding", values["encoding"], ENCODINGS)
        values["search"] = values["search"] or encoding.default_search
        search = look_up("search", values["search"], SEARCHES)
        look_up("task", values["task"], TASKS)
        values |= {key: canonical(values[key]) for key in ("encoding", "search", "task")}
        if not issubclass(encoding, search.works_with):
            raise InputError(
                f"search {values['search']!r} cannot evolve encoding {values['encoding']!r}, "
                f"which works with: {', '.join(searches_for(values['encoding']))}"
            )
        for key, owner in (("encoding_options", encoding), ("search_options", search)):
            if not isinstance(values[key], Mapping):
                raise InputError(f"{key} must be a table of settings, got {values[key]!r}")
            values[key] = owner.options_type(**values[key]).model_dump()
        return values | {"world": get_world(values["world"])}

    def new_search(self) -> Search[Any]:
        encoding_type, search_type = ENCODINGS[self.encoding], SEARCHES[self.search]
        encoding = encoding_type(self.size, encoding_type.options_type(**self.encoding_options))
        return search_type(encoding, search_type.options_type(**self.search_options))

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump())


def searches_for(encoding: str) -> list[str]:
    kind = ENCODINGS[encoding]
    return [name for name, search in SEARCHES.items() if issubclass(kind, search.works_with)]


def read_experiment(path: str | PathLike[str], **changes: Any) -> Experiment:
    """The experiment in a TOML file, with `changes` in place of the file's values."""

    def build(document: dict[str, Any]) -> Experiment:
        values = tidy_keys(document)
        world = values.get("world")
        if isinstance(world, str) and world.lower().endswith(".toml"):
            values["world"] = Path(path).parent / world
        return Experiment(**values | changes)

    experiment: Experiment = read_toml(Path(path), build)
    return experiment
