"""Searching by projection, wherever an estimate of the work says that it beats traversal."""

from collections.abc import Iterator

import numpy as np

from ...arrays import Array, chunks, expand_runs, whole_runs
from ...bvh.two_level import TwoLevelBVH
from ..found import Found, Goal
from ..rays import Rays
from ..scalar import Tables, Walk
from ..triangles import aligned_rays, cross
from .placed import Placed, Sight
from .spans import Grid, Outlines, outline, spans_of
from .view import View, views_of

FEWEST_RAYS = 2048
MOST_PLACED = 2**22  # triangles or vertices in one view, which bounds the working memory

# Relative costs, from profiles. They choose the method, and never change an answer.
_TRAVERSAL_START, _TRAVERSAL_RAY = 8e6, 400
_PER_TEST = np.array([17, 130, 500])  # a box, a triangle, entering an instance
_RASTER_RAY, _PLACING, _OUTLINE, _SPAN, _CANDIDATE = 300, 40, 150, 40, 25
_PROBES = 12  # rays walked to learn what traversal would cost
_SAMPLE = 512  # triangles spanned to learn what projection would cost


def rasterise(
    bvh: TwoLevelBVH, tables: Tables, rays: Rays, goal: Goal, found: Found, queue: Array
) -> Array:
    """Search for whichever of the queued rays it pays to. Returns the others."""
    if len(queue) < FEWEST_RAYS or len(bvh.hittable) > 8 * len(queue):
        return queue
    searched = np.zeros(len(rays.t_max), bool)
    for view in views_of(rays, queue):
        if len(view.ray) < FEWEST_RAYS // 8:
            continue
        sight = Sight(bvh, view, np.bitwise_or.reduce(rays.mask[view.ray]))
        placed = max(sight.triangle_counts.sum(), sight.vertex_counts.sum())
        if placed > min(MOST_PLACED, 256 * len(view.ray)):
            continue
        budget = _traversal_cost(tables, rays, goal, view) - _RASTER_RAY * len(view.ray)
        if budget > 3 * _PLACING * placed:
            raster = Raster(sight, rays, goal, found)
            if raster.cost() < budget:
                raster.search()
                searched[view.ray] = True
    return queue[~searched[queue]]


def _traversal_cost(tables: Tables, rays: Rays, goal: Goal, view: View) -> float:
    spread_out = view.ray[(np.arange(_PROBES) * 0.618034 % 1 * len(view.ray)).astype(int)]
    counting = goal._replace(count=True)
    counts = [Walk(tables, rays.one(ray), counting).start().counts for ray in spread_out]
    return _TRAVERSAL_START + len(view.ray) * (_TRAVERSAL_RAY + np.mean(counts @ _PER_TEST))


class Raster:
    """One view's rays, in the order of its grid, against the triangles that it sees."""

    def __init__(self, sight: Sight, rays: Rays, goal: Goal, found: Found) -> None:
        self.sight, self.rays, self.goal, self.found = sight, rays, goal, found
        view = sight.view
        self.placed: Placed = sight.place()
        self.grid = Grid(view.dots, view.aspect)
        self.ray, self.x, self.y, self.start_depth, self.depth_rate = (
            values[self.grid.order]
            for values in (view.ray, *view.dots, view.start_depth, view.depth_rate)
        )
        self.near = self.start_depth + rays.t_min[self.ray] * self.depth_rate
        self.far = self.start_depth + rays.t_max[self.ray] * self.depth_rate
        self.near_matters = not np.ptp(self.near) == 0

    def cost(self) -> float:
        """What is left to do, judged from a sample of the triangles."""
        triangles = len(self.placed.instance)
        stride = triangles // _SAMPLE + 1
        outlines, _ = self._outline(slice(None, None, stride))
        heights = np.fmax(outlines.high[1] - outlines.low[1], 0).sum() * self.grid.rows
        candidates = sum(spans.count.sum() for spans in spans_of(outlines, self.grid))
        return _OUTLINE * triangles + stride * (_SPAN * heights + _CANDIDATE * candidates)

    def search(self) -> None:
        waiting: list[tuple[Array, Array]] = []
        for pairs in self._covered_dots():
            waiting.append(pairs)
            if sum(len(dot) for _, dot in waiting) > 4096:
                self._test(*map(np.concatenate, zip(*waiting, strict=True)))
                waiting.clear()
        if waiting:
            self._test(*map(np.concatenate, zip(*waiting, strict=True)))

    def _outline(self, part: slice) -> tuple[Outlines, Array]:
        vertices = self.placed.vertices[part].T[:3].astype(np.intp, order="C")
        corners = np.array([coordinate[vertices] for coordinate in self.placed.points])
        return outline(corners[:3], self.sight.error), corners[3]

    def _covered_dots(self) -> Iterator[tuple[Array, Array]]:
        """Pairs of a triangle and a dot inside its outline, whose ray may still reach it."""
        for part in chunks(len(self.placed.instance), 4096):
            outlines, depths = self._outline(part)
            nearest = depths.min(axis=0) - self.sight.depth_error
            furthest = depths.max(axis=0) + self.sight.depth_error
            for spans in spans_of(outlines, self.grid):
                for some in whole_runs(spans.count, 16384):
                    span, dot = expand_runs(spans.first[some], spans.count[some])
                    triangle = spans.triangle[some][span]
                    reached = nearest[triangle] <= self.far[dot]
                    if self.near_matters:
                        reached &= furthest[triangle] >= self.near[dot]
                    kept = reached.nonzero()[0]
                    triangle, dot = triangle[kept], dot[kept]

                    a, b, c = outlines.edges.take(triangle, axis=2)
                    inside = ~((a * self.x[dot] + b * self.y[dot] + c).min(axis=0) < 0)
                    kept = inside.nonzero()[0]
                    yield triangle[kept] + part.start, dot[kept]

    def _test(self, triangle: Array, dot: Array) -> None:
        bvh, rays, ray = self.sight.bvh, self.rays, self.ray[dot]
        instance = self.placed.instance[triangle].astype(np.intp)
        rows = self.placed.vertices[:, 3][triangle].astype(np.intp)
        seen = bvh.live_masks[instance] & rays.mask[ray] != 0
        aligned = aligned_rays(bvh, rays, ray, instance)
        which, crossings = cross(bvh.mesh_level, rows[None], seen, instance, aligned, self.goal)
        ray, dot = ray[which], dot[which]
        won = self.found.offer(self.goal, ray, crossings, rays.t_min[ray])
        ray, dot = ray[won], dot[won]
        if self.goal.kind == "any":
            self.far[dot] = -np.inf
        elif self.goal.kind == "nearest":
            self.far[dot] = self.start_depth[dot] + self.found.best.t[ray] * self.depth_rate[dot]
