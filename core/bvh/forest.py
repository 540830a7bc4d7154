"""Every tree of a scene in one pool of nodes, and how a new one is laid out there."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..arrays import Array, chunks, run_starts
from . import nodes
from .arena import Arena, inherit
from .hierarchy import Hierarchy
from .nodes import NO_CHILD, PLANE_WORDS, WORDS, WORLD

# Row 0 has a run of its own, so that it moves like any other. The meshes' trees follow the top.
TOP_TREE = 1
FIRST_MESH_TREE = 2

# The links of leaves, from their nodes and the place of each one's first primitive.
LeafLinks: TypeAlias = Callable[[Array, Array], Array]


class Forest:
    """The node rows, and for each tree its `anchor`, its SAH `cost` and that cost when built."""

    def __init__(self) -> None:
        self.arena = Arena(np.zeros((0, WORDS), np.int64), np.zeros(0, np.uint8))
        self.arena.reassign(np.full(FIRST_MESH_TREE, -1), np.ones(FIRST_MESH_TREE, np.int64))
        self.rows[:, PLANE_WORDS:] = NO_CHILD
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
        self.rows[headers, PLANE_WORDS:], self.heights[headers] = NO_CHILD, 0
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
