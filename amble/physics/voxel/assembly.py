"""From a creature and a world, in SI units, to the engine's constants in lattice units."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline, kernel
from amble.creatures.voxel import VoxelCreature
from amble.errors import InputError
from amble.physics.voxel import layout as at
from amble.physics.voxel.ground import FLAT, WATER, Ground, ground_of, height_at, touch_terrain
from amble.physics.voxel.layout import Indices, Table
from amble.physics.voxel.links import PLAIN, SHALLOW, VOXCAD
from amble.physics.voxel.model import Conditions, Spheres
from amble.physics.voxel.upkeep import TICKS_PER_CYCLE
from amble.worlds import World

MAX_STEPS_PER_CYCLE = 1_000_000

# Times are in units of 1 / sqrt(k / m) of the body's stiffest voxel.
_FINE_STEP = 0.1  # The longest step that is stable with full damping.
_STICKING_TIME = 0.2  # What Voxelyze's rule for sticking amounts to at its usual step.
_STEP_A_VOXEL = 0.0036  # Small bodies feel a long step more, and can afford a shorter one.
_USUAL_SHORTEST_EDGE = 0.85  # Links stiffen as they shorten, so more amplitude needs more steps.
_VOXCAD_SPIN_DAMPING = 10  # Times Voxelyze's.
_MAX_SPIN_DRAG = 0.5  # The share of its spin that a voxel may lose in a step under that.
_SPHERES = {"voxelyze": (1.25, 1, 1), "voxcad": (1.5, 0.5, 0)}
_STIFFNESS, _DENSITY, _PHASE, _AMPLITUDE, _MAX_SWELL, _MAX_SHRINK, _STATIC, _SLIDING = range(8)
_FOOTPRINT = np.array([(0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)]) / 2
Floats = NDArray[np.float64]
Neighbours = NDArray[np.int32]


class Accuracy(NamedTuple):
    """A setting of the engine."""

    step: float
    muscle_step: float  # The same for the stiffest muscle, whose damping a gait depends on.
    min_steps_per_cycle: int  # In soft worlds this, and not the stiffness, sets the step.
    inertia: float  # A voxel's, as a multiple of the true one.
    lag: float  # Of damping. A third doubles what a step can carry, and more would feed a quiver.
    shallow_bends: bool


QUICK = Accuracy(0.555, 0.36, min_steps_per_cycle=320, inertia=1.25, lag=1 / 3, shallow_bends=False)
PRECISE = Accuracy(_FINE_STEP, _FINE_STEP, 448, inertia=1.0, lag=0.0, shallow_bends=True)


class Assembly(NamedTuple):
    """A body at rest, ready for either device. Voxels are in the C order of its array."""

    cells: Indices  # (voxels, 3), from the corner of the box around the body.
    places: Table  # (voxels, 3)
    neighbours: Neighbours  # (voxels + 1, 6): ahead, then behind. The last row stands for none.
    mass: Floats
    constants: Table  # (voxels, CONSTANTS)
    conditions: Conditions
    steps_per_tick: int

    def row(self, row: int) -> Table:
        """The constants that go to that row of the table."""
        return self.constants[:, row - at.FIRST_CONSTANT]

    @property
    def centre(self) -> Floats:
        return np.asarray(self.mass @ self.places / self.mass.sum())


@kernel
def _survey(materials: NDArray[np.int8], grid: Floats) -> tuple[Indices, Table, Neighbours, Floats]:
    """Each voxel's cell, place, neighbours and properties."""
    size_x, size_y, size_z = materials.shape
    number, count = np.empty((size_x, size_y, size_z), np.int32), 0
    cells = np.empty((materials.size, 3), np.int64)
    for x in range(size_x):
        for y in range(size_y):
            for z in range(size_z):
                number[x, y, z] = count if materials[x, y, z] else -1
                cells[count, 0], cells[count, 1], cells[count, 2] = x, y, z
                count += materials[x, y, z] != 0
    neighbours, given = np.full((count + 1, 6), count, np.int32), np.empty((count, len(grid)))
    for i in range(count):
        x, y, z = cells[i, 0], cells[i, 1], cells[i, 2]
        for name in range(len(grid)):
            given[i, name] = grid[name, x, y, z]
        for axis in range(3):
            if cells[i, axis]:
                near = number[x - (axis == 0), y - (axis == 1), z - (axis == 2)]
                if near >= 0:
                    neighbours[near, axis], neighbours[i, 3 + axis] = i, near
    places = np.empty((count, 3), np.float32)
    for axis in range(3):
        low = high = cells[0, axis]
        for i in range(count):
            low, high = min(low, cells[i, axis]), max(high, cells[i, axis])
        for i in range(count):
            cells[i, axis] -= low
            places[i, axis] = cells[i, axis] + 0.5 - (axis < 2) * (high - low + 1) / 2
    return cells[:count], places, neighbours, given


