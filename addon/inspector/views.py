"""Views to cast from and to look from."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from ...core import Scene
from ...core.arrays import Array
from ...core.geometry.bounds import box_corners
from ...core.sampling import View
from .ray import RayReport

_TURNS = (65, -65, 40, -40, 100, -100)  # degrees from the ray's own heading, best first
_TILTS = (22, 40, 8, 65)
_MARGIN = 1.12
_SIDE_ON = 0.6  # the sine of the angle to the ray past which one view is as good as another


def side_view(scene: Scene, report: RayReport, width: int, height: int, half_width: float) -> View:
    """A perspective view across a ray, from where no wall hides its end.

    `half_width` is the tangent of half the horizontal field of view.
    """
    points = _points_of_interest(scene, report)
    heading = math.atan2(-report.ray.direction[1], -report.ray.direction[0])
    # Just short of the hit, on the ray, is a point in the open.
    watched = points[1] + 0.02 * (points[0] - points[1])

    candidates = []
    for tilt, turn in product(map(math.radians, _TILTS), map(math.radians, _TURNS)):
        level, angle = math.cos(tilt), heading + turn
        back = level * math.cos(angle), level * math.sin(angle), math.sin(tilt)
        view = View.around(points, back, width, height, half_width, _MARGIN)
        way = view.matrix[:3, 3] - watched
        wall = scene.nearest(watched, way, 0.0, 1.0, mask=report.ray.mask)
        clear = 1.0 if wall is None else 0.9 * wall.t
        view.matrix[:3, 3] = watched + clear * way
        sine = math.hypot(*np.cross(back, report.ray.direction))
        candidates.append((clear * min(sine, _SIDE_ON), view))
    return max(candidates, key=lambda each: each[0])[1]


def _points_of_interest(scene: Scene, report: RayReport) -> Array:
    """The ray's start, its hit, its end, its blockers and what it hit, but no long run-up."""
    ray, trace = report.ray, report.trace
    start = ray.t_min
    if trace.steps and (root := trace.steps[0]).outcome == "entered":
        start = max(start, root.enter - math.dist(root.box_min, root.box_max) / 2)
    points = [ray.at(start), ray.at(trace.hit.t) if trace.hit else report.end, report.end]
    points += [path.blocked_at for path in report.shadows if path.blocked_at is not None]
    if trace.hit:
        low, high = (corner[trace.hit.instance] for corner in scene.instance_bounds())
        if math.dist(low, high) < 2.5 * (trace.hit.t - start):  # unlike a floor, it fits the view
            points += list(box_corners(low, high)[0])
    return np.array(points)


def from_outside(view: View, bounds: tuple[Array, Array] | None) -> View:
    """The same view, with an orthographic viewport's eye moved to just outside the scene.

    Blender puts that eye at the centre of its orbit, and draws what lies behind it too.
    """
    if view.clip_start >= 0:
        return view
    low, high = bounds or (view.matrix[:3, 3] - 1, view.matrix[:3, 3] + 1)
    nearest = view.depth(box_corners(low, high)[0]).min() - math.dist(low, high) / 4
    start = float(np.clip(nearest, view.clip_start, 0.0))
    matrix = view.matrix.copy()
    matrix[:3, 3] -= start * matrix[:3, 2]
    return replace(view, matrix=matrix, clip_start=0.0, clip_end=view.clip_end - start)


def scaled(view: View, factor: float) -> View:
    width, height = (max(round(side * factor), 1) for side in (view.width, view.height))
    return replace(view, width=width, height=height)


def frame_within(inner: View, outer: View) -> tuple[float, float, float, float] | None:
    """Where one image lies in another from the same eye: (left, bottom, right, top) in [0, 1]."""
    reach = 1.0 + abs(outer.matrix[:3, 3]).max()
    offset = (inner.matrix[:3, 3] - outer.matrix[:3, 3]) @ outer.matrix[:3, :3]
    moved = offset[:2] if outer.kind == "orthographic" else offset
    turned = inner.matrix[:3, :3] - outer.matrix[:3, :3]
    # Blender's view matrices are float32, and inverted twice on the way here.
    if inner.kind != outer.kind or max(abs(turned).max(), abs(moved).max() / reach) > 1e-4:
        return None
    x0, x1, y0, y1 = outer.window
    left, right = ((x - x0) / (x1 - x0) for x in inner.window[:2])
    bottom, top = ((y - y0) / (y1 - y0) for y in inner.window[2:])
    return left, bottom, right, top
