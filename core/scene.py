"""The front door: a scene of instanced meshes, its queries and its updates."""

from collections.abc import Collection, Iterable, Mapping
from math import inf
from numbers import Integral
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .arrays import Array
from .bvh import invariants, listing, stats
from .bvh.builders import DEFAULT_BUILDER, DEFAULT_LEAF_SIZE, Builder
from .bvh.forest import FIRST_MESH_TREE, TOP_TREE
from .bvh.plan import Policy, plan_changes, plan_list
from .bvh.two_level import TwoLevelBVH
from .instances import revised_instances
from .mesh import MAX_TRIANGLES, Mesh
from .query import answers
from .query.found import Goal
from .query.rays import RayBatch, one_ray
from .query.scalar import Walk
from .query.tables import Tables
from .query.trace import trace
from .results import Hit, Hits, SceneStats, Trace, TreeBoxes, Update, Visits


def _ieee() -> np.errstate:
    """Infinities and NaN are values here, which the slab test and the builders rely on."""
    return np.errstate(all="ignore")


class Scene:
    """Instance i places `meshes[mesh_index[i]]` with the 4x4 `transforms[i]`.

    Without them, each mesh stands once, untransformed. `masks` are each instance's bits, all set
    by default. `leaf_size` is the most triangles in a leaf.

    In every query a ray is `origin + t * direction`, and triangles are hit on `(t_min, t_max]`.
    `(3,)` broadcasts against `(n, 3)`; `t_min`, `t_max` and `mask` are scalars or `(n,)`. A ray
    sees the instances that share a bit with its mask. Equal t goes to the lowest instance, then
    the lowest triangle.
    """

    def __init__(
        self,
        meshes: Iterable[Mesh],
        mesh_index: ArrayLike | None = None,
        transforms: ArrayLike | None = None,
        *,
        builder: str = DEFAULT_BUILDER,
        leaf_size: int = DEFAULT_LEAF_SIZE,
        masks: ArrayLike | None = None,
    ) -> None:
        self._bvh = TwoLevelBVH(Builder(builder, leaf_size))
        meshes = _listed(meshes)
        mesh_index = np.arange(len(meshes)) if mesh_index is None else mesh_index
        if transforms is None:
            transforms = np.broadcast_to(np.eye(4), (np.size(mesh_index), 4, 4))
        self.update(meshes=meshes, mesh_index=mesh_index, transforms=transforms, masks=masks)

    # An update replaces these read-only values rather than changing them.

    @property
    def meshes(self) -> tuple[Mesh, ...]:
        return self._bvh.meshes

    @property
    def mesh_index(self) -> Array:
        return self._bvh.instances.mesh_index

    @property
    def transforms(self) -> Array:
        return self._bvh.instances.transforms

    @property
    def masks(self) -> Array:
        return self._bvh.instances.masks

    @property
    def collapsed(self) -> Array:
        """(n,) bool: the transform leaves only a line or a point, which no ray can hit."""
        return self._bvh.collapsed

    @property
    def builder(self) -> str:
        return self._bvh.builder.name

    @property
    def leaf_size(self) -> int:
        return self._bvh.builder.leaf_size

    @property
    def bounds(self) -> tuple[Array, Array] | None:
        """The corners of a world box around all that can be hit, or None if nothing can."""
        low, high = (corner[self._bvh.hittable] for corner in self.instance_bounds())
        return (low.min(axis=0), high.max(axis=0)) if len(low) else None

    def instance_bounds(self) -> tuple[Array, Array]:
        """The (n, 3) corners of each instance's world box, as the top level holds them."""
        return self._bvh.top_level.low.T.copy(), self._bvh.top_level.high.T.copy()

    def cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = inf,
        *,
        count: bool = False,
        any_hit: bool = False,
        mask: ArrayLike | None = None,
        cull_backfaces: bool = False,
    ) -> Hits:
        """The nearest hit of each ray or, with `any_hit`, the first that its search comes upon."""
        goal = Goal("any" if any_hit else "nearest", cull_backfaces, count)
        batch = RayBatch.of(origins, directions, t_min, t_max, mask)
        with _ieee():
            return answers.first_hits(self._bvh, self._tables, batch, goal)[0]

    def profile(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = inf,
        *,
        any_hit: bool = False,
        mask: ArrayLike | None = None,
        cull_backfaces: bool = False,
    ) -> tuple[Hits, Visits]:
        """`cast` with counts, and the work that each ray did in each instance that it entered."""
        goal = Goal("any" if any_hit else "nearest", cull_backfaces, count=True, visits=True)
        batch = RayBatch.of(origins, directions, t_min, t_max, mask)
        with _ieee():
            return answers.first_hits(self._bvh, self._tables, batch, goal)

    def occluded(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = inf,
        *,
        mask: ArrayLike | None = None,
        cull_backfaces: bool = False,
    ) -> Array:
        """(n,) bool: whether each ray hits anything. A ray stops at its first hit."""
        batch = RayBatch.of(origins, directions, t_min, t_max, mask)
        goal = Goal("any", cull_backfaces, yes_or_no=True)
        with _ieee():
            return answers.any_hits(self._bvh, self._tables, batch, goal)

    def cast_all(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = inf,
        *,
        count: bool = False,
        mask: ArrayLike | None = None,
        cull_backfaces: bool = False,
    ) -> Hits:
        """Each crossing once, by ray and then by t, even through an edge or a vertex."""
        goal = Goal("all", cull_backfaces, count)
        batch = RayBatch.of(origins, directions, t_min, t_max, mask)
        with _ieee():
            return answers.all_hits(self._bvh, self._tables, batch, goal)

    def nearest(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        t_min: float = 0.0,
        t_max: float = inf,
        *,
        mask: int | None = None,
        cull_backfaces: bool = False,
    ) -> Hit | None:
        """The nearest hit of one ray as plain values: the quickest way to cast just one."""
        ray = one_ray(origin, direction, t_min, t_max, mask)
        return answers.one_hit(Walk(self._tables, ray, Goal("nearest", cull_backfaces)).start())

    def trace(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        t_min: float = 0.0,
        t_max: float = inf,
        *,
        any_hit: bool = False,
        mask: int | None = None,
        cull_backfaces: bool = False,
    ) -> Trace:
        """Every box and triangle test of one ray, in order."""
        goal = Goal("any" if any_hit else "nearest", cull_backfaces, count=True)
        ray = one_ray(origin, direction, t_min, t_max, mask)
        with _ieee():
            return trace(self._bvh, self._tables, ray, goal)

    def update(
        self,
        *,
        transforms: ArrayLike | None = None,
        meshes: Mapping[int, Mesh] | Iterable[Mesh] | None = None,
        mesh_index: ArrayLike | None = None,
        masks: ArrayLike | None = None,
        retriangulated: Collection[int] = (),
        policy: Policy = "auto",
    ) -> Update:
        """Change the scene, working only on what differs. Bad arguments leave it as it was.

        `meshes` is `{index: Mesh}`, or a whole new list in which the meshes that the scene holds
        already keep their trees. A mesh is refitted when its triangles are the same, or when they
        are as many and its index is in `retriangulated`. `mesh_index` and `transforms` together
        may change the number of instances. Under the "auto" `policy` a refitted tree is rebuilt
        once its SAH cost passes `REBUILD_DECAY` times its cost when built.
        """
        if policy not in get_args(Policy):
            raise ValueError(f"policy must be one of {', '.join(get_args(Policy))}, not {policy!r}")
        bvh = self._bvh
        if meshes is None or isinstance(meshes, Mapping):
            changes = {self._known("meshes", index): mesh for index, mesh in (meshes or {}).items()}
            _listed(changes.values())
            plan = plan_changes(bvh.meshes, changes, set(retriangulated), policy)
        else:
            plan = plan_list(bvh.meshes, _listed(meshes))
        if -1 in plan.source:
            total = sum(len(mesh.triangles) for mesh in plan.meshes)
            checks.within_limit("triangles", total, MAX_TRIANGLES)
        with _ieee():
            instances, moved = revised_instances(
                bvh.instances, len(plan.meshes), mesh_index, transforms, masks
            )
            update = bvh.update(plan, instances, moved, policy)
        self._tables = Tables(bvh)
        return update

    def boxes(self, mesh: int | None = None) -> TreeBoxes:
        """Every node of the top level, or of one mesh's tree."""
        tree = TOP_TREE if mesh is None else FIRST_MESH_TREE + self._known("mesh", mesh)
        return listing.tree_boxes(self._bvh.forest, tree)

    def stats(self) -> SceneStats:
        return stats.scene_stats(self._bvh)

    def validate(self) -> None:
        """Raise `InvalidTreeError` if any tree breaks an invariant."""
        invariants.validate(self._bvh)

    def _known(self, name: str, index: int) -> int:
        if not (isinstance(index, Integral) and 0 <= index < len(self.meshes)):
            raise ValueError(
                f"{name} index {index!r} is out of range for {len(self.meshes)} meshes"
            )
        return int(index)


def _listed(meshes: Iterable[Mesh]) -> list[Mesh]:
    if isinstance(meshes, Mesh):
        raise ValueError("meshes must be a list of Mesh, not one Mesh")
    listed = list(meshes)
    for row, mesh in enumerate(listed):
        if not isinstance(mesh, Mesh):
            raise ValueError(f"meshes row {row} must be a Mesh, not {type(mesh).__name__}")
    return listed
