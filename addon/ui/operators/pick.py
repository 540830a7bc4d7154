"""Picking a ray: given by a script, or with the mouse for as long as the tool runs."""

from typing import Any

import bpy
from bpy.props import FloatVectorProperty
from bpy.types import Operator

from ...inspector.ray import Ray
from .. import regions, session
from ..session import Session
from ..state.shared import current_view
from ..stepped import Stepped, Steps, clear_status, scene_in_use
from ..widgets import hint
from .trees import EMPTY

_STEP_KEYS = {"LEFT_BRACKET": "PREVIOUS", "RIGHT_BRACKET": "NEXT"}


class RAYLENS_OT_pick(Stepped, Operator):
    bl_idname = "raylens.pick"
    bl_label = "Pick"
    bl_description = "Click in the viewport to cast a ray and see every test that it takes"

    origin: FloatVectorProperty(
        name="Origin", description="Where the ray starts", subtype="XYZ", options={"SKIP_SAVE"}
    )
    direction: FloatVectorProperty(
        name="Direction",
        description="Where the ray points, at any length",
        subtype="XYZ",
        default=(0, 0, -1),
        options={"SKIP_SAVE"},
    )

    _tool: "Tool | None" = None
    _starts_tool = False

    def steps(self, context: Any) -> Steps:
        ray = Ray.along(self.origin, self.direction)
        yield from session.prepare(context)
        state = session.require(context)
        if self._starts_tool:
            self._tool = Tool(state)
        elif self._is_given() or context.scene.raylens.source == "PICKED":
            pick(state, context, ray)
        state.refresh()
        if not len(state.snapshot.mesh_index):
            self.report({"INFO"}, EMPTY)
        elif not self._starts_tool:
            self.report({"INFO"}, state.rays.problem or _summary(state))

    def invoke(self, context: Any, event: Any) -> set[str]:
        if not self._is_given():
            if (state := session.current(context)) and state.stop_tool:
                state.stop_tool()
                return {"FINISHED"}
            self._starts_tool = True
        result = Stepped.invoke(self, context, event)
        if self._tool is None:
            return result
        self._tool.show(context)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if self._tool is not None:
            return self._tool.handle(context, event)
        result = Stepped.modal(self, context, event)
        if self._tool is None:
            return result
        self._tool.show(context)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        Stepped.cancel(self, context)
        if self._tool is not None:
            self._tool.stop()

    def _is_given(self) -> bool:
        return any(map(self.properties.is_property_set, ("origin", "direction")))


def pick(state: Session, context: Any, ray: Ray) -> None:
    state.rays.pick(ray)
    settings, display = context.scene.raylens, context.window_manager.raylens
    if settings.source != "PICKED":  # even the same value would make Blender evaluate the scene
        settings.source = "PICKED"
    if display.trace != "RAY":
        display.trace = "RAY"
    state.touched = True


def pick_measured(state: Session, context: Any, ray: Ray) -> None:
    """Pick a ray of the heat map, with its shadow rays if those are what the map shows."""
    pick(state, context, ray)
    if context.scene.raylens.heat_rays == "SHADOW":
        state.rays.with_shadows = True
        state.refresh()
        paths = state.rays.report.shadows if state.rays.report else []
        costs = [len(path.trace.steps) if path.trace else 0 for path in paths]
        if costs:
            context.window_manager.raylens.shadow_row = costs.index(max(costs))


def _summary(state: Session) -> str:
    report = state.rays.report
    assert report is not None
    hit, trace = report.hit, report.trace
    found = f"Hit {hit.object_name}, face {hit.face}, at {hit.t:.6g}" if hit else "No hit"
    return f"{found} (tests: box {trace.box_tests:,}, triangle {trace.triangle_tests:,})"


class Tool:
    """The mouse and keys of picking. Whatever it has no use for goes on to Blender."""

    def __init__(self, state: Session) -> None:
        self._state = state
        self._running, self._dragging, self._crosshair = True, False, False
        state.stop_tool = self.stop

    def show(self, context: Any) -> None:
        # Blender makes this a method of the status bar, so it must be a plain function.
        context.workspace.status_text_set(lambda bar, context: self._draw_status(bar, context))

    def stop(self) -> None:
        """The operator itself can end only at its next event."""
        if self._running:
            self._running, self._state.stop_tool = False, None
            clear_status()
            for window in bpy.context.window_manager.windows if self._crosshair else ():
                window.cursor_modal_restore()
            regions.redraw("UI")

    def handle(self, context: Any, event: Any) -> set[str]:
        if not self._running:
            return {"FINISHED", "PASS_THROUGH"}
        if not self._state.shows(context.view_layer):
            self.stop()
            return {"FINISHED", "PASS_THROUGH"}
        pressed = event.value == "PRESS" and not (event.alt or event.ctrl or event.shift)
        if event.type == "ESC" and pressed and not scene_in_use():
            self._state.heat.on, self._state.touched = False, True
            self.stop()
            return {"FINISHED"}
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self._dragging = False
        view = regions.viewport_under(context.window, event.mouse_x, event.mouse_y)
        if event.type == "MOUSEMOVE":
            self._set_cursor(context, crosshair=view is not None)
        used = view is not None and self._act(context, view, event, pressed)
        return {"RUNNING_MODAL" if used else "PASS_THROUGH"}

    def _act(self, context: Any, view: regions.Viewport, event: Any, pressed: bool) -> bool:
        display = context.window_manager.raylens
        if event.type == "MOUSEMOVE" and (display.live or self._dragging):
            self._pick_under(context, view, event)
        if not pressed:
            return False
        if event.type == "LEFTMOUSE":
            self._dragging = True
            if display.live:
                display.live = False
            self._pick_under(context, view, event)
        elif event.type == "L":
            display.live = not display.live
        elif event.type == "V" and bpy.ops.raylens.side_view.poll():
            with context.temp_override(area=view.area, region=view.region):
                bpy.ops.raylens.side_view()
        elif event.type in _STEP_KEYS and bpy.ops.raylens.step.poll():
            bpy.ops.raylens.step(action=_STEP_KEYS[event.type])
        else:
            return False
        self.show(context)
        return True

    def _pick_under(self, context: Any, view: regions.Viewport, event: Any) -> None:
        if scene_in_use():
            return
        state, region = self._state, view.region
        x, y = event.mouse_x - region.x, event.mouse_y - region.y
        if ray := state.heat.ray_at(view, x, y):
            pick_measured(state, context, ray)
            return
        state.address = view.address
        state.sync()
        seen, mask = current_view(state.rs, view)
        pick(state, context, Ray.first_of(seen.rays_through(x + 0.5, seen.height - y - 0.5), mask))

    def _set_cursor(self, context: Any, *, crosshair: bool) -> None:
        if crosshair and not self._crosshair:
            context.window.cursor_modal_set("CROSSHAIR")
            self.show(context)  # a button may have used the status bar meanwhile
        elif self._crosshair and not crosshair:
            context.window.cursor_modal_restore()
        self._crosshair = crosshair

    def _draw_status(self, header: Any, context: Any) -> None:
        live = context.window_manager.raylens.live
        leave = "Close Heat Map" if self._state.heat.on else "Leave"
        for icon, text in (
            ("MOUSE_LMB", "Pin Ray" if live else "Pick Ray"),
            ("MOUSE_MMB", "Navigate"),
            ("EVENT_L", "Live (On)" if live else "Live"),
            ("EVENT_V", "Side View"),
            ("NONE", "[  ]  Step"),
            ("EVENT_ESC", leave),
        ):
            hint(header.layout, icon, text)


CLASSES = (RAYLENS_OT_pick,)
