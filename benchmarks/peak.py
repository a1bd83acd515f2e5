"""How near the voxel kernel comes to the arithmetic peak of a core.

The peak is that of a loop of independent fused multiply-adds, each two operations. The kernel's
operations are counted in its compiled code, for links and for moves clear of the ground.
"""

import re

import numpy as np
from numba import njit, typeof

from amble.envs.trials import trial_for
from amble.physics.voxel import layout as at
from amble.physics.voxel import motion
from amble.physics.voxel.ground import FLAT
from amble.physics.voxel.lanes import WIDTH
from amble.physics.voxel.lattice import aligned_table
from amble.physics.voxel.layout import load, load3, store3
from amble.physics.voxel.links import PLAIN
from amble.physics.voxel.step import load_links, move
from benchmarks.speed import seconds, smooth_bodies, sprint

_ROUNDS, _CHAINS = 20_000_000, 12


@njit
def _multiply_add(table):
    x, y = load(table, 0, 0), load(table, 1, 0)
    a, b, c, d = load3(table, 2, 0), load3(table, 5, 0), load3(table, 8, 0), load3(table, 11, 0)
    for _ in range(_ROUNDS):
        a = a[0] * x + y, a[1] * x + y, a[2] * x + y
        b = b[0] * x + y, b[1] * x + y, b[2] * x + y
        c = c[0] * x + y, c[1] * x + y, c[2] * x + y
        d = d[0] * x + y, d[1] * x + y, d[2] * x + y
    for row, chains in enumerate((a, b, c, d)):
        store3(table, 2 + 3 * row, 0, chains)


def _three_links(table, column, shared):
    load_links(table, column, at.ahead_of(column, (1, 99, 999)), 0, PLAIN, shared.untwist)


def _one_move(table, column, shared):
    near, zero = at.behind(column, (1, 99, 999)), np.float32(0)
    move(table, table, column, near, 0, shared.lag, shared, FLAT, (zero, zero, zero))


def _floor(table, column, shared):
    old, free = load3(table, 0, column), load3(table, 3, column)
    store3(table, 0, column, motion._on_floor(table, table, column, old, free, shared))


def _operations(function, *arguments) -> int:
    """In a lane."""
    signature = tuple(map(typeof, arguments))
    code = njit(signature, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)
    return len(
        re.findall(
            rf"= f(?:add|sub|mul|div) [a-z ]*<{WIDTH} x float>", code.inspect_llvm(signature)
        )
    )


def main() -> None:
    bodies, scratch = smooth_bodies(20, 10), aligned_table(14, WIDTH)
    started = [trial_for(body, "walk", "sprint").start(precise=False) for body in bodies]
    arguments = started[0].lattice.table, 0, started[0].conditions
    links, moves, floor = (
        _operations(each, *arguments) for each in (_three_links, _one_move, _floor)
    )
    link, voxel = links / 3, moves - floor
    useful = in_lanes = 0.0
    for each in started:
        table, blocks = each.lattice.table, each.lattice.blocks
        steps = each.timing.steps_per_tick * each.world.total_cycles * each.world.ticks_per_cycle
        linked = (
            table[at.LINK_STIFFNESS : at.LINK_STIFFNESS + 3, blocks[:, None] + np.arange(WIDTH)] > 0
        )
        useful += steps * (link * linked.sum() + voxel * len(each.lattice.columns))
        in_lanes += steps * WIDTH * (link * linked.any(axis=2).sum() + voxel * len(blocks))
    loop, trials = seconds(lambda: _multiply_add(scratch), sprint(bodies))
    peak = 2 * _ROUNDS * _CHAINS * WIDTH / loop
    print(f"{link:.0f} operations a link and {voxel} a voxel, in {WIDTH} lanes")
    print(
        f"whole trials: {in_lanes / trials / 1e9:.0f} GFLOP/s, {in_lanes / trials / peak:.0%} of "
        f"the core's {peak / 1e9:.0f}; {useful / trials / peak:.0%} without the empty lanes"
    )
