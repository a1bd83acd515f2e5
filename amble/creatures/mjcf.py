"""Jointed creatures as MJCF, MuJoCo's format."""

from collections.abc import Iterable, Sequence

from amble.creatures.jointed import JointedCreature, colour, corners_of
from amble.creatures.mechanics import Mechanics, mechanics_of
from amble.geometry import Turn, Vector
from amble.worlds import JointedWorld

AXES = ("1 0 0", "0 1 0", "0 0 1")
FLOOR = '<geom name="floor" type="plane" size="0 0 1"/>'


def spaced(numbers: Iterable[float]) -> str:
    return " ".join([f"{number:.12g}" for number in numbers])


def body_tree(
    creature: JointedCreature,
    mechanics: Mechanics,
    place: tuple[Vector, Turn],
    first: int = 0,
    equipped: bool = False,
) -> str:
    """Parts are numbered from `first`. Only if `equipped` have they limits, damping and colour."""
    inside = [""] * len(creature.parts)
    for number, part in reversed(list(enumerate(creature.parts))):
        name, (offset, turn) = (
            f"part{first + number}",
            (part.offset, part.turn) if number else place,
        )
        lines = [
            f'<body name="{name}" pos="{spaced(offset)}" quat="{spaced(turn)}">',
            f'<inertial pos="0 0 0" mass="{mechanics.mass[number]:.12g}" '
            f'diaginertia="{spaced(mechanics.inertia[number].tolist())}"/>',
            f'<geom name="{name}" type="box" size="{spaced(side / 2 for side in part.size)}"'
            + (f' rgba="{spaced(colour(part.colour))} 1"/>' if equipped else "/>"),
            *["<freejoint/>"] * (number == 0),
        ]
        for hinge, (axis, limit) in enumerate(zip(part.hinges, part.limits, strict=True)):
            fittings = f' range="{-limit} {limit}" damping="{mechanics.damping[number]:.12g}"'
            lines.append(
                f'<joint name="{name}_{hinge}" pos="{-part.size[0] / 2} 0 0" axis="{AXES[axis]}"'
                f"{fittings * equipped}/>"
            )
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
