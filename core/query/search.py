"""Searching a block of rays with whichever traversal is quicker for what is left of it."""

import numpy as np

from ..arrays import Array, chunks
from ..bvh.forest import TOP_TREE
from ..bvh.two_level import TwoLevelBVH
from ..geometry.components import taxicab_length
from ..geometry.slab import origin_slack, overlap_all
from .found import Crossings, Found, Goal
from .lockstep import Lockstep
from .raster.search import rasterise
from .rays import Rays
from .scalar import Walk
from .tables import Tables

BLOCK = 2**18  # rays searched together, which bounds the working memory
FEWEST_FOR_LOCKSTEP = 64
STRAGGLERS = 24


def search(bvh: TwoLevelBVH, tables: Tables, rays: Rays, goal: Goal) -> Found:
    found = Found.nothing(rays.t_max, goal)
    count = len(rays.t_max)
    queue = np.arange(count) if count < FEWEST_FOR_LOCKSTEP else _meet_root(bvh, rays)
    if goal.count and len(bvh.hittable):
        found.counts[0] = 1  # the root box
    if goal.path_is_free:
        queue = rasterise(bvh, tables, rays, goal, found, queue)
    if len(queue) < FEWEST_FOR_LOCKSTEP:
        if goal.count:
            found.counts[0, queue] = 0  # a walk counts it too
        for ray in queue.tolist():
            _record(found, ray, Walk(tables, rays.one(ray), goal).start())
        return found

    lanes = Lockstep(bvh, rays, goal, found, queue).run(STRAGGLERS)
    for lane, ray in enumerate(lanes.ray.tolist()):
        best = Crossings(*(column[ray].item() for column in found.best))
        tests = 2 * int(lanes.node_visits[lane]), int(lanes.triangle_tests[lane])
        walk = Walk(tables, rays.one(ray), goal)
        _record(
            found, ray, walk.take_over(best, lanes.stack_of(lane), int(lanes.space[lane]), *tests)
        )
    return found


def _meet_root(bvh: TwoLevelBVH, rays: Rays) -> Array:
    """The rays that meet the scene's box. The others never take a lane."""
    if not len(bvh.hittable):
        return np.zeros(0, np.int64)
    planes = np.array(bvh.forest.root_boxes(np.array([TOP_TREE]))).reshape(2, 3, 1)
    anchor, outward = bvh.forest.anchor[TOP_TREE, :, None], np.reshape([-1.0, 1.0], (2, 1, 1))
    shared_origin = rays.origin.strides[1] == 0
    meets = np.empty(len(rays.t_max), bool)
    for part in chunks(len(meets), 4096):
        origin = np.subtract(rays.origin[:, slice(1) if shared_origin else part], anchor, order="C")
        offsets = planes + outward * origin_slack(origin, taxicab_length(origin)) - origin
        distances = offsets / np.ascontiguousarray(rays.direction[:, part])
        near, far = np.empty((2, 4, distances.shape[2]))
        near[3], far[3] = rays.t_min[part], rays.t_max[part]
        np.less_equal(*overlap_all(distances, near, far), out=meets[part])
    return meets.nonzero()[0]


def _record(found: Found, ray: int, walk: Walk) -> None:
    for column, value in zip(found.best, walk.best, strict=True):
        column[ray] = value
    if walk.crossings:
        columns = map(np.array, zip(*walk.crossings, strict=True))
        found.crossings.append((np.full(len(walk.crossings), ray), Crossings(*columns)))
    if walk.goal.count:
        found.counts[:, ray] += walk.counts
    if walk.goal.visits:
        inside = [(ray, *stay) for stay in walk.stays if stay[0] >= 0]
        found.visits.append(np.array(inside, np.int64).reshape(-1, 4).T)
