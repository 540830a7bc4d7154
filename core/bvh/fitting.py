"""Renewing trees' boxes from the leaves up. A build ends with this, and a refit is only this."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..arrays import Array, chunks, put_rows, run_starts
from ..geometry.boxes import around_each, half_area
from . import nodes
from .forest import Forest
from .nodes import NO_CHILD, PLANE_WORDS, WORDS

LeafBoxes: TypeAlias = Callable[[Array], Array]  # from the leaves' links

_ROWS_AT_ONCE = 4096
_SIGNS = np.tile(np.repeat(np.float32([1, 1, 1, -1, -1, -1, 0, 0]), 2), _ROWS_AT_ONCE)


def fit(forest: Forest, trees: Array, leaf_boxes: LeafBoxes, *, fresh: bool) -> None:
    """Renew every box of these trees, and their SAH cost. `fresh` trees have just been built."""
    rows, starts = forest.arena.rows(trees), run_starts(forest.arena.count[trees])
    # From here on there is an entry for each child: row by row, the left and then the right.
    links = forest.rows[:, PLANE_WORDS:].view("V16")[:, 0][rows].view(np.int64)
    boxes, tests = _fit_leaves(links, leaf_boxes)
    _fit_inner_nodes(boxes, links, rows, forest.heights)

    work = np.empty(len(rows))
    for part in chunks(len(rows), _ROWS_AT_ONCE):
        both = slice(2 * part.start, 2 * part.stop)
        weighted = half_area(boxes[both].T, np.float64) * tests[both]
        np.add(weighted[0::2], weighted[1::2], out=work[part])
        put_rows(forest.rows, rows[part], _pack(boxes[both], links[both]))
    root_area = half_area(boxes[2 * starts].T, np.float64)
    forest.cost[trees] = np.add.reduceat(work, starts) / np.where(root_area > 0, root_area, 1)
    if fresh:
        forest.built_cost[trees] = forest.cost[trees]


def _fit_leaves(links: Array, leaf_boxes: LeafBoxes) -> tuple[Array, Array]:
    """Boxes with the leaves' filled in, and the tests that a ray makes on entering each child."""
    boxes = np.zeros((len(links), 8), np.float32)
    tests = np.zeros(len(links), np.float32)
    for part in chunks(len(links)):
        leaves = (links[part] < NO_CHILD).nonzero()[0]
        leaf_links = links[part][leaves]
        put_rows(boxes[part], leaves, leaf_boxes(leaf_links))
        tests[part] = 2 * (links[part] > 0)
        tests[part][leaves] = np.maximum(nodes.leaf_count(leaf_links), 1)
    return boxes, tests


def _fit_inner_nodes(boxes: Array, links: Array, rows: Array, heights: Array) -> None:
    """In waves of equal height, so that a node's children are done before it."""
    inner = (links > 0).nonzero()[0]
    child_rows = links[inner]
    height = heights[child_rows]
    lefts = (inner & ~1) + 2 * (child_rows - rows[inner >> 1])
    by_height = np.argsort(height, kind="stable")
    for wave in np.split(by_height, np.cumsum(np.bincount(height))[:-1]):
        for part in chunks(len(wave)):
            children = lefts[wave[part]] + np.arange(2)[:, None]
            put_rows(boxes, inner[wave[part]], around_each(boxes, children))


def _pack(boxes: Array, links: Array) -> Array:
    """Node rows from their children's boxes and links."""
    sides = boxes.view("V32").reshape(-1, 2)
    floats = np.empty(boxes.size, np.float32)
    for side in 0, 1:
        floats[side::2] = sides[:, side].copy().view(np.float32)
    floats *= _SIGNS[: len(floats)]
    rows = floats.view(np.int64).reshape(-1, WORDS)
    rows[:, PLANE_WORDS:].view("V16")[:, 0] = links.view("V16")
    return rows
