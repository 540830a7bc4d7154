"""The cost score: what rays did, weighted to follow a real tracer's time, and charged to instances.

The unit is one box test on geometry that fits in cache. `benchmarks/cost_score.py` fits the weights
to Embree and checks them on other scenes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ...arrays import Array
from ...mesh import Mesh
from ...results import Hits, Visits
from ...sampling import Rays
from ...scene import Scene
from .shot import INSTANCE_BYTES, Layout

Kind: TypeAlias = Literal["camera", "shadow", "bounce"]
KINDS: tuple[Kind, ...] = ("camera", "shadow", "bounce")

COST_MODEL = 1  # rises whenever the weights or the default tree change, since scores then differ
CACHE_BYTES = 2**20


class Weights(NamedTuple):
    triangle: float  # a triangle test, in box tests
    shared_entry: float  # taking a ray into one of several instances of a mesh
    single_entry: float  # and into a mesh's only one, which a renderer can transform beforehand
    memory: float  # how much slower all of it is for each doubling of the memory reached

    def slowdown(self, reached_bytes: float) -> float:
        return 1.0 + self.memory * math.log2(1.0 + reached_bytes / CACHE_BYTES)


WEIGHTS = Weights(triangle=0.75, shared_entry=16.0, single_entry=3.0, memory=0.16)


class Batch(NamedTuple):
    kind: Kind
    rays: Rays
    mask: int
    pixel: Array  # the camera ray that each ray descends from


class Traced(NamedTuple):
    batch: Batch
    hits: Hits
    visits: Visits


class Tracer:
    """Trees for one layout after another, each as if built afresh. Known meshes keep theirs."""

    def __init__(self) -> None:
        self.scene = Scene([])
        self.tree_of: dict[Mesh, int] = {}

    def load(self, layout: Layout, keep: Sequence[Mesh] = ()) -> None:
        distinct = dict.fromkeys([*keep, *layout.meshes])
        self.tree_of = {mesh: index for index, mesh in enumerate(distinct)}
        trees = np.array([self.tree_of[mesh] for mesh in layout.meshes], np.int64)
        self.scene.update(
            meshes=list(distinct),
            mesh_index=trees[layout.mesh_index],
            transforms=layout.transforms,
            masks=layout.masks,
            policy="rebuild",
        )

    def trace(self, batch: Batch) -> Traced:
        any_hit = batch.kind == "shadow"
        return Traced(batch, *self.scene.profile(*batch.rays, mask=batch.mask, any_hit=any_hit))


@dataclass(frozen=True, eq=False)
class Work:
    """What some batches cost in one layout. Rays are numbered through all of them, in order."""

    layout: Layout
    traced: Sequence[Traced]

    def of_rays(self, column: str) -> Array:
        return np.concatenate([getattr(each.hits, column) for each in self.traced])

    @cached_property
    def visits(self) -> Visits:
        firsts = np.cumsum([0, *(len(each.hits) for each in self.traced)])
        rays = [each.visits.ray + first for each, first in zip(self.traced, firsts, strict=False)]
        columns = {
            name: np.concatenate([getattr(each.visits, name) for each in self.traced])
            for name in ("instance", "box_tests", "triangle_tests")
        }
        return Visits(ray=np.concatenate(rays), **columns)

    def per_instance(self, of_visits: Array | None = None) -> Array:
        return np.bincount(self.visits.instance, of_visits, len(self.layout))

    @cached_property
    def entries(self) -> Array:
        """(instances,) rays that entered."""
        return self.per_instance()

    @cached_property
    def struck(self) -> Array:
        """(instances,) rays that ended there."""
        return np.bincount(self.of_rays("instance") + 1, minlength=len(self.layout) + 1)[1:]

    @cached_property
    def reached_bytes(self) -> int:
        """The memory that rays reach. A mesh that is stored twice counts twice."""
        layout, entered = self.layout, self.entries > 0
        meshes = np.unique(layout.mesh_index[entered])
        return int(layout.mesh_bytes[meshes].sum() + INSTANCE_BYTES * entered.sum())

    @cached_property
    def into_shared(self) -> Array:
        """(visits,) bool: the mesh has other instances too."""
        return (self.layout.users > 1)[self.layout.mesh_index][self.visits.instance]

    @property
    def _entry_weights(self) -> Array:
        return np.where(self.into_shared, WEIGHTS.shared_entry, WEIGHTS.single_entry)

    def _price(self, boxes: Array, triangles: Array, entries: Array) -> Array:
        tests = boxes + WEIGHTS.triangle * triangles + entries
        return tests * WEIGHTS.slowdown(self.reached_bytes)

    @cached_property
    def ray_cost(self) -> Array:
        boxes, triangles = self.of_rays("box_tests"), self.of_rays("triangle_tests")
        entries = np.bincount(self.visits.ray, self._entry_weights, len(boxes))
        return self._price(boxes, triangles, entries)

    @cached_property
    def visit_cost(self) -> Array:
        return self._price(self.visits.box_tests, self.visits.triangle_tests, self._entry_weights)

    @cached_property
    def total(self) -> float:
        return float(self.ray_cost.sum())

    def by_kind(self) -> dict[Kind, Array]:
        """Each batch's part of `ray_cost`."""
        ends = np.cumsum([len(each.hits) for each in self.traced])
        kinds = (each.batch.kind for each in self.traced)
        return dict(zip(kinds, np.split(self.ray_cost, ends), strict=False))

    @cached_property
    def cost(self) -> Array:
        """(instances,) which sums to `total`.

        A ray's top-level tests go evenly to the instances that it entered. Those of rays that
        entered none are shared in proportion to the others, as the work of near misses.
        """
        ray, count = self.visits.ray, len(self.ray_cost)
        top_level = self.ray_cost - np.bincount(ray, self.visit_cost, count)
        led_to = self.per_instance(top_level[ray] / np.bincount(ray, minlength=count)[ray])
        shares = led_to if led_to.any() else np.ones(len(self.layout))
        return self.per_instance(self.visit_cost) + shares * (top_level.sum() / (shares.sum() or 1))

    @cached_property
    def wasted(self) -> Array:
        """(instances,) the cost of rays that entered, and ended elsewhere or nowhere."""
        missed = self.of_rays("instance")[self.visits.ray] != self.visits.instance
        return self.per_instance(self.visit_cost * missed)

    def rays_entering(self, group: Array, count: int) -> Array:
        """(count,) how many rays entered any instance of each group. `group` is by instance."""
        pairs = np.unique(self.visits.ray * count + group[self.visits.instance])
        return np.bincount(pairs % max(count, 1), minlength=count)
