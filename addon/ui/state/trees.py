"""The tree that is being browsed, the statistics of all trees, and the comparison of builders."""

from typing import Any, NamedTuple

import bpy
import numpy as np

from ....core import SceneStats, TreeStats
from ....core.arrays import Array
from ...inspector.builders import Trial
from ...inspector.ray import RayReport
from ...overlay.painter import Painter
from ...overlay.trees import tree_drawing
from ...scene import RayScene, Snapshot
from ..selection import select_objects
from .shared import Inputs, resize


class MeshRow(NamedTuple):
    name: str
    instances: int
    triangles: int
    nodes: int
    depth: int
    leaf_size: float
    sah_cost: float
    memory: int


class Comparison(NamedTuple):
    trials: list[Trial]
    rays: int


class TreeState:
    def __init__(self) -> None:
        self.painter: Painter | None = None
        self.matrix: Array | None = None  # from the shown tree's space to the world
        self.shown = False
        self.mesh: int | None = None  # whose tree it is; None for the top level
        self.asked = False  # a panel needs statistics that are out of date
        self.comparison: Comparison | None = None
        self._stats: SceneStats | None = None
        self._rows: list[MeshRow] = []
        self._snapshot: Snapshot | None = None  # that the statistics are of
        self._revision: tuple[RayScene, int] | None = None
        self._stats_current = False
        self._drawn = Inputs()

    def stats(self) -> SceneStats | None:
        """For panels. Statistics walk every node, so they are kept current only while on show."""
        self.asked = not self._stats_current
        return self._stats

    def mesh_rows(self) -> list[MeshRow]:
        self.stats()
        return self._rows

    def shown_stats(self) -> TreeStats | None:
        stats = self.stats()
        if stats is None or self.painter is None:
            return None
        if self.mesh is None:
            return stats.top_level
        return stats.meshes[self.mesh] if self.mesh < len(stats.meshes) else None

    def select_listed(self, context: Any) -> None:
        """Select the object behind the list's active row, or else what instances it."""
        if self._snapshot is not None and context.mode == "OBJECT":
            users = self._snapshot.part_mesh == context.window_manager.raylens.mesh_row
            parts = [self._snapshot.parts[index] for index in np.flatnonzero(users)]
            owners = dict.fromkeys(part.owner for part in parts)
            if select_objects(context, [owner.get() for owner in owners]):
                # Blender makes no undo step for a property of the window manager.
                bpy.ops.ed.undo_push(message="Select")

    def refresh(self, rs: RayScene, obj: Any, display: Any, report: RayReport | None) -> None:
        last, self._revision = self._revision, (rs, rs.revision)
        if last != self._revision:
            self._stats_current = False
            if last and last[0] is rs:  # as opposed to the same scene under another builder
                self.comparison = None
        if self.asked:
            self._gather(rs, display)
        self._browse(rs, obj, display, report)

    def _gather(self, rs: RayScene, display: Any) -> None:
        self._snapshot, self._stats = rs.snapshot, rs.core.stats()
        self._stats_current, self.asked = True, False
        placed = np.bincount(rs.core.mesh_index, minlength=len(rs.core.meshes)).tolist()
        self._rows = [
            MeshRow(
                name=name,
                instances=instances,
                triangles=tree.primitives,
                nodes=tree.nodes,
                depth=tree.max_depth,
                leaf_size=tree.primitives / max(tree.leaves, 1),
                sah_cost=tree.sah_cost,
                memory=tree.bytes,
            )
            for name, instances, tree in zip(
                self._snapshot.mesh_names, placed, self._stats.meshes, strict=True
            )
        ]
        resize(display.mesh_rows, len(self._rows))

    def _browse(self, rs: RayScene, obj: Any, display: Any, report: RayReport | None) -> None:
        snapshot, self.shown = rs.snapshot, display.tree != "NONE"
        depths = None if display.leaves_only else (display.tree_depth_min, display.tree_depth_max)
        self.mesh = self.matrix = version = None
        name = "the top level"
        if display.tree == "TOP" and len(snapshot.mesh_index):
            version = rs.revision
        elif display.tree == "OBJECT":
            instance = _instance_of(obj, snapshot, display.mesh_row, report)
            if instance is not None:
                self.mesh, name = (
                    snapshot.mesh_index.item(instance),
                    snapshot.part(instance).object.name,
                )
                self.matrix, version = snapshot.transforms[instance], snapshot.meshes[self.mesh]
        if self._drawn.differ(rs, version, name, depths):
            self.painter = None
            if version is not None:
                self.painter = Painter(tree_drawing(rs.core.boxes(self.mesh), name, depths))


def _instance_of(obj: Any, snapshot: Snapshot, mesh: int, report: RayReport | None) -> int | None:
    """An object may place many meshes. Prefer the listed mesh, and the instance that was hit."""
    uid = obj and obj.session_uid
    its = np.array([uid in (part.object.uid, part.owner.uid) for part in snapshot.parts], bool)
    instances = np.flatnonzero(its[snapshot.part_index])
    if not len(instances):
        return None
    hit = report.hit.instance if report and report.hit else -1
    return int(
        instances[np.argmax(2 * (snapshot.mesh_index[instances] == mesh) + (instances == hit))]
    )
