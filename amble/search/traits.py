"""The measures of a creature's form and behaviour that a search may ask to be told."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from amble.creatures.behaviour import BEHAVIOURS
from amble.creatures.creature_spaces import BrainSpace
from amble.creatures.spaces import ArraySpace, BodySpace, Space
from amble.encodings.base import Encoding
from amble.errors import InputError, canonical, unknown_name


def _listed(names: Any) -> Any:
    return names.replace(",", " ").replace("+", " ").split() if isinstance(names, str) else names


def _distinct(names: list[str]) -> list[str]:
    names = [name for name in map(canonical, names) if name != "none"]
    if len(set(names)) < len(names):
        raise InputError(f"a trait is named twice in {', '.join(names)}")
    return names


# A list, or one string such as "voxels,muscle".
TraitNames = Annotated[
    list[str], Field(max_length=16), BeforeValidator(_listed), AfterValidator(_distinct)
]
Descriptors = Annotated[TraitNames, Field(min_length=1)]


def traits_of(space: Space[Any], phenotype: Any) -> dict[str, float]:
    """Those of its form. A trial adds those of its behaviour."""
    traits = {name: float(value) for name, value in space.traits(phenotype).items()}
    if isinstance(space, BodySpace):
        traits["muscle_voxels"] = float(phenotype.muscles.sum())
    if isinstance(space, BrainSpace):  # Brains of one shape differ in nothing else.
        links = (phenotype.brain if space.body else phenotype).links
        weights = links[:, 3] if len(links) else np.zeros(1)
        traits |= {"weight_mean": float(weights.mean()), "weight_spread": float(weights.std())}
    return traits


def traits_offered(encoding: Encoding[Any, Any]) -> list[str]:
    space = encoding.space
    if isinstance(space, ArraySpace):  # A learned map decodes nothing until it is trained.
        sample = space.from_array(np.zeros(space.shape, np.uint8))
    else:
        sample = encoding.phenotype(encoding.random(np.random.default_rng(0)))
    return [*traits_of(space, sample), *(BEHAVIOURS if space.moves else ())]


def usual_descriptors(encoding: Encoding[Any, Any], behaviour: bool) -> list[str]:
    """Two traits of form; or where it ends up, if `behaviour` is wanted or the body is given."""
    offered, space = traits_offered(encoding), encoding.space
    if space.moves and (behaviour or isinstance(space, BrainSpace)):
        return ["travel_x", "travel_y"]
    if not offered:
        raise InputError(f"{space.plural} have no traits to be told apart by: use another search")
    if isinstance(space, BrainSpace):
        return ["weight_mean", "weight_spread"]
    return ["voxels", "muscle"] if isinstance(space, BodySpace) else offered[:2]


def checked_traits(encoding: Encoding[Any, Any], names: Sequence[str]) -> tuple[str, ...]:
    offered = traits_offered(encoding) if names else []
    for name in names:
        if name not in offered:
            raise InputError(unknown_name(f"trait of {encoding.space.plural}", name, offered))
    return tuple(names)
