"""Boxes as builders and refits handle them: (n, 8) float32 rows of `low`, `-high` and two zeros.

With the high corner negated, a union is a single `minimum`, and a row moves as one 32-byte item.
"""

import numpy as np

from ..arrays import Array, chunks
from .slab import FLOAT32_SLACK, UNDERFLOW_SLACK

union = np.minimum


def enclose(low: Array, high: Array, out: Array) -> None:
    """Write boxes around the (3, n) float64 corners, with the slack that traversal needs."""
    slack = FLOAT32_SLACK * np.maximum(-low, high).max(axis=0) + UNDERFLOW_SLACK
    out[:, 6:] = 0
    np.subtract(low, slack, out=out.T[:3], order="C")
    np.subtract(-slack, high, out=out.T[3:6], order="C")


def around_points(points: Array, out: Array) -> None:
    """Write a box for each of the (n, 3) points."""
    for part in chunks(len(points), 4096):
        coordinates = np.ascontiguousarray(points[part].T)
        enclose(coordinates, coordinates, out[part])


def around_each(boxes: Array, members: Array) -> Array:
    """A box for each column of `members`, around the boxes that it indexes."""
    result = np.empty((members.shape[1], 8), np.float32)
    for part in chunks(len(result), 4096):
        first, *others = members[:, part]
        around = boxes.take(first, axis=0, out=result[part], mode="clip")
        for other in others:
            union(around, boxes.take(other, axis=0), out=around)
    return result


def centres(boxes: Array) -> Array:
    """(3, n) twice the centre of each box."""
    result = np.empty((3, len(boxes)), np.float32)
    for part in chunks(len(boxes)):
        np.subtract(boxes[part].T[:3], boxes[part].T[3:6], out=result[:, part], order="C")
    return result


def half_area(columns: Array, dtype: type = np.float32) -> Array:
    """Half the surface area of each box, from the transposed rows."""
    x, y, z = np.add(columns[:3], columns[3:6], order="C", dtype=dtype)
    return x * (y + z) + y * z


def anchor_for(low: Array, high: Array) -> Array:
    """The point from which a tree's boxes are measured, given (..., 3) corners roughly around it.

    It is zero unless the tree lies so far off, for its size, that float32 would blur its detail.
    """
    nearest = np.nan_to_num(np.clip(0.0, low, high), posinf=0.0, neginf=0.0)
    return nearest * (abs(nearest) > 8 * (high - low).max(axis=-1, keepdims=True))
