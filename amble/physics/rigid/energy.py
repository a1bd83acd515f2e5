"""Catching energy that comes from nowhere.

A light part whipping a heavy chain makes either engine gain energy, with no speed that looks like a
blow-up. Evolution would use that to throw a creature across the floor.
"""

from amble.compiled import inline
from amble.geometry import dot, get3, get4, times, unrotate
from amble.physics.rigid import rig as at
from amble.physics.rigid.rig import Rig

# What may appear unpaid for: the energy of a fall this far, under the Earth's gravity or more,
# and this share of the kinetic energy. Honest champions' landings reach about half of it.
_FALL_M, _KINETIC_SHARE = 0.2, 0.05
_EARTH = 9.81


@inline
def is_paid_for(rig: Rig) -> bool:
    """Whether the hinges' work covers every recent rise in energy. Contacts and water only take."""
    parts, hinges, ledger = rig.parts, rig.hinges, rig.vectors
    mass = kinetic = potential = work = 0.0
    for part in range(len(parts)):
        velocity = get3(parts, part, at.VELOCITY)
        spin = unrotate(get4(parts, part, at.TURN), get3(parts, part, at.SPIN))
        turning = dot(spin, times(spin, get3(parts, part, at.INERTIA)))
        kinetic += (parts[part, at.MASS] * dot(velocity, velocity) + turning) / 2
        potential += parts[part, at.MASS] * rig.rules.gravity * parts[part, at.CENTRE + 2]
        mass += parts[part, at.MASS]
    for i in range(len(hinges)):
        work += hinges[i, at.LOAD] * (hinges[i, at.LAST_SPEED] + hinges[i, at.SPEED]) / 2
        hinges[i, at.LAST_SPEED] = hinges[i, at.SPEED]
    if rig.counts[at.STEPPED]:
        gain = kinetic + potential - ledger[at.ENERGY, 0] - work * rig.rules.step_s
        ledger[at.ENERGY, 1] = max(ledger[at.ENERGY, 1] + gain, 0.0)
    ledger[at.ENERGY, 0] = kinetic + potential
    allowed = mass * max(rig.rules.gravity, _EARTH) * _FALL_M + _KINETIC_SHARE * kinetic
    return bool(ledger[at.ENERGY, 1] <= allowed)
