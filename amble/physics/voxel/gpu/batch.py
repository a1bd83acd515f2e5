"""Many bodies laid end to end in a few arrays, and the views of one that its threads take."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import cuda, types
from numba.extending import intrinsic, overload
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

from amble.compiled import inline
from amble.physics.circuit import NO_BRAIN, Circuit, circuit_of
from amble.physics.voxel import layout as at
from amble.physics.voxel.algebra import ZERO
from amble.physics.voxel.assembly import Assembly
from amble.physics.voxel.ground import Ground
from amble.physics.voxel.kinship import Kin
from amble.physics.voxel.layout import Indices, Table
from amble.physics.voxel.model import Conditions, Spheres
from amble.physics.voxel.nerves import Nerves

PARTNERS = at.HOT_ROWS  # One more row of the hot table: how many voxels each may soon touch.
HOT_PITCH = at.HOT_ROWS + 1 | 1  # Odd, so that neighbouring threads read different banks.
COLD_PITCH = at.ROWS - at.HOT_ROWS
# The columns of `Batch.counts`.
STEPS, SETTLE_TICKS, TICKS, FIRST_FRAME, KIN_BAND, GROUND, LAWS, BRAIN_STEPS = range(8)
FIRST_ROW, FIRST_FRAME_ROW, BRAIN = range(8, 11)
GROUP = 16  # Surface voxels that share a box in the search for collisions.


class Ragged(NamedTuple):
    """An array for each body, joined along the first axis."""

    values: NDArray[Any]
    starts: Indices


class Entry(NamedTuple):
    """One body's trial."""

    body: Assembly
    outer: Indices
    kin: Kin
    nerves: Nerves | None
    settle_ticks: int
    ticks: int
    first_frame: int  # The first tick whose voxels are recorded; past `ticks` for none.

    @property
    def frame_rows(self) -> int:
        return max(self.ticks + 1 - self.first_frame, 0) * len(self.body.mass)


class Brains(NamedTuple):
    """The arrays of `Circuit`, then of `Nerves`, with each circuit's links in order of input."""

    sensors: Ragged
    effectors: Ragged
    functions: Ragged
    links: Ragged
    weights: Ragged
    signals: Ragged
    inputs: Ragged
    memory: Ragged
    columns: Ragged
    starts: Ragged
    gains: Ragged
    regions: Ragged
    light: Ragged
    link_starts: Ragged
    step_cycles: NDArray[np.float64]


class Batch(NamedTuple):
    counts: Indices  # (bodies, 11)
    numbers: Table  # (bodies, 12): the real numbers of `Conditions`.
    places: Ragged
    constants: Ragged
    mass: Ragged
    neighbours: Ragged
    outer: Ragged
    kin: Ragged


def _ragged(arrays: Sequence[NDArray[Any]]) -> Ragged:
    return Ragged(np.concatenate(arrays), np.cumsum([0, *map(len, arrays)]))


def _by_input(nerves: Nerves) -> tuple[NDArray[Any], ...]:
    """A thread gathers an input's links, in the order that a CPU adds them."""
    circuit = nerves.circuit
    order = np.argsort(circuit.links[:, 1], kind="stable")
    circuit = circuit._replace(links=circuit.links[order], weights=circuit.weights[order])
    link_starts = np.searchsorted(circuit.links[:, 1], np.arange(len(circuit.inputs) + 1))
    return (*circuit[:-2], *nerves[1:], link_starts)


def _no_nerves() -> Nerves:
    """One kernel serves bodies with and without brains, so it always takes these types."""
    none, circuit = np.zeros(1, np.int64), circuit_of(NO_BRAIN, 1, precise=False)
    return Nerves(circuit, none, none, np.zeros(1), np.zeros((1, 1)), np.zeros(1))


def pack_brains(entries: Sequence[Entry]) -> Brains:
    nerves = [entry.nerves for entry in entries if entry.nerves] or [_no_nerves()]
    arrays: list[Any] = [_ragged(each) for each in zip(*map(_by_input, nerves), strict=True)]
    return Brains(*arrays, step_cycles=np.array([each.circuit.step_cycles for each in nerves]))  # type: ignore[misc]


