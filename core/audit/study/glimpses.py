"""A second look at objects that the sample missed, since most of those are merely small."""

import numpy as np

from ...arrays import Array
from ...geometry.vectors import transformed
from ...sampling.rays import CAMERA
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
    with np.errstate(all="ignore"):  # a point that is not finite, or at the eye, is out of view
        aims = transformed(np.mean(corners, axis=2)[mesh_of], layout.transforms[missed])
        x, y = shot.view.in_image(aims.reshape(-1, 3))
    shown = (x >= 0) & (x <= shot.view.width) & (y >= 0) & (y <= shot.view.height)
    rays = shot.view.rays_through(x[shown], y[shown])
    hits = tracer.scene.cast(*rays, mask=CAMERA)
    return hits.instance[hits.hit]
