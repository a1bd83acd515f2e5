"""The GPU's episode loop: the CPU's stages, shared among a block's threads with barriers between.

A body that fits stays in shared memory for its whole trial. No result depends on how many
threads a block has, or on the other bodies in the launch.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numba import cuda, float32, float64
from numpy.typing import NDArray

from amble.geometry import Vector
from amble.physics.circuit import fire
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import HALF, ZERO
from amble.physics.voxel.gpu import batch as of
from amble.physics.voxel.gpu import contacts
from amble.physics.voxel.gpu.batch import (
    Batch,
    Brains,
    conditions_in,
    nerves_in,
    part,
    table_in,
)
from amble.physics.voxel.layout import Indices, Table, unsigned
from amble.physics.voxel.links import PLAIN
from amble.physics.voxel.model import Spheres
from amble.physics.voxel.motion import rescale_turn
from amble.physics.voxel.nerves import feel, pull, read_sensor
from amble.physics.voxel.step import load_links, move
from amble.physics.voxel.upkeep import (
    MAX_STEPS_PER_SEARCH,
    aim_muscles,
    clearance,
    examine,
    recentring,
    record_voxel,
)

MAX_THREADS = 768
_SUMS = 32  # Partial sums for the centre of mass: a fixed number, so that it rounds alike.
_MASS, _LEAST, _FAULTS, _SUM_COLUMNS = 3, 4, 5, 6
_SUMS_SHAPE = _SUMS + 1, _SUM_COLUMNS
STATIC_SHARED_BYTES = 8 * (_SUMS + 1) * _SUM_COLUMNS
Floats = NDArray[np.float64]

device: Any = cuda.jit(device=True, fastmath=True)


class Workspace(NamedTuple):
    """Memory on the device. Each body has its part."""

    hot: Table  # Used only by bodies too large for shared memory.
    cold: Table
    partners: contacts.Partners
    centres: Floats
    frames: Table  # (rows, FRAME_FIELDS)
    ticks_done: Indices


@device
def _share(count: int) -> Iterable[int]:
    return range(cuda.threadIdx.x, count, cuda.blockDim.x)


@device
def _lay_out(table: Table, cold: Table, places: Table, constants: Table) -> None:
    """The column after the last voxel's stands for every missing neighbour."""
    for voxel in _share(len(places) + 1):
        for row in range(of.HOT_PITCH):
            table[row, voxel] = 0
        table[at.TURN_W, voxel], table[at.RADIUS, voxel] = 1, HALF
    for voxel in _share(len(places)):
        for axis in range(3):
            table[at.POSITION + axis, voxel] = places[voxel, axis]
        for row in range(at.FIRST_CONSTANT, at.HOT_ROWS):
            table[row, voxel] = constants[voxel, row - at.FIRST_CONSTANT]
        for row in range(at.HOT_ROWS, at.ROWS):
            given = row - at.FIRST_CONSTANT < at.CONSTANTS
            cold[row, voxel] = constants[voxel, row - at.FIRST_CONSTANT] if given else ZERO
    cuda.syncthreads()


@device
def _sum_up(table: Table, cold: Table, mass: Floats, sums: Floats) -> None:
    """Into the last row of `sums`. Each voxel's faults wait in its OWN row."""
    cuda.syncthreads()
    for lane in _share(_SUMS):
        x = y = z = total = faults = 0.0
        least = np.inf
        for voxel in range(lane, len(mass), _SUMS):
            x += mass[voxel] * table[at.POSITION, voxel]
            y += mass[voxel] * table[at.POSITION + 1, voxel]
            z += mass[voxel] * table[at.POSITION + 2, voxel]
            total, faults = total + mass[voxel], faults + table[at.OWN, voxel]
            least = min(least, clearance(table, cold, voxel))
        sums[lane, 0], sums[lane, 1], sums[lane, 2] = x, y, z
        sums[lane, _MASS], sums[lane, _LEAST], sums[lane, _FAULTS] = total, least, faults
    cuda.syncthreads()
    for column in _share(_SUM_COLUMNS):
        whole = sums[0, column]
        for lane in range(1, _SUMS):
            whole = (
                min(whole, sums[lane, column]) if column == _LEAST else whole + sums[lane, column]
            )
        sums[_SUMS, column] = whole
    cuda.syncthreads()


@device
def _drive_muscles(
    table: Table, cold: Table, brains: Brains, own: Indices, centre: Vector, active_ticks: int
) -> None:
    nerves = nerves_in(brains, own[of.BRAIN], own[of.BRAIN_STEPS])
    circuit, link_starts = nerves.circuit, part(brains.link_starts, own[of.BRAIN])
    for region in _share(len(nerves.regions)):
        feel(table, cold, nerves, region)
    cuda.syncthreads()
    for sensor in _share(len(circuit.sensors)):
        read_sensor(nerves, sensor, centre, active_ticks)
    cuda.syncthreads()
    for _ in range(circuit.steps):
        for port in _share(len(circuit.inputs)):
            total = 0.0
            for link in range(link_starts[port], link_starts[port + 1]):
                total += circuit.weights[link] * circuit.signals[circuit.links[link, 0]]
            circuit.inputs[port] = total
        cuda.syncthreads()
        for neuron in _share(len(circuit.functions)):
            fire(circuit, neuron)
        cuda.syncthreads()
    for effector in _share(len(circuit.effectors)):
        pull(cold, nerves, effector)
    cuda.syncthreads()


