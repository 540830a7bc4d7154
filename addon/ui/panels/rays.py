"""The ray: where it comes from, what it hit, its shadow rays, its steps and its overlay."""

from typing import Any

import bpy
from bpy.types import Panel, UIList

from ....core import Trace
from ...inspector import explain
from ...inspector.ray import RayReport
from .. import session
from ..session import Session
from ..widgets import fact, facts, paragraph
from .base import Closed, Rows, Sidebar, draw_list, full_width

_SHADOW_ICONS = {"lit": "OUTLINER_OB_LIGHT", "blocked": "CANCEL"}


class RAYLENS_PT_ray(Sidebar, Panel):
    bl_label = "Ray"
    bl_order = 10

    def lay_out(self, layout: Any, state: Session | None, settings: Any, display: Any) -> None:
        full_width(layout).prop(settings, "source", expand=True)
        if settings.source == "TYPED":
            layout.prop(settings, "origin")
            layout.prop(settings, "direction")
        elif settings.source == "PROBE":
            layout.prop(settings, "probe")

        report = state.rays.report if state else None
        if state and report:
            _draw_hit(layout, report)
            _draw_counts(layout, report.trace, report.brute_force_tests)
            row = layout.row(align=True)
            row.operator("raylens.select", icon="RESTRICT_SELECT_OFF")
            beside = state.rays.view_to_restore is not None
            row.operator("raylens.side_view", icon="VIEW_PERSPECTIVE", depress=beside)
        elif settings.source == "PICKED":
            paragraph(layout, "Press Pick, then click a surface in the viewport.")
        elif state is None:
            layout.operator("raylens.build", text="Trace", icon="PLAY")
        else:
            paragraph(layout, state.rays.problem, "INFO")

        row = full_width(layout)
        if settings.source == "PICKED":
            row.prop(display, "live")
        row.prop(display, "crossings")
        if report and report.crossings:
            draw_list(layout, "crossing", display, 6)


def _length(value: float) -> str:
    units = bpy.context.scene.unit_settings
    if units.system == "NONE":
        return explain.number(value)
    return bpy.utils.units.to_string(
        units.system, "LENGTH", value * units.scale_length, precision=4
    )


def _draw_hit(layout: Any, report: RayReport) -> None:
    column, hit = facts(layout), report.hit
    if hit is None:
        column.label(text="The ray hits nothing", icon="INFO")
        return
    fact(column, "Object", hit.object_name)
    if hit.instancer_name:
        fact(column, "Instancer", hit.instancer_name)
    fact(column, "Face", str(hit.face))
    fact(column, "Material", hit.material_name or "None")
    fact(column, "Distance", _length(hit.t))
    fact(column, "Normal", "  ".join(f"{round(part, 2) + 0.0:.2f}" for part in hit.normal))


def _draw_counts(layout: Any, trace: Trace, brute_force_tests: int) -> None:
    column, triangles = facts(layout), trace.triangle_tests
    fact(column, "Box Tests", f"{trace.box_tests:,}")
    fact(column, "Triangle Tests", f"{triangles:,}")
    fact(column, "Box : Triangle", f"{trace.box_tests / triangles:.1f} : 1" if triangles else "-")
    fact(column, "Instances", f"{trace.instance_entries:,} entered")
    fact(column, "Brute Force", f"{brute_force_tests:,} tests")


class RAYLENS_UL_crossing(Rows, UIList):
    def draw_row(self, layout: Any, state: Session, display: Any, index: int) -> None:
        hits = state.rays.report.crossings if state.rays.report else None
        if hits is not None and index < len(hits):
            split = layout.split(factor=0.62)
            side = "BACK" if hits.backface[index] else "FORWARD"
            split.label(text=f"{index + 1}  {hits.object_name[index]}", icon=side, translate=False)
            split.label(text=_length(hits.t[index]))

    def draw_filter(self, _context: Any, _layout: Any) -> None:
        """Crossings have one order."""


