"""A voxel creature: an array of materials, and optional per-voxel properties."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from amble.creatures.brains import Brain
from amble.errors import InputError
from amble.plugins import name_of
from amble.settings import validated
from amble.worlds import MAX_AMPLITUDE, World, WorldLike, get_world

MAX_SIDE = 64
PROPERTY_RANGES = {
    "stiffness": (1e-3, 1e15),
    "density": (1e-3, 1e15),
    "phase": (-1e6, 1e6),
    "amplitude": (0.0, MAX_AMPLITUDE),
    "max_swell": (0.0, MAX_AMPLITUDE),
    "max_shrink": (0.0, MAX_AMPLITUDE),
    "static_friction": (0.0, 1000.0),
    "sliding_friction": (0.0, 1000.0),
}
_FACES = ndimage.generate_binary_structure(3, 1)


class Material(IntEnum):
    EMPTY = 0
    SOFT = 1
    HARD = 2
    MUSCLE = 3
    COUNTER_MUSCLE = 4


# Red, green and blue from 0 to 1, in the hues of Cheney et al. 2013.
COLOURS = {
    Material.SOFT: (0.47, 0.80, 0.95),
    Material.HARD: (0.17, 0.29, 0.72),
    Material.MUSCLE: (0.30, 0.76, 0.33),
    Material.COUNTER_MUSCLE: (0.93, 0.27, 0.22),
}


@dataclass(frozen=True, eq=False, init=False)
class VoxelCreature:
    """A body as an integer array `[x, y, z]` of `Material` codes, z up.

    Each property is a number or an array of the body's shape; left out, it follows from the
    materials and the world. `stiffness` is in Pa, `density` in kg/m^3, `phase` in cycles (added
    to a counter-phase muscle's half cycle), and `amplitude` is the share of its edge by which a
    muscle swells. `max_swell` and `max_shrink`, also shares of the edge, cut the peaks off that
    wave. `static_friction` and `sliding_friction` act on the ground. `world` and `task` apply
    where no other is named. With no `brain`, each muscle follows its sine wave.
    """

    materials: NDArray[np.int8]
    properties: dict[str, NDArray[np.float64]]
    world: World | None
    task: str | None  # None is walking.
    brain: Brain | None

    def __init__(
        self,
        materials: ArrayLike,
        *,
        stiffness: ArrayLike | None = None,
        density: ArrayLike | None = None,
        phase: ArrayLike | None = None,
        amplitude: ArrayLike | None = None,
        max_swell: ArrayLike | None = None,
        max_shrink: ArrayLike | None = None,
        static_friction: ArrayLike | None = None,
        sliding_friction: ArrayLike | None = None,
        world: WorldLike | None = None,
        task: str | None = None,
        brain: Brain | Mapping[str, Any] | None = None,
    ) -> None:
        body = _checked_materials(materials)
        wave, friction = (
            (phase, amplitude, max_swell, max_shrink),
            (static_friction, sliding_friction),
        )
        given = zip(PROPERTY_RANGES, (stiffness, density, *wave, *friction), strict=True)
        properties = {
            name: _checked_property(name, value, body) for name, value in given if value is not None
        }
        own_world = None if world is None else get_world(world)
        name = "walk" if task is None else name_of(validated(str, task, "task"))
        vars(self).update(materials=body, properties=properties, world=own_world)
        vars(self).update(task=None if name == "walk" else name)
        vars(self).update(brain=None if brain is None else self._fitted(Brain.of(brain)))

    @property
    def filled(self) -> NDArray[np.bool_]:
        return self.materials > Material.EMPTY

    @property
    def muscles(self) -> NDArray[np.bool_]:
        return self.materials >= Material.MUSCLE

    @property
    def extent(self) -> NDArray[np.int64]:
        """Voxels along each side of the box around the body."""
        cells = np.argwhere(self.materials)
        return np.asarray(np.ptp(cells, axis=0) + 1 if len(cells) else (0, 0, 0))

    @property
    def fault(self) -> str | None:
        """Why it cannot be put to a task."""
        if (pieces := self.pieces()) != 1:
            return "disconnected" if pieces else "empty"
        return None if self.muscles.any() else "no_muscle"

    def replace(self, **changes: Any) -> "VoxelCreature":
        """A checked copy, with some of the arguments that made it changed."""
        own: dict[str, Any] = {
            key: vars(self)[key] for key in ("materials", "world", "task", "brain")
        }
        return VoxelCreature(**{**own, **self.properties, **changes})

    def in_world(self, world: World, task: str | None = None) -> "VoxelCreature":
        return self.replace(world=world, task=task or self.task)

    def with_brain(self, brain: Brain | None) -> "VoxelCreature":
        return self.replace(brain=brain)

    def region_of(self, regions: int) -> NDArray[np.int64]:
        """Each voxel's region, in C order, when the body's box is cut in `regions` along a side."""
        cells = np.argwhere(self.materials)
        cells -= cells.min(axis=0, initial=MAX_SIDE)
        cut = (2 * cells + 1) * regions // (2 * cells.max(axis=0, initial=0) + 2)
        return np.asarray(cut @ (regions**2, regions, 1))

    def _fitted(self, brain: Brain) -> Brain:
        held = set(self.region_of(brain.regions).tolist())
        for sense, site, channel in brain.sensors:
            felt = sense in ("contact", "height") and site in held and channel == 0
            if not (felt or channel < {"clock": 2, "light": 3}.get(sense, 0)):
                raise InputError(f"this body has no {sense} sensor {channel} in region {site}")
        for site, channel, _ in brain.effectors:
            if site not in held or channel:
                raise InputError(f"this body has no muscle {channel} in region {site}")
        return brain

    def property_grid(self, world: World) -> NDArray[np.float64]:
        """(properties, x, y, z), in the order of `PROPERTY_RANGES`, as they are in `world`."""
        grid = _by_material(world).take(self.materials, axis=1)
        for name, values in self.properties.items():
            row = grid[list(PROPERTY_RANGES).index(name)]
            row[:] = row + values if name == "phase" else values
            row *= self.muscles if name == "amplitude" else 1
        return grid

    def resolved(self, world: World) -> dict[str, NDArray[np.float64]]:
        """Every property for every cell, with the world's values where none was given."""
        return dict(zip(PROPERTY_RANGES, self.property_grid(world), strict=True))

    def pieces(self) -> int:
        """How many parts the body has, counting voxels that share a face as joined."""
        return int(ndimage.label(self.materials, _FACES)[1])


@lru_cache(maxsize=16)
def _by_material(world: World) -> NDArray[np.float64]:
    def properties(material: Material) -> tuple[float, ...]:
        modulus = world.hard_modulus if material == Material.HARD else world.soft_modulus
        phase = 0.5 * (material == Material.COUNTER_MUSCLE)
        wave = phase, world.amplitude * (material >= Material.MUSCLE), MAX_AMPLITUDE, MAX_AMPLITUDE
        return modulus, world.density, *wave, world.static_friction, world.sliding_friction

    return np.transpose([properties(material) for material in Material]).copy()


@lru_cache(maxsize=8)
def _from_centre(shape: tuple[int, ...]) -> NDArray[np.int64]:
    """Each cell's squared distance, in half edges."""
    return np.asarray(np.square(2 * np.indices(shape).T + 1 - shape).sum(axis=-1).T.ravel())


def central_piece(materials: NDArray[np.int8]) -> NDArray[np.int8]:
    """Keep the piece nearest the centre of the grid; of equally near pieces, the largest."""
    labels, pieces = ndimage.label(materials, _FACES)
    if pieces < 2:
        return materials
    cells = np.flatnonzero(materials != 0)
    owners, distance = labels.take(cells), _from_centre(materials.shape)[cells]
    nearest = owners[distance == distance.min()]
    kept = nearest[np.bincount(owners)[nearest].argmax()]
    return np.asarray(materials * (labels == kept), np.int8)


def _numbers(name: str, value: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError(f"{name} must be a regular array, with rows of equal length") from None
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} must be an array of numbers, got {value!r:.60}")
    return array


def _checked_materials(materials: ArrayLike) -> NDArray[np.int8]:
    array = _numbers("a body", materials)
    if array.ndim != 3:
        raise InputError(f"a body is a 3D array [x, y, z], got shape {array.shape}")
    if max(array.shape) > MAX_SIDE:
        raise InputError(
            f"a body of shape {array.shape} is too large: the limit is {MAX_SIDE} voxels a side"
        )
    known = (array >= 0) & (array < len(Material))
    if array.dtype.kind == "f":
        known &= array == np.floor(array)
    if not known.all():
        raise InputError(
            f"a body holds {array[~known][0]}, which is no material: "
            "0 empty, 1 soft, 2 hard, 3 muscle, 4 counter-phase muscle"
        )
    body = array.astype(np.int8, order="C")
    body.flags.writeable = False
    return body


def _checked_property(name: str, value: ArrayLike, body: NDArray[np.int8]) -> NDArray[np.float64]:
    array = _numbers(name, value)
    if array.shape not in ((), body.shape):
        raise InputError(f"{name} has shape {array.shape}, but the body has {body.shape}")
    array = np.where(body != Material.EMPTY, array.astype(np.float64), 0.0)
    low, high = PROPERTY_RANGES[name]
    wrong = (body != Material.EMPTY) & ~((array >= low) & (array <= high))
    if wrong.any():
        raise InputError(f"{name} must be from {low:g} to {high:g}, got {array[wrong][0]:g}")
    array.flags.writeable = False
    return array
