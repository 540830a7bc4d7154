"""Vectors as callers hold them, with their three components along the last axis."""

import numpy as np

from ..arrays import Array


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


def lengths(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    """The vectors at length 1. Zero stays zero."""
    length = lengths(vectors)
    return vectors / np.where(length > 0, length, 1.0)[..., None]


def transformed(points: Array, matrices: Array) -> Array:
    """(..., n, 3) points under (..., 4, 4) transforms. A point that is not finite stays so."""
    with np.errstate(all="ignore"):
        return points @ matrices[..., :3, :3].swapaxes(-1, -2) + matrices[..., None, :3, 3]