class RAYLENS_PT_shadows(Sidebar, Panel):
    bl_label = "Shadow Rays"
    bl_order = 20

    @classmethod
    def poll(cls, context: Any) -> bool:
        return (state := session.current(context)) is not None and state.rays.with_shadows

    def lay_out(self, layout: Any, state: Session | None, settings: Any, display: Any) -> None:
        assert state is not None
        full_width(layout).prop(settings, "light", text="", placeholder="All Lights")
        report = state.rays.report
        if report is None or not report.shadows:
            paragraph(layout, state.rays.light_problem or "Shadow rays start at a hit.", "INFO")
            return
        draw_list(layout, "shadow", display, 5)
        path = report.shadows[min(display.shadow_row, len(report.shadows) - 1)]
        column = facts(layout)
        fact(column, "Light", path.light.name)
        fact(column, "Blocker", path.blocker or "None")
        fact(column, "Box Tests", f"{path.trace.box_tests if path.trace else 0:,}")
        fact(column, "Triangle Tests", f"{path.trace.triangle_tests if path.trace else 0:,}")
        if path.may_pass:
            paragraph(layout, "The blocker's material may let some light through.", "INFO")
        layout.prop(display, "trace", text="Show Tests Of")


class RAYLENS_UL_shadow(Rows, UIList):
    def draw_row(self, layout: Any, state: Session, display: Any, index: int) -> None:
        paths = state.rays.report.shadows if state.rays.report else []
        for path in paths[index : index + 1]:
            icon = _SHADOW_ICONS.get(path.state, "LIGHT")
            layout.label(text=f"{path.light.name}: {path.verdict}", icon=icon, translate=False)

    def draw_filter(self, _context: Any, _layout: Any) -> None:
        """Lights keep the scene's order."""


class RAYLENS_PT_steps(Closed, Panel):
    bl_label = "Steps"
    bl_order = 30

    def lay_out(self, layout: Any, state: Session | None, settings: Any, display: Any) -> None:
        if state is None or state.rays.report is None or state.rays.trace is None:
            paragraph(layout, "There is no traced ray to step through.")
            return
        rays, trace, count = state.rays, state.rays.trace, state.rays.step_count
        column = layout.column(align=True)
        row = column.grid_flow(row_major=True, columns=6, even_columns=True, align=True)
        for action, icon in (
            ("FIRST", "REW"),
            ("PREVIOUS", "FRAME_PREV"),
            ("PLAY", "PAUSE" if rays.playing else "PLAY"),
            ("NEXT", "FRAME_NEXT"),
            ("LAST", "FF"),
            ("ALL", "X"),
        ):
            row.operator("raylens.step", text="", icon=icon).action = action
        place = f"Step {rays.step:,} of {count:,}" if rays.step else f"All {count:,} Steps"
        full_width(column).prop(display, "position", text=place, slider=True)
        full_width(column).prop(display, "speed")
        if not rays.step:
            return
        step = trace.steps[rays.step - 1]
        box = layout.box()
        paragraph(box, explain.subject(step, state.rays.report.snapshot))
        column = box.column(align=True)
        column.scale_y = 0.85
        for axis, slab in zip("XYZ", step.slabs, strict=False):
            fact(column, f"{axis} Slab", explain.interval(*slab))
        fact(column, "t max", explain.number(step.t_max))
        paragraph(box, explain.reason(step, trace.t_min))


class RAYLENS_PT_overlay(Closed, Panel):
    bl_label = "Overlay"
    bl_order = 40

    def lay_out(self, layout: Any, state: Session | None, settings: Any, display: Any) -> None:
        layout.prop(display, "color_by")
        layout.row().prop(display, "levels")
        layout.column().prop(display, "outcomes")
        column = layout.column(align=True)
        column.prop(display, "depth_min")
        column.prop(display, "depth_max")
        column = layout.column(align=True)
        column.prop(display, "triangles")
        column.prop(display, "x_ray")


CLASSES = (
    RAYLENS_UL_crossing,
    RAYLENS_UL_shadow,
    RAYLENS_PT_ray,
    RAYLENS_PT_shadows,
    RAYLENS_PT_steps,
    RAYLENS_PT_overlay,
)
