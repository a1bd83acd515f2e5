"""Writing a body and its world as a `.vxa` file for VoxCad, evosoro and voxcraft."""

from typing import Any
from xml.dom.minidom import Document, Element

import numpy as np
from numpy.typing import NDArray

from amble.creatures.voxel import COLOURS, Material
from amble.worlds import World

# These simulators actuate by heat: an edge swells by CTE times the swing in temperature.
_EXPANSION = {Material.MUSCLE: 0.01, Material.COUNTER_MUSCLE: -0.01}
_BASE_TEMPERATURE = 25
Tree = list[tuple[str, Any]]  # (tag, text or subtree); a key that starts with @ is an attribute.


def _simulator(world: World) -> Tree:
    settled_s, stop_s = world.settle_cycles * world.period, world.total_cycles * world.period
    time_is_up = [("mtSUB", [("mtVAR", "t"), ("mtCONST", stop_s)])]
    return [
        ("Integration", [("Integrator", 0), ("DtFrac", 0.9)]),
        (
            "Damping",
            [("BondDampingZ", 1), ("ColDampingZ", 0.8), ("SlowDampingZ", world.global_damping)],
        ),
        (
            "Collisions",
            [
                ("SelfColEnabled", int(world.self_collision)),
                ("ColSystem", 3),
                ("CollisionHorizon", 2),
            ],
        ),
        (
            "StopCondition",
            [
                ("StopConditionType", 2),
                ("StopConditionValue", stop_s),
                ("InitCmTime", settled_s),
                ("StopConditionFormula", time_is_up),
            ],
        ),
        ("EnableExpansion", 1),
        ("ReinitializeInitialPositionAfterThisManySeconds", world.unscored_cycles * world.period),
    ]


def _environment(world: World) -> Tree:
    swing = world.amplitude / _EXPANSION[Material.MUSCLE]
    return [
        ("Gravity", [("GravEnabled", 1), ("GravAcc", -world.gravity), ("FloorEnabled", 1)]),
        (
            "Thermal",
            [
                ("TempEnabled", 1),
                ("VaryTempEnabled", 1),
                ("TempBase", _BASE_TEMPERATURE),
                ("TempAmplitude", swing),
                ("TempAmp", _BASE_TEMPERATURE + swing),
                ("TempPeriod", world.period),
            ],
        ),
        ("GrowthAmplitude", world.amplitude),
    ]


def _material(material: Material, world: World) -> Tree:
    modulus = world.hard_modulus if material == Material.HARD else world.soft_modulus
    return [
        ("@ID", material.value),
        ("MatType", 0),
        ("Name", material.name.lower()),
        ("Display", [*zip(("Red", "Green", "Blue"), COLOURS[material], strict=True), ("Alpha", 1)]),
        (
            "Mechanical",
            [
                ("MatModel", 0),
                ("Elastic_Mod", modulus),
                ("Density", world.density),
                ("Poissons_Ratio", 0),
                ("CTE", _EXPANSION.get(material, 0)),
                ("uStatic", world.static_friction),
                ("uDynamic", world.sliding_friction),
                (
                    "TurnOnThermalExpansionAfterThisManySeconds",
                    world.settle_cycles * world.period,
                ),
            ],
        ),
    ]


def _body(materials: NDArray[np.int8], world: World) -> Tree:
    layers = [("Layer", "".join(map(str, layer.ravel()))) for layer in materials.T]
    sizes = zip(("X_Voxels", "Y_Voxels", "Z_Voxels"), materials.shape, strict=True)
    return [
        ("@Version", "0.93"),
        ("Lattice", [("Lattice_Dim", world.voxel_size)]),
        ("Voxel", [("Vox_Name", "BOX")]),
        ("Palette", [("Material", _material(material, world)) for material in COLOURS]),
        ("Structure", [("@Compression", "ASCII_READABLE"), *sizes, ("Data", layers)]),
    ]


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
        text = f"{content:.12g}" if isinstance(content, float) else str(content)
        element.appendChild(document.createTextNode(text))
    return element


def to_vxa(materials: NDArray[np.int8], world: World) -> str:
    document = Document()
    tree = [
        ("@Version", "1.0"),
        ("Simulator", _simulator(world)),
        ("Environment", _environment(world)),
        ("VXC", _body(materials, world)),
    ]
    document.appendChild(_element(document, "VXA", tree))
    return document.toprettyxml(indent="  ")
