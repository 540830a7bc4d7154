"""Many (ray, triangle) pairs at once: gathering their corners, and testing them."""

from typing import NamedTuple

import numpy as np

from ..arrays import ARRAYS, Array, Vector
from ..bvh.mesh_level import MeshLevel
from ..bvh.two_level import TwoLevelBVH
from ..geometry import triangle
from ..geometry.transform import to_local
from .found import Crossings, Goal, key_of
from .rays import Rays

_RAY_AXES = np.array(triangle.RAY_AXES).T


class Aligned(NamedTuple):
    """n rays with their components in their own order of axes. Each field is (3, n)."""

    axes: Array
    origin: Array
    direction: Array


def local_rays(bvh: TwoLevelBVH, rays: Rays, ray: Array, space: Array) -> tuple[Vector, Vector]:
    """The origins and directions of these rays, each in its own space."""
    origin = [component[ray] for component in rays.origin]
    direction = [component[ray] for component in rays.direction]
    if not bvh.transformed:
        return origin, direction
    return to_local(np.ascontiguousarray(bvh.frames.take(space, axis=0).T), origin, direction)


def align(origin: Array, direction: Array, longest_axis: Array, columns: Array) -> Aligned:
    """These `columns` of the (3, m) origins and directions, each in its own order of axes."""
    axes = _RAY_AXES.take(longest_axis, axis=1)
    places = axes * origin.shape[1] + columns
    return Aligned(axes, origin.reshape(-1)[places], direction.reshape(-1)[places])


def aligned_rays(bvh: TwoLevelBVH, rays: Rays, ray: Array, instance: Array) -> Aligned:
    origin, direction = np.array(local_rays(bvh, rays, ray, instance))
    return align(origin, direction, triangle.longest_axis(direction), np.arange(len(ray)))


def gather_corners(level: MeshLevel, corner_rows: Array, rays: Aligned) -> tuple[Array, Array]:
    """For (k, n) triangles: (axis, vertex, k, n) corners from the rays' origins, and indices."""
    rows = level.corners.take(corner_rows, axis=0).transpose(2, 0, 1)
    corners = level.coordinates(rows, rays.axes[:, None, None])
    corners -= rays.origin[:, None, None]
    return corners, rows[3]


def sure_weights(x: Array, y: Array) -> Array:
    """The (3, n) weights of sheared triangles, worked out exactly where there is doubt."""
    weights = np.array(triangle.edge_weights(x, y))
    doubtful = triangle.in_doubt(x, y, weights).nonzero()[0]
    if len(doubtful):
        weights[:, doubtful] = triangle.exact_edge_weights(x[:, doubtful], y[:, doubtful])
    return weights


def cross(
    level: MeshLevel,
    corner_rows: Array,
    wanted: Array | bool,
    instance: Array,
    rays: Aligned,
    goal: Goal,
) -> tuple[Array, Crossings]:
    """Where the lines of n rays cross the `wanted` of their (k, n) triangles, and which rays."""
    corners, index = gather_corners(level, corner_rows, rays)
    rough = triangle.edge_weights(*triangle.shear(corners, rays.direction))
    pair = (triangle.may_cover(rough) & wanted).reshape(-1).nonzero()[0]
    which = pair - pair // len(instance) * len(instance)

    corners = corners.reshape(3, 3, -1).take(pair, axis=2)
    direction = rays.direction.take(which, axis=1)
    weights = sure_weights(*triangle.shear(corners, direction))
    t, total, front = triangle.distance(corners, direction, weights, ARRAYS)
    counts = triangle.covers(weights)
    t[~(counts & front if goal.cull_backfaces else counts)] = np.nan
    key = key_of(instance[which], index.reshape(-1)[pair])
    row = corner_rows.reshape(-1)[pair]
    return which, Crossings(t, key, row, weights[1] / total, weights[2] / total)
