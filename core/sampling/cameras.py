"""Rays through the pixels of a perspective, orthographic or equirectangular view."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Real
from ..geometry.bounds import box_corners
from ..geometry.vectors import dot, lengths, unit
from .rays import Rays

MAX_IMAGE_SIDE = 32_768
MAX_PIXELS = 2**27  # a 16K frame, or a 16384 x 8192 panorama

# The stand-in camera has the lens and the three-quarter angle of Blender's default one.
_FRAMING_HALF_WIDTH = 36.0 / 50.0 / 2
_FRAMING_BACKWARD = (0.65, -0.61, 0.45)
_FRAMING_MARGIN = 1.05


def check_image_size(width: int, height: int) -> None:
    if not (
        isinstance(width, Integral) and isinstance(height, Integral) and min(width, height) > 0
    ):
        raise ValueError(f"width and height must be integers of at least 1, not {width} x {height}")
    if max(width, height) > MAX_IMAGE_SIDE or int(width) * int(height) > MAX_PIXELS:
        raise ValueError(
            f"an image of {width} x {height} is past the limit of {MAX_IMAGE_SIDE:,} pixels "
            f"a side and {MAX_PIXELS:,} in all"
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class View:
    """A camera and its image. It looks along its own -Z, with +Y up; pixel (0, 0) is top left."""

    kind: Literal["perspective", "orthographic", "equirectangular"]
    matrix: Array  # (4, 4) camera to world, with no scale
    width: int
    height: int
    # The image's (left, right, bottom, top): on the plane at depth 1 for a perspective view, in
    # world units for an orthographic one, and as longitude and latitude for a panorama.
    window: tuple[float, float, float, float]
    clip_start: float = 0.0
    clip_end: float = math.inf

    def __post_init__(self) -> None:
        check_image_size(self.width, self.height)

    @classmethod
    def framing(
        cls,
        bounds: tuple[ArrayLike, ArrayLike] | None,
        width: int,
        height: int,
        backward: ArrayLike = _FRAMING_BACKWARD,
    ) -> "View":
        """A perspective view that just holds a box, from the side that `backward` points to."""
        check_image_size(width, height)
        low, high = np.array(bounds if bounds is not None else [[-1] * 3, [1] * 3], float)
        corners, half_width = (
            box_corners(low, high)[0],
            _FRAMING_HALF_WIDTH * min(width / height, 1),
        )
        return cls.around(corners, backward, width, height, half_width, _FRAMING_MARGIN)

    @classmethod
    def around(
        cls,
        points: Array,
        backward: ArrayLike,
        width: int,
        height: int,
        half_width: float,
        margin: float,
    ) -> "View":
        """An upright perspective view of (n, 3) points, from `margin` times as far as they fit.

        `half_width` is the tangent of half the horizontal field of view.
        """
        back = unit(np.asarray(backward, float))
        right = unit(np.cross((0.0, 0.0, 1.0), back)) if back[:2].any() else np.array([1.0, 0, 0])
        axes = np.stack([right, np.cross(back, right), back], axis=1)
        half = half_width * np.array([1, height / width])
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        local = (points - centre) @ axes
        distance = (local[:, 2:] + np.abs(local[:, :2]) / half).max() * margin
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = axes, centre + back * (distance or 1.0)
        window = (-half[0], half[0], -half[1], half[1])
        return cls(kind="perspective", matrix=matrix, width=width, height=height, window=window)

    def rays(self, rows: range | None = None) -> Rays:
        """Clipped rays through every pixel centre, row by row from the top, or of some rows."""
        y = np.arange(self.height) if rows is None else np.asarray(rows)
        return self.rays_through(np.arange(self.width) + 0.5, y[:, None] + 0.5)

    def rays_through(self, x: ArrayLike, y: ArrayLike) -> Rays:
        """Clipped rays through points of the image, in pixels: the first centre is (0.5, 0.5)."""
        left, right, bottom, top = self.window
        u = left + np.asarray(x, float) * ((right - left) / self.width)
        v = top - np.asarray(y, float) * ((top - bottom) / self.height)
        axes, eye = self.matrix[:3, :3], self.matrix[:3, 3]

        def to_world(x: Real, y: Real, z: Real) -> Array:
            return np.stack([a * x + (b * y + c * z) for a, b, c in axes], axis=-1).reshape(-1, 3)

        if self.kind == "orthographic":
            origins = eye + to_world(u, v, 0.0)
            directions = np.tile(-axes[:, 2], (len(origins), 1))
        else:
            if self.kind == "perspective":
                directions = to_world(u, v, -1.0)
            else:
                directions = to_world(np.sin(u) * np.cos(v), np.sin(v), -np.cos(u) * np.cos(v))
            origins = np.tile(eye, (len(directions), 1))
        # Each direction so far spans one unit of depth, which is what clipping is measured in.
        stretch = lengths(directions)
        directions /= stretch[:, None]
        return Rays(origins, directions, self.clip_start * stretch, self.clip_end * stretch)

    def in_image(self, positions: Array) -> tuple[Array, Array]:
        """The x and y that `rays_through` would aim at these (n, 3) positions."""
        u, v, back = ((positions - self.matrix[:3, 3]) @ self.matrix[:3, :3]).T
        if self.kind == "perspective":
            u, v = u / -back, v / -back
        elif self.kind == "equirectangular":
            u, v = np.arctan2(u, -back), np.arctan2(v, np.hypot(u, back))
        left, right, bottom, top = self.window
        return (u - left) / (right - left) * self.width, (top - v) / (top - bottom) * self.height

    def depth(self, positions: Array) -> Array:
        """(n,) depth as Cycles has it: along the view's axis, or from the eye in a panorama."""
        offsets = positions - self.matrix[:3, 3]
        if self.kind == "equirectangular":
            return lengths(offsets)
        return dot(offsets, -self.matrix[:3, 2])
