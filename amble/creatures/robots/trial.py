"""The trial that a .vxa describes in one dialect, in amble's terms."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from amble.creatures.robots.design import (
    DRAG,
    FLUID,
    GRAVITY,
    SLOPE,
    STOP,
    TEMP_PHASE,
    THERMAL,
    Design,
)
from amble.creatures.robots.dialects import OWN, Dialect
from amble.creatures.robots.reading import box_around
from amble.creatures.robots.tags import flag, has, integer, number, text
from amble.creatures.voxel import PROPERTY_RANGES, Material, VoxelCreature
from amble.errors import InputError
from amble.worlds import MAX_AMPLITUDE, World

Floats = NDArray[np.float64]
USUAL = World()
USUAL_CTE = 0.01
PALETTE_TAGS = {
    "stiffness": "Elastic_Mod",
    "density": "Density",
    "static_friction": "uStatic",
    "sliding_friction": "uDynamic",
}
WAKING, RESTART = (
    "TurnOnThermalExpansionAfterThisManySeconds",
    "ReinitializeInitialPositionAfterThisManySeconds",
)
_SECONDS, _CYCLES, _SECONDS_OR_STILL = 2, 3, 7  # Values of StopConditionType.
OLDER_MODEL, LINKS_A_HORIZON, _MOST_KIN_LINKS = "voxcad", 1.5, 12
_DECIMALS = 12  # Enough to drop the noise in 0.01 x 14.


def implied(materials: NDArray[np.int8], world: World) -> dict[str, Floats]:
    """The per-voxel properties that a creature need not give."""
    return VoxelCreature(materials).resolved(world) | {"phase": np.zeros(materials.shape)}


def _commonest(values: Floats, otherwise: float) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()]) if len(distinct) else otherwise


@dataclass
class Translation:
    """Each step raises an InputError for what amble cannot do, and notes what it had to choose."""

    design: Design
    dialect: Dialect
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.root, self.filled = self.design.root, self.design.cells > 0
        self.bare = self.design.format == "vxc"
        self.reads_layers = self.dialect not in (Dialect.CLASSIC, Dialect.VOXCRAFT)
        self.period = USUAL.period if self.bare else self.design.period_s
        self.swing = USUAL.amplitude / USUAL_CTE if self.bare else self.design.temp_amplitude

    @cached_property
    def materials(self) -> NDArray[np.int8]:
        """Passive ones are hard if so named, or stiffer than the muscles or else the softest."""
        cte, modulus = self.design.per_voxel("CTE"), self.design.per_voxel("Elastic_Mod")
        hard = modulus > _commonest(modulus[cte != 0], modulus[self.filled].min())
        kinds = np.select([~self.filled, cte > 0, cte < 0, hard], [0, 3, 4, 2], 1)
        for n, material in self.design.used.items():
            named = Material.__members__.get(text(material, "Name").upper())
            if named in (Material.SOFT, Material.HARD):
                kinds[(self.design.cells == n) & (cte == 0)] = named
        return kinds.astype(np.int8)

    def _actuated(self) -> bool:
        heated = self.design.switch(THERMAL, "TempEnabled")
        varied = self.design.switch(THERMAL, "VaryTempEnabled", self.bare)
        muscles = (self.materials >= Material.MUSCLE).any()
        if self.dialect == Dialect.CLASSIC and heated and not varied and self.swing and muscles:
            raise InputError("constant heating (TempEnabled without VaryTempEnabled)")
        actuated = bool(self.swing) and (varied if self.dialect == Dialect.VOXCRAFT else heated)
        if muscles and not actuated:
            self.notes.append("its Thermal settings switch the muscles off")
        return actuated

    def _start_s(self) -> tuple[float, float]:
        """When the muscles start, and when scoring does."""
        measured = number(self.root, f"{STOP}/InitCmTime")
        if self.dialect == Dialect.CLASSIC:
            return 0.0, measured
        restart = number(self.root, f"Simulator/{RESTART}")
        if self.dialect == Dialect.VOXCRAFT:
            waking = np.unique(self.design.per_voxel(WAKING)[self.materials >= Material.MUSCLE])
            if len(waking) > 1:
                raise InputError(f"muscles that start at different times ({WAKING})")
            measured = float(waking.sum())
            restart *= flag(self.root, "Simulator/SecondaryExperiment")
        elif self.dialect != Dialect.AMBLE:
            return measured, measured
        return measured, max(measured, restart)

    def _stop_s(self) -> float | None:
        """The dialect's own kind of stop condition, or else the other kind."""
        root, by_type, by_formula = self.root, None, None
        kind = integer(root, f"{STOP}/StopConditionType")
        if kind in (_SECONDS, _CYCLES, _SECONDS_OR_STILL):
            by_type = number(root, f"{STOP}/StopConditionValue")
            by_type *= self.period if kind == _CYCLES else 1
            if kind == _SECONDS and self.dialect == Dialect.MAIN:
                by_type += number(root, f"{STOP}/AfterlifeTime")
        elif kind and self.dialect != Dialect.VOXCRAFT:
            raise InputError(f"stopping by steps, energy or motion (StopConditionType {kind})")
        terms = root.findall(f"{STOP}/StopConditionFormula/mtSUB/*")
        if [term.tag for term in terms] == ["mtVAR", "mtCONST"] and text(terms[0], ".") == "t":
            by_formula = number(root, f"{STOP}/StopConditionFormula/mtSUB/mtCONST")
        if kind == _SECONDS_OR_STILL:
            self.notes.append("it runs to its stop time even if it lies still")
        return by_formula or by_type if self.dialect == Dialect.VOXCRAFT else by_type or by_formula

    def _timing(self) -> dict[str, float]:
        (settled, scored), stop = self._start_s(), self._stop_s()
        if stop and stop <= scored:
            raise InputError(f"a stop time of {stop:g} s, when scoring starts at {scored:g} s")
        if self.bare:
            self.notes.append("a .vxc has no environment: it gets amble's wave, gravity and timing")
        elif not stop:
            self.notes.append(f"it states no stop time, so {USUAL.cycles} cycles are scored")
        cycles = (stop - scored) / self.period if stop else USUAL.cycles
        return {
            "period": self.period,
            "settle_cycles": settled / self.period,
            "warmup_cycles": (scored - settled) / self.period,
            "cycles": max(cycles, 1 / World.ticks_per_cycle),
        }

    @cached_property
    def _medium(self) -> tuple[str, dict[str, Any]]:
        """The task, and the settings of the world that go with it."""
        design, root = self.design, self.root
        gravity, drag = -design.gravity_m_s2, number(root, DRAG)
        if self.dialect in (Dialect.LAND_WATER, Dialect.AMBLE) and flag(root, FLUID):
            return "swim", {"water_drag": drag, "gravity": abs(gravity)}
        if self.dialect != Dialect.VOXCRAFT and not design.switch(GRAVITY, "GravEnabled"):
            gravity = 0.0
        if not design.switch(GRAVITY, "FloorEnabled"):
            if gravity:
                raise InputError("falling without a floor (FloorEnabled)")
            return "swim", {"water_drag": 0.0}
        if gravity < 0:
            raise InputError("upward gravity (GravAcc)")
        density = _commonest(design.per_voxel("Density")[self.filled], USUAL.density)
        land = {
            "gravity": gravity,
            "water_drag": drag or USUAL.water_drag / USUAL.density * density,
        }
        land["drop_height"] = box_around(design.grid)[2].start * design.voxel_size_m
        return "walk", land | self._slope()

    def _slope(self) -> dict[str, Any]:
        if not flag(self.root, f"{SLOPE}Enabled") or not (degrees := number(self.root, SLOPE)):
            return {}
        self.notes.append(f"FloorSlope, which only later forks read, is {degrees:g} degrees up +x")
        rise = math.tan(math.radians(degrees)) * USUAL.terrain_spacing
        return {"terrain": "slope", "terrain_height": rise}

    def _contact(self) -> dict[str, Any]:
        root, damping = self.root, "Simulator/Damping"
        if self.bare:
            return {}
        collides = flag(root, "Simulator/Collisions/SelfColEnabled")
        if self.dialect == Dialect.VOXCRAFT:
            collides = flag(root, "Simulator/AttachDetach/EnableCollision", True)
        slow = 1.0 if has(root, damping) else 0.001
        return {
            "link_damping": number(root, f"{damping}/BondDampingZ", 0.1),
            "contact_damping": number(root, f"{damping}/ColDampingZ", 1.0),
            "global_damping": number(root, f"{damping}/SlowDampingZ", slow),
            "self_collision": collides,
        }

    def _laws(self) -> dict[str, Any]:
        """VoxCad and evosoro hold an older Voxelyze than voxcraft does."""
        ratios = self.design.per_voxel("Poissons_Ratio")[self.filled]
        if self.dialect == Dialect.VOXCRAFT:
            self.notes += ["Poisson's ratio is taken as 0"] * bool(ratios.any())
            return {}
        horizon = number(self.root, "Simulator/Collisions/CollisionHorizon", 2)
        return {
            "model": OLDER_MODEL if self.dialect != Dialect.AMBLE or ratios.any() else USUAL.model,
            "poissons_ratio": ratios.mean().clip(ratios.min(), ratios.max()),
            "kin_links": int(np.clip(LINKS_A_HORIZON * horizon, 1, _MOST_KIN_LINKS)),
        }

    def _wave(self) -> dict[str, Floats]:
        design, cte = self.design, self.design.per_voxel("CTE")
        strain = cte * self.swing * self._actuated()
        if self.dialect == Dialect.MAIN and (damp := design.layer("TempAmpDamp")) is not None:
            strain = strain * damp
        offset = design.layer("PhaseOffset")
        if self.dialect == Dialect.CLASSIC:
            offset = design.per_voxel(TEMP_PHASE) / (2 * math.pi)
        # The file's clock starts with the run, and amble's with the muscles.
        lead = round(self._start_s()[0] / self.period, 9) % 1
        phase = (0.0 if offset is None else offset) + lead + 0.5 * (strain * cte < 0)
        swell = shrink = np.full(cte.shape, MAX_AMPLITUDE)
        if self.dialect == Dialect.MAIN:
            swell = np.full(cte.shape, number(self.root, "Environment/GrowthAmplitude"))
            shrink = np.full(cte.shape, 1 - number(self.root, "Simulator/MinTempFact", 0.1))
        elif self.dialect == Dialect.VOXCRAFT and not flag(self.root, "Simulator/EnableExpansion"):
            swell, shrink = swell * (cte < 0), shrink * (cte > 0)
        wave = {"amplitude": np.abs(strain).round(_DECIMALS), "phase": phase.round(_DECIMALS)}
        for name, limit in (("max_swell", swell), ("max_shrink", shrink)):
            limit = limit.round(_DECIMALS)
            wave[name] = np.where(limit < wave["amplitude"], limit, MAX_AMPLITUDE)
        if ((wave["max_swell"] == 0) | (wave["max_shrink"] == 0)).any():
            missing = "GrowthAmplitude" if self.dialect == Dialect.MAIN else "EnableExpansion"
            self.notes.append(f"without {missing}, its muscles follow half of the wave")
        return wave

    @cached_property
    def properties(self) -> dict[str, Floats]:
        if self.period <= 0:
            raise InputError(f"a TempPeriod of {self.period:g}")
        design = self.design
        values = {name: design.per_voxel(tag) for name, tag in PALETTE_TAGS.items()} | self._wave()
        if self.reads_layers and (stiffness := design.layer("Stiffness")) is not None:
            values["stiffness"] = stiffness
        for name in PROPERTY_RANGES if self.dialect == Dialect.AMBLE else ():
            values |= {} if (own := design.layer(name, OWN)) is None else {name: own}
        return values

    def stated_world(self) -> World:
        """What the format's own tags say, with the commonest of each per-voxel property."""
        kinds, values = self.materials, self.properties
        hard = kinds == Material.HARD
        among = {name: (name, self.filled) for name in PALETTE_TAGS if name != "stiffness"}
        among |= {"amplitude": ("amplitude", kinds >= Material.MUSCLE)}
        among |= {"soft_modulus": ("stiffness", self.filled & ~hard)}
        among |= {"hard_modulus": ("stiffness", hard)}
        settings: dict[str, Any] = {"voxel_size": self.design.voxel_size_m}
        for setting, (name, where) in among.items():
            settings[setting] = _commonest(values[name][where], getattr(USUAL, setting))
        if not hard.any():
            ratio = USUAL.hard_modulus / USUAL.soft_modulus
            settings["hard_modulus"] = settings["soft_modulus"] * ratio
        return World.of(
            settings | self._medium[1] | self._contact() | self._laws() | self._timing()
        )

    def creature(self) -> VoxelCreature:
        world, kinds = self.stated_world(), self.materials
        if self.dialect == Dialect.AMBLE:
            own = {each.tag: each.text for each in self.root.iterfind(f"{OWN}/World/*")}
            world = world.replace(**own)
        usual = implied(kinds, world)
        given: dict[str, Any] = {}
        for name, values in self.properties.items():
            matters = self.filled if name in PALETTE_TAGS else kinds >= Material.MUSCLE
            if (values != usual[name])[matters].any():
                given[name] = np.where(matters, values, usual[name])
        return VoxelCreature(kinds, world=world, task=self._medium[0], **given)
