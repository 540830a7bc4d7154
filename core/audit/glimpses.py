"""A second look at objects that the sample missed, since most of those are merely small."""

import numpy as np

from ..arrays import Array
from ..sampling import View
from .cost import Tracer, Work
from .shot import Shot

_AIMS = 4  # at each instance
_MOST_INSTANCES = 16_384


def glimpsed(shot: Shot, tracer: Tracer, work: Work) -> Array:
    """The instances that camera rays hit when aimed at a few triangles of each missed object."""
    layout, owner = shot.layout, shot.owner_index
    missed = np.flatnonzero((np.bincount(owner, work.struck) == 0)[owner])
    missed = missed[layout.triangles[layout.mesh_index[missed]] > 0]
    if shot.view is None or not len(missed):
        return missed[:0]
    missed = missed[:: len(missed) // _MOST_INSTANCES + 1]
    used, mesh_of = np.unique(layout.mesh_index[missed], return_inverse=True)
    corners = [
        mesh.vertices[mesh.triangles[np.arange(_AIMS) * len(mesh.triangles) // _AIMS]]
        for mesh in (layout.meshes[index] for index in used)
    ]
    matrices = layout.transforms[missed]
    with np.errstate(all="ignore"):  # a point that is not finite, or at the eye, is out of view
        aims = np.mean(corners, axis=2)[mesh_of] @ matrices[:, :3, :3].transpose(0, 2, 1)
        x, y = _in_image(shot.view, (aims + matrices[:, None, :3, 3]).reshape(-1, 3))
    shown = (x >= 0) & (x <= shot.view.width) & (y >= 0) & (y <= shot.view.height)
    rays = shot.view.rays_through(x[shown], y[shown])
    hits = tracer.scene.cast(*rays, mask=shot.ray_masks.camera)
    return hits.instance[hits.hit]


def _in_image(view: View, points: Array) -> tuple[Array, Array]:
    """The inverse of `View.rays_through`."""
    u, v, back = ((points - view.matrix[:3, 3]) @ view.matrix[:3, :3]).T
    if view.kind == "perspective":
        u, v = u / -back, v / -back
    elif view.kind == "equirectangular":
        u, v = np.arctan2(u, -back), np.arctan2(v, np.hypot(u, back))
    left, right, bottom, top = view.window
    return (u - left) / (right - left) * view.width, (top - v) / (top - bottom) * view.height
