"""One time step of a stretch of a body on the CPU, a block of lanes at a time.

It is compiled apart for each kind of link, ground and table that comes up. Those are then
constants in it, and every kernel that steps a body shares it.
"""

from collections.abc import Callable
from functools import cache

from numba import types

from amble.compiled import caller, pointed_to
from amble.geometry import Value, Vector
from amble.physics.voxel.ground import FLAT, SLOPE, WATER
from amble.physics.voxel.layout import Indices, Strides, Table, ahead_of, behind, unsigned
from amble.physics.voxel.model import CONDITIONS_TYPE, Conditions
from amble.physics.voxel.step import load_links, move

SIGNATURE = types.void(
    types.float32[:, ::1],
    *[types.int64[::1]] * 2,
    *[types.UniTuple(types.int64, 3)] * 2,
    types.float32,
    CONDITIONS_TYPE,
    types.UniTuple(types.float32, 3),
)
call_sweep = caller(SIGNATURE)


def sweep_for(laws: int, ground: int, pitch: int) -> Callable[..., None]:
    def sweep(
        table: Table,
        blocks: Indices,
        slots: Indices,
        strides: Strides,
        span: tuple[int, int, int],
        step: Value,
        shared: Conditions,
        origin: Vector,
    ) -> None:
        """From block `span[0]`, do links up to `span[1]` and moves up to `span[2]`.

        Links reach only forward, so a block may move as soon as its own are done, while it is
        still in the first-level cache. It waits for one more, to let its stores settle.
        """
        if table.shape[1] != pitch:  # Never, but now the compiler knows.
            return
        start, linked, moved = span
        for i in range(start, max(linked, moved + 1)):
            if i < linked:
                column, slot = blocks[unsigned(i)], slots[unsigned(i)]
                load_links(table, column, ahead_of(column, strides), slot, laws, shared.untwist)
            if start < i <= moved:
                column, slot = blocks[unsigned(i - 1)], slots[unsigned(i - 1)]
                near = behind(column, strides)
                move(table, table, column, near, slot, step, shared, ground, origin)

    sweep.__qualname__ = f"sweep_{laws}_{ground}_{pitch}"
    return sweep


@cache
def _compiled(laws: int, ground: int, pitch: int) -> int:
    return pointed_to(sweep_for(laws, ground, pitch), SIGNATURE)


def sweep_address(table: Table, shared: Conditions) -> int:
    """For `call_sweep`. It holds in this process only."""
    kind = shared.ground.kind
    return _compiled(shared.laws, kind if kind in (FLAT, WATER) else SLOPE, table.shape[1])
