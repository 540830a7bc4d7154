"""What an audit looks at: one frame's geometry, names, camera and lights, as plain values."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...geometry.vectors import transformed
from ...mesh import Mesh
from ...sampling import Emitter, View

# What a renderer holds: float32 positions, then indices and a share of the tree for each triangle,
# then two matrices, a leaf and a record for each instance.
VERTEX_BYTES = 12
TRIANGLE_BYTES = 76
INSTANCE_BYTES = 256


def mesh_bytes(mesh: Mesh) -> int:
    return VERTEX_BYTES * len(mesh.vertices) + TRIANGLE_BYTES * len(mesh.triangles)


@dataclass(frozen=True, eq=False)
class Layout:
    """A scene's arrays. A `Mesh` that is listed twice is equal geometry that is stored twice."""

    meshes: tuple[Mesh, ...]
    mesh_index: Array  # (instances,)
    transforms: Array  # (instances, 4, 4)
    masks: Array  # (instances,) uint64, with the bits of `sampling.rays`

    def __len__(self) -> int:
        return len(self.mesh_index)

    @cached_property
    def users(self) -> Array:
        """(meshes,) how many instances place each mesh."""
        return np.bincount(self.mesh_index, minlength=len(self.meshes))

    @cached_property
    def triangles(self) -> Array:
        return np.array([len(mesh.triangles) for mesh in self.meshes], np.int64)

    @cached_property
    def mesh_bytes(self) -> Array:
        return np.array([mesh_bytes(mesh) for mesh in self.meshes], np.int64)

    @cached_property
    def instance_bytes(self) -> Array:
        """(instances,) each one's own bytes, and an even share of its mesh's."""
        return INSTANCE_BYTES + self.mesh_bytes[self.mesh_index] / self.users[self.mesh_index]

    @property
    def bytes(self) -> int:
        return int(self.mesh_bytes[self.users > 0].sum()) + INSTANCE_BYTES * len(self)

    def placed_triangles(self, instances: Array | slice = slice(None)) -> int:
        return int(self.triangles[self.mesh_index[instances]].sum())

    def world_vertices(self, instance: int) -> Array:
        mesh = self.meshes[self.mesh_index[instance]]
        return transformed(mesh.vertices, self.transforms[instance])


class Part(NamedTuple):
    """The names behind some instances of one mesh."""

    object: str  # whose mesh it is
    owner: str  # what places it: its instancer, or else that object
    topology: int = 0  # a checksum of its faces, which a deformation keeps


@dataclass(frozen=True, kw_only=True, eq=False)
class Shot:
    """One frame. Instance i of the layout is `parts[part_index[i]]`."""

    frame: int
    layout: Layout
    parts: tuple[Part, ...]
    part_index: Array
    size: tuple[int, int]  # of the final image
    view: View | None = None  # None asks for stand-in views
    lights: tuple[Emitter, ...] | None = None  # those that cast shadows; None asks for a stand-in
    unplaceable: tuple[str, ...] = ()  # objects left out for a non-finite transform
    reevaluated: frozenset[str] = frozenset()  # objects evaluated anew since the frame before

    @cached_property
    def owners(self) -> list[str]:
        return sorted({part.owner for part in self.parts})

    @cached_property
    def owner_index(self) -> Array:
        """(instances,) into `owners`."""
        number = {name: index for index, name in enumerate(self.owners)}
        return np.array([number[part.owner] for part in self.parts], np.int64)[self.part_index]

    @cached_property
    def part_mesh(self) -> Array:
        meshes = np.zeros(len(self.parts), np.int64)
        meshes[self.part_index] = self.layout.mesh_index
        return meshes
