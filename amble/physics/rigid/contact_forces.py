"""The forces of a few contacts, by MuJoCo's model of them and a quicker way than its own.

Each contact pushes along the four edges of its friction pyramid. The forces f >= 0 minimise
f'(J inv(M) J' + R) f / 2 + f'(J a - wanted), where a is the acceleration with no contacts
(MuJoCo's manual, "Computation"). There is one answer. MuJoCo seeks it among the accelerations,
and this among the forces, which are fewer, by block principal pivoting.
"""

import math
from typing import NamedTuple

from amble.compiled import inline
from amble.geometry import ORIGIN, Vector, add, cross, dot, get3, put3, scale, sub
from amble.physics.rigid.addresses import floats, ints, table
from amble.physics.rigid.contacts import COLUMNS, GAP, NORMAL, POINT, TANGENT, Contacts
from amble.physics.rigid.mujoco_calls import mj_solveM
from amble.physics.rigid.mujoco_model import Arrays

EDGES = 4
# Columns of `edges`. SOFTNESS is R, and EXCESS is J a - wanted.
DIRECTION, SOFTNESS, EXCESS, FORCE, EDGE_COLUMNS = 0, 3, 4, 5, 6
# MuJoCo's default `solref` and `solimp`.
_TIME_CONSTANT_S, _SOFTEST, _HARDEST, _HARDENS_OVER_M = 0.02, 0.9, 0.95, 0.001
_PATIENCE = 3  # Rounds with no gain, after which edges are swapped singly. That cannot cycle.
_MOST_ROUNDS = 1000
_ROUNDING = 1e-10  # In m/s/s.


class Solver(NamedTuple):
    """The addresses of scratch tables, for `room` contacts and n = `EDGES * room` edges."""

    levers: int  # (room * dofs, 3): inv(L') J' for each contact's point, where M = L' D L.
    chains: int  # (room, 1 + dofs) ints: how many of those rows are not zero, and which.
    edges: int  # (n, EDGE_COLUMNS)
    matrix: int  # (n, n)
    factor: int  # (n + 4, n + 4)
    pushing: int  # (2, n) ints: whether each edge is taken to push, and a list of those that are.
    dofs: int


@inline
def _fill_jacobian(
    at: Arrays, contacts: Contacts, solver: Solver, i: int
) -> tuple[Vector, Vector, Vector]:
    """Return how the second body moves against the first, at the point: its velocity, its
    acceleration with no contacts, and its acceleration in the last step.
    """
    levers, axes, first = table(solver.levers, 3), table(at.cdof, 6), i * solver.dofs
    point = get3(table(contacts.found, COLUMNS), i, POINT)
    velocity = free = last = ORIGIN
    for number in range(3 * first, 3 * (first + solver.dofs)):
        floats(solver.levers)[number] = 0
    for side in range(2):
        piece = ints(at.body_weldid)[ints(contacts.between)[2 * i + side]]
        arm = sub(point, get3(table(at.subtree_com, 3), ints(at.body_rootid)[piece], 0))
        dof = ints(at.body_dofadr)[piece] + ints(at.body_dofnum)[piece] - 1
        while dof >= 0:
            way = scale(add(get3(axes, dof, 3), cross(get3(axes, dof, 0), arm)), 2.0 * side - 1)
            put3(levers, first + dof, 0, add(get3(levers, first + dof, 0), way))
            velocity = add(velocity, scale(way, floats(at.qvel)[dof]))
            free = add(free, scale(way, floats(at.qacc_smooth)[dof]))
            last = add(last, scale(way, floats(at.qacc_warmstart)[dof]))
            dof = ints(at.dof_parentid)[dof]
    return velocity, free, last


