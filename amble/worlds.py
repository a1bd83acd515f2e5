"""Worlds: the physical constants and the timing of a trial, in SI units."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import Field

from amble.errors import InputError, look_up
from amble.settings import Settings, read_toml, tidy_keys

MAX_AMPLITUDE = 0.5
MAX_CYCLES = 10_000


class World(Settings):
    """The defaults are the `default` world. docs/worlds.md describes each value."""

    voxel_size: float = Field(default=0.001, ge=1e-9, le=1e3)
    soft_modulus: float = Field(default=1e7, ge=1e-3, le=1e15)
    hard_modulus: float = Field(default=5e7, ge=1e-3, le=1e15)
    density: float = Field(default=1e6, ge=1e-3, le=1e15)
    gravity: float = Field(default=9.81, ge=0)
    global_damping: float = Field(default=0.01, ge=0, le=1)
    static_friction: float = Field(default=1.0, ge=0, le=1000)
    sliding_friction: float = Field(default=0.5, ge=0, le=1000)
    self_collision: bool = True
    period: float = Field(default=0.025, ge=1e-9, le=1e6)
    amplitude: float = Field(default=0.14, ge=0, le=MAX_AMPLITUDE)
    settle_cycles: int = Field(default=2, ge=0, le=MAX_CYCLES)
    warmup_cycles: int = Field(default=10, ge=0, le=MAX_CYCLES)
    cycles: int = Field(default=20, ge=1, le=MAX_CYCLES)

    @property
    def unscored_cycles(self) -> int:
        return self.settle_cycles + self.warmup_cycles

    @property
    def total_cycles(self) -> int:
        return self.unscored_cycles + self.cycles

    def edges_per_cycle(self, speed_m_s: float) -> float:
        return speed_m_s * self.period / self.voxel_size


WorldLike: TypeAlias = World | str | PathLike[str] | Mapping[str, Any]

WORLDS = {
    "default": World(),
    "sprint": World(warmup_cycles=0, cycles=10),
    "cheney": World(
        gravity=27.468, global_damping=1.74e-5, settle_cycles=0, warmup_cycles=0, cycles=10
    ),
    "cheney-2014": World(voxel_size=0.01, period=0.05, settle_cycles=0, cycles=40),
    "evosoro": World(
        voxel_size=0.01,
        soft_modulus=5e6,
        hard_modulus=5e8,
        period=0.25,
        settle_cycles=4,
        warmup_cycles=0,
        cycles=16,
    ),
}


def get_world(world: WorldLike) -> World:
    """A world from its name, a TOML file, or a mapping of changes to the world named `base`."""
    if isinstance(world, World):
        return world
    if isinstance(world, Mapping):
        changes = tidy_keys(world)
        return look_up("world", changes.pop("base", "default"), WORLDS).replace(**changes)
    if not isinstance(world, str | PathLike):
        raise InputError(f"a world is a name, a .toml file or a table of settings, got {world!r}")
    if Path(world).suffix.lower() == ".toml":
        from_file: World = read_toml(Path(world), get_world)
        return from_file
    return look_up("world", world, WORLDS)
