"""The lower level: a tree for each mesh. However many meshes change, they share one pass."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, chunks, put_rows, run_starts
from ..geometry.boxes import anchor_for, around_each, around_points, union
from ..mesh import MAX_COORDINATE, Mesh
from . import nodes
from .arena import Arena
from .builders import Builder
from .fitting import fit
from .forest import FIRST_MESH_TREE, Forest

_ANCHOR_SAMPLE = 17  # vertices of a mesh that choose its anchor


class MeshLevel:
    """The meshes' geometry, pooled as their trees are.

    `vertices` is (v, 3). `corners` has a row for each triangle, in the order of the leaves: its
    three rows of `vertices`, then its index in its own mesh.
    """

    def __init__(self, forest: Forest, builder: Builder) -> None:
        self.forest, self.builder = forest, builder
        self.meshes: Sequence[Mesh] = ()
        self.vertex_runs = Arena(np.zeros((0, 3)))
        self.corner_runs = Arena(np.zeros((0, 4), np.int32))

    @property
    def vertices(self) -> Array:
        return self.vertex_runs.tables[0]

    @property
    def corners(self) -> Array:
        return self.corner_runs.tables[0]

    def coordinates(self, corners: Array, axes: Array) -> Array:
        """(axis, vertex, ...) coordinates along `axes`, from transposed rows of `corners`."""
        return self.vertices.reshape(-1)[3 * corners[:3].astype(np.intp, order="C") + axes]

    def assign(self, meshes: Sequence[Mesh], source: Array, spare_rows: int) -> None:
        """Give mesh i the tree of old mesh `source[i]`, or build one where that is -1."""
        self.meshes, new = meshes, (source < 0).nonzero()[0]
        added = [meshes[index] for index in new.tolist()]
        counts = np.array([len(mesh.triangles) - mesh.left_out for mesh in added], np.int64)
        vertex_counts = np.array([len(mesh.vertices) for mesh in added], np.int64)
        _, vertices_moved = self.vertex_runs.reassign(source, vertex_counts)
        room, corners_moved = self.corner_runs.reassign(source, counts)
        if vertices_moved.any():
            by = np.repeat(vertices_moved, self.corner_runs.count).astype(np.int32)
            self.corners[self.corner_runs.rows(np.arange(len(meshes))), :3] += by[:, None]

        vertex_boxes, anchors = self._load_vertices(new)
        corners = self._list_corners(new)
        hierarchy = self.builder.build(around_each(vertex_boxes, corners.T[:3]), counts)
        trees = np.where(source < 0, -1, source + FIRST_MESH_TREE)
        places = self.forest.plant(
            np.concatenate([np.arange(FIRST_MESH_TREE), trees]),
            hierarchy,
            counts,
            lambda leaf, first: nodes.triangle_link(first + room.start, hierarchy.size[leaf]),
            spare_rows,
        )
        self.forest.shift_links(
            np.pad(corners_moved, (FIRST_MESH_TREE, 0)),
            lambda links, by: (-by << nodes.COUNT_BITS) * (links < nodes.NO_CHILD),
        )
        put_rows(self.corners[room], places, corners)
        self._fit(new, vertex_boxes, anchors, fresh=True)

    def refit(self, meshes: Sequence[Mesh], deformed: Array, retriangulated: Sequence[int]) -> None:
        """Follow the `deformed` meshes' vertices, and the new triangles of those that have them."""
        self.meshes = meshes
        if not len(deformed):
            return
        for index in retriangulated:
            start = self.corner_runs.start[index]
            corners = self.corners[start : start + self.corner_runs.count[index]]
            triangles = meshes[index].triangles.take(corners[:, 3], axis=0)
            np.add(triangles.T, self.vertex_runs.start[index], out=corners.T[:3], order="C")
        self._fit(deformed, *self._load_vertices(deformed), fresh=False)

    def _load_vertices(self, indices: Array) -> tuple[Array, Array]:
        """Copy these meshes into the pool. Returns boxes indexed as the pool is, and anchors."""
        boxes = np.empty((len(self.vertices), 8), np.float32)  # untouched pages cost nothing
        anchors = np.zeros((len(indices), 3))
        filled = self.vertex_runs.count[indices].nonzero()[0]
        starts = self.vertex_runs.start[indices[filled]]
        counts = self.vertex_runs.count[indices[filled]]
        gaps = (starts[1:] != (starts + counts)[:-1]).nonzero()[0] + 1
        for group in np.split(np.arange(len(filled)), gaps) if len(filled) else ():
            span = slice(starts[group[0]], starts[group[0]] + counts[group].sum())
            meshes = [self.meshes[index] for index in indices[filled[group]]]
            points = np.concatenate([mesh.vertices for mesh in meshes], out=self.vertices[span])
            if any(mesh.usable is not None for mesh in meshes):
                points[~(abs(points) <= MAX_COORDINATE)] = np.nan
            spaced = counts[group] * np.arange(_ANCHOR_SAMPLE)[:, None] // _ANCHOR_SAMPLE
            sample = points[run_starts(counts[group]) + spaced]
            anchor = anchor_for(np.fmin.reduce(sample), np.fmax.reduce(sample))
            anchors[filled[group]] = anchor
            if anchor.any():
                points = points - np.repeat(anchor, counts[group], axis=0)
            around_points(points, boxes[span])
        return boxes, anchors

    def _list_corners(self, indices: Array) -> Array:
        """The rows of `corners` for these meshes' usable triangles, in the meshes' own order."""
        meshes = [self.meshes[index] for index in indices]
        counts = np.array([len(mesh.triangles) for mesh in meshes], np.int64)
        triangles = np.concatenate([np.zeros((0, 3), np.int32), *(m.triangles for m in meshes)])
        first_vertex = np.repeat(self.vertex_runs.start[indices].astype(np.int32), counts)
        first_triangle = np.repeat(run_starts(counts).astype(np.int32), counts)
        corners = np.empty((len(triangles), 4), np.int32)
        for part in chunks(len(corners)):
            np.add(triangles[part].T, first_vertex[part], out=corners[part].T[:3], order="C")
            corners[part, 3] = np.arange(part.start, part.stop) - first_triangle[part]
        if any(mesh.left_out for mesh in meshes):
            usable = [
                np.ones(len(m.triangles), bool) if m.usable is None else m.usable for m in meshes
            ]
            return corners[np.concatenate(usable)]
        return corners

    def _fit(self, indices: Array, vertex_boxes: Array, anchors: Array, *, fresh: bool) -> None:
        def triangle_boxes(rows: Array) -> Array:
            return around_each(vertex_boxes, self.corners.take(rows, axis=0).T[:3])

        def leaf_boxes(links: Array) -> Array:
            first, count = nodes.leaf_first(links), nodes.leaf_count(links)
            boxes = triangle_boxes(first)
            for offset in range(1, count.max(initial=0)):
                union(boxes, triangle_boxes(first + np.minimum(offset, count - 1)), out=boxes)
            return boxes

        if len(indices):
            self.forest.anchor[indices + FIRST_MESH_TREE] = anchors
            fit(self.forest, indices + FIRST_MESH_TREE, leaf_boxes, fresh=fresh)
