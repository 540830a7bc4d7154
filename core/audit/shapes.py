"""What one mesh's triangles say about it, in its own space. The rules and the fixes both ask."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array, chunks
from ..geometry.transform import cross, dot
from ..mesh import Mesh
from ..sampling.rays import lengths, unit

MAX_CLUSTERS = 32
SLIVER_LOOSENESS = 32.0  # a triangle's box over its own two sides, by area; 2 is a snug right angle

_GAP_BINS = 256
_WORTH_SPLITTING = 0.8  # the halves' boxes over the whole's, by area
_FLOAT32_ROUNDING = 2.0**-24
_AXIS_SAMPLE = 20_000


def box_area(extents: Array) -> Array:
    """The surface of boxes with these (3, ...) sides: how likely a random ray is to meet each."""
    x, y, z = extents
    return 2 * (x * y + y * z + z * x)


class Clusters(NamedTuple):
    label: Array  # (triangles,) from 0; a piece that hangs together is never cut
    total: int
    emptiness: float  # the share of the box's area that the clusters' boxes do not have


class Axes(NamedTuple):
    rotation: Array  # (3, 3) whose columns are the axes that suit the mesh best
    looseness: float  # its box over its box in those axes, by area; 1 for a round mesh


class Shape:
    """Each answer is worked out once, on first use."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh

    @cached_property
    def degenerate(self) -> Array:
        """The triangles that are non-finite, or no wider than their vertices' rounding."""
        flat = np.ones(len(self.mesh.triangles), bool)
        for rows, corners in self._corners():
            longest = (corners.max(axis=0) - corners.min(axis=0)).max(axis=0)
            flat[rows] = 2 * _areas(corners) <= _FLOAT32_ROUNDING * longest**2
        return np.flatnonzero(flat)

    @cached_property
    def slivers(self) -> tuple[Array, float]:
        """The thin triangles in loose boxes, and their share of all triangles' boxes, by area."""
        boxes, areas = np.zeros((2, len(self.mesh.triangles)))
        for rows, corners in self._corners():
            boxes[rows] = box_area(corners.max(axis=0) - corners.min(axis=0))
            areas[rows] = _areas(corners)
        loose = boxes > SLIVER_LOOSENESS * 2 * areas
        loose[self.degenerate] = False
        return np.flatnonzero(loose), float(boxes[loose].sum() / (boxes.sum() or 1.0))

    @cached_property
    def clusters(self) -> Clusters:
        """Cut along empty slabs, the largest cluster first, while the boxes keep shrinking."""
        low, high = np.zeros((2, 3, len(self.mesh.triangles)))
        for rows, corners in self._corners():
            low[:, rows], high[:, rows] = corners.min(axis=0), corners.max(axis=0)
        label = np.zeros(low.shape[1], np.int64)
        whole = _Cluster.of(self._usable, low, high) if len(self._usable) else None
        if whole is None or not whole.area:
            return Clusters(label, 1, 0.0)
        uncut, settled = [whole], list[_Cluster]()
        while uncut and len(uncut) + len(settled) < MAX_CLUSTERS:
            uncut.sort(key=lambda cluster: cluster.area)
            largest = uncut.pop()
            halves = largest.halves(low, high)
            uncut += halves
            settled += [] if halves else [largest]
        found = settled + uncut
        for number, cluster in enumerate(found):
            label[cluster.rows] = number
        return Clusters(label, len(found), 1 - sum(each.area for each in found) / whole.area)

    @cached_property
    def axes(self) -> Axes:
        """The better of the principal axes and those of the largest triangle.

        The second serves boxy shapes, whose principal axes are not unique.
        """
        unturned = Axes(np.eye(3), 1.0)
        triangles = self.mesh.triangles[self._usable]
        sample = self.mesh.vertices[triangles[:: len(triangles) // _AXIS_SAMPLE + 1]]
        areas = _areas(sample.transpose(1, 2, 0))
        if not areas.any():
            return unturned
        points = self.mesh.vertices[np.flatnonzero(np.bincount(triangles.ravel()))]
        points = np.ascontiguousarray((points - points.mean(axis=0)).T)
        spread = np.cov(sample.reshape(-1, 3).T, aweights=np.repeat(areas, 3), ddof=0)
        frames = [np.linalg.eigh(spread)[1], *_frames_along(sample[areas.argmax()])]
        boxes = [float(box_area(np.ptp(frame.T @ points, axis=1))) for frame in frames]
        best = int(np.argmin(boxes))
        # A box that is larger than the bounding sphere means a round shape, which no axes suit.
        if not 0 < boxes[best] < 4 * np.pi * dot(points, points).max():
            return unturned
        rotation = frames[best] * np.sign(np.linalg.det(frames[best]))
        return Axes(rotation, float(box_area(np.ptp(points, axis=1))) / boxes[best])

    @cached_property
    def pieces(self) -> list[Mesh]:
        """A mesh for each cluster."""
        pieces = []
        for number in range(self.clusters.total):
            triangles = self.mesh.triangles[self.clusters.label == number]
            used, corners = np.unique(triangles, return_inverse=True)
            pieces.append(Mesh(self.mesh.vertices[used], corners.reshape(-1, 3)))
        return pieces

    @cached_property
    def realigned(self) -> Mesh:
        """The mesh in its best axes. `transform @ axes.rotation` puts it back in its place."""
        with np.errstate(all="ignore"):
            return Mesh(self.mesh.vertices @ self.axes.rotation, self.mesh.triangles)

    @cached_property
    def diagonal(self) -> Mesh:
        """One triangle that has the same box."""
        points = self.mesh.vertices[self.mesh.triangles[self._usable]].reshape(-1, 3)
        if not len(points):
            return self.mesh
        return Mesh([points.min(axis=0), points.max(axis=0)], [(0, 1, 1)])

    @property
    def _usable(self) -> Array:
        usable = self.mesh.usable
        return np.arange(len(self.mesh.triangles)) if usable is None else np.flatnonzero(usable)

    def _corners(self) -> Iterator[tuple[Array, Array]]:
        """Some usable triangles at a time, and their positions by corner, axis and triangle."""
        usable = self._usable
        for part in chunks(len(usable), 8192):
            rows = usable[part]
            points = self.mesh.vertices.take(self.mesh.triangles.take(rows, axis=0).T, axis=0)
            yield rows, np.ascontiguousarray(points.transpose(0, 2, 1))


def _areas(corners: Array) -> Array:
    normal = cross(corners[1] - corners[0], corners[2] - corners[0])
    return np.sqrt(dot(normal, normal)) / 2


def _frames_along(triangle: Array) -> list[Array]:
    """Axes that have the triangle's normal, with each of its edges in turn."""
    edges = triangle - np.roll(triangle, 1, axis=0)
    normal = unit(np.cross(edges[0], edges[1]))
    along = edges / lengths(edges)[:, None]
    return [np.stack([edge, np.cross(normal, edge), normal], axis=1) for edge in along]


class _Cluster(NamedTuple):
    rows: Array
    start: Array  # (3,) its box's low corner
    extent: Array
    area: float

    @classmethod
    def of(cls, rows: Array, low: Array, high: Array) -> "_Cluster":
        start = low.take(rows, axis=1).min(axis=1)
        extent = high.take(rows, axis=1).max(axis=1) - start
        return cls(rows, start, extent, float(box_area(extent)))

    def halves(self, low: Array, high: Array) -> list["_Cluster"]:
        """The two sides of the widest empty slab, if their boxes are clearly smaller."""
        widest, beyond = 0.0, None
        for axis in np.flatnonzero(self.extent):
            step = self.extent[axis] / (_GAP_BINS - 1)
            first, last = (
                ((side[axis].take(self.rows) - self.start[axis]) / step).astype(np.intp)
                for side in (low, high)
            )
            opened = np.bincount(first, minlength=_GAP_BINS + 1)
            closed = np.bincount(last + 1, minlength=_GAP_BINS + 1)
            filled = np.flatnonzero(np.cumsum(opened - closed))
            gaps = np.diff(filled) - 1
            if len(gaps) and gaps.max() * step > widest:
                widest, beyond = gaps.max() * step, first > filled[gaps.argmax()]
        if beyond is None:
            return []
        halves = [self.of(self.rows[side], low, high) for side in (~beyond, beyond)]
        return halves if sum(half.area for half in halves) < _WORTH_SPLITTING * self.area else []
