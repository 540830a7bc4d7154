"""The scene at one moment, as tables that turn the core's indices back into Blender's terms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...core import Mesh, Scene
from ...core.arrays import Array, begins_run
from .read.depsgraph import Reading
from .read.lights import Light
from .read.materials import Opacity
from .read.parts import Part


@dataclass(frozen=True, kw_only=True, eq=False)
class Snapshot:
    """Never changes. Instance i is `parts[part_index[i]]`, placed by `transforms[i]`."""

    mode: str
    frame: float
    parts: tuple[Part, ...]
    part_index: Array  # (instances,)
    mesh_index: Array  # (instances,)
    transforms: Array  # (instances, 4, 4)
    meshes: tuple[Mesh, ...]
    lights: tuple[Light, ...]

    @classmethod
    def of(cls, core: Scene, reading: Reading, mode: str, frame: float) -> "Snapshot":
        return cls(
            mode=mode,
            frame=frame,
            parts=reading.parts,
            part_index=reading.part_index,
            mesh_index=core.mesh_index,
            transforms=core.transforms,
            meshes=core.meshes,
            lights=reading.lights,
        )

    def part(self, instance: int) -> Part:
        return self.parts[self.part_index[instance]]

    @cached_property
    def part_mesh(self) -> Array:
        """(parts,) each part's mesh index."""
        meshes = np.zeros(len(self.parts), np.int32)
        meshes[self.part_index] = self.mesh_index
        return meshes

    @cached_property
    def mesh_names(self) -> list[str]:
        """For each mesh, the name of the first object that uses it."""
        _, first = np.unique(self.part_mesh, return_index=True)
        return [self.parts[index].object.name for index in first]

    @cached_property
    def all_opaque(self) -> bool:
        return all(part.opacities == {Opacity.OPAQUE} for part in self.parts)

    def object_names(self, instances: Array) -> Array:
        """The object of each instance, and "" for -1."""
        return self._names(instances, lambda part: part.object.name)

    def instancer_names(self, instances: Array) -> Array:
        """The outermost instancer of each instance, and "" for none."""
        return self._names(instances, lambda part: part.instancer.name if part.instancer else "")

    def parts_of(self, instances: Array) -> Array:
        """The part index of each instance, and -1 for -1."""
        if not len(self.part_index):
            return np.full(len(instances), -1)
        return np.where(instances >= 0, self.part_index[instances], -1)

    def by_part(self, instances: Array) -> Iterator[tuple[Part, Array]]:
        """Each part among these instances, with the rows that hold it."""
        indices = self.parts_of(instances)
        order = np.argsort(indices, kind="stable")
        starts = np.flatnonzero(begins_run(indices[order]))
        for rows in np.split(order, starts)[1:]:
            if (index := indices[rows[0]]) >= 0:
                yield self.parts[index], rows

    def materials(self, instances: Array, triangles: Array, field: str, missing: Any) -> Array:
        """One field of each triangle's `Material`, and `missing` where the instance is -1."""
        values = np.full(len(instances), missing, object if field == "name" else None)
        for part, rows in self.by_part(instances):
            by_slot = np.array([getattr(each, field) for each in part.materials], values.dtype)
            values[rows] = by_slot[part.slots(triangles[rows])]
        return values

    def same_parts(self, other: "Snapshot | None") -> bool:
        """Whether every instance has the same names, geometry, materials and visibility in both."""
        if other is None:
            return False
        if self.parts is other.parts:
            return True
        return np.array_equal(self.part_index, other.part_index) and all(
            ours._replace(data=theirs.data) == theirs and ours.data.same_faces(theirs.data)
            for ours, theirs in zip(self.parts, other.parts, strict=True)
            if ours != theirs
        )

    def evaluated_in_vain(self, before: "Snapshot | None") -> list[int]:
        """The meshes that Blender has evaluated again since `before`, to the same triangles."""
        # A render evaluates everything afresh, needed or not.
        if before is None or self.parts is before.parts or self.mode == "render":
            return []
        known = {part.data for part in before.parts}
        users = {(part.object.uid, part.data.geometry) for part in before.parts}
        again = [
            index
            for index, part in enumerate(self.parts)
            if part.data not in known and (part.object.uid, part.data.geometry) in users
        ]
        return np.unique(self.part_mesh[again]).tolist() if again else []

    def _names(self, instances: Array, name: Callable[[Part], str]) -> Array:
        indices = self.parts_of(np.asarray(instances))
        names = np.full(len(self.parts) + 1, "", object)  # -1 takes the last
        for index in np.flatnonzero(np.bincount(indices + 1)[1:]).tolist():
            names[index] = name(self.parts[index])
        return names[indices]
