"""Jointed creatures as URDF."""

import math

from amble.creatures.jointed import JointedCreature, colour
from amble.creatures.mechanics import mechanics_of
from amble.creatures.mjcf import AXES, spaced
from amble.geometry import ORIGIN, UNTURNED, Turn, Vector, add, rotate
from amble.worlds import JointedWorld

_SPACER_SHARE = 1e-6  # Of its part's mass and inertia. MuJoCo loads no moving link that has none.


def _origin(place: Vector, turn: Turn = UNTURNED) -> str:
    x, y = rotate(turn, (1, 0, 0)), rotate(turn, (0, 1, 0))
    z, yaw = rotate(turn, (0, 0, 1)), math.atan2(x[1], x[0])
    # Roll is found after undoing the yaw, which stays right when the part points straight down.
    sine, cosine = math.sin(yaw), math.cos(yaw)
    roll = math.atan2(sine * z[0] - cosine * z[1], cosine * y[1] - sine * y[0])
    pitch = math.atan2(-x[2], math.hypot(x[0], x[1]))
    return f'<origin xyz="{spaced(place)}" rpy="{spaced((roll, pitch, yaw))}"/>'


def _inertial(centre: Vector, mass: float, inertia: Vector) -> str:
    xx, yy, zz = (f"{moment:.12g}" for moment in inertia)
    return (
        f'<inertial>{_origin(centre)}<mass value="{mass:.12g}"/>'
        f'<inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/></inertial>'
    )


def to_urdf(creature: JointedCreature, world: JointedWorld, equipped: bool = True) -> str:
    """A joint of several hinges is a chain of spacers. If `equipped`, it has limits and damping."""
    mass, inertia, strength, damping = mechanics_of(creature, world)
    centres = [(part.size[0] / 2 * (part.parent >= 0), 0, 0) for part in creature.parts]
    lines = ['<?xml version="1.0"?>', '<robot name="creature">']
    for number, part in enumerate(creature.parts):
        name, centre = f"part{number}", centres[number]
        box = f'{_origin(centre)}<geometry><box size="{spaced(part.size)}"/></geometry>'
        paint = (
            f'<material name="{name}"><color rgba="{spaced(colour(part.colour))} 1"/></material>'
        )
        lines += [
            f'<link name="{name}">{_inertial(centre, mass[number], inertia[number])}',
            f"<collision>{box}</collision>{f'<visual>{box}{paint}</visual>' * equipped}</link>",
        ]
        parent = f"part{part.parent}"
        origin = _origin(add(centres[part.parent], part.anchor), part.turn)
        for hinge in range(max(len(part.hinges), 1) if number else 0):
            child, kind, fittings = name, "fixed", ""
            if hinge + 1 < len(part.hinges):
                child = f"{name}_spacer{hinge}"
                slight = _SPACER_SHARE * mass[number], _SPACER_SHARE * inertia[number]
                lines.append(f'<link name="{child}">{_inertial(ORIGIN, *slight)}</link>')
            if part.hinges:
                kind, limit = "revolute" if equipped else "continuous", part.limits[hinge]
                fittings = f'<axis xyz="{AXES[part.hinges[hinge]]}"/>' + equipped * (
                    f'<limit lower="{-limit}" upper="{limit}" effort="{strength[number]:.12g}" '
                    f'velocity="{world.joint_speed}"/><dynamics damping="{damping[number]:.12g}"/>'
                )
            lines.append(
                f'<joint name="{name}_{hinge}" type="{kind}"><parent link="{parent}"/>'
                f'<child link="{child}"/>{origin}{fittings}</joint>'
            )
            parent, origin = child, _origin(ORIGIN)
    return "\n".join([*lines, "</robot>\n"])
