"""What every sampler returns, and the bits by which instances hide from each kind of ray."""

from typing import NamedTuple

from ..arrays import Array

CAMERA = 1
SHADOW = 2
BOUNCE = 4  # diffuse or glossy


class Rays(NamedTuple):
    """The first four arguments of any query: `scene.cast(*rays)`. Directions are unit length."""

    origins: Array  # (n, 3)
    directions: Array  # (n, 3)
    t_min: Array  # (n,)
    t_max: Array  # (n,)

    def take(self, rows: Array | slice) -> "Rays":
        return Rays(*(column[rows] for column in self))
