"""Water has no up, so a swim is turned to lie level above a bed that is only scenery."""

from dataclasses import replace
from typing import Any

import numpy as np

from amble.physics.trajectory import Trajectory

_STROKE = np.array([0, 0.7, 0.7])  # Where a body's widest motion is put: across the camera's view.
_ADRIFT_EDGES = 0.005  # Less travel than this has no direction.


def _levelling(swim: Trajectory, edge_m: float) -> Any:
    from scipy.spatial.transform import Rotation  # Slow to import.

    assert swim.positions_m is not None
    travel = swim.centre_m[-1] - swim.centre_m[0]
    if swim.light_m is not None or np.linalg.norm(travel) < _ADRIFT_EDGES * edge_m:
        return Rotation.identity()
    travel /= np.linalg.norm(travel)
    offsets = (swim.positions_m - swim.centre_m[:, None]).reshape(-1, 3) / edge_m
    across = offsets - np.outer(offsets @ travel, travel)
    widest = np.linalg.eigh(across.T @ across - np.outer(travel, travel)).eigenvectors[:, -1]
    turn, _ = Rotation.align_vectors([(1, 0, 0), _STROKE], [travel, widest], weights=[np.inf, 1])
    return turn


def raised(swim: Trajectory, height_m: float) -> Trajectory:
    up = np.array([0, 0, height_m], np.float32)
    places = {name: vars(swim)[name] for name in ("centre_m", "positions_m", "light_m")}
    return replace(swim, **{name: at + up for name, at in places.items() if at is not None})


def levelled(swim: Trajectory, edge_m: float) -> Trajectory:
    assert swim.positions_m is not None
    assert swim.orientations is not None
    turn, shape = _levelling(swim, edge_m), swim.orientations.shape
    turns = turn * turn.from_quat(swim.orientations.reshape(-1, 4), scalar_first=True)
    positions = swim.positions_m @ turn.as_matrix().T
    return replace(
        swim,
        centre_m=swim.centre_m @ turn.as_matrix().T,
        positions_m=positions,
        orientations=turns.as_quat(scalar_first=True).reshape(shape),
    )
