"""The core's results with Blender's names attached. Each stays true to its own moment."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from mathutils import Matrix

from ...core import Hit, Hits, Update
from ...core.arrays import Array
from ...core.geometry.vectors import unit
from .read.meshes import Shading
from .read.parts import Part
from .snapshot import Snapshot


@dataclass(frozen=True, kw_only=True)
class Source:
    """What stands behind a hit."""

    object: Any  # the original object; None once it has been deleted
    instancer: Any  # the outermost object that instances it, or None
    matrix: Any  # the instance's world `Matrix`
    mesh: int  # its index in `rs.core.meshes` at the time
    object_name: str
    instancer_name: str  # "" for none

    @classmethod
    def of(cls, snapshot: Snapshot, instance: int) -> "Source":
        part = snapshot.part(instance)
        return cls(
            object=part.object.get(),
            instancer=part.instancer.get() if part.instancer else None,
            matrix=Matrix(snapshot.transforms[instance].tolist()),
            mesh=int(snapshot.mesh_index[instance]),
            object_name=part.object.name,
            instancer_name=part.instancer.name if part.instancer else "",
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class SceneHits(Hits):
    """`Hits`, with columns that are worked out on first use. Names are "" on a miss."""

    snapshot: Snapshot = field(repr=False)

    @property
    def mode(self) -> str:
        return self.snapshot.mode

    @property
    def frame(self) -> float:
        return self.snapshot.frame

    @cached_property
    def face(self) -> Array:
        """(n,) the polygon of the evaluated mesh, after its modifiers; -1 on a miss."""
        faces = np.full(len(self), -1)
        for part, rows in self.snapshot.by_part(self.instance):
            faces[rows] = part.data.faces[self.triangle[rows]]
        return faces

    @cached_property
    def object_name(self) -> Array:
        return self.snapshot.object_names(self.instance)

    @cached_property
    def instancer_name(self) -> Array:
        return self.snapshot.instancer_names(self.instance)

    @cached_property
    def material_name(self) -> Array:
        return self.snapshot.materials(self.instance, self.triangle, "name", "")

    @cached_property
    def uv(self) -> Array:
        """(n, 2) in the UV map that renders; nan on a miss or with no map."""
        uv = np.full((len(self), 2), np.nan)
        for shading, rows in self._shaded():
            if shading.uvs is not None:
                uv[rows] = self._interpolate(shading, shading.uvs, rows)
        return uv

    @cached_property
    def smooth_normal(self) -> Array:
        """(n, 3) the unit shading normal in world space; nan on a miss."""
        normals = np.full((len(self), 3), np.nan)
        for shading, rows in self._shaded():
            normals[rows] = self._interpolate(shading, shading.normals, rows)
        # The cofactor matrix is the inverse transpose up to scale, and a flat instance has one too.
        x, y, z = self.snapshot.transforms[self.instance[self.hit], :3, :3].transpose(2, 0, 1)
        cofactors = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)])
        mirrored = np.einsum("ni,ni->n", x, cofactors[0]) < 0
        turned = unit(np.einsum("nk,kni->ni", normals[self.hit], cofactors))
        normals[self.hit] = np.where(mirrored[:, None], -turned, turned)
        return normals

    def source(self, row: int) -> Source | None:
        """The object, instancer, matrix and mesh behind a row; None on a miss."""
        if not -len(self) <= row < len(self):
            raise ValueError(f"row {row} is out of range for {len(self)} hits")
        return Source.of(self.snapshot, self.instance[row]) if self.hit[row] else None

    def _shaded(self) -> Iterator[tuple[Shading, Array]]:
        for part, rows in self.snapshot.by_part(self.instance):
            if part.data.shading is None:
                raise ValueError("UVs and smooth normals are read only by RayScene(shading=True)")
            yield part.data.shading, rows

    def _interpolate(self, shading: Shading, values: Array, rows: Array) -> Array:
        u, v = self.barycentric[rows].T
        at_corners = values[shading.corners[self.triangle[rows]]]
        return np.einsum("kn,nki->ni", np.stack([1 - u - v, u, v]), at_corners)


@dataclass(frozen=True, kw_only=True)
class SceneHit(Hit):
    """The hit of a trace."""

    snapshot: Snapshot = field(repr=False, compare=False)

    @property
    def mode(self) -> str:
        return self.snapshot.mode

    @property
    def face(self) -> int:
        return int(self._part.data.faces[self.triangle])

    @property
    def object_name(self) -> str:
        return self._part.object.name

    @property
    def instancer_name(self) -> str:
        return self._part.instancer.name if self._part.instancer else ""

    @property
    def material_name(self) -> str:
        return self._part.materials[self._part.slots(np.array([self.triangle]))[0]].name

    def source(self) -> Source:
        return Source.of(self.snapshot, self.instance)

    @property
    def _part(self) -> Part:
        return self.snapshot.part(self.instance)


@dataclass(kw_only=True)
class FrameRecord:
    """One update of the scene, and the counted queries that ran before the next."""

    frame: float
    update: Update
    kept: int  # meshes whose tree was left alone
    needless: list[int]  # meshes that Blender evaluated again, to the same result
    seconds: float  # reading and tree work together
    rays: int = 0  # of `count=True`, `trace` and `profile`, as are the tests
    box_tests: int = 0
    triangle_tests: int = 0