@inline
def _make_levers(at: Arrays, solver: Solver, i: int) -> None:
    levers, chain = table(solver.levers, 3), ints(solver.chains + 4 * i * (1 + solver.dofs))
    first, length = i * solver.dofs, 0
    for dof in range(solver.dofs - 1, -1, -1):
        lever, start = get3(levers, first + dof, 0), ints(at.M_rowadr)[dof]
        if lever[0] or lever[1] or lever[2]:
            length += 1
            chain[length] = dof
            for entry in range(start, start + ints(at.M_rownnz)[dof] - 1):
                row = first + ints(at.M_colind)[entry]
                put3(levers, row, 0, sub(get3(levers, row, 0), scale(lever, floats(at.qLD)[entry])))
    chain[0] = length


@inline
def _tangent(normal: Vector, hint: Vector) -> Vector:
    """As MuJoCo chooses it, since a pyramid is not the same all round."""
    if dot(hint, hint) < 0.25:
        hint = (0.0, 1.0, 0.0) if abs(normal[1]) < 0.5 else (0.0, 0.0, 1.0)
    tangent = sub(hint, scale(normal, dot(normal, hint)))
    return scale(tangent, 1 / math.sqrt(dot(tangent, tangent)))


@inline
def _make_edges(
    at: Arrays, contacts: Contacts, solver: Solver, i: int, friction: float, step_s: float
) -> None:
    velocity, free, last = _fill_jacobian(at, contacts, solver, i)
    found, edges = table(contacts.found, COLUMNS), table(solver.edges, EDGE_COLUMNS)
    depth = min(-found[i, GAP] / _HARDENS_OVER_M, 1.0)
    eased = 2 * depth * depth if depth <= 0.5 else 1 - 2 * (1 - depth) * (1 - depth)
    impedance = _SOFTEST + eased * (_HARDEST - _SOFTEST)
    rate = 1 / (_HARDEST * max(_TIME_CONSTANT_S, 2 * step_s))
    lightness, between = floats(at.body_invweight0), ints(contacts.between)
    softness = lightness[2 * between[2 * i]] + lightness[2 * between[2 * i + 1]]
    softness *= 1 / impedance - 1
    count, normal = EDGES if friction else 1, get3(found, i, NORMAL)
    if friction:
        softness *= 2 * friction * friction * (1 + friction * friction)
    side = scale(_tangent(normal, get3(found, i, TANGENT)), friction)
    spring = rate * rate * impedance * found[i, GAP]
    for edge in range(i * count, (i + 1) * count):
        direction, side = add(normal, side), cross(normal, side)
        put3(edges, edge, DIRECTION, direction)
        edges[edge, SOFTNESS] = softness
        unwanted = 2 * rate * dot(direction, velocity) + spring
        edges[edge, EXCESS] = dot(direction, free) + unwanted
        ints(solver.pushing)[edge] = dot(direction, last) + unwanted < 0  # A first guess.


@inline
def _couple(at: Arrays, solver: Solver, i: int, j: int, each: int, size: int) -> None:
    """Fill in how contact j's edges accelerate contact i's."""
    levers, chain = table(solver.levers, 3), ints(solver.chains + 4 * i * (1 + solver.dofs))
    edges, matrix = table(solver.edges, EDGE_COLUMNS), table(solver.matrix, size)
    x = y = z = ORIGIN
    for link in range(1, chain[0] + 1):
        dof = chain[link]
        own = scale(get3(levers, i * solver.dofs + dof, 0), floats(at.qLDiagInv)[dof])
        other = get3(levers, j * solver.dofs + dof, 0)
        x, y = add(x, scale(own, other[0])), add(y, scale(own, other[1]))
        z = add(z, scale(own, other[2]))
    for row in range(i * each, (i + 1) * each):
        way = get3(edges, row, DIRECTION)
        felt = dot(way, x), dot(way, y), dot(way, z)
        for column in range(j * each, (j + 1) * each):
            matrix[row, column] = matrix[column, row] = dot(felt, get3(edges, column, DIRECTION))


