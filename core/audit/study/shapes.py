"""What one mesh's triangles say about it, in its own space. The rules and the fixes both ask."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array, chunks
from ...geometry.bounds import box_area
from ...geometry.components import cross, dot
from ...geometry.vectors import lengths, unit
from ...mesh import Mesh
from .clusters import Clusters, find_clusters

SLIVER_LOOSENESS = 32.0  # a triangle's box over its own two sides, by area; 2 is a snug right angle

_FLOAT32_ROUNDING = 2.0**-24
_AXIS_SAMPLE = 20_000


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
        low, high = np.zeros((2, 3, len(self.mesh.triangles)))
        for rows, corners in self._corners():
            low[:, rows], high[:, rows] = corners.min(axis=0), corners.max(axis=0)
        return find_clusters(self.mesh.usable_rows(), low, high)

    @cached_property
    def axes(self) -> Axes:
        """The better of the principal axes and those of the largest triangle.

        The second serves boxy shapes, whose principal axes are not unique.
        """
        unturned = Axes(np.eye(3), 1.0)
        triangles = self.mesh.triangles[self.mesh.usable_rows()]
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
        points = self.mesh.vertices[self.mesh.triangles[self.mesh.usable_rows()]].reshape(-1, 3)
        if not len(points):
            return self.mesh
        return Mesh([points.min(axis=0), points.max(axis=0)], [(0, 1, 1)])

    def _corners(self) -> Iterator[tuple[Array, Array]]:
        """Some usable triangles at a time, and their positions by corner, axis and triangle."""
        usable = self.mesh.usable_rows()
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
