"""Boxes as callers hold them, by their corners. `boxes` has the packed form that trees use."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array


def box_area(extents: Array) -> Array:
    """The surface of boxes with these (3, ...) sides: how likely a random ray is to meet each."""
    x, y, z = extents
    return 2 * (x * y + y * z + z * x)


_IS_HIGH = np.indices((2, 2, 2)).reshape(3, -1).T


def box_corners(low: ArrayLike, high: ArrayLike) -> Array:
    """(n, 8, 3) from the (n, 3) extremes. A corner's index has a bit for each axis."""
    return np.where(_IS_HIGH, np.reshape(high, (-1, 1, 3)), np.reshape(low, (-1, 1, 3)))
