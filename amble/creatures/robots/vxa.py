"""Writing a creature and its world as a `.vxa` file for VoxCad, evosoro and voxcraft."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from xml.dom.minidom import Document, Element

import numpy as np

from amble.creatures.robots.design import BASE_TEMPERATURE, TEMP_PHASE, Design, design_of
from amble.creatures.robots.dialects import OWN, Dialect
from amble.creatures.robots.layers import FIRST_CODE
from amble.creatures.robots.palette import Palette, palette_of
from amble.creatures.robots.tags import parse_xml
from amble.creatures.robots.trial import (
    LINKS_A_HORIZON,
    OLDER_MODEL,
    PALETTE_TAGS,
    RESTART,
    USUAL_CTE,
    WAKING,
    Floats,
    Translation,
)
from amble.creatures.voxel import COLOURS, Material, VoxelCreature
from amble.errors import InputError
from amble.worlds import World

Tree = list[tuple[str, Any]]  # (tag, text or subtree); a key that starts with @ is an attribute.
_SIGNS = {Material.MUSCLE: 1, Material.COUNTER_MUSCLE: -1}
_LIMITS = ("max_swell", "max_shrink")
# Settings that the tags give voxel by voxel, so that no simulator misses them.
_IN_THE_PALETTE = {"soft_modulus", "hard_modulus", "amplitude", *PALETTE_TAGS}


def obstacles(creature: VoxelCreature) -> list[str]:
    """What the format cannot hold, and without which the file would show another trial."""
    terrain = creature.world.terrain if creature.world else "flat"
    found = ["a brain"] * bool(creature.brain) + ["an empty body"] * (not creature.filled.any())
    found += [f"the terrain {terrain}"] * (terrain != "flat")
    return found + [f"the task {creature.task}"] * (creature.task not in (None, "swim"))


def _tidy(value: float) -> float:
    return float(f"{value:.14g}")


def _numbers(values: Floats) -> Tree:
    return [("Layer", ", ".join(map(str, layer.ravel().tolist()))) for layer in values.T]


def _element(document: Document, tag: str, content: Any) -> Element:
    element = document.createElement(tag)
    if isinstance(content, list):
        for key, value in content:
            if key.startswith("@"):
                element.setAttribute(key[1:], str(value))
            else:
                element.appendChild(_element(document, key, value))
    elif tag == "Layer":  # The VoxCad window reads a layer only as CDATA.
        element.appendChild(document.createCDATASection(content))
    else:
        element.appendChild(document.createTextNode(str(content).removesuffix(".0")))
    return element


def _xml(tree: Tree) -> str:
    document = Document()
    document.appendChild(_element(document, "VXA", tree))
    return document.toprettyxml(indent="  ")


@dataclass(frozen=True)
class _Writer:
    creature: VoxelCreature
    world: World

    @cached_property
    def palette(self) -> Palette:
        return palette_of(self.creature, self.world)

    @cached_property
    def reach(self) -> dict[str, Floats]:
        """How far each muscle swells and shrinks."""
        exact, muscles = self.palette.exact, self.creature.muscles
        amplitude = exact["amplitude"][muscles]
        limits = {name: np.minimum(exact[name][muscles], amplitude) for name in _LIMITS}
        return limits | {"amplitude": amplitude}

    def _clipped(self, name: str) -> bool:
        return bool((self.reach[name] < self.reach["amplitude"]).any())

    @property
    def swing(self) -> float:
        """These simulators actuate by heat: an edge swells by CTE times the swing."""
        return _tidy((self.world.amplitude or USUAL_CTE) / USUAL_CTE)

    def _seconds(self, cycles: float) -> float:
        return _tidy(cycles * self.world.period)

    def _simulator(self) -> Tree:
        world, stop_s = self.world, self._seconds(self.world.total_cycles)
        damping = (world.link_damping, world.contact_damping, world.global_damping)
        stop = {
            "StopConditionType": 2,
            "StopConditionValue": stop_s,
            "InitCmTime": self._seconds(world.settle_cycles),
            "StopConditionFormula": [("mtSUB", [("mtVAR", "t"), ("mtCONST", stop_s)])],
        }
        horizon = math.ceil(10 * world.kin_links / LINKS_A_HORIZON) / 10
        collides = int(world.self_collision)
        one_way = not (self.reach["max_swell"] * self.reach["max_shrink"]).any()
        half_wave = one_way and any(map(self._clipped, _LIMITS))
        least = 1 - self.reach["max_shrink"].max() if self._clipped("max_shrink") else 0.1
        return [
            ("Integration", [("Integrator", 0), ("DtFrac", 0.9)]),
            (
                "Damping",
                [*zip(("BondDampingZ", "ColDampingZ", "SlowDampingZ"), damping, strict=True)],
            ),
            (
                "Collisions",
                [("SelfColEnabled", collides), ("ColSystem", 3), ("CollisionHorizon", horizon)],
            ),
            ("AttachDetach", [("EnableCollision", collides)]),
            ("StopCondition", list(stop.items())),
            ("MinTempFact", _tidy(least)),
            ("EnableExpansion", int(not half_wave)),
            ("SecondaryExperiment", 1),  # Without it voxcraft does not read the next.
            (RESTART, self._seconds(world.unscored_cycles)),
        ]

    def _most_swell(self) -> float:
        if self._clipped("max_swell"):
            return float(self.reach["max_swell"].max())
        return max(self._cte(values) for _, values in self.palette.entries) * self.swing

    def _cte(self, values: dict[str, float]) -> float:
        """A muscle at rest keeps a trace, by which it is still read as a muscle."""
        return _tidy(max(values["amplitude"] / self.swing, 1e-20))

    def _environment(self) -> Tree:
        world, land = self.world, int(self.creature.task is None)
        thermal = {
            "TempEnabled": 1,
            "VaryTempEnabled": 1,
            "TempBase": BASE_TEMPERATURE,
            "TempAmplitude": self.swing,
            "TempAmp": BASE_TEMPERATURE + self.swing,
            "TempPeriod": world.period,
        }
        pull = -world.gravity if land else 0  # voxcraft pulls even if GravEnabled is 0.
        return [
            ("Gravity", [("GravEnabled", land), ("GravAcc", pull), ("FloorEnabled", land)]),
            ("Thermal", list(thermal.items())),
            ("GrowthAmplitude", self._most_swell()),
            ("FluidEnvironment", 1 - land),
            ("AggregateDragCoefficient", world.water_drag),
        ]

    def _material(self, position: int, kind: Material, values: dict[str, float]) -> Tree:
        phase = (values["phase"] - self.world.settle_cycles) % 1
        mechanical = {tag: values[name] for name, tag in PALETTE_TAGS.items()} | {
            "Poissons_Ratio": self.world.poissons_ratio,
            "CTE": _SIGNS.get(kind, 0) * self._cte(values),
            TEMP_PHASE: 2 * math.pi * phase * (kind in _SIGNS),
            WAKING: self._seconds(self.world.settle_cycles),
        }
        return [
            ("@ID", position),
            ("MatType", 0),
            ("Name", kind.name.lower()),
            ("Display", [*zip(("Red", "Green", "Blue"), COLOURS[kind], strict=True), ("Alpha", 1)]),
            ("Mechanical", [("MatModel", 0), *mechanical.items()]),
        ]

    def _body(self) -> Tree:
        cells, exact = self.palette.cells, self.palette.exact
        codes = (cells.T + FIRST_CODE).astype(np.uint8)
        structure: Tree = [("@Compression", "ASCII_READABLE")]
        structure += zip(("X_Voxels", "Y_Voxels", "Z_Voxels"), cells.shape, strict=True)
        structure.append(("Data", [("Layer", layer.tobytes().decode()) for layer in codes]))
        offset = np.where(self.creature.muscles, exact["phase"] - self.world.settle_cycles % 1, 0)
        structure += [("PhaseOffset", _numbers(offset))] if offset.any() else []
        if "stiffness" in self.palette.rounded:
            moduli = exact["stiffness"][cells > 0]
            bounds = [("MinElasticMod", moduli.min()), ("MaxElasticMod", moduli.max())]
            structure.append(("Stiffness", bounds + _numbers(exact["stiffness"])))
        entries = enumerate(self.palette.entries, 1)
        return [
            ("@Version", "0.93"),
            ("Lattice", [("Lattice_Dim", self.world.voxel_size)]),
            ("Voxel", [("Vox_Name", "BOX")]),
            ("Palette", [("Material", self._material(n, *entry)) for n, entry in entries]),
            ("Structure", structure),
        ]

    def _differences(self, design: Design, unstated: dict[str, Any]) -> Iterator[str]:
        """How the four simulators will depart from amble's trial."""
        world, rounded = self.world, self.palette.rounded
        others = (
            "voxcraft has" if world.model == OLDER_MODEL else "classic, main and land-water have"
        )
        yield f"{others} other laws of links and collisions than its model, {world.model}"
        if self.creature.task and world.water_drag:
            yield "only land-water has water; in the others it floats in empty space"
        if world.warmup_cycles:
            yield "classic, main and land-water score the warm-up too"
        if rounded:
            yield (
                f"the palette holds {', '.join(rounded)} only roughly; the exact phase reaches all "
                "but classic, and the exact stiffness main and land-water"
            )
        if any(map(self._clipped, _LIMITS)):
            faithful = [each for each in Dialect if self._clips_alike(Translation(design, each))]
            yield f"its clipped wave is kept only by {', '.join(faithful)}"
        if "drop_height" in unstated and self.creature.task is None:
            yield "they start it above its empty bottom layers, whatever drop_height is"
        unread = unstated.keys() - _IN_THE_PALETTE - {"drop_height", "gravity", "model"}
        if unread:
            yield f"only amble reads {', '.join(sorted(unread))}"

    def _clips_alike(self, reading: Translation) -> bool:
        theirs, muscles = reading.properties, self.creature.muscles
        reach = (np.minimum(theirs[name], theirs["amplitude"])[muscles] for name in _LIMITS)
        return all(map(np.allclose, reach, (self.reach[name] for name in _LIMITS)))

    def written(self) -> tuple[str, list[str]]:
        shared: Tree = [("@Version", "1.0"), ("Simulator", self._simulator())]
        shared += [("Environment", self._environment()), ("VXC", self._body())]
        beyond = [name for name in self.palette.rounded if name not in ("phase", "stiffness")]
        beyond += filter(self._clipped, _LIMITS)
        layers: Tree = [(name, _numbers(self.palette.exact[name])) for name in beyond]
        design = design_of(parse_xml(_xml([*shared, (OWN, layers)]).encode()))
        stated = Translation(design, Dialect.AMBLE).stated_world()
        unstated = {name: value for name, value in self.world if value != getattr(stated, name)}
        notes = list(self._differences(design, unstated))
        own = [*(("Note", note) for note in notes), ("World", list(unstated.items())), *layers]
        return _xml([*shared, (OWN, own)]), notes


def to_vxa(creature: VoxelCreature) -> tuple[str, list[str]]:
    """The file's text, and how other simulators will depart from the creature's trial."""
    if found := obstacles(creature):
        raise InputError(
            f"a .vxa cannot hold {' or '.join(found)}. --body-only writes just the body"
        )
    return _Writer(creature, creature.world or World()).written()
