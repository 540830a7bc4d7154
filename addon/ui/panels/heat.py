"""The heat map's settings, and its worst rays."""

from typing import Any

from bpy.types import Panel

from ..session import Session
from ..widgets import fact, paragraph
from .base import Closed


class RAYLENS_PT_heat(Closed, Panel):
    bl_label = "Heat Map"
    bl_order = 50

    def lay_out(self, layout: Any, state: Session | None, settings: Any, display: Any) -> None:
        layout.prop(settings, "heat_metric")
        layout.row().prop(settings, "heat_area", expand=True)
        layout.row().prop(settings, "heat_rays", expand=True)
        if settings.heat_rays == "SHADOW":
            layout.prop(settings, "light", placeholder="All Lights")
        column = layout.column(heading="Range", align=True)
        column.prop(settings, "heat_auto_range", text="Automatic")
        if not settings.heat_auto_range:
            column.prop(settings, "heat_min")
            column.prop(settings, "heat_max")
        layout.prop(settings, "heat_pixel_size")
        layout.prop(display, "heat_opacity")

        if state is None or (heat := state.heat.map) is None:
            return
        view = state.viewport()
        if settings.heat_area == "CAMERA" and view and not state.heat.frame_in(view):
            if heat.view.kind == "equirectangular":
                paragraph(layout, "A viewport cannot show a panorama. Save the image.", "INFO")
            else:
                layout.operator(
                    "view3d.view_camera", text="Look Through Camera", icon="VIEW_CAMERA"
                )
        fact(layout, "Mean", f"{heat.mean(settings.heat_metric):,.1f} a pixel")
        row, rank = layout.row(align=True), state.heat.rank
        row.operator("raylens.worst_ray", text="", icon="TRIA_LEFT").offset = -1
        row.operator("raylens.worst_ray", text=f"Worst Ray {rank or ''}").offset = 0
        row.operator("raylens.worst_ray", text="", icon="TRIA_RIGHT").offset = 1
        layout.operator("raylens.save_heatmap", text="Save Image...", icon="FILE_IMAGE")


CLASSES = (RAYLENS_PT_heat,)
