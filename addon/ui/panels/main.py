"""The buttons that everything starts from."""

from typing import Any

from bpy.types import Panel

from .. import session, stepped
from ..operators.trees import EMPTY
from ..session import Session
from ..widgets import fact, paragraph
from .base import Sidebar


class RAYLENS_PT_main(Sidebar, Panel):
    bl_label = "RayLens"

    def lay_out(self, layout: Any, state: Session | None, settings: Any, display: Any) -> None:
        picking = bool(state and state.stop_tool)
        shadows, heat = bool(state and state.rays.with_shadows), bool(state and state.heat.on)
        column = layout.column(align=True)
        row = column.row(align=True)
        row.scale_y = 1.4
        row.operator("raylens.pick", icon="EYEDROPPER", depress=picking)
        row = column.row(align=True)
        row.scale_y = 1.2
        row.operator("raylens.shadow", icon="LIGHT", depress=shadows).show = not shadows
        row.operator("raylens.heatmap", icon="TEXTURE", depress=heat).show = not heat

        row = layout.row(align=True)
        row.operator("raylens.build", text="Rebuild" if state else "Build", icon="FILE_REFRESH")
        row.operator("raylens.clear", icon="X")
        stepped.draw_progress(layout)
        if session.failure:
            paragraph(layout, session.failure, "ERROR")
        if state is None:
            return
        if state.heat.map and state.heat.refining:
            share = state.heat.map.share
            layout.progress(factor=share, text=f"Heat Map  {share:.0%}")
        if state.heat.problem:
            paragraph(layout, f"No heat map. {state.heat.problem}", "INFO")
        if not len(state.snapshot.mesh_index):
            paragraph(layout, EMPTY, "INFO")
        if state.skipped:
            _draw_skipped(layout, state)


def _draw_skipped(layout: Any, state: Session, most: int = 8) -> None:
    header, body = layout.panel("raylens_skipped", default_closed=True)
    header.label(text=f"Left Out: {len(state.skipped):,}", icon="INFO")
    if body is not None:
        for name, reason in state.skipped[:most]:
            paragraph(body, f"{name}: {reason}")
        if len(state.skipped) > most:
            fact(body, "More", f"{len(state.skipped) - most:,}")


CLASSES = (RAYLENS_PT_main,)
