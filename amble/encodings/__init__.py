"""Genome to phenotype, with each genome's own variation operators."""

from typing import Any

from amble import plugins
from amble.creatures.creature_spaces import BrainSpace
from amble.creatures.spaces import BodySpace, Space
from amble.encodings.base import Encoding
from amble.encodings.biomorphs import Biomorph, SegmentedBiomorph
from amble.encodings.bit_strings import DirectBits
from amble.encodings.brains.ctrnn import Ctrnn
from amble.encodings.brains.fixed import DirectBrain
from amble.encodings.brains.hyperneat import HyperNeatBody, HyperNeatBrain
from amble.encodings.brains.jakobi import Jakobi
from amble.encodings.brains.kitano import Kitano
from amble.encodings.brains.neat import NeatBrain
from amble.encodings.codings import CODINGS, split_coding
from amble.encodings.codings.base import Coding, joined
from amble.encodings.cppn import Cppn
from amble.encodings.direct import DirectBody, DirectString, DirectVector
from amble.encodings.field import CosineField
from amble.encodings.gp.body import TreeBody
from amble.encodings.gp.formula import TreeFormula
from amble.encodings.grown.grn import GeneRegulation
from amble.encodings.grown.lsystem import LSystem
from amble.encodings.learned.base import Learned
from amble.encodings.learned.bottleneck import BodyBottleneck, StringBottleneck, VectorBottleneck
from amble.encodings.learned.denoiser import BodyDenoiser, StringDenoiser, VectorDenoiser
from amble.encodings.sims.encoding import Sims
from amble.encodings.teams import JointedTeam, Team
from amble.encodings.vectors import VectorEncoding
from amble.errors import InputError, look_up

_USUAL_GENES = (CosineField, DirectVector, DirectBrain)  # Of a coding that names none.

# A name has a class for each kind of phenotype that it can make.
ENCODINGS: dict[str, tuple[type[Encoding[Any, Any]], ...]] = {
    "cppn": (Cppn,),
    "direct": (DirectBody, DirectVector, DirectString, DirectBrain, DirectBits),
    "bottleneck": (BodyBottleneck, VectorBottleneck, StringBottleneck),
    "denoiser": (BodyDenoiser, VectorDenoiser, StringDenoiser),
    "sims": (Sims,),
    "neat": (NeatBrain,),
    "hyperneat": (HyperNeatBody, HyperNeatBrain),
    "ctrnn": (Ctrnn,),
    "kitano": (Kitano,),
    "jakobi": (Jakobi,),
    "field": (CosineField,),
    "gp": (TreeBody, TreeFormula),
    "lsystem": (LSystem,),
    "grn": (GeneRegulation,),
    "biomorph": (Biomorph,),
    "biomorph15": (SegmentedBiomorph,),
    **{name: tuple(joined(kind, each) for each in _USUAL_GENES) for name, kind in CODINGS.items()},
    "team": (Team, JointedTeam),
}
ENCODINGS["binary"] += (DirectBits,)


def encodings_for(space: Space[Any]) -> dict[str, type[Encoding[Any, Any]]]:
    every = ((name, kind) for name, kinds in ENCODINGS.items() for kind in kinds)
    return {name: kind for name, kind in every if isinstance(space, kind.space_type)}


def check_able(name: str, kind: type[Encoding[Any, Any]], space: Space[Any]) -> None:
    """Refuse an encoding of voxel bodies that lacks something which the run asks of it."""
    if not isinstance(space, BodySpace):
        return
    evolved = space.tissue.evolved
    needs = {
        "makes_brains": "light" in space.senses and "steer by a light, since it makes no brain",
        "evolves_properties": evolved and f"evolve {' or '.join(evolved)}",
        "takes_start": space.tissue.start and "start from a given body",
    }
    for ability, deed in needs.items():
        if deed and not getattr(kind, ability):
            able = [each for each, own in encodings_for(space).items() if getattr(own, ability)]
            able += ["sims", "or any brain for a given body"] * (ability == "makes_brains")
            raise InputError(f"encoding {name!r} cannot {deed}; these can: {', '.join(able)}")


def _of_numbers(kinds: tuple[type[Encoding[Any, Any]], ...]) -> list[type[VectorEncoding[Any]]]:
    """Those whose genes a coding can take. A learned map's mean nothing until it is trained."""
    return [
        k for k in kinds if issubclass(k, VectorEncoding) and not issubclass(k, (Coding, Learned))
    ]


def classes_named(name: str, may_import: bool) -> tuple[type[Encoding[Any, Any]], ...]:
    coding, inner = split_coding(name)
    if coding:
        kinds = () if split_coding(inner)[0] else classes_named(inner, may_import)
        if not _of_numbers(kinds):
            able = ", ".join(each for each, own in ENCODINGS.items() if _of_numbers(own))
            raise InputError(
                f"{coding} cannot code {inner}, whose genes are not a plain vector; "
                f"it can code: {able}, or your own VectorEncoding"
            )
        return tuple(joined(CODINGS[coding], kind) for kind in _of_numbers(kinds))
    if plugins.is_plugin(name):
        return (plugins.find(name, Encoding, may_import),)  # type: ignore[type-abstract]
    return look_up("encoding", name, ENCODINGS)


def find_encoding(name: str, space: Space[Any], may_import: bool) -> type[Encoding[Any, Any]]:
    kinds = classes_named(name, may_import)
    for kind in kinds:
        if isinstance(space, kind.space_type):
            return kind
    hint = "; given a body, it makes brains" * any(kind.space_type is BrainSpace for kind in kinds)
    raise InputError(
        f"encoding {name!r} cannot make the {space.plural} that this task scores{hint}; "
        f"these can: {', '.join(encodings_for(space))}"
    )
