"""What a .vxa can ask for that amble does not simulate, and what its own simulator ignores."""

import re
from collections.abc import Iterator

from amble.creatures.robots.design import FLUID, GRAVITY, SLOPE, STOP, STRUCTURE, TEMP_PHASE, Design
from amble.creatures.robots.dialects import Dialect
from amble.creatures.robots.regions import regions_in_effect
from amble.creatures.robots.tags import flag, has, integer, number, text

_FEATURES, _ATTACH = "Simulator/Features", "Simulator/AttachDetach"
_EVOSORO = (Dialect.MAIN, Dialect.LAND_WATER, Dialect.AMBLE)
_IDLE_SPEED_LIMIT = 0.1  # Edges a step, which no stable body reaches.
_NOT_ZERO = re.compile(r"(?<![\w.+-])[+-]?[0.]*[1-9]")  # A number, not its exponent.

# Each is in effect where its tag holds a number other than zero.
_SWITCHES: dict[Dialect | None, dict[str, str]] = {
    None: {
        f"{_FEATURES}/VolumeEffectsEnabled": "volume effects",
        "Simulator/EquilibriumMode/EquilibriumModeEnabled": "equilibrium mode",
    },
    Dialect.MAIN: {
        "Environment/StickyFloor": "a sticky floor",
        "Environment/FallingProhibited": "stopping at a fall",
        "Environment/Sources/Source/SourceEnabled": "sources of stimuli",
    },
    Dialect.VOXCRAFT: {f"{_ATTACH}/EnableDetach": "detachment"},
}
_GROWTH = ("InitialVoxelSize", "FinalVoxelSize", "FinalPhaseOffset", "FinalTempAmpDamp")
_PLASTICITY = ("StiffnessPlasticityRate", "KP", "KI")
_KNOWN_LAYERS = {
    *("Data", "PhaseOffset", "Stiffness", "TempAmpDamp", "BaseCiliaForce", "ShiftCiliaForce"),
    *(*_GROWTH, "GrowthTime", "StartGrowthTime", *_PLASTICITY, "ANTIWINDUP"),
}

# The tags that one of the four simulators reads, or that only steer what it prints.
_KNOWN_TAGS = {
    "Simulator": """Integration Damping Collisions Features SurfMesh StopCondition EquilibriumMode
        GA SimStop MinTempFact MaxTempFactChange MaxStiffnessChange MinElasticMod MaxElasticMod
        MaxKP MaxKI MaxANTIWINDUP ParentLifetime ErrorThreshold ThresholdTime AttachDetach
        RecordHistory FitnessFunction ForceField SavePositionOfAllVoxels EnableTargetCloseness
        MaxDistInVoxelLengthsToCountAsPair EnableCilia EnableSignals SecondaryExperiment
        ReinitializeInitialPositionAfterThisManySeconds EnableExpansion""",
    "Environment": """Boundary_Conditions Fixed_Regions Forced_Regions Gravity Thermal
        GrowthAmplitude MinGrowthTime GrowthModel NormDistByVol SaveTraces TimeBetweenTraces
        StickyFloor FallingProhibited OnsetRelative TerminationRelative NormalizationExponent
        BallisticSlowdownFact MaxSlowdownPermitted NumTimeStepsInWindow NeedleInHaystack
        FloorRadius Sources FluidEnvironment AggregateDragCoefficient""",
    GRAVITY: "GravEnabled GravAcc FloorEnabled FloorSlope FloorSlopeEnabled",
    "Environment/Thermal": "TempEnabled VaryTempEnabled TempBase TempAmp TempAmplitude TempPeriod",
    "VXC/Palette/Material/Mechanical": """MatModel SSData Elastic_Mod Plastic_Mod Yield_Stress
        FailModel Fail_Stress Fail_Strain Density Poissons_Ratio CTE MaterialTempPhase uStatic
        uDynamic isPaceMaker PaceMakerPeriod signalValueDecay signalTimeDelay inactivePeriod
        isMeasured isElectricalActive isTarget Fixed Sticky Cilia TurnOnCiliaAfterThisManySeconds
        RemoveFromSimulationAfterThisManySeconds TurnOnThermalExpansionAfterThisManySeconds""",
}


