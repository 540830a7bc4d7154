"""Instances that put the same triangles in the same place, whatever their meshes and transforms."""

import numpy as np

from ...arrays import Array, begins_run
from .shot import Layout

_OF_SIZE = 1e-4  # of an instance's longest side: closer than anyone places surfaces on purpose
_OF_POSITION = 2.0**-21  # a few float32 roundings of where it stands
_PROBES = 4


def tolerance_of(low: Array, high: Array) -> Array:
    """How far apart two copies may be, for boxes with these (..., 3) corners."""
    return _OF_SIZE * (high - low).max(axis=-1) + _OF_POSITION * abs(low).max(axis=-1)


def find_originals(layout: Layout, candidates: Array, bounds: tuple[Array, Array]) -> Array:
    """(instances,) the earliest of the `candidates` that each coincides with, or else itself."""
    original = np.arange(len(layout))
    if len(candidates) < 2:
        return original
    tolerance = tolerance_of(*(corner[candidates] for corner in bounds))

    # Sorting on a mix of a few vertices' world coordinates makes neighbours of any twins.
    meshes, matrices = layout.mesh_index[candidates], layout.transforms[candidates, :3]
    probes = np.array([_probes(mesh.vertices) for mesh in layout.meshes])[meshes]
    placed = (matrices @ probes).reshape(len(candidates), -1)
    mixed = placed @ np.sqrt(np.arange(2.0, 2 + 3 * _PROBES))
    masks: Array = layout.masks[candidates]
    order = np.lexsort((mixed, masks, layout.triangles[meshes]))
    a, b = order[:-1], order[1:]
    twins = abs(placed[a] - placed[b]).max(axis=1) <= tolerance[a]
    twins &= masks[a] == masks[b]
    certain = (meshes[a] == meshes[b]) & (matrices[a] == matrices[b]).all(axis=(1, 2))
    for pair in np.flatnonzero(twins & ~certain):
        twins[pair] = _agree(layout, candidates[a[pair]], candidates[b[pair]], tolerance[a[pair]])

    group = np.cumsum(np.append(True, ~twins)) - 1
    earliest = np.minimum.reduceat(order, np.flatnonzero(begins_run(group)))
    original[candidates[order]] = candidates[earliest[group]]
    return original


def _probes(vertices: Array) -> Array:
    """(4, probes) a few vertices as homogeneous columns."""
    probes = np.ones((4, _PROBES))
    if len(vertices):
        points = vertices[np.arange(_PROBES) * (len(vertices) - 1) // (_PROBES - 1)].T
        probes[:3] = np.where(np.isfinite(points), points, 0.0)
    return probes


def _agree(layout: Layout, first: int, second: int, tolerance: float) -> bool:
    ours, theirs = (layout.meshes[layout.mesh_index[each]] for each in (first, second))
    if len(ours.vertices) != len(theirs.vertices) or len(ours.triangles) != len(theirs.triangles):
        return False
    # Applying a rotation can flip a quad's diagonal, so the vertices alone decide.
    placed = layout.world_vertices(first), layout.world_vertices(second)
    return np.allclose(*placed, rtol=0, atol=tolerance, equal_nan=True)
