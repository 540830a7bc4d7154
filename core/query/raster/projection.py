"""Finding the point that a batch's rays share, and the views in which each ray is a dot."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...arrays import Array, chunks
from ...geometry.components import dot, taxicab_length
from ...geometry.slab import FLOAT64_SLACK
from ...geometry.triangle import longest_axis
from ..rays import Rays

_WIDEST_COSINE = 0.5  # a fan that opens wider than this is split among the faces of a cube
_SAMPLE = 1024
_ROUNDING = 2.0**-48  # of a few sums of world coordinates


class Projection(NamedTuple):
    """`matrix @ (p - apex) + offset` takes a world point to X, Y, W and depth.

    The rays in `ray` pass through the dots (X / W, Y / W), which lie in the unit square. Depth
    grows along every one of them, from `start_depth` at t = 0, by `depth_rate` for each unit of t.
    """

    apex: Array
    matrix: Array  # (4, 3)
    offset: Array  # (4,)
    spread: float  # how far from the apex a ray may really pass, or its rounding take it
    aspect: float  # the true width of the square over its height
    ray: Array
    dots: Array  # (2, n)
    start_depth: Array
    depth_rate: Array


def projections_of(rays: Rays, queue: Array) -> Iterator[Projection]:
    """Views that hold most of the queued rays, or none if they have nothing in common."""
    sample = queue[:: len(queue) // _SAMPLE + 1]
    origins, directions = rays.origin[:, sample], rays.direction[:, sample]
    apex = origins[:, 0]
    if _all_same(origins) and _all_same(rays.origin) and rays.t_min.min() >= 0:
        yield from _fans(rays, queue, apex, 1.0, 0.0)
    elif _all_same(directions) and _all_same(rays.direction):
        reach = max(abs(origins).max(), -rays.origin.min(), rays.origin.max())
        yield _project(rays, queue, apex, directions[:, 0], 0.0, _ROUNDING * reach)
    else:
        yield from _towards_lamp(rays, queue, origins, directions)


def _towards_lamp(
    rays: Rays, queue: Array, origins: Array, directions: Array
) -> Iterator[Projection]:
    """The rays that stop at or short of the point nearest to the sample's lines."""
    units, first = directions / np.linalg.norm(directions, axis=0), origins[:, :1]
    across = np.eye(3)[:, :, None] - units * units[:, None]
    pull = np.einsum("ijn,jn->i", across, origins - first)
    if not np.isfinite(pull).all():
        return
    lamp = first[:, 0] + np.linalg.lstsq(across.sum(axis=2), pull, rcond=None)[0]
    spread = FLOAT64_SLACK * abs(origins - lamp[:, None]).max() + _ROUNDING * abs(lamp).max()

    def meeting(ray: Array) -> Array:
        way = np.array([at - row[ray] for row, at in zip(rays.origin, lamp, strict=True)])
        direction = np.array([row[ray] for row in rays.direction])
        stop = np.maximum(dot(way, direction) / dot(direction, direction), rays.t_max[ray])
        return ray[abs(way - stop * direction).max(axis=0) <= spread]

    if len(meeting(queue[:8])):
        met = np.concatenate([meeting(queue[part]) for part in chunks(len(queue))])
        yield from _fans(rays, met, lamp, -1.0, 2 * spread)


def _all_same(vectors: Array) -> bool:
    return vectors.strides[1] == 0 or np.array_equal(vectors.T[1:], vectors.T[:-1])


def _fans(rays: Rays, ray: Array, apex: Array, sense: float, spread: float) -> Iterator[Projection]:
    """`sense` is 1 for rays that leave the apex, and -1 for rays that end there."""
    sample = rays.direction[:, ray[:: len(ray) // _SAMPLE + 1]]
    sample /= np.linalg.norm(sample, axis=0)
    forward = sample.mean(axis=1)
    if (forward @ sample).min() > _WIDEST_COSINE * np.linalg.norm(forward):
        yield _project(rays, ray, apex, forward, sense, spread)
        return
    directions = np.array([component[ray] for component in rays.direction])
    axis = longest_axis(directions)
    face = 2 * axis + (directions[axis, np.arange(len(ray))] < 0)
    for index in np.bincount(face).nonzero()[0]:
        forward = np.eye(3)[index // 2] * (-1) ** index
        yield _project(rays, ray[face == index], apex, forward, sense, spread)


def _project(
    rays: Rays, ray: Array, apex: Array, forward: Array, sense: float, spread: float
) -> Projection:
    """A perspective view along `forward`, or a parallel one where `sense` is 0."""
    forward = forward / np.linalg.norm(forward)
    right = np.cross(forward, np.eye(3)[2 if abs(forward[2]) < 0.9 else 1])
    right /= np.linalg.norm(right)
    axes = np.array([right, np.cross(forward, right), forward])

    dots: Array = np.empty((2, len(ray)))
    start_depth: Array = np.empty(len(ray))
    depth_rate: Array = np.empty(len(ray))
    reach = 0.0
    for part in chunks(len(ray)):
        origin = [row[ray[part]] - at for row, at in zip(rays.origin, apex, strict=True)]
        direction = [row[ray[part]] for row in rays.direction]
        start_depth[part], depth_rate[part] = dot(forward, origin), dot(forward, direction)
        reach = max(reach, taxicab_length(origin).max())
        for row, axis in zip(dots, axes, strict=False):
            row[part] = (
                sense * dot(axis, direction) / depth_rate[part] if sense else dot(axis, origin)
            )

    # A few stray rays must not leave the rest crowded into a corner: they are left to traversal.
    sample = np.sort(dots[:, :: len(ray) // _SAMPLE + 1], axis=1)
    stray = sample.shape[1] // 100
    low, high = sample[:, stray], sample[:, -1 - stray]
    margin = (high - low) / 4
    low, high = np.fmax(low - margin, dots.min(axis=1)), np.fmin(high + margin, dots.max(axis=1))
    size = np.maximum(high - low, (high - low).max() / 1024) * (1 + 2.0**-20)
    dots -= low[:, None]
    dots /= size[:, None]
    inside = ((dots >= 0) & (dots < 1)).all(axis=0) & (depth_rate > 0)
    if not inside.all():
        ray, dots, start_depth, depth_rate = (
            values.compress(inside, axis=-1) for values in (ray, dots, start_depth, depth_rate)
        )

    w_row, w_offset = sense * forward, float(not sense)
    matrix = np.array([*((axes[:2] - np.outer(low, w_row)) / size[:, None]), w_row, forward])
    offset = np.array([*(-low * w_offset / size), w_offset, 0.0])
    spread += FLOAT64_SLACK * reach
    return Projection(
        apex, matrix, offset, spread, size[0] / size[1], ray, dots, start_depth, depth_rate
    )