def _holds_something(design: Design, path: str) -> bool:
    """Whether there is any value but zero in or under the elements at a path."""
    elements = design.root.iterfind(path)
    return any(_NOT_ZERO.search(part) for element in elements for part in element.itertext())


def _any_material(design: Design, tag: str) -> bool:
    return any(design.per_material(tag).values())


def _in_any_simulator(design: Design, dialect: Dialect) -> Iterator[str]:
    root = design.root
    yield from regions_in_effect(design)
    limit = number(root, f"{_FEATURES}/MaxVoxVelLimit", _IDLE_SPEED_LIMIT)
    if flag(root, f"{_FEATURES}/MaxVelLimitEnabled") and limit < _IDLE_SPEED_LIMIT:
        yield "a speed limit (MaxVelLimitEnabled)"
    stretches = (number(root, f"VXC/Lattice/{axis}_Dim_Adj", 1) - 1 for axis in "XYZ")
    shifts = (number(root, f"VXC/Lattice/{a}_{b}_Offset") for a in "XY" for b in ("Line", "Layer"))
    if any(stretches) or any(shifts):
        yield "a non-cubic lattice (Lattice)"
    if any(integer(material, "MatType") for material in design.used.values()):
        yield "materials made of other materials (MatType)"
    laws = (design.per_material(tag).values() for tag in ("MatModel", "Fail_Stress", "Fail_Strain"))
    breaks = dialect not in _EVOSORO  # evosoro only counts the links that fail.
    for model, *limits in zip(*laws, strict=True):
        if model > 1 or (model and breaks and any(limits)):
            yield "material failure or plasticity (MatModel)"
    radii = (number(root, f"{_FEATURES}/{axis}MixRadius") for axis in ("", *"XYZ"))
    if dialect == Dialect.CLASSIC and flag(root, f"{_FEATURES}/BlendingEnabled") and any(radii):
        yield "blending of materials (BlendingEnabled)"


def _in_main(design: Design) -> Iterator[str]:
    for name in _GROWTH:
        if _grows(design, name):
            yield f"growth ({name})"
    for name in _PLASTICITY:
        if _holds_something(design, f"{STRUCTURE}/{name}/Layer"):
            yield f"adapting stiffness ({name})"
    if number(design.root, f"{STOP}/MidLifeFreezeTime"):
        yield "a pause in mid-life (MidLifeFreezeTime)"


def _grows(design: Design, name: str) -> bool:
    if (last := design.layer(name)) is None:
        return False
    if name.endswith("VoxelSize"):
        return bool(last.any())
    first = design.layer(name.removeprefix("Final"))
    return first is None or bool((first != last).any())


def _has_cilia(design: Design) -> bool:
    forces = (f"{STRUCTURE}/{kind}CiliaForce/Layer" for kind in ("Base", "Shift"))
    return _any_material(design, "Cilia") and any(_holds_something(design, f) for f in forces)


def _in_voxcraft(design: Design) -> Iterator[str]:
    root = design.root
    if flag(root, "Simulator/EnableCilia") and _has_cilia(design):
        yield "cilia (EnableCilia)"
        if flag(root, "Simulator/EnableSignals"):  # They steer cilia and nothing else.
            yield "signals (EnableSignals)"
    if flag(root, f"{_ATTACH}/EnableAttach") and _any_material(design, "Sticky"):
        yield "attachment (EnableAttach)"
    if _any_material(design, "Fixed"):
        yield "fixed voxels (Fixed)"
    if _holds_something(design, "Simulator/ForceField") or has(root, ".//ForceField//mtVAR"):
        yield "a force field (ForceField)"
    removal = "RemoveFromSimulationAfterThisManySeconds"
    if flag(root, "Simulator/SecondaryExperiment") and _any_material(design, removal):
        yield f"removal of voxels ({removal})"


