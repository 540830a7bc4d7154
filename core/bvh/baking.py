"""Copies of meshes with a transform baked in, for instances too flat to have a usable inverse."""

from typing import NamedTuple, TypeAlias

import numpy as np

from .. import checks
from ..arrays import Array
from ..geometry.components import dot
from ..geometry.transform import factor_flat
from ..instances import Instances
from ..mesh import MAX_TRIANGLES, Mesh
from .plan import MeshPlan


class Copy(NamedTuple):
    mesh: Mesh
    tree: int


Copies: TypeAlias = dict[tuple[Mesh, bytes], Copy]  # by the original, and the 3x3 that is baked in


def plan_copies(
    plan: MeshPlan, instances: Instances, flat: Array, held: Copies
) -> tuple[Array, Copies]:
    """Add a copy to the plan for each kind of `flat` instance, or take over one that is `held`.

    Returns each instance's place in the plan, and the copies.
    """
    trees, rows = instances.mesh_index.copy(), flat.nonzero()[0]
    if not len(rows):
        return trees, {}
    inner = factor_flat(instances.transforms[rows, :3, :3])[1]
    originals = [plan.meshes[index] for index in trees[rows].tolist()]
    keys = [(mesh, linear.tobytes()) for mesh, linear in zip(originals, inner, strict=True)]
    wanted = dict(zip(keys, inner, strict=True))
    total = sum(len(mesh.triangles) for mesh in [*plan.meshes, *(mesh for mesh, _ in wanted)])
    checks.within_limit("triangles, with a copy for each flattened instance,", total, MAX_TRIANGLES)

    copies: Copies = {}
    for key, linear in wanted.items():
        mesh, source = held.get(key) or (_baked(key[0], linear), -1)
        copies[key] = Copy(mesh, len(plan.meshes))
        plan.meshes.append(mesh)
        plan.source.append(source)
    trees[rows] = [copies[key].tree for key in keys]
    return trees, copies


def _baked(mesh: Mesh, linear: Array) -> Mesh:
    return Mesh(np.transpose([dot(row, mesh.vertices.T) for row in linear]), mesh.triangles)