def pack(entries: Sequence[Entry]) -> Batch:
    counts, numbers, row, frame_row, brains = [], [], 0, 0, 0
    for entry in entries:
        shared, brain_steps = (
            entry.body.conditions,
            entry.nerves.circuit.steps if entry.nerves else 0,
        )
        timing = entry.body.steps_per_tick, entry.settle_ticks, entry.ticks, entry.first_frame
        setting = entry.kin.shape[1], shared.ground.kind, shared.laws, brain_steps
        counts.append((*timing, *setting, row, frame_row, brains))
        spin = shared.spin_per_torque, shared.spin_drag, shared.lag, shared.untwist, *shared.spheres
        numbers.append(
            (shared.gravity[2], *shared.ground[1:], shared.water_drag, shared.sticking_steps, *spin)
        )
        row, frame_row = row + entry.ticks + 1, frame_row + entry.frame_rows
        brains += entry.nerves is not None
    bodies = [entry.body for entry in entries]
    return Batch(
        np.array(counts, np.int64),
        np.array(numbers, np.float32),
        _ragged([body.places for body in bodies]),
        _ragged([body.constants for body in bodies]),
        _ragged([body.mass for body in bodies]),
        _ragged([body.neighbours.view(np.uint32) for body in bodies]),
        _ragged([entry.outer for entry in entries]),
        _ragged([entry.kin.ravel() for entry in entries]),
    )


@cuda.jit(device=True, inline="always")  # Only so can a function return a view.
def part(ragged: Ragged, body: int) -> NDArray[Any]:
    return ragged.values[ragged.starts[body] : ragged.starts[body + 1]]


@inline
def conditions_in(batch: Batch, body: int) -> Conditions:
    own = batch.numbers[body]
    ground = Ground(batch.counts[body, GROUND], own[1], own[2])
    laws, spheres = batch.counts[body, LAWS], Spheres(own[9], own[10], own[11])
    gravity = ZERO, ZERO, own[0]
    return Conditions(
        gravity, ground, own[3], own[4], own[5], own[6], own[7], laws, own[8], spheres
    )


@inline
def nerves_in(brains: Brains, brain: int, steps: int) -> Nerves:
    circuit = Circuit(
        part(brains.sensors, brain),
        part(brains.effectors, brain),
        part(brains.functions, brain),
        part(brains.links, brain),
        part(brains.weights, brain),
        part(brains.signals, brain),
        part(brains.inputs, brain),
        part(brains.memory, brain),
        steps,
        brains.step_cycles[brain],
    )
    return Nerves(
        circuit,
        part(brains.columns, brain),
        part(brains.starts, brain),
        part(brains.gains, brain),
        part(brains.regions, brain),
        part(brains.light, brain),
    )


def table_in(memory: Table, pitch: int, columns: int) -> Table:
    """`memory` as a table with `pitch` numbers from each column to the next.

    Rows past the pitch run on into the next column, so a cold table keeps its rows' numbers.
    """
    return np.lib.stride_tricks.as_strided(np.asarray(memory), (at.ROWS, columns), (4, 4 * pitch))


@intrinsic
def _in_fortran_order(_: Any, memory: Any, pitch: Any, columns: Any) -> Any:
    kind = types.Array(memory.dtype, 2, "F")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flat, table = (
            context.make_array(memory)(context, builder, args[0]),
            context.make_array(kind),
        )
        made, strides = (
            table(context, builder),
            [flat.itemsize, builder.mul(flat.itemsize, args[1])],
        )
        populate_array(made, flat.data, list(args[1:]), strides, flat.itemsize, None)
        return made._getvalue()

    return kind(memory, types.intp, types.intp), generate


@overload(table_in, inline="always", jit_options={"inline": "always"}, strict=False)
def _compiled_table_in(memory: Any, pitch: Any, columns: Any) -> Any:
    return lambda memory, pitch, columns: _in_fortran_order(memory, pitch, columns)
