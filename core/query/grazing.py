"""Counting each crossing once where a ray passes exactly through an edge or a vertex.

Every triangle there reports a hit. So the ray is nudged, in thought, by less than any distance
(Edelsbrunner and Mücke 1990), and only the triangles that still cover it are kept. One nudge serves
a whole instance, so a closed surface is crossed an even number of times. It points into the first
triangle grazed, so the nearest hit is always among the crossings.
"""

import numpy as np

from ..arrays import Array, begins_run
from ..bvh.two_level import TwoLevelBVH
from ..geometry.triangle import shear
from .found import Crossings, split_key
from .rays import Rays
from .triangles import aligned_rays, pair_up, sure_weights

_NEAR_EDGE = 2.0**-40  # far above the rounding of weights that sum to one


def distinct_crossings(bvh: TwoLevelBVH, rays: Rays, ray: Array, crossings: Crossings) -> Array:
    """The rows to keep, in order of ray, t and key."""
    order = np.lexsort((crossings.key, crossings.t, ray))
    second, third = crossings.second, crossings.third
    least = np.minimum(np.minimum(second, third), 1 - second - third)
    rows = order[least[order] < _NEAR_EDGE]
    instance = split_key(crossings.key[rows])[0]
    grouped = np.lexsort((instance, ray[rows]))
    rows, instance = rows[grouped], instance[grouped]

    aligned = aligned_rays(bvh, rays, ray[rows], instance)
    pairs = pair_up(bvh.mesh_level, crossings.corner_row[rows], instance, aligned)
    x, y = shear(pairs.corners, pairs.direction)
    weights = sure_weights(x, y)
    grazes = (weights == 0).any(axis=0)
    rows, instance = rows[grazes], instance[grazes]
    x, y, weights = x[:, grazes], y[:, grazes], weights[:, grazes]

    leads = begins_run(ray[rows]) | begins_run(instance)
    lead = leads.nonzero()[0][np.cumsum(leads) - 1]
    nudge_x, nudge_y = x.sum(axis=0)[lead], y.sum(axis=0)[lead]
    edge_x, edge_y = x[[2, 0, 1]] - x[[1, 2, 0]], y[[2, 0, 1]] - y[[1, 2, 0]]
    # How each weight changes under the nudge; where it runs along the edge, under lesser ones.
    for change in edge_x * nudge_y - edge_y * nudge_x, edge_x, edge_y:
        weights = np.where(weights == 0, change, weights)

    keep = np.ones(len(ray), bool)
    keep[rows] = (weights > 0).all(axis=0) | (weights < 0).all(axis=0)
    return order[keep[order]]
