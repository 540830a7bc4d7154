"""Every tree of a scene in one pool of nodes: laying hierarchies out, and fitting their boxes."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..arrays import Array, chunks, put_rows, run_starts
from ..geometry.boxes import around_each, half_area
from . import nodes
from .arena import Arena, inherit
from .hierarchy import Hierarchy
from .nodes import NOWHERE, PLANE_WORDS, WORDS, WORLD

# Row 0 has a run of its own, so that it moves like any other. The meshes' trees follow the top.
TOP_TREE = 1
FIRST_MESH_TREE = 2

_NO_CHILD = nodes.space_link(NOWHERE)
_SIGNS = np.tile(np.repeat(np.float32([1, 1, 1, -1, -1, -1, 0, 0]), 2), 4096)

LeafLinks: TypeAlias = Callable[
    [Array, Array], Array
]  # from a node and its first primitive's place
LeafBoxes: TypeAlias = Callable[[Array], Array]  # from links


class Forest:
    """The node rows, and for each tree its `anchor`, its SAH `cost` and that cost when built."""

    def __init__(self) -> None:
        self.arena = Arena(np.zeros((0, WORDS), np.int64), np.zeros(0, np.uint8))
        self.arena.reassign(np.full(FIRST_MESH_TREE, -1), np.ones(FIRST_MESH_TREE, np.int64))
        self.rows[:, PLANE_WORDS:] = _NO_CHILD
        self.rows[0, PLANE_WORDS + nodes.EXIT_SLOT] = nodes.space_link(WORLD)
        nodes.planes_of(self.rows)[0] = np.nan
        self.anchor = np.zeros((FIRST_MESH_TREE, 3))
        self.cost, self.built_cost = np.zeros((2, FIRST_MESH_TREE))

    @property
    def rows(self) -> Array:
        return self.arena.tables[0]

    @property
    def heights(self) -> Array:
        """For each row, the most inner nodes on a path down from it."""
        return self.arena.tables[1]

    @property
    def depth(self) -> Array:
        return self.heights[self.arena.start].astype(np.int64)

    @property
    def decay(self) -> Array:
        return np.divide(
            self.cost, self.built_cost, out=np.ones_like(self.cost), where=self.built_cost > 0
        )

    def root_boxes(self, trees: Array) -> tuple[Array, Array]:
        """The (n, 3) low and high corners of these trees, measured from their anchors."""
        planes = nodes.planes_of(self.rows)[self.arena.start[trees], :, 0].astype(np.float64)
        return planes[:, :3], planes[:, 3:]

    def plant(
        self, source: Array, hierarchy: Hierarchy, counts: Array, link: LeafLinks, spare: int = 0
    ) -> Array:
        """Renumber the trees by `source`, storing those of `hierarchy` where it is -1.

        `counts` are the new trees' primitives. Returns each one's place in the order of leaves.
        """
        filled, roots = counts > 0, hierarchy.roots
        row_counts = np.ones(len(counts), np.int64)
        row_counts[filled] += hierarchy.rows[roots]
        _, moved = self.arena.reassign(source, row_counts, spare)
        self.shift_links(moved, lambda links, by: by * (links > 0))
        self.anchor, self.cost, self.built_cost = (
            inherit(values, source) for values in (self.anchor, self.cost, self.built_cost)
        )
        headers = self.arena.start[source < 0]
        self.rows[headers, PLANE_WORDS:], self.heights[headers] = _NO_CHILD, 0
        self.heights[headers[filled]] = hierarchy.height[roots]
        return self._lay_out(hierarchy, headers[filled], run_starts(counts)[filled], link)

    def shift_links(self, moved: Array, change: Callable[[Array, Array], Array]) -> None:
        """Add `change(links, moved)` to the links of each tree whose rows or triangles moved."""
        if moved.any():
            trees = moved.nonzero()[0]
            rows, by = self.arena.rows(trees), np.repeat(moved[trees], self.arena.count[trees])
            for side in self.rows.T[PLANE_WORDS:]:
                side[rows] += change(side[rows], by)

    def _lay_out(
        self, hierarchy: Hierarchy, headers: Array, firsts: Array, leaf_link: LeafLinks
    ) -> Array:
        """Write the links in depth-first order, which keeps each subtree together in memory."""
        size, rows_in = hierarchy.size, hierarchy.rows
        links = nodes.links_of(self.rows)
        first_of, row_of = np.empty((2, len(size)), np.int32)

        def place(node: Array, first: Array, row: Array) -> None:
            first_of[node], row_of[node] = first, row

        def link_to(node: Array, row: Array) -> Array:
            leaf = leaf_link(node, first_of[node].astype(np.int64))
            return leaf + (row - leaf) * (size[node] > hierarchy.leaf_size)

        place(hierarchy.roots, firsts, headers + 1)
        links[WORDS * headers] = link_to(hierarchy.roots, headers + 1)
        for parents, lefts, rights in reversed(hierarchy.waves):
            for part in chunks(len(lefts)):
                left, right = lefts[part], rights[part]
                first, row = first_of[parents][part], row_of[parents][part]
                right_row = row + 1 + rows_in[left]
                place(left, first, row + 1)
                place(right, first + size[left], right_row)
                stored = rows_in[parents][part].nonzero()[0]
                row = row[stored].astype(np.int64)
                links[WORDS * row] = link_to(left[stored], row + 1)
                links[WORDS * row + 1] = link_to(right[stored], right_row[stored])
                self.heights[row] = hierarchy.height[parents][part][stored]

        return first_of[: hierarchy.primitives]

    def fit(self, trees: Array, leaf_boxes: LeafBoxes, *, fresh: bool) -> None:
        """Renew every box of these trees from the leaves up, and measure their SAH cost."""
        rows, counts = self.arena.rows(trees), self.arena.count[trees]
        starts = run_starts(counts)
        links = self.rows[:, PLANE_WORDS:].view("V16")[:, 0][rows].view(np.int64)
        boxes = np.zeros((len(links), 8), np.float32)  # row by row, left then right
        tests = np.zeros(len(links), np.float32)  # that a ray makes on entering each

        for part in chunks(len(links)):
            leaves = (links[part] < _NO_CHILD).nonzero()[0]
            leaf_links = links[part][leaves]
            put_rows(boxes[part], leaves, leaf_boxes(leaf_links))
            tests[part] = 2 * (links[part] > 0)
            tests[part][leaves] = np.maximum(nodes.leaf_count(leaf_links), 1)

        inner = (links > 0).nonzero()[0]
        child_rows = links[inner]
        heights = self.heights[child_rows]
        lefts = (inner & ~1) + 2 * (child_rows - rows[inner >> 1])
        by_height = np.argsort(heights, kind="stable")
        for wave in np.split(by_height, np.cumsum(np.bincount(heights))[:-1]):
            for part in chunks(len(wave)):
                children = lefts[wave[part]] + np.arange(2)[:, None]
                put_rows(boxes, inner[wave[part]], around_each(boxes, children))

        work = np.empty(len(rows))
        for part in chunks(len(rows), 4096):
            both = slice(2 * part.start, 2 * part.stop)
            weighted = half_area(boxes[both].T, np.float64) * tests[both]
            np.add(weighted[0::2], weighted[1::2], out=work[part])
            put_rows(self.rows, rows[part], _pack(boxes[both], links[both]))
        root_area = half_area(boxes[2 * starts].T, np.float64)
        self.cost[trees] = np.add.reduceat(work, starts) / np.where(root_area > 0, root_area, 1)
        if fresh:
            self.built_cost[trees] = self.cost[trees]


def _pack(boxes: Array, links: Array) -> Array:
    """Node rows from their children's boxes and links, which alternate left and right."""
    sides = boxes.view("V32").reshape(-1, 2)
    floats = np.empty(boxes.size, np.float32)
    for side in 0, 1:
        floats[side::2] = sides[:, side].copy().view(np.float32)
    floats *= _SIGNS[: len(floats)]
    rows = floats.view(np.int64).reshape(-1, WORDS)
    rows[:, PLANE_WORDS:].view("V16")[:, 0] = links.view("V16")
    return rows
