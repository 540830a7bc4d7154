"""Many (ray, triangle) pairs at once: gathering their corners, and testing them."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Vector
from ..bvh.mesh_level import MeshLevel
from ..bvh.two_level import TwoLevelBVH
from ..geometry import triangle
from ..geometry.components import ARRAYS
from ..geometry.transform import to_local
from .found import Crossings, Goal, key_of
from .rays import Rays

_RAY_AXES = np.array(triangle.RAY_AXES).T


class Aligned(NamedTuple):
    """n rays with their components in their own order of axes. Each field is (3, n)."""

    axes: Array
    origin: Array
    direction: Array


class Pairs(NamedTuple):
    corners: Array  # (axis, vertex, ...) from the ray's origin, in its own order of axes
    direction: Array
    instance: Array
    triangle: Array
    corner_row: Array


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


def pair_up(level: MeshLevel, corner_rows: Array, instance: Array, rays: Aligned) -> Pairs:
    """n rays, each with a triangle or, for (k, n) `corner_rows`, with k of them."""
    rows = np.moveaxis(level.corners.take(corner_rows, axis=0), -1, 0)
    per_vertex = (slice(None), *[None] * corner_rows.ndim)
    corners = level.coordinates(rows, rays.axes[per_vertex])
    corners -= rays.origin[per_vertex]
    return Pairs(corners, rays.direction, instance, rows[3], corner_rows)


def likely(pairs: Pairs, wanted: Array) -> tuple[Array, Pairs]:
    """The `wanted` of (k, n) pairs that are not clear misses, in one list, and their rays."""
    rough = triangle.edge_weights(*triangle.shear(pairs.corners, pairs.direction))
    kept = (triangle.may_cover(rough) & wanted).reshape(-1).nonzero()[0]
    ray = kept - kept // len(pairs.instance) * len(pairs.instance)
    return ray, Pairs(
        pairs.corners.reshape(3, 3, -1).take(kept, axis=2),
        pairs.direction.take(ray, axis=1),
        pairs.instance[ray],
        pairs.triangle.reshape(-1)[kept],
        pairs.corner_row.reshape(-1)[kept],
    )


def sure_weights(x: Array, y: Array) -> Array:
    """The (3, n) weights of sheared triangles, worked out exactly where there is doubt."""
    weights = np.array(triangle.edge_weights(x, y))
    doubtful = triangle.in_doubt(x, y, weights).nonzero()[0]
    if len(doubtful):
        weights[:, doubtful] = triangle.exact_edge_weights(x[:, doubtful], y[:, doubtful])
    return weights


def intersect(pairs: Pairs, goal: Goal) -> Crossings:
    """Where the line of each pair's ray crosses its triangle. Elsewhere t is NaN."""
    weights = sure_weights(*triangle.shear(pairs.corners, pairs.direction))
    t, total, front = triangle.distance(pairs.corners, pairs.direction, weights, ARRAYS)
    crosses = triangle.covers(weights)
    t[~(crosses & front if goal.cull_backfaces else crosses)] = np.nan
    key = key_of(pairs.instance, pairs.triangle)
    return Crossings(t, key, pairs.corner_row, weights[1] / total, weights[2] / total)
