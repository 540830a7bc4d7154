"""The slab test: a ray meets a box where its three per-axis intervals and its own range overlap.

A box test may accept too much; it may never miss. Boxes are closed, and a direction component of
+0 or -0 is a constraint on the origin, not a divisor.
"""

from math import inf, isfinite, isinf

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Array, Real

# Traversal computes (plane - origin) * reciprocal in float32. Storing each operand and
# subtracting them shifts the plane by at most 3u of |plane| + |origin|, where u = 2**-24; the
# product only rounds monotonically. Moving both apart by 4u therefore widens the near and the far
# distance by their rounding bound, for either sign of t (compare Ize 2013).
FLOAT32_SLACK = 2.0**-22
# The triangle test and instance transforms work in float64, and mix the axes. They lose at most
# 2**12 of its 2**-53 before they switch to exact products or to a baked mesh.
FLOAT64_SLACK = 2.0**-36
# Below float32's normal range, errors are absolute.
UNDERFLOW_SLACK = 2.0**-120


def origin_slack(coordinate: Real, reach: Real) -> Real:
    """How much wider a slab must seem from an origin whose |x| + |y| + |z| is `reach`."""
    return FLOAT32_SLACK * abs(coordinate) + FLOAT64_SLACK * reach


def slab_interval(origin: float, direction: float, low: float, high: float) -> tuple[float, float]:
    """The t for which one coordinate of a ray is within [low, high]; (inf, -inf) for none."""
    if direction == 0:
        return (-inf, inf) if low <= origin <= high else (inf, -inf)
    to_low, to_high = (low - origin) / direction, (high - origin) / direction
    return (to_low, to_high) if direction > 0 else (to_high, to_low)


def overlap(slabs: list[tuple[float, float]], t_min: float, t_max: float) -> tuple[float, float]:
    """(enter, exit) of a ray's three slabs and its range. It misses when enter > exit."""
    (near_x, far_x), (near_y, far_y), (near_z, far_z) = slabs
    return max(t_min, near_x, near_y, near_z), min(t_max, far_x, far_y, far_z)


def overlap_all(distances: Array, near: Array, far: Array) -> tuple[Array, Array]:
    """`overlap` for many rays, from the (2, 3, n) distances to the low and high planes.

    `near` and `far` are (4, n) work space whose last rows hold the range. A parallel ray that lies
    in a plane has a distance of NaN: `minimum` and `maximum` spread it to both ends of that slab,
    then `fmax` and `fmin` drop it, so the axis allows every t.
    """
    np.minimum(distances[0], distances[1], out=near[:3])
    np.maximum(distances[0], distances[1], out=far[:3])
    return np.fmax.reduce(near), np.fmin.reduce(far)


def intersect_box(
    origin: ArrayLike,
    direction: ArrayLike,
    box_min: ArrayLike,
    box_max: ArrayLike,
    t_min: float = 0.0,
    t_max: float = inf,
) -> tuple[float, float] | None:
    """(enter, exit) of one ray in a closed box, within [t_min, t_max], or None for a miss.

    From inside the box `enter` is `t_min`. Raises ValueError for an inverted box, and for a
    distance too large for a float, which must not pass for a miss.
    """
    start, heading = _point("origin", origin), _point("direction", direction)
    low, high = _point("box_min", box_min), _point("box_max", box_max)
    if not any(heading):
        raise ValueError("direction is zero")
    if any(a > b for a, b in zip(low, high, strict=True)):
        raise ValueError(f"box_min {low} is above box_max {high}")
    if not t_min <= t_max:
        raise ValueError(f"t_min {t_min} must be at most t_max {t_max}")
    slabs = list(map(slab_interval, start, heading, low, high))
    if any(step and any(map(isinf, slab)) for step, slab in zip(heading, slabs, strict=True)):
        raise ValueError(f"the distance to the box overflows along direction {heading}")
    enter, leave = overlap(slabs, float(t_min), float(t_max))
    return None if enter > leave else (enter, leave)


def _point(name: str, value: ArrayLike) -> list[float]:
    array = checks.numbers(name, value)
    if array.shape != (3,):
        raise ValueError(f"{name} must have shape (3,), not {array.shape}")
    point: list[float] = array.astype(float).tolist()
    if not all(map(isfinite, point)):
        raise ValueError(f"{name} is not finite: {point}")
    return point
