"""From a query to its result: search block by block, then describe what was found."""

from typing import Any

import numpy as np

from ..arrays import Array, chunks
from ..bvh.two_level import TwoLevelBVH
from ..geometry.components import ARRAYS, FLOATS
from ..geometry.transform import world_normal
from ..results import Hit, Hits, Visits
from .found import NO_KEY, Crossings, Goal, split_key
from .grazing import distinct_crossings
from .rays import RayBatch, Rays
from .scalar import Walk
from .search import BLOCK, search
from .tables import Tables

_XYZ = np.arange(3).reshape(3, 1, 1)
_COUNTS = ("box_tests", "triangle_tests", "instance_entries")


def first_hits(
    bvh: TwoLevelBVH, tables: Tables, batch: RayBatch, goal: Goal
) -> tuple[Hits, Visits]:
    """A row for each ray: its nearest hit, or the first found."""
    hits = _misses(np.arange(len(batch)), batch.directions, goal)
    visits = [np.zeros((4, 0), np.int64)]
    for block, rays in batch.blocks(BLOCK):
        found = search(bvh, tables, rays, goal)
        struck = (found.best.key != NO_KEY).nonzero()[0]
        for part in chunks(len(struck), 8192):
            ray = struck[part]
            _describe(bvh, rays, ray, found.best.select(ray), hits, block.start + ray)
        if goal.count:
            for name, counts in zip(_COUNTS, found.counts, strict=True):
                getattr(hits, name)[block] = counts
        for rows in found.visits:
            rows[0] += block.start
        visits += found.visits
    table = np.concatenate(visits, axis=1)
    ray, instance, boxes, triangles = table.take(np.argsort(table[0], kind="stable"), axis=1)
    return hits, Visits(ray=ray, instance=instance, box_tests=boxes, triangle_tests=triangles)


def any_hits(bvh: TwoLevelBVH, tables: Tables, batch: RayBatch, goal: Goal) -> Array:
    blocked = np.empty(len(batch), bool)
    for block, rays in batch.blocks(BLOCK):
        blocked[block] = search(bvh, tables, rays, goal).best.key != NO_KEY
    return blocked


def all_hits(bvh: TwoLevelBVH, tables: Tables, batch: RayBatch, goal: Goal) -> Hits:
    """A row for each crossing. With counts, each row has those of its whole ray."""
    blocks = []
    for block, rays in batch.blocks(BLOCK // 4):
        found = search(bvh, tables, rays, goal)
        if found.crossings:
            ray_parts, parts = zip(*found.crossings, strict=True)
            ray = np.concatenate(ray_parts)
            crossings = Crossings(*map(np.concatenate, zip(*parts, strict=True)))
            kept = distinct_crossings(bvh, rays, ray, crossings)
            blocks.append((block.start, rays, ray[kept], crossings.select(kept), found.counts))

    ray = np.concatenate([np.zeros(0, np.int64), *(start + ray for start, _, ray, *_ in blocks)])
    hits, rows = _misses(ray, batch.directions[ray], goal), np.arange(len(ray))
    for _, rays, ray, crossings, counts in blocks:
        for part in chunks(len(ray), 8192):
            _describe(bvh, rays, ray[part], crossings.select(part), hits, rows[part])
        if goal.count:
            for name, per_ray in zip(_COUNTS, counts, strict=True):
                getattr(hits, name)[rows[: len(ray)]] = per_ray[ray]
        rows = rows[len(ray) :]
    return hits


def one_hit(walk: Walk) -> Hit | None:
    t, key, corner_row, second, third = walk.best
    if key == NO_KEY:
        return None
    (instance, triangle), ray, tables = split_key(key), walk.ray, walk.tables
    return Hit(
        t=float(ray.caller_t(t)),
        position=_along(ray.origin, ray.direction, t),
        normal=world_normal(
            tables.frame(instance), tables.points(corner_row), ray.direction, FLOATS
        ),
        instance=instance,
        triangle=triangle,
        barycentric=(second, third),
    )


def _along(origin: Any, direction: Any, t: Any) -> Any:
    return origin[0] + t * direction[0], origin[1] + t * direction[1], origin[2] + t * direction[2]


def _misses(ray: Array, directions: Array, goal: Goal) -> Hits:
    count = len(ray)
    return Hits(
        hit=np.zeros(count, bool),
        t=np.full(count, np.inf),
        position=np.full((count, 3), np.nan),
        normal=np.full((count, 3), np.nan),
        instance=np.full(count, -1),
        triangle=np.full(count, -1),
        barycentric=np.full((count, 2), np.nan),
        ray=ray,
        direction=directions.astype(np.float64, order="C"),
        surface_error=np.zeros(count),
        **{name: np.zeros(count, np.int64) for name in _COUNTS if goal.count},
    )


def _describe(
    bvh: TwoLevelBVH, rays: Rays, ray: Array, crossings: Crossings, hits: Hits, rows: Array
) -> None:
    """Fill `rows` of `hits` from the crossings of these rays."""
    level, (instance, triangle) = bvh.mesh_level, split_key(crossings.key)
    origin = [component[ray] for component in rays.origin]
    direction = [component[ray] for component in rays.direction]
    points = level.coordinates(level.corners.take(crossings.corner_row, axis=0).T, _XYZ)
    frames = (
        np.ascontiguousarray(bvh.frames.take(instance, axis=0).T[:9]) if bvh.transformed else None
    )
    normal = world_normal(frames, points.swapaxes(0, 1), direction, ARRAYS)
    hits.hit[rows], hits.t[rows] = True, rays.caller_t(crossings.t, ray)
    hits.instance[rows], hits.triangle[rows] = instance, triangle
    hits.surface_error[rows] = bvh.surface_error[instance]
    for table, columns in (
        (hits.position, _along(origin, direction, crossings.t)),
        (hits.normal, normal),
        (hits.barycentric, (crossings.second, crossings.third)),
    ):
        for column, values in zip(table.T, columns, strict=True):
            column[rows] = values