@device
def _search(
    table: Table, spheres: Spheres, batch: Batch, partners: contacts.Partners, steps: int
) -> None:
    body = cuda.blockIdx.x
    outer, kin, band = (
        part(batch.outer, body),
        part(batch.kin, body),
        batch.counts[body, of.KIN_BAND],
    )
    for i in _share(len(outer)):
        contacts.place_point(table, spheres, outer, i, steps)
    cuda.syncthreads()
    for job in _share(3 * ((len(outer) + of.GROUP - 1) // of.GROUP)):
        contacts.bound_group(table, len(outer), job // 3, job % 3)
    cuda.syncthreads()
    for i in _share(len(outer)):
        own = kin[i * band : (i + 1) * band]
        contacts.find_partners(table, spheres, outer, own, partners, i, steps)
    cuda.syncthreads()
    for i in _share(len(outer)):
        contacts.clear_scratch(table, i)
    cuda.syncthreads()


@device
def _run_tick(
    table: Table, cold: Table, batch: Batch, partners: contacts.Partners, origin: Vector
) -> None:
    body = cuda.blockIdx.x
    links, shared = part(batch.neighbours, body), conditions_in(batch, body)
    steps, voxels, ground = batch.counts[body, of.STEPS], len(links) - 1, shared.ground.kind
    searches = (steps + MAX_STEPS_PER_SEARCH - 1) // MAX_STEPS_PER_SEARCH
    for search in range(searches):
        start, stop = steps * search // searches, steps * (search + 1) // searches
        _search(table, shared.spheres, batch, partners, stop - start)
        for step in range(start, stop):
            for i in _share(voxels):
                voxel = unsigned(i)
                far = links[voxel, 0], links[voxel, 1], links[voxel, 2]
                if shared.laws == PLAIN:  # A copy for the usual case, as on a CPU.
                    load_links(table, voxel, far, voxel, PLAIN, shared.untwist)
                else:
                    load_links(table, voxel, far, voxel, shared.laws, shared.untwist)
                contacts.feel_partners(table, cold, shared.spheres, partners, voxel)
            cuda.syncthreads()
            for i in _share(voxels):
                voxel = unsigned(i)
                near = links[voxel, 3], links[voxel, 4], links[voxel, 5]
                move(table, cold, voxel, near, voxel, np.float32(step), shared, ground, origin)
                if step == stop - 1:
                    rescale_turn(table, voxel)
            cuda.syncthreads()


@device
def _run_trial(hot: Table, batch: Batch, brains: Brains, work: Workspace) -> None:
    body, sums = cuda.blockIdx.x, cuda.shared.array(_SUMS_SHAPE, float64)
    own, mass, links = batch.counts[body], part(batch.mass, body), part(batch.neighbours, body)
    first, voxels = batch.mass.starts[body], len(mass)
    table = table_in(hot, of.HOT_PITCH, voxels + 1)
    cold = table_in(work.cold[first * of.COLD_PITCH :], of.COLD_PITCH, voxels)
    _lay_out(table, cold, part(batch.places, body), part(batch.constants, body))
    origin, ground = (ZERO, ZERO, ZERO), conditions_in(batch, body).ground
    for tick in range(own[of.TICKS] + 1):
        for voxel in _share(voxels):
            far = links[voxel, 0], links[voxel, 1], links[voxel, 2]
            table[at.OWN, voxel] = examine(table, cold, voxel, far, ground, origin)
        _sum_up(table, cold, mass, sums)
        if tick and sums[_SUMS, _FAULTS]:
            return
        per_mass = 1 / sums[_SUMS, _MASS]
        x, y, z = sums[_SUMS, 0] * per_mass, sums[_SUMS, 1] * per_mass, sums[_SUMS, 2] * per_mass
        centre = x + origin[0], y + origin[1], z
        if cuda.threadIdx.x == 0:
            row = work.centres[own[of.FIRST_ROW] + tick]
            row[0], row[1], row[2], row[3] = centre[0], centre[1], z, sums[_SUMS, _LEAST]
            work.ticks_done[body] = tick
        back_x, back_y = recentring(x), recentring(y)
        for voxel in _share(voxels):
            if tick >= own[of.FIRST_FRAME]:
                frame = own[of.FIRST_FRAME_ROW] + (tick - own[of.FIRST_FRAME]) * voxels
                record_voxel(table, cold, voxel, origin, work.frames[frame + voxel])
            table[at.POSITION, voxel] -= back_x
            table[at.POSITION + 1, voxel] -= back_y
        origin = origin[0] + back_x, origin[1] + back_y, ZERO
        if tick == own[of.TICKS]:
            return
        active_ticks = tick - own[of.SETTLE_TICKS]
        if active_ticks >= 0:
            if own[of.BRAIN_STEPS]:
                _drive_muscles(table, cold, brains, own, centre, active_ticks)
            for voxel in _share(voxels):
                aim_muscles(table, cold, voxel, active_ticks, own[of.STEPS])
        cuda.syncthreads()
        _run_tick(table, cold, batch, work.partners[first:], origin)


def on_chip(batch: Batch, brains: Brains, work: Workspace) -> None:
    _run_trial(cuda.shared.array(0, float32), batch, brains, work)


def off_chip(batch: Batch, brains: Brains, work: Workspace) -> None:
    start = batch.neighbours.starts[cuda.blockIdx.x] * of.HOT_PITCH
    _run_trial(work.hot[start:], batch, brains, work)
