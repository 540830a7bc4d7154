"""The two levels together, and the least work that brings them up to date after a change."""

from typing import Literal

import numpy as np

from ..arrays import Array, chunks, put_rows, read_only
from ..geometry.transform import IDENTITY_FRAME, factor_flat, invert
from ..instances import Instances
from ..mesh import Mesh
from ..results import Update
from .baking import Copies, plan_copies
from .builders import Builder
from .forest import FIRST_MESH_TREE, TOP_TREE, Forest
from .mesh_level import MeshLevel
from .plan import MeshPlan, Policy
from .top_level import TopLevel

REBUILD_DECAY = 1.5  # SAH cost over the cost when built, past which "auto" rebuilds a tree


class TwoLevelBVH:
    """What traversal reads. A *space* is an instance or `WORLD`, the last row of its tables."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.forest = Forest()
        self.mesh_level = MeshLevel(self.forest, builder)
        self.top_level = TopLevel(self.forest, builder.name)
        self.meshes: tuple[Mesh, ...] = ()
        self.instances = Instances(np.zeros(0, int), np.zeros((0, 4, 4)), np.zeros(0, np.uint64))
        self._copies: Copies = {}  # whose trees follow the meshes' own
        self._resize(0)

    def update(self, plan: MeshPlan, instances: Instances, moved: Array, policy: Policy) -> Update:
        """Take on the plan and the instances, of which the rows `moved` have new transforms."""
        resized = len(instances.masks) != len(self.instances.masks)
        trees = self._take_on(plan, instances, moved, resized)
        old_trees = self.tree_of[:-1] - FIRST_MESH_TREE
        source = self._update_meshes(plan, policy, spare_rows=resized * len(moved))
        self.tree_of[:-1] = trees + FIRST_MESH_TREE

        stale = source[trees] != old_trees
        stale[moved] = True
        self._place(stale.nonzero()[0])
        self.hittable = ~self.collapsed & (self.mesh_level.corner_runs.count[trees] > 0)
        self.live_masks = instances.masks * self.hittable
        top_level = self._update_top(resized, bool(stale.any()), policy, plan.reasons)
        return Update(
            refit=[index for index in plan.deformed if index not in plan.reasons],
            rebuilt=sorted(index for index in plan.reasons if isinstance(index, int)),
            top_level=top_level,
            reasons=plan.reasons,
            decay=float(self.forest.decay[TOP_TREE:].max()),
        )

    def placements(self, instances: Array) -> Array:
        """The (n, 4, 4) from these instances' trees to the world, less what is baked in."""
        matrices = self.instances.transforms.take(instances, axis=0)
        flat = self.flat[instances].nonzero()[0]
        if len(flat):
            matrices[flat, :3, :3] = factor_flat(matrices[flat, :3, :3])[0]
        return matrices

    def _resize(self, count: int) -> None:
        self.frames = np.empty((count + 1, 12))
        self.frames[-1] = IDENTITY_FRAME
        self.tree_of = np.full(count + 1, TOP_TREE)
        self.surface_error = np.zeros(count)
        self.flat, self.collapsed, self.hittable, self._displaced = np.zeros((4, count), bool)
        self.live_masks = np.zeros(count, np.uint64)
        self.transformed = False
        self.top_level.resize(count)

    def _take_on(self, plan: MeshPlan, instances: Instances, moved: Array, resized: bool) -> Array:
        """Invert the transforms that moved, and return each instance's place in the plan."""
        count, meshes = len(instances.masks), tuple(plan.meshes)
        kept = (
            np.zeros((3, count), bool) if resized else [self.flat, self.collapsed, self._displaced]
        )
        flat, collapsed, displaced = np.array(kept)
        frames = np.empty((len(moved), 12))
        for part in chunks(len(moved), 4096):
            rows = moved[part]
            frames[part], flat[rows], collapsed[rows] = invert(instances.transforms[rows])
            displaced[rows] = (frames[part] != IDENTITY_FRAME).any(axis=1)
        # This may refuse, so until here nothing has changed.
        trees, self._copies = plan_copies(plan, instances, flat, self._copies)
        if resized:
            self._resize(count)
        put_rows(self.frames, moved, frames)
        self.meshes, self.instances = meshes, instances
        self.flat, self.collapsed, self._displaced = flat, read_only(collapsed), displaced
        self.transformed = bool(displaced.any())
        return trees

    def _update_meshes(self, plan: MeshPlan, policy: Policy, spare_rows: int) -> Array:
        """Returns each tree's old place; -2 where its boxes changed."""
        source, deformed = np.array(plan.source, np.int64), np.array(plan.deformed, np.int64)
        level = self.mesh_level
        if not np.array_equal(source, np.arange(len(level.meshes))):
            level.assign(plan.meshes, source, spare_rows)
        level.refit(plan.meshes, deformed, plan.retriangulated)

        decay = self.forest.decay[FIRST_MESH_TREE:]
        decayed = deformed[decay[deformed] > REBUILD_DECAY]
        if policy == "auto" and len(decayed):
            plan.reasons.update({int(index): _decay_reason(decay[index]) for index in decayed})
            others = np.arange(len(source))
            others[decayed] = -1
            level.assign(plan.meshes, others, 0)
        source[source < 0] = source[deformed] = -2
        return source

    def _place(self, instances: Array) -> None:
        for part in chunks(len(instances), 4096):
            rows = instances[part]
            matrices = np.ascontiguousarray(self.placements(rows)[:, :3].transpose(1, 2, 0))
            self.surface_error[rows] = self.top_level.place(
                rows, self.tree_of[rows], matrices[:, :3], matrices[:, 3]
            )

    def _update_top(
        self, resized: bool, stale: bool, policy: Policy, reasons: dict[int | str, str]
    ) -> Literal["kept", "refit", "rebuilt"]:
        if resized:
            reasons["top_level"] = "the number of instances changed"
        elif not stale:
            return "kept"
        elif policy == "rebuild":
            reasons["top_level"] = "policy is rebuild"
        else:
            self.top_level.refit()
            decay = self.forest.decay[TOP_TREE]
            if policy == "refit" or decay <= REBUILD_DECAY:
                return "refit"
            reasons["top_level"] = _decay_reason(decay)
        self.top_level.rebuild()
        return "rebuilt"


def _decay_reason(decay: float) -> str:
    return f"SAH cost decayed to {decay:.2f} times that of the last build"
