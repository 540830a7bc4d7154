"""Which dots a projected triangle may cover: a grid of dots, and each triangle's spans of it.

Edges are taken in homogeneous coordinates (Olano and Greer 1997), so a triangle that passes behind
the apex needs no clipping. As in a box test, everything errs towards accepting.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...arrays import Array, expand_runs, whole_runs
from ...geometry.transform import cross

_ROWS_PER_DOT, _COLUMNS_PER_DOT = 0.8, 2.0  # along a side; narrow cells cost less than low ones
_STRIP = 4  # rows of one triangle that are worked out together
_CELL_SLACK = 2.0**-6  # covers float32 rounding in a grid of at most 2**14 cells a side
_MOST_CELLS = 2**14


class Grid:
    """Dots sorted by row and then column, so that a span of cells is a run of `order`."""

    def __init__(self, dots: Array, aspect: float) -> None:
        across = np.sqrt(dots.shape[1] * aspect)
        sides = _COLUMNS_PER_DOT * across, _ROWS_PER_DOT * across / aspect
        self.columns, self.rows = (int(np.clip(side, 1, _MOST_CELLS)) for side in sides)
        column, row = (dots * [[self.columns], [self.rows]]).astype(np.uint16)
        self.order = np.lexsort((column, row))
        cell = row.astype(np.intp) * self.columns + column
        self.starts = np.bincount(cell + 1, minlength=(self.rows + _STRIP) * self.columns + 1)
        np.cumsum(self.starts, out=self.starts)


class Outlines(NamedTuple):
    edges: Array  # (3, edge, n): a dot (x, y) is outside where A x + B y + C < 0
    low: Array  # (2, n) a box around the triangle's dots
    high: Array


class Spans(NamedTuple):
    triangle: Array
    first: Array  # a place in `Grid.order`
    count: Array


def outline(corners: Array, error: float) -> Outlines:
    """From (X Y W, vertex, n) corners, each coordinate of which may be off by `error`."""
    first, second, third = corners.transpose(1, 0, 2)
    edges = np.empty_like(corners)
    for index, pair in enumerate(((second, third), (third, first), (first, second))):
        edges[0, index], edges[1, index], edges[2, index] = cross(*pair)
    volume = (edges[:, 0] * first).sum(axis=0)
    edges *= np.copysign(1.0, volume)

    # An edge function sums six products of two coordinates and a number up to one. At a hit it is
    # at most volume / W, which bounds it when the volume's own sign is in doubt.
    largest = abs(corners).max(axis=(0, 1)) + error
    slack = 16 * error * largest
    nearest = np.maximum(corners[2].min(axis=0) - 2 * error, 0)
    edge_on = (abs(volume) < 2 * slack * largest).nonzero()[0]
    slack[edge_on] *= 1 + 4 * largest[edge_on] / nearest[edge_on]
    edges[2] += slack

    dots, margin = corners[:2] / corners[2], 4 * error / nearest
    low, high = np.fmax(dots.min(axis=1) - margin, 0), np.fmin(dots.max(axis=1) + margin, 1)
    return Outlines(edges, low, high)


def spans_of(outlines: Outlines, grid: Grid) -> Iterator[Spans]:
    """The runs of dots, in one row each, that hold every dot inside each outline."""
    scale = np.array([[grid.columns], [grid.rows]])
    low = np.minimum(outlines.low * scale, scale - 1).astype(np.intp)
    high = np.clip(outlines.high * scale, 0, scale - 1).astype(np.intp)
    strips = np.maximum((high[1] - low[1]) // _STRIP + 1, 0)

    # Each edge bounds a row on one side: at `start + slope * row`, at the row's kinder border.
    a, b, c = outlines.edges
    a = np.copysign(np.maximum(abs(a), 2.0**-30 * abs(b)), a)
    slope = b / a * (-grid.columns / grid.rows)
    start = (c + np.maximum(b, 0) / grid.rows + _CELL_SLACK / grid.rows * abs(b)) / a * -grid.columns
    bounds_left = np.copysign(np.inf, a).astype(np.float32)
    within = np.arange(_STRIP, dtype=np.float32)[:, None]

    for part in whole_runs(strips, 4096):
        triangle, strip = expand_runs(0, strips[part])
        triangle += part.start
        top = low[1][triangle] + _STRIP * strip
        step, side = slope.take(triangle, axis=1), bounds_left.take(triangle, axis=1)[:, None]
        at_top = (start.take(triangle, axis=1) + step * top).astype(np.float32)
        bound = at_top[:, None] + step.astype(np.float32)[:, None] * within
        left = np.fmax.reduce(np.minimum(bound, side)) - _CELL_SLACK
        right = np.fmin.reduce(np.maximum(bound, side)) + _CELL_SLACK
        leftmost, rightmost = np.float32((low[0][triangle], high[0][triangle]))
        left = np.minimum(np.fmax(left, leftmost), rightmost + 1).astype(np.intp)
        right = np.maximum(np.fmin(right, rightmost) + 1, 0).astype(np.intp)

        row = top + np.arange(_STRIP)[:, None]
        first = grid.starts[row * grid.columns + left]
        count = grid.starts[row * grid.columns + right] - first
        filled = ((count > 0) & (row <= high[1][triangle])).reshape(-1).nonzero()[0]
        triangle = np.tile(triangle, _STRIP)[filled]
        yield Spans(triangle, first.reshape(-1)[filled], count.reshape(-1)[filled])
