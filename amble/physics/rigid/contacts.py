"""Finding MuJoCo's contacts with its own colliders, and who feels them.

Its broad phase is made for large scenes. For one creature, trying every pair's spheres is quicker.
"""

from typing import NamedTuple

from amble.compiled import inline
from amble.creatures.boxes import Floats
from amble.geometry import dot, get3, scale, sub
from amble.physics.rigid.addresses import floats, ints, table
from amble.physics.rigid.mujoco_calls import box_box, plane_box
from amble.physics.rigid.mujoco_model import Arrays
from amble.physics.rigid.rig import FEELS_FLOOR_M, touch, untouch

GAP, POINT, NORMAL, TANGENT, COLUMNS = 0, 1, 4, 7, 10  # Those of an mjPreContact.
_FELT = 8  # A part feels its first so many contacts.


class Contacts(NamedTuple):
    """The addresses of tables, and their sizes. Bodies are numbered from 1, and the floor is 0."""

    found: int  # (room + 1 + mjMAXCONPAIR, COLUMNS): those that press, then room for a pair's.
    between: int  # (room + 1, 2) ints: the bodies of each. Its normal leaves the first.
    feeling: int  # (bodies, 2) ints: the part, or -1 if nobody reads its touch; and contacts felt.
    room: int
    bodies: int


@inline
def _may_meet(at: Arrays, first: int, second: int) -> bool:
    """Rigidly joined parts are one piece, which passes through the piece that it hangs from."""
    centres, geoms, radii = table(at.xpos, 3), ints(at.body_geomadr), floats(at.geom_rbound)
    way = sub(get3(centres, first, 0), get3(centres, second, 0))
    if not dot(way, way) <= (radii[geoms[first]] + radii[geoms[second]]) ** 2:
        return False
    pieces, parents = ints(at.body_weldid), ints(at.body_parentid)
    one, other = pieces[first], pieces[second]
    return bool(one != other and one != pieces[parents[other]] and other != pieces[parents[one]])


@inline
def find_contacts(at: Arrays, contacts: Contacts, parts: Floats, on_land: bool) -> int:
    """Mark each felt face, and count the contacts that press: `room + 1` stands for any more."""
    found, between = table(contacts.found, COLUMNS), ints(contacts.between)
    feeling, geoms, count = ints(contacts.feeling), ints(at.body_geomadr), 0
    for body in range(1, contacts.bodies):
        if feeling[2 * body] >= 0:
            untouch(parts, feeling[2 * body])
            feeling[2 * body + 1] = 0
    for first in range(0 if on_land else 1, contacts.bodies):
        for second in range(first + 1, contacts.bodies):
            start = count
            free = contacts.found + 8 * COLUMNS * start
            if first == 0:
                margin = FEELS_FLOOR_M * (feeling[2 * second] >= 0)
                new = plane_box(at.model, at.data, free, 0, geoms[second], margin)
            elif _may_meet(at, first, second):
                new = box_box(at.model, at.data, free, geoms[first], geoms[second], 0.0)
            else:
                continue
            for row in range(start, start + new):
                for side in range(2):
                    body = second if side else first
                    if feeling[2 * body] >= 0 and feeling[2 * body + 1] < _FELT:
                        feeling[2 * body + 1] += 1
                        outward = scale(get3(found, row, NORMAL), 1.0 - 2 * side)
                        touch(parts, feeling[2 * body], outward)
                if found[row, GAP] < 0 and count <= contacts.room:
                    for column in range(COLUMNS):
                        found[count, column] = found[row, column]
                    between[2 * count], between[2 * count + 1] = first, second
                    count += 1
    return count
