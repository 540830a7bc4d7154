"""The scene's placed triangles, as one view sees them."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array, chunks_of_runs, expand_runs, run_starts
from ...bvh.forest import FIRST_MESH_TREE
from ...bvh.two_level import TwoLevelBVH
from ...geometry.boxes import around_each
from ...geometry.components import dot
from ...geometry.slab import FLOAT32_SLACK, FLOAT64_SLACK, UNDERFLOW_SLACK
from .projection import Projection

# The view's sides, as planes over X, Y and W: a point within it is at least zero for each.
SIDES = np.array([(1, 0, 0), (-1, 0, 1), (0, 1, 0), (0, -1, 1), (0, 0, 1)], float)

DOT_ERROR = 2.0**-18  # the most that a vertex's dot may be off, for each unit of 1 + its size
BATCH = 12288  # about the most triangles to ask for at once
_PATCH = 128  # neighbouring triangles that are put in order of depth as one


class Triangles(NamedTuple):
    vertices: Array  # (3, n) places in `Placed.points` and `Placed.boxes`
    corner_row: Array
    instance: Array
    boxes: Array  # (6, n) low x, y and depth, then the high ones negated


class Sight:
    """What a view can see, and bounds on the errors of seeing it."""

    def __init__(self, bvh: TwoLevelBVH, view: Projection, mask: Array) -> None:
        self.bvh, self.view = bvh, view
        instances = (bvh.live_masks & mask).nonzero()[0]
        low, high = (
            corner.take(instances, axis=1) - view.apex[:, None]
            for corner in (bvh.top_level.low, bvh.top_level.high)
        )
        reach = 3 * max(-low.min(initial=0), high.max(initial=0))
        # How far, in the world, a ray that the triangle test accepts can be from the triangle.
        self.depth_error = view.spread + FLOAT64_SLACK * reach + bvh.surface_error.max()
        self.error = self.depth_error * abs(view.matrix[:3]).sum(axis=1).max()  # of X, Y and W

        within = np.ones(len(instances), bool)
        for normal, offset in zip(SIDES @ view.matrix[:3], SIDES @ view.offset[:3], strict=True):
            furthest = [high[i] if normal[i] > 0 else low[i] for i in range(3)]
            within &= dot(normal, furthest) + offset >= -2 * self.error
        self.instances = instances[within]
        self.trees = bvh.tree_of[self.instances] - FIRST_MESH_TREE
        self.vertex_counts = bvh.mesh_level.vertex_runs.count[self.trees]
        self.triangle_counts = bvh.mesh_level.corner_runs.count[self.trees]


class Placed:
    """Every vertex in sight, projected, and its triangles in patches from near to far.

    `points` is (3, v): X, Y and W. `boxes` has a row around each vertex's dot and depth. A vertex
    behind the apex, or too near it for `DOT_ERROR`, has NaN for its dot.
    """

    def __init__(self, sight: Sight, near: float, far: float) -> None:
        self.sight, self.level = sight, sight.bvh.mesh_level
        self._to_pool = self.level.vertex_runs.start[sight.trees] - run_starts(sight.vertex_counts)
        self._project()
        self._limits = np.tile(np.float32([1, 1, far, 0, 0, -near, 0, 0]), 2 * BATCH)

        owner, patch = expand_runs(0, -(-sight.triangle_counts // _PATCH))
        first = self.level.corner_runs.start[sight.trees][owner] + _PATCH * patch
        count = np.minimum(sight.triangle_counts[owner] - _PATCH * patch, _PATCH)
        depth = self.boxes[self.level.corners[first, 0] - self._to_pool[owner], 2]
        order = np.argsort(depth)
        self._owner, self._first, self.patch_sizes = owner[order], first[order], count[order]

    def triangles(self, patches: Array | slice) -> Triangles:
        """Those of these patches' triangles whose boxes are in view."""
        first, size = self._first[patches, None], self.patch_sizes[patches, None]
        offsets = np.arange(size.max(initial=0))
        rows, owner = (first + offsets).reshape(-1), np.repeat(self._owner[patches], len(offsets))
        if size.sum() < len(rows):
            real = (offsets < size).reshape(-1).nonzero()[0]
            rows, owner = rows[real], owner[real]
        vertices = self.level.corners.take(rows, axis=0).T[:3].astype(np.intp, order="C")
        vertices -= self._to_pool[owner]
        boxes = around_each(self.boxes, vertices)
        beyond = boxes.reshape(-1) > self._limits[: boxes.size]
        kept = (beyond.view(np.uint64) == 0).nonzero()[0]
        if len(kept) < len(rows):
            vertices, boxes = vertices.take(kept, axis=1), boxes.take(kept, axis=0)
            rows, owner = rows[kept], owner[kept]
        instance = self.sight.instances[owner]
        return Triangles(vertices, rows, instance, np.ascontiguousarray(boxes.T[:6]))

    def _project(self) -> None:
        sight, view = self.sight, self.sight.view
        placements = sight.bvh.placements(sight.instances)[:, :3].transpose(1, 2, 0).copy()
        placements[:, 3] -= view.apex[:, None]
        matrices = np.array([dot(row, placements) for row in view.matrix]).transpose(1, 0, 2).copy()
        matrices[3] += view.offset[:, None]

        self.points = np.empty((3, sight.vertex_counts.sum()))
        self.boxes = np.empty((self.points.shape[1], 8), np.float32)
        for part, run in chunks_of_runs(sight.vertex_counts):
            rows = np.arange(part.start, part.stop) + self._to_pool[run]
            local = np.ascontiguousarray(self.level.vertices.take(rows, axis=0).T)
            matrix = matrices.take(run, axis=2)
            projected = dot(matrix, local) + matrix[3]
            self.points[:, part], (w, depth) = projected[:3], projected[2:]
            w[w < 4 * sight.error / DOT_ERROR] = np.nan
            dots = np.float32(projected[:2] / w)
            dot_slack = DOT_ERROR * (1 + abs(dots))
            depth_slack = sight.depth_error + UNDERFLOW_SLACK + FLOAT32_SLACK * abs(depth)
            columns = np.zeros((8, len(rows)), np.float32)
            columns[0:2], columns[3:5] = dots - dot_slack, -dot_slack - dots
            columns[2], columns[5] = depth - depth_slack, -depth_slack - depth
            self.boxes[part] = columns.T
