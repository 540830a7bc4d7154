"""A plain picture of the scene, made of the same rays and triangles that the overlay is about."""

import bpy
import numpy as np

from ...core.arrays import Array, chunks
from ...core.geometry.vectors import dot, unit
from ...core.sampling import Rays, View
from ..scene import RayScene

_SKY = (0.16, 0.165, 0.18)
_KEY_LIGHT = unit(np.array([-0.35, 0.6, 0.7]))  # in the view's own axes
_EDGE_CONTRAST = 0.03
_EDGE_SAMPLES = ((0.375, 0.125), (0.875, 0.375), (0.625, 0.875), (0.125, 0.625))  # a rotated grid
_RAYS_A_BATCH = 2**18


def backdrop(rs: RayScene, view: View, mask: int | None) -> tuple[Array, Array]:
    """(height, width, 3) muted sRGB and (height, width) depth, top row first. The sky is at inf."""
    y, x = np.indices((view.height, view.width)).reshape(2, -1)
    colors, depth = _shade_pixels(rs, view, mask, x + 0.5, y + 0.5)
    picture = colors.reshape(view.height, view.width, 3)

    grey, edge = picture.sum(axis=2) / 3, np.zeros(picture.shape[:2], bool)
    for values, marks in ((grey, edge), (grey.T, edge.T)):
        jump = abs(np.diff(values)) > _EDGE_CONTRAST
        marks[:, 1:] |= jump
        marks[:, :-1] |= jump
    y, x = edge.nonzero()
    samples = [_shade_pixels(rs, view, mask, x + dx, y + dy)[0] for dx, dy in _EDGE_SAMPLES]
    picture[edge] = np.mean(samples, axis=0)
    return picture, depth.reshape(edge.shape)


def _shade_pixels(
    rs: RayScene, view: View, mask: int | None, x: Array, y: Array
) -> tuple[Array, Array]:
    colors, depth = np.empty((len(x), 3), np.float32), np.empty(len(x), np.float32)
    for part in chunks(len(x), _RAYS_A_BATCH):
        colors[part], depth[part] = _shade(rs, view, mask, view.rays_through(x[part], y[part]))
    return colors, depth


def _shade(rs: RayScene, view: View, mask: int | None, rays: Rays) -> tuple[Array, Array]:
    hits = rs.cast(*rays, mask=mask)
    tints = np.zeros((len(hits), 3))
    for part, rows in hits.snapshot.by_part(hits.instance):
        by_slot = np.array([_tint(material.name) for material in part.materials])
        tints[rows] = by_slot[part.slots(hits.triangle[rows])]
    normals = hits.facing_normal
    key = dot(normals, view.matrix[:3, :3] @ _KEY_LIGHT).clip(0, None)
    light = 0.36 + 0.3 * key - 0.08 * dot(normals, rays.directions)
    colors = np.where(hits.hit[:, None], tints * light[:, None], _SKY)
    return colors, np.where(hits.hit, view.depth(hits.position), np.inf)


def _tint(name: str) -> Array:
    """A material's viewport colour, half way to grey so that the overlay stands out."""
    material = bpy.data.materials.get(name)
    linear = np.clip(material.diffuse_color[:3] if material else (0.7, 0.7, 0.7), 0, 1)
    return 0.5 * linear ** (1 / 2.2) + 0.35
