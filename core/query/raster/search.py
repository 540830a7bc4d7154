"""Searching by projection, wherever an estimate of the work says that it beats traversal."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...arrays import GOLDEN, Array, chunks, expand_runs, whole_runs
from ...bvh.two_level import TwoLevelBVH
from ..found import Found, Goal
from ..rays import Rays
from ..scalar import Walk
from ..tables import Tables
from ..triangles import aligned_rays, intersect, pair_up
from .placed import BATCH, Placed, Sight
from .projection import Projection, projections_of
from .spans import Grid, may_cover_dots, spans_of

FEWEST_RAYS = 2048
MOST_PLACED = 2**22  # triangles or vertices in one view, which bounds the working memory

# Relative costs, from profiles. They choose the method, and never change an answer.
_TRAVERSAL_START, _TRAVERSAL_RAY = 8e6, 400
_PER_TEST = np.array([17, 130, 500])  # a box, a triangle, entering an instance
_RASTER_RAY, _PLACING, _IN_VIEW, _SPAN, _CANDIDATE = 300, 45, 40, 30, 25
_PROBES = 12  # rays walked to learn what traversal would cost
_SAMPLE = 32  # patches of triangles spanned to learn what projection would cost


def rasterise(
    bvh: TwoLevelBVH, tables: Tables, rays: Rays, goal: Goal, found: Found, queue: Array
) -> Array:
    """Search for whichever of the queued rays it pays to. Returns the others."""
    if len(queue) < FEWEST_RAYS or len(bvh.hittable) > 8 * len(queue):
        return queue
    searched = np.zeros(len(rays.t_max), bool)
    for view in projections_of(rays, queue):
        if len(view.ray) < FEWEST_RAYS // 8:
            continue
        sight = Sight(bvh, view, np.bitwise_or.reduce(rays.mask))
        placed = max(sight.triangle_counts.sum(), sight.vertex_counts.sum())
        if placed > min(MOST_PLACED, 256 * len(view.ray)):
            continue
        budget = _traversal_cost(tables, rays, goal, view) - _RASTER_RAY * len(view.ray)
        if budget > 2 * _PLACING * placed:
            raster = Raster(sight, rays, goal, found)
            if raster.cost() < budget - _PLACING * placed / 2:
                raster.search()
                searched[view.ray] = True
    return queue[~searched[queue]]


def _spread_over(length: int, count: int) -> Array:
    """`count` indices below `length`, by the golden ratio, which no image width lines up with."""
    return (np.arange(1, count + 1) * GOLDEN % 1 * length).astype(np.intp)


def _traversal_cost(tables: Tables, rays: Rays, goal: Goal, view: Projection) -> float:
    spread_out = view.ray[_spread_over(len(view.ray), _PROBES)]
    counting = replace(goal, count=True)
    counts = [Walk(tables, rays.one(ray), counting).start().counts for ray in spread_out]
    return _TRAVERSAL_START + len(view.ray) * (_TRAVERSAL_RAY + np.mean(counts @ _PER_TEST))


class Raster:
    """One view's rays, in the order of its grid, against the triangles that it sees."""

    def __init__(self, sight: Sight, rays: Rays, goal: Goal, found: Found) -> None:
        self.bvh, self.rays, self.goal, self.found = sight.bvh, rays, goal, found
        view = sight.view
        self.grid = Grid(view.dots, view.aspect)
        order = self.grid.order
        self.ray, self.start_depth = view.ray[order], view.start_depth[order]
        self.depth_rate, self.dots = view.depth_rate[order], np.empty(len(order), np.complex64)
        self.dots.real, self.dots.imag = view.dots.take(order, axis=1)
        self.near = self._depth(slice(None), rays.t_min[self.ray])
        self.far = self._depth(slice(None), rays.t_max[self.ray])
        self.near_varies = bool((self.near != self.near[0]).any())
        self.placed = Placed(sight, self.near.min(), self.far.max())

    def cost(self) -> float:
        """What is left to do, judged from a sample of the triangles."""
        sizes = self.placed.patch_sizes
        sampled = _spread_over(len(sizes), _SAMPLE) if len(sizes) > _SAMPLE else slice(None)
        sample = self.placed.triangles(sampled)
        cost = _IN_VIEW * len(sample.instance)
        for spans in spans_of(sample, self.placed, self.grid):
            cost += _SPAN * len(spans.length) + _CANDIDATE * spans.length.sum()
        return cost * max(len(sizes) / _SAMPLE, 1)

    def search(self) -> None:
        waiting: list[Array] = []
        for pairs in self._covered_dots():
            waiting.append(pairs)
            if sum(pairs.shape[1] for pairs in waiting) > 6000:
                self._test(*np.concatenate(waiting, axis=1))
                waiting.clear()
        if waiting:
            self._test(*np.concatenate(waiting, axis=1))

    def _depth(self, dot: Array | slice, t: Array) -> Array:
        return (self.start_depth[dot] + t * self.depth_rate[dot]).astype(np.float32)

    def _covered_dots(self) -> Iterator[Array]:
        """(dot, instance, corner row) wherever a triangle may cover a dot that can reach it."""
        for patches in whole_runs(self.placed.patch_sizes, BATCH):
            triangles = self.placed.triangles(patches)
            nearest, furthest = triangles.boxes[2], -triangles.boxes[5]
            for spans in spans_of(triangles, self.placed, self.grid):
                for some in whole_runs(spans.length, 32768):
                    span, dot = expand_runs(spans.first[some], spans.length[some])
                    triangle = spans.triangle[some][span]
                    reached = nearest[triangle] <= self.far[dot]
                    if self.near_varies:
                        reached &= furthest[triangle] >= self.near[dot]
                    kept = reached.nonzero()[0]
                    triangle, dot = triangle[kept], dot[kept]

                    vertices = triangles.vertices.take(triangle, axis=1)
                    kept = may_cover_dots(self.placed, vertices, self.dots[dot]).nonzero()[0]
                    triangle, dot = triangle[kept], dot[kept]
                    yield np.array(
                        [dot, triangles.instance[triangle], triangles.corner_row[triangle]]
                    )

    def _test(self, dots: Array, instances: Array, rows: Array) -> None:
        bvh, rays, goal = self.bvh, self.rays, self.goal
        for part in chunks(len(dots), 12288):
            dot, instance, ray = dots[part], instances[part], self.ray[dots[part]]
            aligned = aligned_rays(bvh, rays, ray, instance)
            crossings = intersect(pair_up(bvh.mesh_level, rows[part], instance, aligned), goal)
            if rays.mask.strides[0]:  # one mask for all has already chosen the instances
                crossings.t[bvh.live_masks[instance] & rays.mask[ray] == 0] = np.nan
            won = self.found.offer(goal, ray, crossings, rays.t_min[ray])
            if goal.kind == "any":
                self.far[dot[won]] = -np.inf
            elif goal.kind == "nearest":
                self.far[dot[won]] = self._depth(dot[won], self.found.best.t[ray[won]])
