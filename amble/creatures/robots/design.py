"""A .vxa, .vxc or .vxd as its tags state it, whichever simulator it is meant for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from numpy.typing import NDArray

from amble.creatures.robots.layers import CODINGS, coding_of, read_layers
from amble.creatures.robots.reading import box_around, grid_figures, require_grid
from amble.creatures.robots.tags import MAX_DEPTH, flag, has, integer, number, read_xml, text
from amble.creatures.voxel import MAX_SIDE
from amble.errors import InputError, concerning

STRUCTURE, STOP = "VXC/Structure", "Simulator/StopCondition"
GRAVITY, THERMAL = "Environment/Gravity", "Environment/Thermal"
SLOPE = f"{GRAVITY}/FloorSlope"
FLUID, DRAG = "Environment/FluidEnvironment", "Environment/AggregateDragCoefficient"
TEMP_PHASE, BASE_NAME = "MaterialTempPhase", "base.vxa"
BASE_TEMPERATURE = 25.0
MAX_MATERIALS, MAX_REPLACEMENTS = 255, 100


@dataclass(frozen=True, eq=False)
class Design:
    root: Element  # The VXA element, after any overlay.
    format: str
    palette: list[Element]
    grid: NDArray[np.int16]  # [x, y, z]: positions in the palette, from 1.

    @cached_property
    def _box(self) -> tuple[slice, ...]:
        crop = max(self.grid.shape) > MAX_SIDE and self.grid.any()
        return box_around(self.grid) if crop else (slice(None),)

    @property
    def cells(self) -> NDArray[np.int16]:
        """The grid, cropped to the body if it is too large for amble. Other arrays match this."""
        return self.grid[self._box]

    @cached_property
    def used(self) -> dict[int, Element]:
        return {int(n): self.palette[n - 1] for n in np.unique(self.cells) if n}

    def per_material(self, tag: str) -> dict[int, float]:
        return {n: number(material, f"Mechanical/{tag}") for n, material in self.used.items()}

    def per_voxel(self, tag: str) -> NDArray[np.float64]:
        table, values = np.zeros(len(self.palette) + 1), self.per_material(tag)
        table[list(values)] = list(values.values())
        return table[self.cells]

    def layer(self, name: str, inside: str = STRUCTURE) -> NDArray[np.float64] | None:
        """Per-voxel numbers, zero in empty cells."""
        holder = self.root.find(f"{inside}/{name}")
        if holder is None or not has(holder, "Layer") or not self.used:
            return None
        values = np.where(self.cells, read_layers(holder, self.grid.shape)[self._box], 0.0)
        if not np.isfinite(values).all():
            raise InputError(f"{name} holds a value that is not a finite number")
        return values

    def switch(self, block: str, name: str, without_block: bool = True) -> bool:
        return flag(self.root, f"{block}/{name}") if has(self.root, block) else without_block

    @property
    def voxel_size_m(self) -> float:
        return number(self.root, "VXC/Lattice/Lattice_Dim", 0.001)

    @property
    def period_s(self) -> float:
        return number(self.root, f"{THERMAL}/TempPeriod", 0.1)

    @property
    def gravity_m_s2(self) -> float:
        return number(self.root, f"{GRAVITY}/GravAcc", -9.81)

    @property
    def temp_amplitude(self) -> float:
        if text(self.root, f"{THERMAL}/TempAmplitude"):
            return number(self.root, f"{THERMAL}/TempAmplitude")
        base = number(self.root, f"{THERMAL}/TempBase", BASE_TEMPERATURE)
        return number(self.root, f"{THERMAL}/TempAmp", base) - base

    def figures(self) -> dict[str, Any]:
        root, figures = self.root, grid_figures(self.grid)
        stated = {
            "period_s": self.period_s,
            "temp_amplitude": self.temp_amplitude,
            "temp_enabled": self.switch(THERMAL, "TempEnabled"),
            "vary_temp_enabled": self.switch(THERMAL, "VaryTempEnabled", False),
            "gravity_m_s2": self.gravity_m_s2,
            "gravity_enabled": self.switch(GRAVITY, "GravEnabled"),
            "floor_enabled": self.switch(GRAVITY, "FloorEnabled"),
        }
        figures["voxel_size_m"] = self.voxel_size_m
        figures |= dict.fromkeys(stated) if self.format == "vxc" else stated
        for name, read, path in (
            ("fluid", flag, FLUID),
            ("drag_coefficient", number, DRAG),
            ("stop_type", integer, f"{STOP}/StopConditionType"),
            ("stop_value", number, f"{STOP}/StopConditionValue"),
            ("init_cm_time_s", number, f"{STOP}/InitCmTime"),
        ):
            figures |= {name: read(root, path)} if has(root, path) else {}
        figures |= {"encoding": coding_of(_structure(root)), "palette_size": len(self.palette)}
        for name, tag in (("cte_per_material", "CTE"), ("material_temp_phase_rad", TEMP_PHASE)):
            figures[name] = {str(n): value for n, value in self.per_material(tag).items()}
        for name, tag in (("phase_offset_cycles", "PhaseOffset"), ("stiffness_pa", "Stiffness")):
            if (layer := self.layer(tag)) is not None:
                values = layer[self.cells > 0]
                spread = {"min": values.min(), "max": values.max()}
                spread["mean"] = (values / len(values)).sum()
                figures[name] = {key: float(value) for key, value in spread.items()}
        return figures


def _structure(root: Element) -> Element:
    if (structure := root.find(STRUCTURE)) is None:
        raise InputError(f"no body: there is no {STRUCTURE}")
    return structure


def design_of(root: Element, format_name: str = "vxa") -> Design:
    structure, palette = _structure(root), root.findall("VXC/Palette/Material")
    if (version := root.findall("VXC")[0].get("Version", "0.94")) not in ("0.93", "0.94"):
        raise InputError(f"VXC version {version!r:.20} is not supported, only 0.93 and 0.94")
    if len(palette) > MAX_MATERIALS:
        raise InputError(f"the palette is over the limit of {MAX_MATERIALS} materials")
    shape = tuple(integer(structure, f"{axis}_Voxels", 1) for axis in "XYZ")
    require_grid(*shape)
    data = structure.find("Data")
    if data is None or not has(data, "Layer"):  # A base that leaves the body to its overlays.
        return Design(root, format_name, palette, np.zeros(shape, np.int16))
    cells = read_layers(data, shape, CODINGS[coding_of(structure)])
    if (stray := cells[~np.isin(cells, range(len(palette) + 1))]).size:
        raise InputError(f"a cell holds material {stray[0]:g}, but the palette has {len(palette)}")
    return Design(root, format_name, palette, cells.astype(np.int16))


def _overlaid(overlay: Element, path: Path) -> Element:
    if not (base := path.with_name(BASE_NAME)).is_file():
        raise InputError(f"a .vxd changes the {BASE_NAME} in its folder, and there is none")
    holder = Element("")
    with concerning(BASE_NAME):
        holder.append(read_xml(base))
    changes = [child for child in overlay if child.get("replace")]
    if len(changes) > MAX_REPLACEMENTS:
        raise InputError(f"over the limit of {MAX_REPLACEMENTS} replacements")
    for change in changes:
        node, names = holder, change.attrib["replace"].split(".", MAX_DEPTH)
        for name in names:
            found = next((child for child in node if child.tag == name), None)
            node = SubElement(node, name) if found is None else found
        node.attrib, node.text, node[:] = change.attrib, change.text, list(change)
    return holder[0]


def read_design(path: Path) -> Design:
    """The root element, not the suffix, tells the three formats apart."""
    root = read_xml(path)
    if root.tag == "VXD":
        return design_of(_overlaid(root, path), "vxd")
    if root.tag == "VXC":
        (whole := Element("VXA")).append(root)
        return design_of(whole, "vxc")
    if root.tag != "VXA":
        raise InputError(f"expected a VXA, VXC or VXD element, got {root.tag!r:.40}")
    return design_of(root)
