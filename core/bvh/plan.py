"""Deciding which meshes keep their trees, which are refitted and which are built."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from ..arrays import Array
from ..mesh import Mesh

Policy: TypeAlias = Literal["auto", "refit", "rebuild"]


@dataclass
class MeshPlan:
    """What becomes of each mesh's tree."""

    meshes: list[Mesh]
    source: list[int]  # the old mesh whose tree it takes over, or -1
    deformed: list[int] = field(default_factory=list)
    retriangulated: list[int] = field(default_factory=list)
    reasons: dict[int | str, str] = field(default_factory=dict)

    def rebuild(self, index: int, reason: str) -> None:
        self.source[index], self.reasons[index] = -1, reason


def plan_list(held: Sequence[Mesh], meshes: Sequence[Mesh]) -> MeshPlan:
    """A whole new list, in which the meshes that are `held` already keep their trees."""
    unclaimed: dict[Mesh, list[int]] = {}
    for index, mesh in enumerate(held):
        unclaimed.setdefault(mesh, []).append(index)
    source = [unclaimed[mesh].pop(0) if unclaimed.get(mesh) else -1 for mesh in meshes]
    reasons: dict[int | str, str] = {i: "new mesh" for i, old in enumerate(source) if old < 0}
    return MeshPlan(list(meshes), source, reasons=reasons)


def plan_changes(
    held: Sequence[Mesh], changes: dict[int, Mesh], retriangulated: Collection[int], policy: Policy
) -> MeshPlan:
    """The meshes that are `held`, with some replaced where they stand."""
    plan = MeshPlan(list(held), list(range(len(held))))
    for index, new in sorted(changes.items()):
        old, plan.meshes[index] = held[index], new
        same_triangles = np.array_equal(old.triangles, new.triangles)
        if same_triangles and _same_bits(old.vertices, new.vertices):
            continue
        if not (old.same_size(new) and (same_triangles or index in retriangulated)):
            plan.rebuild(index, "topology changed")
        elif (old.left_out or new.left_out) and not _same_bits(old.usable, new.usable):
            plan.rebuild(index, "other triangles are left out")
        elif policy == "rebuild":
            plan.rebuild(index, "policy is rebuild")
        else:
            plan.deformed.append(index)
            if not same_triangles:
                plan.retriangulated.append(index)
    return plan


def _same_bits(a: Array | None, b: Array | None) -> bool:
    """Equality under which NaN equals itself."""
    if a is None or b is None:
        return a is b
    bits = f"u{a.itemsize}"
    return np.array_equal(a.view(bits), b.view(bits))
