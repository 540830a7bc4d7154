"""What the checks are given, and what they give back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array, rows_by_key
from ...mesh import Mesh
from ...results import SceneStats, TreeStats
from ..study.changes import Changes
from ..study.cost import Work
from ..study.shapes import Shape
from ..study.shot import Layout, Shot
from ..study.twins import find_originals
from ..study.what_if import Edit


class Suspect(NamedTuple):
    objects: Sequence[str]
    instances: Array
    value: float
    detail: str
    edit: Edit | None = None  # a fix to try
    cost: float | None = None  # at stake, if not all of the instances' cost
    triangles: int = 0
    bytes: float = 0  # that a fix would free, where none can be tried


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    shot: Shot
    work: Work
    glimpsed: Array  # instances that only rays aimed at them have hit
    bounds: tuple[Array, Array]  # the (instances, 3) corners of the world boxes
    collapsed: Array
    stats: SceneStats
    trees: dict[Mesh, TreeStats]
    shapes: dict[Mesh, Shape]
    since_previous: Changes | None
    since_start: Changes | None
    ignored: Sequence[str]  # names, which may hold wildcards

    @property
    def layout(self) -> Layout:
        return self.shot.layout

    def heeds(self, name: str) -> bool:
        return not any(name == each or fnmatchcase(name, each) for each in self.ignored)

    @cached_property
    def heeded(self) -> Array:
        """(instances,) False where the user has asked to ignore the object or its instancer."""
        parts = [self.heeds(part.object) and self.heeds(part.owner) for part in self.shot.parts]
        return np.array(parts, bool)[self.shot.part_index]

    @cached_property
    def of_mesh(self) -> list[Array]:
        """Each mesh's heeded instances."""
        return self._heeded_by(self.layout.mesh_index, len(self.layout.meshes))

    @cached_property
    def of_owner(self) -> list[Array]:
        return self._heeded_by(self.shot.owner_index, len(self.shot.owners))

    @cached_property
    def originals(self) -> Array:
        """(instances,) itself, or the first by name of the instances that it coincides with."""
        order = np.argsort(self.shot.owner_index, kind="stable")
        return find_originals(
            self.layout, order[(self.heeded & ~self.collapsed)[order]], self.bounds
        )

    @cached_property
    def pixels(self) -> Array:
        """(instances,) the pixels of the final image that each one covers."""
        seen = self.work.traced[0].hits.instance
        return np.bincount(seen + 1, minlength=len(self.layout) + 1)[1:] * self.pixels_a_ray

    @property
    def pixels_a_ray(self) -> float:
        width, height = self.shot.size
        return width * height / len(self.work.traced[0].hits)

    def meshes(self) -> Iterator[tuple[Shape, Array]]:
        """Each mesh that has heeded instances, with them."""
        for mesh, instances in zip(self.layout.meshes, self.of_mesh, strict=True):
            if len(instances):
                yield self.shapes[mesh], instances

    def objects(self, instances: Array) -> list[str]:
        """The objects whose meshes these are: the ones to edit."""
        parts = np.unique(self.shot.part_index[instances]).tolist()
        return sorted({self.shot.parts[index].object for index in parts})

    def owners(self, instances: Array) -> list[str]:
        """The objects that place these instances: the ones to move, hide or join."""
        return [self.shot.owners[index] for index in np.unique(self.shot.owner_index[instances])]

    def _heeded_by(self, keys: Array, count: int) -> list[Array]:
        return rows_by_key(np.where(self.heeded, keys, count), count)
