"""A batch of rays, and the vector helpers that every sampler needs."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array


class Rays(NamedTuple):
    """The first four arguments of any query: `scene.cast(*rays)`. Directions are unit length."""

    origins: Array  # (n, 3)
    directions: Array  # (n, 3)
    t_min: Array  # (n,)
    t_max: Array  # (n,)

    def take(self, rows: Array | slice) -> "Rays":
        return Rays(*(column[rows] for column in self))


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


def lengths(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    """The vectors at length 1. Zero stays zero."""
    length = lengths(vectors)
    return vectors / np.where(length > 0, length, 1.0)[..., None]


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
