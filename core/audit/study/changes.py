"""How one frame differs from another. It depends on those two alone, so any process agrees."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...mesh import Mesh
from ..schema import TreeWork
from .shot import Shot


@dataclass(frozen=True, eq=False)
class Changes:
    """Meshes and instances are numbered as in `now`."""

    before: Shot
    now: Shot

    @cached_property
    def earlier_part(self) -> Array:
        """(parts,) the same part in `before`, or -1."""
        known = {key: index for index, key in enumerate(_identities(self.before))}
        return np.array([known.get(key, -1) for key in _identities(self.now)], np.int64)

    @cached_property
    def _reshaped(self) -> tuple[dict[int, Mesh], set[int]]:
        deformed, remade = {}, set()
        before, now = self.before, self.now
        for part, earlier in enumerate(self.earlier_part.tolist()):
            if earlier < 0:
                continue
            index = int(now.part_mesh[part])
            old, new = before.layout.meshes[before.part_mesh[earlier]], now.layout.meshes[index]
            if not old.same_size(new) or before.parts[earlier].topology != now.parts[part].topology:
                remade.add(index)
            elif old is not new and not np.array_equal(old.vertices, new.vertices, equal_nan=True):
                deformed[index] = old
        return deformed, remade

    @property
    def deformed(self) -> dict[int, Mesh]:
        """Meshes whose vertices alone have moved, each with its earlier self."""
        return self._reshaped[0]

    @property
    def remade(self) -> set[int]:
        """Meshes whose faces have changed."""
        return self._reshaped[1]

    @cached_property
    def earlier_instance(self) -> Array:
        """(instances,) the one in `before` with the same part and the same rank in it, or -1."""
        old, new = self.before.part_index, self.now.part_index
        old_order, order = np.argsort(old, kind="stable"), np.argsort(new, kind="stable")
        rank = np.arange(len(new)) - np.searchsorted(new[order], new[order])
        part = self.earlier_part[new[order]]
        first, end = (np.searchsorted(old[old_order], part, side) for side in ("left", "right"))
        found = first + rank < end
        earlier = np.full(len(new), -1)
        earlier[order[found]] = old_order[(first + rank)[found]]
        return earlier

    @cached_property
    def moved(self) -> Array:
        """(instances,) bool: it is new, or has another transform."""
        earlier = self.earlier_instance
        moved, known = earlier < 0, earlier >= 0
        old = self.before.layout.transforms[earlier[known]]
        moved[known] = (old != self.now.layout.transforms[known]).any(axis=(1, 2))
        return moved

    def tree_work(self) -> TreeWork:
        triangles, part_mesh = self.now.layout.triangles, self.now.part_mesh
        known = self.earlier_part >= 0
        appeared = set(part_mesh[~known].tolist()) - set(part_mesh[known].tolist())
        return TreeWork(
            moved_instances=int(self.moved.sum()),
            refit_triangles=int(triangles[list(self.deformed)].sum()),
            rebuilt_triangles=int(triangles[list(self.remade | appeared)].sum()),
        )


def _identities(shot: Shot) -> list[tuple[str, str, int]]:
    seen: Counter[tuple[str, str]] = Counter()
    identities = []
    for name, owner, _ in shot.parts:
        seen[name, owner] += 1
        identities.append((name, owner, seen[name, owner]))
    return identities
