"""Diffuse bounce rays."""

import numpy as np

from ..arrays import Array
from ..geometry.vectors import dot
from ..results import Hits
from .rays import Rays
from .warps import across, unit_disk


def bounce_rays(hits: Hits, seed: int = 0) -> tuple[Rays, Array]:
    """One cosine-weighted ray from each hit, on the side that was seen, and the row it leaves."""
    rows = np.flatnonzero(hits.hit)
    normals = hits.facing_normal[rows]
    # Malley's method: even points of the disk, lifted to the hemisphere.
    disk = unit_disk(np.random.default_rng(seed).random((len(rows), 2)))
    height = np.sqrt(np.maximum(1.0 - dot(disk, disk), 0.0))
    directions = across(normals, disk) + normals * height[:, None]
    origins = hits.spawn_origins()[rows]
    return Rays(origins, directions, np.zeros(len(rows)), np.full(len(rows), np.inf)), rows
