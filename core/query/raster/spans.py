"""Which dots a projected triangle may cover: a grid of dots, and each triangle's spans of it.

Edges are taken in homogeneous coordinates (Olano and Greer 1997), so a triangle that passes behind
the apex needs no clipping. As in a box test, everything errs towards accepting.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...arrays import Array, expand_runs, whole_runs
from ...geometry.components import cross
from ...geometry.triangle import edge_weights
from .placed import DOT_ERROR, SIDES, Placed, Triangles

_ROWS_PER_DOT, _COLUMNS_PER_DOT = 0.8, 2.0  # along a side; narrow cells cost less than low ones
_STRIP = 4  # rows of one triangle that are worked out together
_NARROW = 8  # a triangle within one strip and this many columns is taken as its box
_CELL_SLACK = 2.0**-6  # covers float32 rounding in a grid of at most 2**14 cells a side
_MOST_CELLS = 2**14


class Spans(NamedTuple):
    triangle: Array
    first: Array  # a place in `Grid.order`
    length: Array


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

    def cells(self, points: Array) -> Array:
        """The column and row of each of the (2, n) points, or of the cell nearest to it."""
        cells = points * np.float32([[self.columns], [self.rows]])
        for row, count in zip(cells, (self.columns, self.rows), strict=True):
            row.clip(0, count - 1, out=row)
        return cells.astype(np.intp)

    def spans(self, top: Array, height: Array, left: Array, right: Array) -> Spans:
        """From strips that run down from row `top`, over columns [left, right) in each row."""
        down = np.arange(min(height.max(initial=0), _STRIP))[:, None]
        row = top * self.columns + down * self.columns
        first = self.starts[row + left[: len(down)]].reshape(-1)
        count = self.starts[row + right[: len(down)]].reshape(-1) - first
        filled = ((count > 0) & (down < height).reshape(-1)).nonzero()[0]
        return Spans(filled - filled // len(top) * len(top), first[filled], count[filled])


def spans_of(triangles: Triangles, placed: Placed, grid: Grid) -> Iterator[Spans]:
    """Runs of dots, in one row each, that hold every dot which each triangle may cover."""
    low, high = grid.cells(triangles.boxes[0:2]), grid.cells(-triangles.boxes[3:5]) + 1
    width, height = high - low
    large = ((height > _STRIP) | (width > _NARROW) | np.isnan(triangles.boxes[0])).nonzero()[0]
    if len(large) < len(height):
        height[large] = low[0][large] = low[1][large] = high[0][large] = 0
        yield grid.spans(low[1], height, low[:1], high[:1])
    if len(large):
        vertices = triangles.vertices.take(large, axis=1)
        corners = np.array([coordinate[vertices] for coordinate in placed.points])
        yield from _edge_spans(large, corners, placed.sight.error, grid)


def _edge_spans(triangle: Array, corners: Array, error: float, grid: Grid) -> Iterator[Spans]:
    """Spans cut to the edges of (X Y W, vertex, n) corners, each off by at most `error`."""
    nearest = np.maximum(corners[2].min(axis=0) - 2 * error, 0)
    dots, margin = corners[:2] / corners[2], 4 * error / nearest + DOT_ERROR
    low = grid.cells(np.fmax(dots.min(axis=1) - margin, 0))
    high = grid.cells(np.fmin(dots.max(axis=1) + margin, 1)) + 1
    strips = -((low[1] - high[1]) // _STRIP)
    around_apex = (nearest == 0).nonzero()[0]
    beyond = np.einsum("sc,cvn->svn", SIDES, corners[:, :, around_apex]) < -2 * error
    strips[around_apex[beyond.all(axis=1).any(axis=0)]] = 0

    # Each edge bounds a row on one side: at `start + slope * row`, at the row's kinder border.
    a, b, c = _edges(corners, nearest, error)
    a = np.copysign(np.maximum(abs(a), 2.0**-30 * abs(b)), a)
    slope = b / a * (-grid.columns / grid.rows)
    start = (c + (np.maximum(b, 0) + _CELL_SLACK * abs(b)) / grid.rows) / a * -grid.columns
    bounds_left = np.copysign(np.inf, a).astype(np.float32)
    down = np.arange(_STRIP, dtype=np.float32)[:, None]

    for part in whole_runs(strips, 4096):
        which, strip = expand_runs(0, strips[part])
        which += part.start
        top = low[1][which] + _STRIP * strip
        step, side = slope.take(which, axis=1), bounds_left.take(which, axis=1)[:, None]
        at_top = (start.take(which, axis=1) + step * top).astype(np.float32)
        bound = at_top[:, None] + step.astype(np.float32)[:, None] * down
        left = np.fmax.reduce(np.minimum(bound, side)) - _CELL_SLACK
        right = np.fmin.reduce(np.maximum(bound, side)) + (1 + _CELL_SLACK)
        least, most = low[0][which].astype(np.float32), high[0][which].astype(np.float32)
        left = np.minimum(np.fmax(left, least), most).astype(np.intp)
        right = np.maximum(np.fmin(right, most), least).astype(np.intp)
        spans = grid.spans(top, high[1][which] - top, left, right)
        yield spans._replace(triangle=triangle[which][spans.triangle])


def _edges(corners: Array, nearest: Array, error: float) -> Array:
    """(A B C, edge, n), such that a dot (x, y) is outside where A x + B y + C < 0."""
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
    edge_on = (abs(volume) < 2 * slack * largest).nonzero()[0]
    slack[edge_on] *= 1 + 4 * largest[edge_on] / nearest[edge_on]
    edges[2] += slack
    return edges


def may_cover_dots(placed: Placed, vertices: Array, dots: Array) -> Array:
    """False where a dot, as a complex number, is clearly outside the triangle of `vertices`."""
    offsets = placed.boxes.view(np.complex64)[:, 0][vertices] - dots
    x, y = np.ascontiguousarray(offsets.real), np.ascontiguousarray(offsets.imag)
    # A box's corner is within 2 errors of the true dot, and a weight has four such factors.
    size = np.maximum(abs(x), abs(y)).max(axis=0) + 4 * DOT_ERROR
    slack = (16 * DOT_ERROR) * size * (1 + size)
    weights = np.array(edge_weights(x, y))
    return ~((weights.min(axis=0) < -slack) & (weights.max(axis=0) > slack))
