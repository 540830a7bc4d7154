"""The table of instances, and the checks on a caller's changes to it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .arrays import Array, read_only
from .mesh import MAX_COORDINATE, MAX_INSTANCES

_AFFINE_TOLERANCE = 1e-5  # lets a float32 inverse through, but not a transposed matrix


class Instances(NamedTuple):
    mesh_index: Array  # (n,) int64
    transforms: Array  # (n, 4, 4) float64
    masks: Array  # (n,) uint64


def revised_instances(
    old: Instances,
    meshes: int,
    mesh_index: ArrayLike | None,
    transforms: ArrayLike | None,
    masks: ArrayLike | None,
) -> tuple[Instances, Array]:
    """`old` with read-only copies of whichever columns are given, and the rows that moved."""
    index = old.mesh_index
    if mesh_index is not None:
        index = checks.integers("mesh_index", mesh_index)
        if index.ndim != 1:
            raise ValueError(f"mesh_index must have shape (n,), not {index.shape}")
        checks.within_limit("instances", len(index), MAX_INSTANCES)
    checks.indices("mesh_index", index, meshes, "meshes")
    count, resized = len(index), len(index) != len(old.mesh_index)

    matrices = old.transforms
    if transforms is not None:
        matrices = checks.rows("transforms", checks.numbers("transforms", transforms), 4, 4)
    if len(matrices) != count:
        raise ValueError(f"transforms has {len(matrices)} rows, but there are {count} instances")
    moved = np.arange(count if resized else 0)
    if transforms is not None:
        matrices = read_only(matrices.astype(np.float64, order="C"))
        _check_transforms(matrices)
        if not resized:
            differs = (matrices != old.transforms).reshape(count, 16).view(np.uint64)
            moved = (differs[:, 0] | differs[:, 1]).nonzero()[0]

    bits = old.masks
    if masks is not None or resized:
        if masks is None and (~old.masks).any():
            raise ValueError("masks must be given again when the number of instances changes")
        bits = checks.bit_masks("masks", -1 if masks is None else masks)
        if bits.shape not in ((), (count,)):
            raise ValueError(f"masks must have shape ({count},), not {bits.shape}")
        bits = read_only(np.broadcast_to(bits, count).copy())
    return Instances(read_only(index.astype(np.int64)), matrices, bits), moved


def _check_transforms(matrices: Array) -> None:
    if not max(matrices.max(initial=0), -matrices.min(initial=0)) <= MAX_COORDINATE:
        bad = ~(abs(matrices) <= MAX_COORDINATE)
        checks.refuse("transforms", bad, f"is not finite, or beyond {MAX_COORDINATE:g}", matrices)
    projective = abs(matrices[:, 3] - (0, 0, 0, 1)) > _AFFINE_TOLERANCE
    fault = "must end in (0, 0, 0, 1), with its translation in the last column"
    checks.refuse("transforms", projective, fault, matrices)
