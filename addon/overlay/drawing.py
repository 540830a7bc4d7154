"""What there is to draw, as plain arrays. Colours are sRGB."""

from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Array

Color: TypeAlias = tuple[float, float, float]

# By the number of corners. Each bit of a box corner's index says low or high on one axis.
_EDGES = {
    3: [(0, 1), (1, 2), (2, 0)],
    8: [(corner, corner | bit) for bit in (1, 2, 4) for corner in range(8) if not corner & bit],
}
_FACES = {
    3: [(0, 1, 2)],
    8: [
        (side, side | edge, side | a | b)
        for a, b, c in ((1, 2, 4), (2, 4, 1), (4, 1, 2))
        for side, edge in product((0, c), (a, b))
    ],
}


class Shape(NamedTuple):
    """Lines or triangles of one colour."""

    points: Array  # (n, 3) float32
    indices: Array  # (m, 2) int32 for lines, (m, 3) for triangles
    color: Color
    alpha: float = 1.0
    width: float = 1.0  # in pixels
    outlined: bool = False  # edged in black, to read against any background


class Marker(NamedTuple):
    """A dot of fixed size on screen."""

    position: Array
    color: Color
    label: str = ""
    hollow: bool = False


class Swatches(NamedTuple):
    title: str
    entries: list[tuple[Color, str]]


class Scale(NamedTuple):
    """A ramp of colours, with labels spread evenly beneath it."""

    title: str
    colors: Array  # (n, 3)
    labels: list[str]
    note: str = ""


class Intervals(NamedTuple):
    """Ranges of t as bars over one axis."""

    title: str
    bars: list[tuple[str, Color, float, float]]
    note: str


Legend: TypeAlias = Swatches | Scale | Intervals


@dataclass(eq=False)
class Drawing:
    shapes: list[Shape] = field(default_factory=list)  # in the order to draw them
    markers: list[Marker] = field(default_factory=list)  # in world space, most important first
    legends: list[Legend] = field(default_factory=list)


def edges(corners: Array, color: Color, alpha: float = 1.0, width: float = 1.0) -> Shape:
    """Of (n, 8, 3) boxes or (n, 3, 3) triangles."""
    return _repeated(corners, _EDGES[corners.shape[1]], color, alpha, width)


def faces(corners: Array, color: Color, alpha: float) -> Shape:
    return _repeated(corners, _FACES[corners.shape[1]], color, alpha, 1.0)


def segments(ends: ArrayLike, color: Color, alpha: float = 1.0, width: float = 1.0) -> Shape:
    pairs = np.reshape(ends, (-1, 2, 3))
    return _repeated(pairs, [(0, 1)], color, alpha, width)._replace(outlined=True)


def dashes(start: Array, end: Array, color: Color, alpha: float = 1.0, width: float = 1.0) -> Shape:
    return segments(np.linspace(start, end, 32), color, alpha, width)


def _repeated(items: Array, pattern: ArrayLike, color: Color, alpha: float, width: float) -> Shape:
    """The same pattern of indices over each item's own points."""
    count, size, _ = items.shape
    firsts = np.arange(0, count * size, size, dtype=np.int32)
    indices = firsts[:, None, None] + np.array(pattern, np.int32)
    points = np.ascontiguousarray(items, np.float32).reshape(-1, 3)
    return Shape(points, indices.reshape(-1, indices.shape[2]), color, alpha, width)
