"""The simulators that read a .vxa, and telling from a file which it was written for."""

import re
from enum import StrEnum

from amble.creatures.robots.design import FLUID, STOP, STRUCTURE, Design
from amble.creatures.robots.tags import has
from amble.errors import look_up

OWN = "Amble"  # The element in which amble keeps what the format has no tag for.


class Dialect(StrEnum):
    CLASSIC = "classic"
    MAIN = "main"
    LAND_WATER = "land-water"
    VOXCRAFT = "voxcraft"
    AMBLE = "amble"


_ALIASES = {"voxcad": Dialect.CLASSIC, "evosoro": Dialect.MAIN, "voxcraft-sim": Dialect.VOXCRAFT}

# In order: evosoro's scripts write main's tags for the land/water fork too.
_MARKS = {
    Dialect.AMBLE: [OWN],
    Dialect.LAND_WATER: [FLUID, "Environment/AggregateDragCoefficient"],
    Dialect.VOXCRAFT: [
        "GPU",
        f"{STOP}/StopConditionFormula",
        *(f"Simulator/{tag}" for tag in ("EnableExpansion", "EnableCilia", "EnableSignals")),
        *(f"Simulator/{tag}" for tag in ("AttachDetach", "RecordHistory", "FitnessFunction")),
        *(f"Simulator/{tag}" for tag in ("ForceField", "SecondaryExperiment")),
        *(f"VXC/Palette/Material/Mechanical/{tag}" for tag in ("Fixed", "Sticky", "Cilia")),
    ],
    Dialect.MAIN: [
        *(f"Environment/{tag}" for tag in ("GrowthAmplitude", "StickyFloor", "TimeBetweenTraces")),
        *(f"Simulator/{tag}" for tag in ("MinTempFact", "MaxTempFactChange", "GA/QhullTmpFile")),
        f"{STOP}/AfterlifeTime",
        *(f"{STRUCTURE}/{tag}" for tag in ("TempAmpDamp", "InitialVoxelSize", "FinalVoxelSize")),
    ],
}


def dialect_named(name: object) -> Dialect:
    spelt = re.sub(r"[/_ ]", "-", str(name).strip())
    return look_up("dialect", spelt, {each.value: each for each in Dialect} | _ALIASES)


def dialect_of(design: Design) -> tuple[Dialect, str]:
    """The likeliest dialect, and why."""
    root = design.root
    if design.format == "vxd":
        return Dialect.VOXCRAFT, "only voxcraft has overlays"
    for dialect, paths in _MARKS.items():
        for path in paths:
            if has(root, path):
                return dialect, f"it has the tag {path.rpartition('/')[2]}"
    if has(root, f"{STRUCTURE}/PhaseOffset"):
        if root.get("Version") == "1.1" and not has(root, f"{STOP}/InitCmTime"):
            return Dialect.VOXCRAFT, "a guess: it has PhaseOffset in version 1.1, and no InitCmTime"
        return Dialect.MAIN, "a guess: it has PhaseOffset, and no tag of land-water or voxcraft"
    if has(root, f"{STRUCTURE}/Stiffness"):
        return Dialect.MAIN, "a guess: it has Stiffness, and no tag of land-water"
    return Dialect.CLASSIC, "it has no tag of a later simulator"
