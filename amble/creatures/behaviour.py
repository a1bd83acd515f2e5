"""How a creature moved, as a few numbers by which a search can tell gaits apart."""

from amble.creatures.boxes import Floats

BEHAVIOURS = ("travel_x", "travel_y", "travel_z", "bounce")


def behaviour_of(centres: Floats) -> dict[str, float]:
    """`centres` is the centre of mass, (ticks, 3). The bounce is the range of its height."""
    travel, heights = (centres[-1] - centres[0]).tolist(), centres[:, 2]
    return dict(zip(BEHAVIOURS, (*travel, float(heights.max() - heights.min())), strict=True))
