"""What an evolved voxel body is made of: its materials, and each voxel's other properties."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from amble.creatures.voxel import PROPERTY_RANGES, Material, VoxelCreature
from amble.worlds import World

EVOLVABLE = ("phase", "stiffness")
LEVELS = 256  # A property takes one of so many values, so that every encoding can hold it exactly.
# The order in which Cheney et al. 2013 add them, and what stands in for each until then.
MATERIAL_ORDER = (Material.MUSCLE, Material.SOFT, Material.COUNTER_MUSCLE, Material.HARD)
_STAND_INS = {
    Material.HARD: Material.SOFT,
    Material.COUNTER_MUSCLE: Material.MUSCLE,
    Material.SOFT: Material.MUSCLE,
}


class Tissue:
    """The first so many `materials` may be used, and the `evolved` properties have genes.

    `start` is a body on the run's grid. Its properties pass to the bodies that descend from it.
    """

    def __init__(
        self,
        world: World | None = None,
        materials: int = len(MATERIAL_ORDER),
        evolved: Collection[str] = (),
        start: VoxelCreature | None = None,
    ) -> None:
        self.world, self.evolved, self.start = world or World(), tuple(evolved), start
        self.allowed = np.array(sorted(MATERIAL_ORDER[:materials]), np.int8)
        self._stand_ins = [(m, s) for m, s in _STAND_INS.items() if m in MATERIAL_ORDER[materials:]]

    def restricted(self, body: NDArray[Any]) -> NDArray[Any]:
        """With the nearest allowed material in place of any other."""
        for material, stand_in in self._stand_ins:
            body = np.where(body == material, np.int8(stand_in), body)
        return body

    @cached_property
    def _values(self) -> dict[str, NDArray[np.float64]]:
        stiffness = np.geomspace(self.world.soft_modulus, self.world.hard_modulus, LEVELS)
        return {"phase": np.arange(LEVELS) / LEVELS - 0.5, "stiffness": stiffness}

    def _level(self, name: str, values: NDArray[np.float64]) -> NDArray[np.uint8]:
        if name == "phase":
            return np.asarray(np.rint((values + 0.5) * LEVELS) % LEVELS, np.uint8)
        soft, span = self.world.soft_modulus, self.world.hard_modulus / self.world.soft_modulus
        share = np.log(np.where(values, values, soft) / soft) / (np.log(span) or np.inf)
        return np.asarray(np.rint(share.clip(0, 1) * (LEVELS - 1)), np.uint8)

    def _as_given(self, body: VoxelCreature, name: str) -> NDArray[np.float64]:
        """What `body` would be given to be as it is. A given phase adds to the material's."""
        if name == "phase":
            return body.properties.get(name, np.zeros(body.materials.shape))
        return np.asarray(body.property_grid(self.world)[list(PROPERTY_RANGES).index(name)])

    def levels_of(self, body: VoxelCreature) -> NDArray[np.uint8]:
        """`[x, y, z, evolved property]`: the nearest to those of `body`."""
        levels = np.zeros((*body.materials.shape, len(self.evolved)), np.uint8)
        for number, name in enumerate(self.evolved):
            levels[..., number] = self._level(name, self._as_given(body, name))
        return levels

    @cached_property
    def _heritage(self) -> dict[str, NDArray[np.float64]]:
        """`[material, x, y, z]`: as in the start's nearest voxel of that material, or the world."""
        if (start := self.start) is None:
            return {}
        shape, names = start.materials.shape, dict.fromkeys([*start.properties, *self.evolved])
        tables = {name: np.zeros((len(Material), *shape)) for name in names}
        for material in MATERIAL_ORDER:
            held = material in start.materials
            source = start if held else VoxelCreature(np.full(shape, material))
            _, nearest = ndimage.distance_transform_edt(
                source.materials != material, return_indices=True
            )
            for name, table in tables.items():
                table[material] = self._as_given(source, name)[tuple(nearest)]
        return tables

    def creature(self, body: NDArray[Any], levels: NDArray[Any] | None = None) -> VoxelCreature:
        """`levels` is as `levels_of` gives it."""
        properties: dict[str, Any] = {
            name: np.take_along_axis(table, body[None], axis=0)[0]
            for name, table in self._heritage.items()
        }
        for number, name in enumerate(self.evolved if levels is not None else ()):
            level = np.asarray(levels)[..., number]
            values = self._values[name][level]
            if name in properties:  # The start's own value stands until its gene changes.
                unchanged = level == self._level(name, properties[name])
                values = np.where(unchanged, properties[name], values)
            # Only a muscle's phase has any effect, so only that makes a body new.
            properties[name] = (
                np.where(body >= Material.MUSCLE, values, 0) if name == "phase" else values
            )
        return VoxelCreature(body, **properties)
