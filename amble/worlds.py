"""Worlds: the physical constants and the timing of a trial, in SI units."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeAlias, TypeVar

from pydantic import AfterValidator, Field, model_validator

from amble.errors import InputError, look_up
from amble.settings import Settings, one_of, read_toml, tidy_keys

MAX_AMPLITUDE = 0.5
MAX_CYCLES = 10_000
ENGINES = ("mujoco", "pybullet")
MODELS = ("voxelyze", "voxcad")
TERRAINS = ("flat", "slope", "steps", "rough", "rings")
_VOXEL_TICKS = 16


def _to_a_tick(cycles: float) -> float:
    rounded = round(cycles * _VOXEL_TICKS) / _VOXEL_TICKS
    return int(rounded) if rounded.is_integer() else rounded


Cycles = Annotated[float, Field(ge=0, le=MAX_CYCLES), AfterValidator(_to_a_tick)]


class World(Settings):
    """For voxel bodies. The defaults are the `default` world. docs/worlds.md has each value."""

    creatures: ClassVar[str] = "voxel bodies"
    ticks_per_cycle: ClassVar[int] = _VOXEL_TICKS

    voxel_size: float = Field(default=0.001, ge=1e-9, le=1e3)
    soft_modulus: float = Field(default=1e7, ge=1e-3, le=1e15)
    hard_modulus: float = Field(default=5e7, ge=1e-3, le=1e15)
    density: float = Field(default=1e6, ge=1e-3, le=1e15)
    gravity: float = Field(default=9.81, ge=0)
    global_damping: float = Field(default=0.01, ge=0, le=1)
    link_damping: float = Field(default=1.0, ge=0, le=1)
    contact_damping: float = Field(default=0.8, ge=0, le=1)
    water_drag: float = Field(default=7.5e5, ge=0, le=1e15)
    static_friction: float = Field(default=1.0, ge=0, le=1000)
    sliding_friction: float = Field(default=0.5, ge=0, le=1000)
    self_collision: bool = True
    kin_links: int = Field(default=5, ge=1, le=12)
    model: Annotated[str, one_of("model", MODELS)] = "voxelyze"
    poissons_ratio: float = Field(default=0.0, ge=0, le=0.5)
    period: float = Field(default=0.025, ge=1e-9, le=1e6)
    amplitude: float = Field(default=0.14, ge=0, le=MAX_AMPLITUDE)
    drop_height: float = Field(default=0.0, ge=0, le=1000)
    terrain: Annotated[str, one_of("terrain", TERRAINS)] = "flat"
    terrain_height: float = Field(default=1.0, ge=-100, le=100)
    terrain_spacing: float = Field(default=12.0, ge=2, le=1000)
    settle_cycles: Cycles = 2
    warmup_cycles: Cycles = 10
    cycles: Annotated[Cycles, Field(ge=1 / _VOXEL_TICKS)] = 20

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.terrain_height < 0 and self.terrain != "slope":
            raise InputError("terrain_height may be negative only for a slope")
        if self.poissons_ratio and self.model != "voxcad":
            raise InputError('poissons_ratio acts only in the model "voxcad"')
        return self

    @property
    def unscored_cycles(self) -> float:
        return self.settle_cycles + self.warmup_cycles

    @property
    def total_cycles(self) -> float:
        return self.unscored_cycles + self.cycles

    @property
    def edge_m(self) -> float:
        """The renderer's unit of length."""
        return self.voxel_size

    @property
    def fitness_unit_m(self) -> float:
        return self.voxel_size

    def edges_per_cycle(self, speed_m_s: float) -> float:
        return speed_m_s * self.period / self.voxel_size


class JointedWorld(Settings):
    """For jointed creatures. A cycle is one second, and settling ends before the clock starts."""

    creatures: ClassVar[str] = "jointed creatures"
    ticks_per_cycle: ClassVar[int] = 30
    period: ClassVar[float] = 1.0
    edge_m: ClassVar[float] = 0.2
    fitness_unit_m: ClassVar[float] = 1.0

    engine: Annotated[str, one_of("engine", ENGINES)] = "mujoco"
    gravity: float = Field(default=9.81, ge=0, le=1000)
    friction: float = Field(default=1.0, ge=0.01, le=10)
    density: float = Field(default=500.0, ge=1, le=1e5)
    strength: float = Field(default=600.0, ge=0.01, le=1e6)
    joint_speed: float = Field(default=10.0, ge=0.1, le=100)
    water_drag: float = Field(default=400.0, ge=0, le=1e5)
    steps_per_second: int = Field(default=120, ge=30, le=12_000, multiple_of=30)
    settle_cycles: int = Field(default=6, ge=0, le=MAX_CYCLES)
    warmup_cycles: int = Field(default=2, ge=0, le=MAX_CYCLES)
    cycles: int = Field(default=10, ge=1, le=MAX_CYCLES)

    @property
    def unscored_cycles(self) -> int:
        return self.warmup_cycles

    @property
    def total_cycles(self) -> int:
        return self.warmup_cycles + self.cycles


AnyWorld: TypeAlias = World | JointedWorld
Kind = TypeVar("Kind", World, JointedWorld)
WorldLike: TypeAlias = AnyWorld | str | PathLike[str] | Mapping[str, Any]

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
    "slope": World(terrain="slope", terrain_height=2),
    "steps": World(terrain="steps"),
    "rough": World(terrain="rough"),
    "rings": World(terrain="rings"),
}
JOINTED_WORLDS = {"default": JointedWorld(), "sprint": JointedWorld(warmup_cycles=0, cycles=8)}


def get_world(world: WorldLike, base: str = "default") -> World:
    """A world from its name, a TOML file, or a mapping of changes to the world named `base`."""
    return _find(world, WORLDS, base)


def get_jointed_world(world: WorldLike, base: str = "default") -> JointedWorld:
    return _find(world, JOINTED_WORLDS, base)


def _find(world: WorldLike, named: dict[str, Kind], base: str) -> Kind:
    if isinstance(world, AnyWorld):
        if not isinstance(world, type(named[base])):
            raise InputError(f"that is a world for {world.creatures}, not {named[base].creatures}")
        return world
    if isinstance(world, Mapping):
        changes = tidy_keys(world)
        return look_up("world", changes.pop("base", base), named).replace(**changes)
    if not isinstance(world, str | PathLike):
        raise InputError(f"a world is a name, a .toml file or a table of settings, got {world!r}")
    if Path(world).suffix.lower() == ".toml":
        from_file: Kind = read_toml(Path(world), lambda changes: _find(changes, named, base))
        return from_file
    return look_up("world", world, named)