@inline
def _balance(solver: Solver, size: int, count: int) -> None:
    """Find the forces that leave the `count` listed edges no excess, by an L D L' factoring."""
    edges, matrix = table(solver.edges, EDGE_COLUMNS), table(solver.matrix, size)
    factor, listed = table(solver.factor, count + 4), ints(solver.pushing + 4 * size)
    # L is below the diagonal, D L' above it, and 1 / D on it. The excesses ride as one more column.
    for j in range(count):
        for i in range(j, count):
            factor[j, i] = matrix[listed[j], listed[i]]
        factor[j, count] = -edges[listed[j], EXCESS]
        put3(factor, j, count + 1, ORIGIN)
        for k in range(j):
            factor[j, k] = factor[k, j] * factor[k, k]
        for i in range(j, count + 1, 4):  # Four sums at once, since each waits on itself.
            first, rest = factor[j, i], get3(factor, j, i + 1)
            for k in range(j):
                first -= factor[k, i] * factor[j, k]
                rest = sub(rest, scale(get3(factor, k, i + 1), factor[j, k]))
            factor[j, i] = first
            put3(factor, j, i + 1, rest)
        factor[j, j] = 1 / factor[j, j]
    for j in range(count - 1, -1, -1):
        edges[listed[j], FORCE] = force = factor[j, count] * factor[j, j]
        for k in range(j):
            factor[k, count] -= force * factor[k, j]


@inline
def _pivot(solver: Solver, size: int) -> None:
    """Swap edges in and out until none pulls, and none that is left out sinks in."""
    edges, matrix = table(solver.edges, EDGE_COLUMNS), table(solver.matrix, size)
    pushing, listed = ints(solver.pushing), ints(solver.pushing + 4 * size)
    for edge in range(size):
        matrix[edge, edge] += edges[edge, SOFTNESS]
    fewest, patience = size + 1, _PATIENCE
    for _ in range(_MOST_ROUNDS):
        count = wrong = 0
        for edge in range(size):
            listed[count], edges[edge, FORCE] = edge, 0.0
            count += pushing[edge]
        _balance(solver, size, count)
        for edge in range(size):
            slack = edges[edge, FORCE] if pushing[edge] else edges[edge, EXCESS] + _ROUNDING
            for k in range(0 if pushing[edge] else count):
                slack += matrix[edge, listed[k]] * edges[listed[k], FORCE]
            pushing[edge] ^= (slack < 0) & ((patience > 0) | (wrong == 0))
            wrong += slack < 0
        if not wrong:
            return
        fewest, patience = min(wrong, fewest), _PATIENCE if wrong < fewest else patience - 1


@inline
def press(
    at: Arrays, contacts: Contacts, solver: Solver, count: int, friction: float, step_s: float
) -> None:
    """Set `qacc`, from the loads and the first `count` contacts."""
    each, change = EDGES if friction else 1, floats(at.qacc)
    for dof in range(solver.dofs):
        change[dof] = floats(at.qfrc_applied)[dof] - floats(at.qfrc_bias)[dof]
    mj_solveM(at.model, at.data, at.qacc_smooth if count else at.qacc, at.qacc, 1)
    if not count:
        return
    for i in range(count):
        _make_edges(at, contacts, solver, i, friction, step_s)
        _make_levers(at, solver, i)
        for j in range(i + 1):
            _couple(at, solver, i, j, each, each * count)
    _pivot(solver, each * count)
    edges, levers = table(solver.edges, EDGE_COLUMNS), table(solver.levers, 3)
    for dof in range(solver.dofs):
        change[dof] = 0
    for i in range(count):
        force, chain = ORIGIN, ints(solver.chains + 4 * i * (1 + solver.dofs))
        for edge in range(i * each, (i + 1) * each):
            force = add(force, scale(get3(edges, edge, DIRECTION), edges[edge, FORCE]))
        for link in range(1, chain[0] + 1):
            change[chain[link]] += dot(force, get3(levers, i * solver.dofs + chain[link], 0))
    for dof in range(solver.dofs):
        total, start = change[dof] * floats(at.qLDiagInv)[dof], ints(at.M_rowadr)[dof]
        for entry in range(start, start + ints(at.M_rownnz)[dof] - 1):
            total -= floats(at.qLD)[entry] * change[ints(at.M_colind)[entry]]
        change[dof] = total
    for dof in range(solver.dofs):
        change[dof] += floats(at.qacc_smooth)[dof]
