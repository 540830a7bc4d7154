"""The seeded rays that stand for a render: from the camera, to a light, and one bounce."""

import math
from collections.abc import Sequence

import numpy as np

from ...arrays import Array
from ...geometry.vectors import lengths
from ...mesh import MAX_COORDINATE
from ...results import Hits
from ...sampling import Emitter, Rays, View, bounce_rays, shadow_batches
from ...sampling.rays import BOUNCE, CAMERA, SHADOW
from ...scene import Scene
from ...steps import Steps
from .cost import Batch, Tracer, Work
from .shot import Layout, Shot

# Three-quarter views from above, a third of a turn apart; the first is Blender's default.
_STAND_IN_SIDES = ((0.65, -0.61, 0.45), (0.20, 0.87, 0.45), (-0.85, -0.26, 0.45))
_LIGHTS_A_FRAME = 32
_OUTERMOST = 32  # instances on each side whose vertices decide the stand-ins' framing
_BACKDROP_SIZE = 4.0  # times that of all the rest
_BACKDROP_TRIANGLES = 0.2  # the most, as a share of the scene's


def generator_for(seed: int, frame: int) -> np.random.Generator:
    """A frame draws the same rays whichever frames are audited with it."""
    return np.random.default_rng([seed, frame % 2**32])


def views_of(shot: Shot, scene: Scene) -> list[View]:
    if shot.view is not None:
        return [shot.view]
    bounds = _tight_bounds(shot.layout, scene)
    return [View.framing(bounds, *shot.size, side) for side in _STAND_IN_SIDES]


def grid_size(view: View, cells: int) -> tuple[int, int]:
    """Columns and rows of about so many square cells that cover the view."""
    columns = min(max(round(math.sqrt(cells * view.width / view.height)), 1), cells)
    return columns, max(round(cells / columns), 1)


def through_cells(view: View, cells: int, generator: np.random.Generator | None = None) -> Rays:
    """A ray through each cell, row by row: at a random spot or, with no generator, the middle."""
    columns, rows = grid_size(view, cells)
    y, x = np.indices((rows, columns)) + (
        generator.random((2, rows, columns)) if generator else 0.5
    )
    return view.rays_through(x * (view.width / columns), y * (view.height / rows))


def follow(
    shot: Shot, tracer: Tracer, camera_rays: Sequence[Rays], generator: np.random.Generator
) -> Steps[Work]:
    """Cast the camera rays, then a shadow ray and a bounce ray from each of their hits."""
    rays = _joined(camera_rays)
    camera = tracer.trace(Batch("camera", rays, CAMERA, np.arange(len(rays.t_min))))
    yield
    rays, pixel = _shadow_rays(camera.hits, shot.lights, generator)
    shadow = tracer.trace(Batch("shadow", rays, SHADOW, pixel))
    yield
    rays, pixel = bounce_rays(camera.hits, int(generator.integers(2**32)))
    return Work(shot.layout, [camera, shadow, tracer.trace(Batch("bounce", rays, BOUNCE, pixel))])


def _shadow_rays(
    hits: Hits, lights: Sequence[Emitter] | None, generator: np.random.Generator
) -> tuple[Rays, Array]:
    """As in a path tracer, each hit asks one light, chosen at random."""
    lights = [Emitter.stand_in()] if lights is None else lights
    drawn = generator.permutation(len(lights))[:_LIGHTS_A_FRAME]
    choice = generator.integers(max(len(drawn), 1), size=len(hits))
    batches = [
        next(shadow_batches(hits, lights[light], receives=choice == number))
        for number, light in enumerate(drawn.tolist())
    ]
    pixel = np.concatenate([np.zeros(0, np.int64), *(batch.row for batch in batches)])
    order = np.argsort(pixel)
    return _joined([batch.rays for batch in batches]).take(order), pixel[order]


def _joined(batches: Sequence[Rays]) -> Rays:
    nothing = Rays(np.zeros((0, 3)), np.zeros((0, 3)), np.zeros(0), np.zeros(0))
    return Rays(*map(np.concatenate, zip(nothing, *batches, strict=True)))


def _tight_bounds(layout: Layout, scene: Scene) -> tuple[Array, Array] | None:
    """Bounds of vertices, not of boxes, so that a fix that tightens boxes moves no view."""
    low, high = scene.instance_bounds()
    solid = _without_backdrop(layout, np.flatnonzero(~scene.collapsed), low, high)
    outermost = np.argsort(np.hstack([low, -high])[solid], axis=0, kind="stable")[:_OUTERMOST]
    corners = []
    for instance in solid[np.unique(outermost)]:
        points = layout.world_vertices(instance)
        points = points[(abs(points) <= MAX_COORDINATE).all(axis=1)]
        corners += [points.min(axis=0), points.max(axis=0)] if len(points) else []
    return (np.min(corners, axis=0), np.max(corners, axis=0)) if corners else None


def _without_backdrop(layout: Layout, instances: Array, low: Array, high: Array) -> Array:
    """Leave out the largest instances, if they are simple and dwarf the rest, as a ground does."""
    sizes = lengths(high - low)
    rising = instances[np.argsort(sizes[instances], kind="stable")]
    spans = lengths(np.maximum.accumulate(high[rising]) - np.minimum.accumulate(low[rising]))
    triangles = np.cumsum(layout.triangles[layout.mesh_index[rising]])
    holds_most = triangles[:-1] >= (1 - _BACKDROP_TRIANGLES) * triangles[-1:]
    cuts = np.flatnonzero(holds_most & (sizes[rising[1:]] > _BACKDROP_SIZE * spans[:-1]))
    return rising[: cuts[0] + 1] if len(cuts) else instances
