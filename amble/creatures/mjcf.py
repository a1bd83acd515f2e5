"""Jointed creatures as MJCF, MuJoCo's format."""

from collections.abc import Iterable, Sequence

from amble.creatures.jointed import JointedCreature, colour, corners_of
from amble.creatures.mechanics import Mechanics, mechanics_of
from amble.geometry import Turn, Vector
from amble.worlds import JointedWorld

AXES = ("1 0 0", "0 1 0", "0 0 1")
FLOOR = '<geom name="floor" type="plane" size="0 0 1"/>'
_BODY = (
    '<body name="%s" pos="# # #" quat="# # # #">\n'
    '<inertial pos="0 0 0" mass="#" diaginertia="# # #"/>\n'
    '<geom type="box" size="# # #"%s/>'
).replace("#", "%.12g")


def spaced(numbers: Iterable[float]) -> str:
    return " ".join([f"{number:.12g}" for number in numbers])


def body_tree(
    creature: JointedCreature,
    mechanics: Mechanics,
    place: tuple[Vector, Turn],
    first: int = 0,
    equipped: bool = False,
) -> str:
    """Parts are numbered from `first`. Only if `equipped` have they limits, damping and colour,
    and names for more than their bodies.
    """
    inside, masses, inertias = [""] * len(creature.parts), *(a.tolist() for a in mechanics[:2])
    for number, part in reversed(list(enumerate(creature.parts))):
        name, (x, y, z) = f"part{first + number}", part.size
        offset, turn = (part.offset, part.turn) if number else place
        looks = f' name="{name}" rgba="{spaced(colour(part.colour))} 1"' if equipped else ""
        numbers = *offset, *turn, masses[number], *inertias[number], x / 2, y / 2, z / 2
        lines = [_BODY % (name, *numbers, looks), *["<freejoint/>"] * (number == 0)]
        for hinge, (axis, limit) in enumerate(zip(part.hinges, part.limits, strict=True)):
            fittings = equipped and (
                f' name="{name}_{hinge}" range="{-limit} {limit}"'
                f' damping="{mechanics.damping[number]:.12g}"'
            )
            lines.append(f'<joint pos="{-x / 2} 0 0" axis="{AXES[axis]}"{fittings or ""}/>')
        body = "\n".join([*lines, f"{inside[number]}</body>\n"])
        if number:
            inside[part.parent] = body + inside[part.parent]
    return body


def model(
    world: JointedWorld, step_s: float, on_land: bool, bodies: str, more: Sequence[str]
) -> str:
    return "\n".join(
        [
            '<mujoco model="creature">',
            '<compiler angle="radian"/>',
            f'<option timestep="{step_s!r}" gravity="0 0 {-world.gravity * on_land}"/>',
            f'<default><geom friction="{world.friction}"/></default>',
            f"<worldbody>\n{FLOOR * on_land}\n{bodies}</worldbody>",
            *more,
            "</mujoco>\n",
        ]
    )


def to_mjcf(creature: JointedCreature, world: JointedWorld) -> str:
    """The body on a floor, with a motor for each hinge."""
    mechanics, height = mechanics_of(creature, world), -corners_of(creature.boxes)[:, 2].min()
    tree = body_tree(creature, mechanics, ((0, 0, height), creature.parts[0].turn), equipped=True)
    motors = [
        f'<motor name="part{part}_{hinge}" joint="part{part}_{hinge}" '
        f'gear="{mechanics.strength[part]:.12g}" ctrlrange="-1 1"/>'
        for part, hinge in creature.hinges
    ]
    lit = f'<light pos="0 0 5" directional="true"/>\n{tree}'
    return model(
        world, 1 / world.steps_per_second, True, lit, ["<actuator>", *motors, "</actuator>"]
    )
