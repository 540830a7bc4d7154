"""A triangle mesh, as the scene takes it."""

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .arrays import Array, read_only

# Embree's bound: a transform within it keeps a vertex within it inside float32's range.
MAX_COORDINATE = 1e18
MAX_TRIANGLES = 100_000_000  # unique, in one scene
MAX_INSTANCES = 20_000_000


class Mesh:
    """`vertices` (v, 3) float64 and `triangles` (f, 3) int32: read-only copies of those given.

    A triangle with a vertex that is not finite, or beyond `MAX_COORDINATE`, is left out of the
    tree. The others keep their indices.
    """

    __slots__ = ("left_out", "triangles", "usable", "vertices")

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike) -> None:
        points = checks.rows("vertices", checks.numbers("vertices", vertices), 3)
        corners = checks.rows("triangles", checks.integers("triangles", triangles), 3)
        checks.within_limit("triangles", len(corners), MAX_TRIANGLES)
        checks.within_limit("vertices", len(points), 3 * MAX_TRIANGLES)
        checks.indices("triangles", corners, len(points), "vertices")
        self.triangles: Array = read_only(corners.astype(np.int32, order="C"))
        self.usable: Array | None = None  # (f,) bool, where some vertex is not
        self.left_out = 0
        with np.errstate(all="ignore"):
            self.vertices: Array = read_only(points.astype(np.float64, order="C"))
            in_range = np.abs(self.vertices) <= MAX_COORDINATE
        if not in_range.all():
            self.usable = read_only(in_range.all(axis=1)[self.triangles].all(axis=1))
            self.left_out = int(np.count_nonzero(~self.usable))

    def same_size(self, other: "Mesh") -> bool:
        return (len(self.vertices), len(self.triangles)) == (
            len(other.vertices),
            len(other.triangles),
        )

    def usable_rows(self) -> Array:
        """The triangles that are not left out."""
        return np.arange(len(self.triangles)) if self.usable is None else self.usable.nonzero()[0]

    def __repr__(self) -> str:
        return f"<Mesh: {len(self.vertices):,} vertices, {len(self.triangles):,} triangles>"
