"""Many (ray, triangle) pairs at once: gathering their corners, and testing them."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Vector
from ..bvh.mesh_level import MeshLevel
from ..geometry import triangle

_RAY_AXES = np.array(triangle.RAY_AXES).T


class Aligned(NamedTuple):
    """n rays with their components in their own order of axes. Each field is (3, n)."""

    axes: Array
    origin: Array
    direction: Array


class Projection(NamedTuple):
    corners: Array  # (axis, vertex, n), from the ray's origin
    x: Array  # (vertex, n), sheared
    y: Array
    weights: Vector
    triangle: Array  # (n,) its index in its mesh


def ray_axes(direction: Vector) -> Array:
    return _RAY_AXES.take(triangle.longest_axis(direction), axis=1)


def project(level: MeshLevel, corner_rows: Array, rays: Aligned) -> Projection:
    rows = level.corners.take(corner_rows, axis=0).T
    first_coordinates = np.multiply(rows[:3], 3, dtype=np.intp, order="C")
    corners = level.vertices.reshape(-1)[first_coordinates + rays.axes[:, None]]
    corners -= rays.origin[:, None]
    x, y = triangle.shear(corners, rays.direction)
    weights, in_doubt = triangle.edge_weights(x, y)
    if in_doubt.any():
        doubtful = in_doubt.nonzero()[0]
        exact = triangle.exact_edge_weights(x.take(doubtful, axis=1), y.take(doubtful, axis=1))
        for weight, better in zip(weights, exact, strict=True):
            weight[doubtful] = better
    return Projection(corners, x, y, weights, rows[3])
