"""The trees as plain Python reads them."""

from typing import Any

from ..arrays import Vector
from ..bvh import nodes
from ..bvh.two_level import TwoLevelBVH


class Tables:
    """The BVH through memoryviews, which give floats several times faster than NumPy does."""

    def __init__(self, bvh: TwoLevelBVH) -> None:
        self._bvh = bvh
        forest, level = bvh.forest, bvh.mesh_level
        self.rows: Any = forest.rows.data
        self.links: Any = nodes.links_of(forest.rows).data
        self.vertices: Any = level.vertices.reshape(-1).data
        self.corners: Any = level.corners.reshape(-1).data
        self.frames: Any = bvh.frames.reshape(-1).data
        self.masks: Any = bvh.live_masks.data
        self.tree_of: Any = bvh.tree_of.data
        self.anchors: Any = forest.anchor.reshape(-1).data
        self.headers: Any = forest.arena.start.data

    def __reduce__(self) -> tuple[Any, ...]:
        return Tables, (self._bvh,)  # memoryviews cannot be pickled

    def frame(self, instance: int) -> Vector:
        return self.frames[12 * instance : 12 * instance + 12].tolist()

    def anchor(self, tree: int) -> Vector:
        return self.anchors[3 * tree : 3 * tree + 3]

    def points(self, corner_row: int) -> list[Vector]:
        corners = self.corners[4 * corner_row : 4 * corner_row + 3]
        return [self.vertices[3 * vertex : 3 * vertex + 3].tolist() for vertex in corners]
