"""Building the trees, comparing builders, and clearing everything away."""

from typing import Any

from bpy.props import EnumProperty, IntProperty
from bpy.types import Operator

from ....core import MAX_LEAF_SIZE
from ....core.steps import Progress
from ...inspector.builders import compare_builders
from ...inspector.views import scaled
from .. import session
from ..settings import BUILDER_ITEMS
from ..state.shared import current_view
from ..state.trees import Comparison
from ..stepped import Stepped

EMPTY = "The scene has nothing that a ray can hit"

_COMPARED_RAYS = 16_384


class RAYLENS_OT_build(Stepped, Operator):
    bl_idname = "raylens.build"
    bl_label = "Build"
    bl_description = "Build the scene's trees, and keep them up to date until Clear"

    def steps(self, context: Any) -> Progress[None]:
        yield from session.prepare(context, rebuild=True)
        state = session.require(context)
        state.refresh()
        instances, meshes = len(state.snapshot.mesh_index), len(state.snapshot.meshes)
        built = f"Built the trees: meshes {meshes:,}, instances {instances:,}"
        self.report({"INFO"}, built if instances else EMPTY)


class RAYLENS_OT_clear(Operator):
    bl_idname = "raylens.clear"
    bl_label = "Clear"
    bl_description = "Remove the overlay and all results, and free the trees"

    def execute(self, _context: Any) -> set[str]:
        session.close()
        for forget in session.on_clear:
            forget()
        return {"FINISHED"}


class RAYLENS_OT_compare(Stepped, Operator):
    bl_idname = "raylens.compare"
    bl_label = "Compare Builders"
    bl_description = "Try other builders and leaf sizes on the rays of this view"

    def steps(self, context: Any) -> Progress[None]:
        yield from (0.0 for _ in session.prepare(context))
        state = session.require(context)
        state.refresh()
        view, mask = current_view(state.rs, state.viewport())
        rays = scaled(view, (_COMPARED_RAYS / (view.width * view.height)) ** 0.5).rays()
        trials = []
        for trial, share in compare_builders(state.rs.core, rays, mask):
            trials.append(trial)
            yield share
        state.trees.comparison = Comparison(trials, len(rays.origins))
        state.refresh()


class RAYLENS_OT_use_builder(Stepped, Operator):
    bl_idname = "raylens.use_builder"
    bl_label = "Use Builder"
    bl_description = "Rebuild the trees with this builder and leaf size"
    bl_options = {"INTERNAL", "UNDO"}

    builder: EnumProperty(name="Builder", items=BUILDER_ITEMS)
    leaf_size: IntProperty(name="Leaf Size", min=1, max=MAX_LEAF_SIZE, default=1)

    def steps(self, context: Any) -> Progress[None]:
        yield from session.prepare(context, built_with=(self.builder, self.leaf_size))
        settings = context.scene.raylens
        settings.builder, settings.leaf_size = self.builder, self.leaf_size
        session.require(context).refresh()


CLASSES = (RAYLENS_OT_build, RAYLENS_OT_clear, RAYLENS_OT_compare, RAYLENS_OT_use_builder)