@inline
def _harmonic_mean(a: float, b: float) -> float:
    return 2 / (1 / a + 1 / b)


@kernel
def _scales(given: Floats, neighbours: Neighbours) -> tuple[float, float, float, float]:
    """The mean density; the greatest squared speed of sound, and that at a muscle; the greatest
    amplitude.
    """
    density = sound = muscle_sound = amplitude = 0.0
    for i in range(len(given)):
        density += given[i, _DENSITY]
        own = given[i, _STIFFNESS] / given[i, _DENSITY]
        for side in range(6):
            far = neighbours[i, side]
            if far < len(given):
                modulus = _harmonic_mean(given[i, _STIFFNESS], given[far, _STIFFNESS])
                own = max(own, modulus / min(given[i, _DENSITY], given[far, _DENSITY]))
        sound, amplitude = max(sound, own), max(amplitude, given[i, _AMPLITUDE])
        if given[i, _AMPLITUDE]:
            muscle_sound = max(muscle_sound, own)
    return density / len(given), sound, muscle_sound, amplitude


@inline
def _put(constants: Table, voxel: int, row: int, value: float) -> None:
    constants[voxel, row - at.FIRST_CONSTANT] = value


@kernel
def _constants(
    given: Floats,
    neighbours: Neighbours,
    mass: Floats,
    per_pascal: float,
    global_damping: float,
    link_damping: float,
    contact_damping: float,
    lag: float,
) -> Table:
    most_floor = 2.0 if lag else 0.4  # With a lag it is half implicit, and so stable.
    out = np.zeros((len(given), at.CONSTANTS), np.float32)
    for i in range(len(given)):
        stiffness, amplitude = given[i, _STIFFNESS] * per_pascal, given[i, _AMPLITUDE]
        floor_damping = 2 * contact_damping * math.sqrt(mass[i] * stiffness)
        _put(out, i, at.PER_MASS, 1 / mass[i])
        _put(out, i, at.DRAG, 2 * global_damping * math.sqrt(stiffness / mass[i]))
        _put(out, i, at.CONTACT_STIFFNESS, 2 * stiffness)
        _put(out, i, at.CONTACT_DAMPING, min(floor_damping, most_floor * mass[i]))
        _put(out, i, at.STATIC_FRICTION, given[i, _STATIC])
        _put(out, i, at.SLIDING_FRICTION, given[i, _SLIDING])
        _put(out, i, at.AMPLITUDE, amplitude)
        _put(out, i, at.PHASE_COS, math.cos(2 * math.pi * given[i, _PHASE]))
        _put(out, i, at.PHASE_SIN, math.sin(2 * math.pi * given[i, _PHASE]))
        _put(out, i, at.LEAST_DRIVE, -min(given[i, _MAX_SHRINK] / max(amplitude, 1e-30), 1))
        _put(out, i, at.MOST_DRIVE, min(given[i, _MAX_SWELL] / max(amplitude, 1e-30), 1))
        for axis in range(3):
            far = neighbours[i, axis]
            if far < len(given):
                link = _harmonic_mean(stiffness, given[far, _STIFFNESS] * per_pascal)
                damping = link_damping * math.sqrt(_harmonic_mean(mass[i], mass[far]) * link)
                # A step is stable while 12 k + 24 c (1 - lag) < 4 m, and damping a swollen link's
                # spin takes a sixth more. Only a quick step gets here.
                most = (3.9 * min(mass[i], mass[far]) - 12 * link) / (28 * (1 - lag))
                _put(out, i, at.LINK_STIFFNESS + axis, link / 2)
                _put(out, i, at.LINK_DAMPING + axis, 2 * min(damping / (1 + lag), most) / link)
    return out


