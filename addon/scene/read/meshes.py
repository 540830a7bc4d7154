"""One evaluated mesh, copied into arrays.

`foreach_get` is a plain copy only for these properties with exactly these types. Any other route,
even the wrong signedness, costs up to a hundred times more.
"""

import hashlib
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core import Mesh
from ....core.arrays import Array
from ....core.mesh import MAX_TRIANGLES

_LAST_SLOT = 32_766  # Blender's limit; an attribute can hold any number


@dataclass(frozen=True, eq=False, slots=True)
class Geometry:
    """Triangles that share one tree, however many copies of them Blender keeps."""

    mesh: Mesh
    digest: bytes  # of the positions and the triangles
    topology: int  # a checksum of the faces, which a deformation keeps though diagonals flip


@dataclass(frozen=True, eq=False, slots=True)
class Shading:
    """Each triangle's corners, and the values at corners that hits interpolate."""

    corners: Array  # (f, 3)
    normals: Array  # (c, 3)
    uvs: Array | None  # (c, 2)


@dataclass(frozen=True, eq=False, slots=True)
class MeshData:
    geometry: Geometry
    faces: Array  # (f,) the polygon of each triangle
    slots: Array | None  # the material slot of each polygon; None when all use the first
    used_slots: tuple[int, ...]
    shading: Shading | None

    def same_faces(self, other: "MeshData") -> bool:
        pairs: Any = ((self.faces, other.faces), (self.slots, other.slots))
        return self.geometry is other.geometry and all(np.array_equal(*pair) for pair in pairs)


class MeshReader:
    """Reads each evaluated mesh once, and finds those that are equal."""

    def __init__(self, *, shading: bool) -> None:
        self.shading = shading
        # An evaluated mesh keeps its session uid exactly until it is evaluated again.
        self._by_uid: dict[int, MeshData] = {}
        self._by_digest: dict[bytes, Geometry] = {}
        self._new_triangles = 0

    def read(self, mesh: Any, holder: Any) -> MeshData | None:
        """An evaluated mesh, or None if it has no faces. Only Edit Mode needs its object."""
        uid = mesh.session_uid
        data = self._by_uid.get(uid)
        if data is None:
            if mesh.is_editmode:  # its arrays are empty until converted
                try:
                    data = self._copy(holder.to_mesh())
                finally:
                    holder.to_mesh_clear()
            else:
                data = self._copy(mesh)
            if data is not None:
                self._by_uid[uid] = data
        return data

    def keep_only(self, used: set[MeshData]) -> None:
        self._by_uid = {uid: data for uid, data in self._by_uid.items() if data in used}
        self._by_digest = {data.geometry.digest: data.geometry for data in used}
        self._new_triangles = 0

    def _copy(self, mesh: Any) -> MeshData | None:
        polygons = len(mesh.polygons)
        if not polygons:
            return None
        count = len(mesh.loops) - 2 * polygons
        if self._new_triangles + count > MAX_TRIANGLES:
            raise ValueError(f"the scene is past the limit of {MAX_TRIANGLES:,} unique triangles")
        attributes = mesh.attributes
        positions = values_of(attributes["position"].data, "vector", np.float32, 3)
        corner_vertex = values_of(attributes[".corner_vert"].data, "value", np.int32)
        corners = values_of(mesh.loop_triangles, "loops", np.uint32, 3).view(np.int32)
        faces = values_of(mesh.loop_triangle_polygons, "value", np.int32)
        triangles = corner_vertex.take(corners)

        hashed = hashlib.sha1(positions.data, usedforsecurity=False)
        hashed.update(triangles.data)
        digest = hashed.digest()
        if digest not in self._by_digest:
            topology = zlib.crc32(faces.data, zlib.crc32(corner_vertex.data, len(positions)))
            self._by_digest[digest] = Geometry(Mesh(positions, triangles), digest, topology)
            self._new_triangles += count
        shading = _read_shading(mesh, corners) if self.shading else None
        slots = _read_slots(attributes)
        used = (0,) if slots is None else tuple(np.flatnonzero(np.bincount(slots)).tolist())
        return MeshData(self._by_digest[digest], faces, slots, used, shading)


def values_of(items: Any, name: str, dtype: type, width: int = 1) -> Array:
    """A property of every item in a collection: (n,), or (n, width) for a width above 1."""
    values: Array = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def _read_slots(attributes: Any) -> Array | None:
    indices = attributes.get("material_index")
    if indices is None or (indices.domain, indices.data_type) != ("FACE", "INT"):
        return None
    slots = values_of(indices.data, "value", np.int32).clip(0, _LAST_SLOT)
    return slots if slots.any() else None


def _read_shading(mesh: Any, corners: Array) -> Shading:
    # Geometry Nodes leave no map active, and Blender 4.2 lists internal layers among them.
    maps = [layer for layer in mesh.uv_layers if not layer.name.startswith(".")]
    maps.sort(key=lambda layer: not layer.active_render)
    uvs = values_of(maps[0].uv, "vector", np.float32, 2) if maps else None
    return Shading(corners, values_of(mesh.corner_normals, "vector", np.float32, 3), uvs)
