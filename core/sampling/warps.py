"""From even samples of the unit square to disks, and from disks into space."""

import numpy as np

from ..arrays import Array


def unit_disk(samples: Array) -> Array:
    """(n, 2) points of the unit square, spread evenly over the unit disk; the middle maps to 0.

    Shirley and Chiu's concentric map (1997), which keeps strata together.
    """
    a, b = (2.0 * samples - 1.0).T
    wide = np.abs(a) > np.abs(b)
    radius = np.where(wide, a, b)
    turn = np.pi / 4 * np.where(wide, b, a) / np.where(radius == 0, 1.0, radius)
    angle = np.where(wide, turn, np.pi / 2 - turn)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)


def across(axes: Array, offsets: Array) -> Array:
    """(n, 2) offsets, laid in the planes at right angles to unit axes (Duff et al. 2017)."""
    x, y, z = axes.T
    u, v = offsets.T
    sign = np.copysign(1.0, z)
    a = -1.0 / (sign + z)
    b = x * y * a
    return np.stack(
        [
            u * (1.0 + sign * x * x * a) + v * b,
            u * sign * b + v * (sign + y * y * a),
            -u * sign * x - v * y,
        ],
        axis=1,
    )