def _steps_per_tick(
    radians_a_cycle: float,
    muscle_share: float,
    voxels: int,
    amplitude: float,
    longest: float,
    accuracy: Accuracy,
) -> int:
    """`muscle_share` is the stiffest muscle's frequency over the stiffest voxel's."""
    step = min(accuracy.step, max(_STEP_A_VOXEL * voxels, _FINE_STEP))
    step = min(step, accuracy.muscle_step / muscle_share) if muscle_share else step
    step *= min(1, (1 - amplitude) / _USUAL_SHORTEST_EDGE)
    steps = max(radians_a_cycle / min(step, longest), accuracy.min_steps_per_cycle)
    if steps > MAX_STEPS_PER_CYCLE:
        raise InputError(
            f"too stiff to simulate: {steps:.2g} steps a cycle is over the limit of "
            f"{MAX_STEPS_PER_CYCLE:,}; lower the modulus or period, or raise the density or size"
        )
    return math.ceil(steps / TICKS_PER_CYCLE)


def _lift(ground: Ground, places: Table) -> float:
    """How far up a body must go to stand on the terrain."""
    x, y = (places[:, None, :2] + _FOOTPRINT).T
    lift = float(np.max(height_at(ground, x, y) + 0.5 - places[:, 2]))
    for _ in range(3):  # The ground is felt by the sphere in each cube, which may now be clear.
        lift -= touch_terrain(ground, (x[0], y[0], places[:, 2] + lift))[0].min() - 0.5
    return lift


def assemble(
    creature: VoxelCreature, world: World, accuracy: Accuracy, on_land: bool = True
) -> Assembly:
    """The body is centred on the origin, and on land it stands `drop_height` over the ground."""
    cells, places, neighbours, given = _survey(creature.materials, creature.property_grid(world))
    density, sound, muscle_sound, amplitude = _scales(given, neighbours)
    edge, ground = world.voxel_size, ground_of(world, on_land)
    fastest = math.sqrt(sound) / edge
    spin_drag, laws = math.sqrt(6) / accuracy.inertia, SHALLOW if accuracy.shallow_bends else PLAIN
    longest = math.inf
    if world.model == "voxcad":
        spin_drag, laws = spin_drag * _VOXCAD_SPIN_DAMPING, VOXCAD
        longest = _MAX_SPIN_DRAG / (2 * world.global_damping * spin_drag + 1e-9)
    share = math.sqrt(muscle_sound / sound)
    steps = _steps_per_tick(fastest * world.period, share, len(cells), amplitude, longest, accuracy)
    dt, mass = world.period / (steps * TICKS_PER_CYCLE), given[:, _DENSITY] / density
    dampings = world.global_damping, world.link_damping, world.contact_damping, accuracy.lag
    constants = _constants(given, neighbours, mass, dt**2 / (density * edge**2), *dampings)
    if ground.kind not in (FLAT, WATER):
        places[:, 2] += _lift(ground, places)
    if on_land and world.drop_height:
        places[:, 2] += world.drop_height / edge

    single = np.float32
    # One edge a step is a blow-up already, and more may not fit in float32.
    fall = min(world.gravity * dt**2 / edge, 1) * on_land
    radius, stiffness, damping = _SPHERES[world.model]
    conditions = Conditions(
        gravity=(single(0), single(0), single(-fall)),
        ground=ground,
        water_drag=single(world.water_drag / density),
        sticking_steps=single(_STICKING_TIME / (fastest * dt)),
        spin_per_torque=single(6 / accuracy.inertia / 4),
        spin_drag=single(spin_drag),
        lag=single(accuracy.lag),
        laws=laws,
        untwist=single(world.poissons_ratio / (1 + world.poissons_ratio)),
        spheres=Spheres(single(radius), single(stiffness), single(damping / (1 + accuracy.lag))),
    )
    return Assembly(cells, places, neighbours, mass, constants, conditions, steps)
