"""The scene's placed triangles, as one view sees them."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array, chunks_of_runs, run_starts
from ...bvh.forest import FIRST_MESH_TREE
from ...bvh.two_level import TwoLevelBVH
from ...geometry.slab import FLOAT64_SLACK
from ...geometry.transform import dot
from .view import View

# The view's sides, as planes over X, Y and W: a point within it is at least zero for each.
_SIDES = np.array([(1, 0, 0), (-1, 0, 1), (0, 1, 0), (0, -1, 1), (0, 0, 1)], float)


class Placed(NamedTuple):
    """The triangles that are not wholly beyond one side of the view, roughly nearest first."""

    points: Array  # (4, v) X, Y, W and depth of the placed vertices
    vertices: Array  # (n, 4): three columns of `points`, then a row of the mesh level's corners
    instance: Array  # (n,)


class Sight:
    """What a view can see, and bounds on the errors of seeing it."""

    def __init__(self, bvh: TwoLevelBVH, view: View, mask: Array) -> None:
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
        for normal, offset in zip(_SIDES @ view.matrix[:3], _SIDES @ view.offset[:3], strict=True):
            furthest = [high[i] if normal[i] > 0 else low[i] for i in range(3)]
            within &= dot(normal, furthest) + offset >= -2 * self.error
        self.instances = instances[within]
        self._trees = bvh.tree_of[self.instances] - FIRST_MESH_TREE
        self.vertex_counts = bvh.mesh_level.vertex_runs.count[self._trees]
        self.triangle_counts = bvh.mesh_level.corner_runs.count[self._trees]

    def place(self) -> Placed:
        level, counts = self.bvh.mesh_level, self.triangle_counts
        to_pool = level.vertex_runs.start[self._trees] - run_starts(self.vertex_counts)
        points, outside = self._project(to_pool)

        first_rows = level.corner_runs.start[self._trees] - run_starts(counts)
        vertices, instance = np.empty((counts.sum(), 4), np.int32), np.empty(counts.sum(), np.int32)
        depth, seen = np.empty(len(instance), np.float32), 0
        for part, run in chunks_of_runs(counts):
            rows = np.arange(part.start, part.stop) + first_rows[run]
            corners = np.subtract(level.corners.take(rows, axis=0).T[:3], to_pool[run], order="C")
            a, b, c = outside[corners]
            kept = (a & b & c == 0).nonzero()[0]
            room, seen = slice(seen, seen + len(kept)), seen + len(kept)
            corners = corners.take(kept, axis=1)
            vertices[room].T[:3], vertices[room, 3] = corners, rows[kept]
            instance[room] = self.instances[run.take(kept, mode="clip")]
            depth[room] = points[3][corners[0]]

        depth = depth[:seen] - depth[:seen].min(initial=np.inf)
        layer = (np.sqrt(depth / depth.max(initial=0)) * 63).astype(np.uint8)
        order = np.argsort(layer, kind="stable")
        return Placed(points, vertices.take(order, axis=0), instance[order])

    def _project(self, to_pool: Array) -> tuple[Array, Array]:
        """Every placed vertex in the view, and a bit for each side that it is beyond."""
        view = self.view
        placements = self.bvh.placements(self.instances)[:, :3].transpose(1, 2, 0).copy()
        placements[:, 3] -= view.apex[:, None]
        matrices = np.array([dot(row, placements) for row in view.matrix]).transpose(1, 0, 2).copy()
        matrices[3] += view.offset[:, None]

        points = np.empty((4, self.vertex_counts.sum()))
        outside = np.zeros(points.shape[1], np.uint8)
        for part, run in chunks_of_runs(self.vertex_counts):
            rows = np.arange(part.start, part.stop) + to_pool[run]
            local = np.ascontiguousarray(self.bvh.mesh_level.vertices.take(rows, axis=0).T)
            matrix = matrices.take(run, axis=2)
            x, y, w, _ = np.add(dot(matrix, local), matrix[3], out=points[:, part])
            for bit, side in enumerate((x, w - x, y, w - y, w)):
                outside[part] |= (side < -2 * self.error).view(np.uint8) * np.uint8(1 << bit)
        return points, outside
