"""Where a point, sun, spot or area light is, as seen from points in the scene."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..geometry.vectors import dot, lengths, unit
from .warps import across, unit_disk


@dataclass(frozen=True, kw_only=True, eq=False)
class Emitter:
    """The shape of a light. One that has a direction shines along its own -Z."""

    kind: Literal["point", "sun", "spot", "area"]
    matrix: Array  # (4, 4) light to world. Scale sizes an area light and squashes a spot's cone
    radius: float = 0.0  # of a point or spot light, in world units
    angle: float = 0.0  # the sun's full width in the sky, in radians
    cone: float = math.pi  # the full angle of a spot's cone or of an area light's spread
    size: tuple[float, float] = (0.0, 0.0)  # of an area light, along its own X and Y
    round: bool = False  # an area light is a disk or an ellipse

    @classmethod
    def sun(cls, toward: ArrayLike, angle: float = 0.0) -> "Emitter":
        """A sun that lies in this direction."""
        backward = unit(np.asarray(toward, float))
        if backward.shape != (3,) or not lengths(backward) > 0:
            raise ValueError(f"toward must be a finite direction, not {toward!r}")
        matrix = np.eye(4)
        matrix[:3, :2], matrix[:3, 2] = across(backward, np.eye(2)).T, backward
        return cls(kind="sun", matrix=matrix, angle=angle)

    @classmethod
    def stand_in(cls) -> "Emitter":
        """For a scene with no light: a sun about 50 degrees up, left of `View.framing`'s camera."""
        return cls.sun((-0.3, -0.55, 0.78))

    @property
    def position(self) -> Array:
        return self.matrix[:3, 3]

    @property
    def backward(self) -> Array:
        """The unit vector opposite to the way that it shines."""
        return unit(self.matrix[:3, 2])

    def aim(self, points: Array, samples: Array) -> tuple[Array, Array, Array]:
        """Look from (n, 3) points at the spots on the light that (n, 2) samples in [0, 1] choose.

        Returns unit directions, distances, and whether light leaves that spot for that point.
        The sample (0.5, 0.5) is the light's centre.
        """
        if self.kind == "sun":
            directions = np.tile(self.backward, (len(points), 1))
            if self.angle and _off_centre(samples):
                directions = _within_cone(directions, self.angle / 2, samples)
            return directions, np.full(len(points), np.inf), np.ones(len(points), bool)

        if self.kind == "area":
            offsets, reached = self._to_area(points, samples)
        else:
            offsets = self.position - points
            reached = self._in_spot(-offsets) if self.kind == "spot" else np.ones(len(points), bool)
            if self.radius and _off_centre(samples):
                offsets += across(unit(offsets), unit_disk(samples) * self.radius)
        distances = lengths(offsets)
        apart = distances > 0
        return offsets / np.where(apart, distances, 1.0)[:, None], distances, reached & apart

    def _in_spot(self, offsets: Array) -> Array:
        local = offsets @ np.linalg.pinv(self.matrix[:3, :3]).T
        return -local[:, 2] >= math.cos(self.cone / 2) * lengths(local)

    def _to_area(self, points: Array, samples: Array) -> tuple[Array, Array]:
        half_axes = (self.matrix[:3, :2] * self.size).T / 2
        centres = self.position - points
        offsets = centres + (unit_disk(samples) if self.round else 2 * samples - 1) @ half_axes
        heights = centres @ self.backward
        reached = heights > 0
        if self.cone >= math.pi:
            return offsets, reached

        # With a narrow spread only a patch of the light shines on a point, and most samples miss
        # the patch. Those are drawn again from the patch, and count if they land on the light.
        reached &= heights >= math.cos(self.cone / 2) * lengths(offsets)
        again = np.flatnonzero(~reached & (heights > 0))
        patch = unit_disk(samples[again]) * math.tan(self.cone / 2)
        offsets[again] = (self.backward + across(self.backward, patch)) * heights[again, None]
        on_light = (offsets[again] - centres[again]) @ np.linalg.pinv(half_axes)
        reached[again] = (lengths(on_light) if self.round else np.abs(on_light).max(axis=1)) <= 1
        return offsets, reached


def _off_centre(samples: Array) -> bool:
    return bool((samples != 0.5).any())


def _within_cone(axes: Array, half_angle: float, samples: Array) -> Array:
    """Directions even in solid angle, by Lambert's equal-area map from a disk to a cap."""
    disk = unit_disk(samples) * (2 * math.sin(half_angle / 2))
    squared = dot(disk, disk)[:, None]
    return axes * (1 - squared / 2) + across(axes, disk * np.sqrt(1 - squared / 4))
