"""Reading the .vxa, .vxc and .vxd files of VoxCad, evosoro and voxcraft."""

import numpy as np

from amble.creatures.robots.design import read_design
from amble.creatures.robots.dialects import dialect_named, dialect_of
from amble.creatures.robots.features import survey
from amble.creatures.robots.reading import Reading, RobotFile
from amble.creatures.robots.trial import Translation
from amble.creatures.voxel import VoxelCreature
from amble.errors import InputError


@np.errstate(all="ignore")  # What overflows is then refused as out of range.
def read_voxcad(file: RobotFile) -> Reading:
    design, named = read_design(file.path), file.dialect
    dialect, reason = dialect_of(design) if named is None else (dialect_named(named), "as asked")
    unsupported, notes = survey(design, dialect, named is not None)
    translation, body, creature = Translation(design, dialect, notes), None, None
    figures = design.figures()
    try:
        if not design.used:
            raise InputError("a body with no voxels (for a base.vxa, name one of its .vxd files)")
        body = VoxelCreature(translation.materials)
        creature = translation.creature()
    except InputError as error:
        unsupported.append(str(error))
    creature = None if unsupported else creature
    return Reading(design.format, figures, creature, body, unsupported, notes, str(dialect), reason)
