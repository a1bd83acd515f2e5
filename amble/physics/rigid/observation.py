"""All that one creature can feel, as a row of numbers for a controller outside the engine."""

import math

import numpy as np
from numpy.typing import NDArray

from amble.compiled import kernel
from amble.creatures.boxes import Floats
from amble.geometry import ORIGIN, get3, get4, unrotate
from amble.physics.rigid import rig as at
from amble.physics.rigid.episode import bearing
from amble.physics.rigid.rig import Rig

ROOT_NUMBERS, FACES = 16, 6


@kernel
def observe(rig: Rig, travel: Floats, out: NDArray[np.float32]) -> None:
    parts, turn, light = rig.parts, get4(rig.parts, 0, at.TURN), get3(rig.vectors, at.LIGHT, 0)
    in_root_frame = (
        unrotate(turn, (travel[0], travel[1], travel[2])),
        unrotate(turn, (0.0, 0.0, 1.0)),
        unrotate(turn, get3(parts, 0, at.VELOCITY)),
        unrotate(turn, get3(parts, 0, at.SPIN)),
        ORIGIN if math.isnan(light[0]) else bearing(parts, 0, light),
    )
    for i in range(ROOT_NUMBERS - 1):
        out[i] = in_root_frame[i // 3][i % 3]
    out[ROOT_NUMBERS - 1] = parts[0, at.CENTRE + 2] * rig.rules.on_land
    for i in range(2 * len(rig.hinges)):
        out[ROOT_NUMBERS + i] = rig.hinges[i // 2, at.ANGLE + i % 2]
    for i in range(FACES * len(parts)):
        out[ROOT_NUMBERS + 2 * len(rig.hinges) + i] = parts[i // FACES, at.TOUCH + i % FACES]