def _of_other_forks(design: Design) -> Iterator[str]:
    for holder in design.root.iterfind(f"{STRUCTURE}/*[Layer]"):
        if holder.tag not in _KNOWN_LAYERS and _NOT_ZERO.search("".join(holder.itertext())):
            yield f"the per-voxel layers {holder.tag:.60}"


def _demands(design: Design, dialect: Dialect) -> Iterator[tuple[Dialect | None, str]]:
    """Each feature in effect, with the one simulator that has it, or None for all."""
    for owner, switches in _SWITCHES.items():
        for path, name in switches.items():
            if _holds_something(design, path):
                yield owner, f"{name} ({path.rpartition('/')[2]})"
    yield from ((None, name) for name in _in_any_simulator(design, dialect))
    yield from ((Dialect.MAIN, name) for name in _in_main(design))
    yield from ((Dialect.VOXCRAFT, name) for name in _in_voxcraft(design))


def _ignored(design: Design, dialect: Dialect) -> Iterator[str]:
    for name, readers in (
        ("PhaseOffset", (*_EVOSORO, Dialect.VOXCRAFT)),
        ("Stiffness", _EVOSORO),
        ("TempAmpDamp", (Dialect.MAIN, Dialect.AMBLE)),
    ):
        if dialect not in readers and _holds_something(design, f"{STRUCTURE}/{name}/Layer"):
            yield name
    twice = has(design.root, f"{STRUCTURE}/PhaseOffset")
    if dialect != Dialect.CLASSIC and _any_material(design, TEMP_PHASE) and not twice:
        yield TEMP_PHASE
    if dialect not in (Dialect.LAND_WATER, Dialect.AMBLE) and flag(design.root, FLUID):
        yield "FluidEnvironment"
    if number(design.root, SLOPE) and not flag(design.root, f"{SLOPE}Enabled"):
        yield "FloorSlope (later forks read it, with FloorSlopeEnabled)"
    if _has_cilia(design) and not flag(design.root, "Simulator/EnableCilia"):
        yield "its cilia (EnableCilia is off)"
    for element in design.root.iter():
        is_switch = "Enable" in element.tag or element.tag in ("StickyFloor", "FluidEnvironment")
        if is_switch and text(element, ".").lower() == "true":
            yield f"{element.tag:.60} (only a number switches it on)"


def _strangers(design: Design) -> Iterator[str]:
    for path, known in _KNOWN_TAGS.items():
        names = set(known.split())
        for element in design.root.iterfind(f"{path}/*"):
            if element.tag not in names and _NOT_ZERO.search("".join(element.itertext())):
                yield element.tag[:60]


def _listed(names: list[str], most: int = 12) -> list[str]:
    distinct = list(dict.fromkeys(names))
    return distinct[:most] + [f"{len(distinct) - most} more"] * (len(distinct) > most)


def survey(design: Design, dialect: Dialect, named: bool) -> tuple[list[str], list[str]]:
    """The features to refuse, and notes on those that the dialect's simulator passes over.

    A feature of another simulator is passed over only if the user `named` the dialect.
    """
    refused: list[str] = []
    ignored = list(_ignored(design, dialect))
    for owner, name in _demands(design, dialect):
        (ignored if named and owner not in (None, dialect) else refused).append(name)
    (ignored if named else refused).extend(_of_other_forks(design))
    ignored += _strangers(design)
    notes = [f"{dialect} ignores {', '.join(_listed(ignored))}"] * bool(ignored)
    if flag(design.root, "Environment/NeedleInHaystack"):
        notes.append("amble tracks the centre of mass, not the needle (NeedleInHaystack)")
    return _listed(refused), notes
