"""Showing a heat map, visiting its worst rays, and saving it."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Operator
from bpy_extras.io_utils import ExportHelper

from ....core.steps import Progress
from ....core.text import sentence
from ...files import prepare_output
from ...images import write_png
from ...overlay.picture import heat_picture
from .. import session
from ..picking import pick_measured
from ..stepped import Stepped


class RAYLENS_OT_heatmap(Stepped, Operator):
    bl_idname = "raylens.heatmap"
    bl_label = "Heat Map"
    bl_description = "Color each pixel by the tests that its ray takes. Click one to trace it"

    show: BoolProperty(
        name="Show", description="Off removes the heat map", default=True, options={"SKIP_SAVE"}
    )

    _interactive = False

    def steps(self, context: Any) -> Progress[None]:
        yield from session.prepare(context)
        state, settings = session.require(context), context.scene.raylens
        heat = state.heat
        heat.on = self.show
        state.refresh()
        if heat.problem:
            self.report({"WARNING"}, heat.problem)
        if self._interactive:
            if settings.heat_area == "CAMERA" and heat.map and (view := state.viewport()):
                view.space.region_3d.view_perspective = "CAMERA"
            if self.show != bool(state.stop_tool):
                bpy.ops.raylens.pick("INVOKE_DEFAULT")
        elif heat.map is not None:
            heat.finish(settings)
            self.report({"INFO"}, f"Mean {heat.map.mean(settings.heat_metric):,.1f} a pixel")

    def invoke(self, context: Any, event: Any) -> set[str]:
        """The session refines the map between events, while the pick tool waits for a click."""
        self._interactive = True
        return Stepped.invoke(self, context, event)


class _OnHeatMap:
    poll_message_set: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Needs a finished heat map")
        state = session.current(context)
        return bool(state and state.heat.painter and not state.heat.refining)


class RAYLENS_OT_worst_ray(_OnHeatMap, Operator):
    bl_idname = "raylens.worst_ray"
    bl_label = "Worst Ray"
    bl_description = "Trace the costliest rays of the heat map, one after another"

    offset: IntProperty(
        name="Offset",
        description="Places to move down the ranking",
        default=1,
        options={"SKIP_SAVE"},
    )

    def execute(self, context: Any) -> set[str]:
        state = session.require(context)
        heat, settings = state.heat, context.scene.raylens
        state.refresh()
        heat.finish(settings)
        worst = heat.worst(settings.heat_metric, state.viewport())
        if not worst:
            self.report({"INFO"}, heat.problem or "No ray in the heat map took any such test")
            return {"CANCELLED"}
        heat.rank = min(max(heat.rank + self.offset, 1), len(worst))
        pick_measured(state, context, worst[heat.rank - 1])
        state.refresh()
        return {"FINISHED"}


class RAYLENS_OT_save_heatmap(_OnHeatMap, ExportHelper, Operator):
    bl_idname = "raylens.save_heatmap"
    bl_label = "Save Heat Map"
    bl_description = "Save the heat map and its legend as a PNG image"

    filename_ext = ".png"
    filter_glob: StringProperty(default="*.png", options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> set[str]:
        self.properties.filepath = self.filepath or "heatmap.png"
        return ExportHelper.invoke(self, context, event)

    def execute(self, context: Any) -> set[str]:
        state = session.require(context)
        state.refresh()
        state.heat.finish(context.scene.raylens)
        try:
            if state.heat.painter is None:
                raise ValueError(state.heat.problem)
            if not Path(self.filepath).stem:
                raise ValueError("the image needs a file name")
            path = Path(bpy.path.ensure_ext(bpy.path.abspath(self.filepath), self.filename_ext))
            prepare_output(path)
            write_png(path, heat_picture(state.heat.painter.image))
        except (ValueError, OSError) as error:
            self.report({"ERROR"}, sentence(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Saved {path}")
        return {"FINISHED"}


CLASSES = (RAYLENS_OT_heatmap, RAYLENS_OT_worst_ray, RAYLENS_OT_save_heatmap)
