"""What holds for both kinds of creature."""

from typing import TypeAlias

from numpy.typing import ArrayLike

from amble.creatures.jointed import JointedCreature
from amble.creatures.voxel import VoxelCreature
from amble.errors import InputError
from amble.worlds import AnyWorld, JointedWorld, WorldLike, get_jointed_world, get_world

Creature: TypeAlias = VoxelCreature | JointedCreature
Body: TypeAlias = Creature | ArrayLike

VOXEL, JOINTED = "voxel", "jointed"


def as_creature(body: Body) -> Creature:
    return body if isinstance(body, Creature) else VoxelCreature(body)


def as_voxel(body: Body) -> VoxelCreature:
    if isinstance(creature := as_creature(body), JointedCreature):
        raise InputError("this needs a voxel body, not a jointed one")
    return creature


def as_jointed(body: object) -> JointedCreature:
    if not isinstance(body, JointedCreature):
        raise InputError(f"this needs a jointed creature, not a {type(body).__name__}")
    return body


def kind_of(creature: Creature) -> str:
    return JOINTED if isinstance(creature, JointedCreature) else VOXEL


def world_of_kind(
    kind: str, world: WorldLike | None, engine: str | None = None, usual: str = "default"
) -> AnyWorld:
    """`usual` names the world that None stands for, and that a table of changes starts from."""
    world = usual if world is None else world
    if kind == JOINTED:
        chosen = get_jointed_world(world, usual)
        return chosen if engine is None else chosen.replace(engine=engine)
    if engine is not None:
        raise InputError("engine is for jointed creatures: voxel bodies have only their own")
    return get_world(world, usual)


def placed(creature: Creature, world: AnyWorld, task: str) -> Creature:
    """The same creature, carrying the trial that it was made for."""
    if isinstance(creature, VoxelCreature):
        return creature.in_world(get_world(world), task)
    assert isinstance(world, JointedWorld)
    return creature.in_world(world, task)


def length_m(creature: Creature, world: AnyWorld) -> float:
    """Of a voxel body, the longest side of the box around it at rest."""
    if isinstance(creature, JointedCreature):
        return creature.length_m
    return float(creature.extent.max() * world.edge_m)
