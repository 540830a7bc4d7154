"""The pick tool's mouse and keys.

They are keymap items for as long as it runs. A modal operator would hear only one window, and
Blender puts off auto-save until every one has ended.
"""

from typing import Any, ClassVar

import bpy
from bpy.types import Operator

from ...inspector.ray import Ray
from .. import regions, status
from ..picking import pick, pick_measured
from ..session import Session
from ..state.shared import current_view
from ..stepped import scene_in_use
from ..widgets import hint

_KEYMAP = "Screen Editing"  # the one keymap that comes before those of every editor and tool
_STEP_KEYS = {"LEFT_BRACKET": "PREVIOUS", "RIGHT_BRACKET": "NEXT"}
_EVENTS = ("MOUSEMOVE", "LEFTMOUSE", "L", "V", "ESC", *_STEP_KEYS)


class RAYLENS_OT_tool_event(Operator):
    bl_idname = "raylens.tool_event"
    bl_label = "Pick Tool"
    bl_description = "Hand a click or a key to the running pick tool"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Any, event: Any) -> set[str]:
        used = Tool.running is not None and Tool.running.handle(context, event)
        return {"FINISHED" if used else "PASS_THROUGH"}


class Tool:
    """Whatever it has no use for goes on to Blender."""

    running: ClassVar["Tool | None"] = None

    def __init__(self, state: Session) -> None:
        self._state, self._dragging = state, False
        self._crosshair = 0  # the address of the window that shows it
        self._keymap = bpy.context.window_manager.keyconfigs.addon.keymaps.new(name=_KEYMAP)
        add, operator = self._keymap.keymap_items.new, RAYLENS_OT_tool_event.bl_idname
        self._items = [
            add(operator, kind, "ANY", any=True, repeat=kind in _STEP_KEYS) for kind in _EVENTS
        ]
        Tool.running, state.stop_tool = self, self.stop
        status.add(self._draw_status)

    def stop(self) -> None:
        Tool.running = self._state.stop_tool = None
        for item in self._items:
            self._keymap.keymap_items.remove(item)
        status.remove(self._draw_status)
        self._show_crosshair(None)
        regions.redraw("UI")

    def handle(self, context: Any, event: Any) -> bool:
        """Say whether the event is used up."""
        state, window = self._state, context.window
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self._dragging = False
        has_view = any(view.window == window for view in regions.viewports())
        if not (has_view and state.shows(window.view_layer)):
            return False
        pressed = event.value == "PRESS" and not (event.alt or event.ctrl or event.shift)
        if event.type == "ESC" and pressed and not scene_in_use():
            state.heat.on, state.touched = False, True
            self.stop()
            return True
        view = regions.viewport_under(window, event.mouse_x, event.mouse_y)
        if event.type == "MOUSEMOVE":
            self._show_crosshair(view and window)
        return view is not None and self._act(context, view, event, pressed)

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
        status.refresh()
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

    def _show_crosshair(self, wanted: Any) -> None:
        """In this window alone, or for None in none."""
        before, self._crosshair = self._crosshair, wanted.as_pointer() if wanted else 0
        if before == self._crosshair:
            return
        for window in bpy.context.window_manager.windows:
            if window.as_pointer() == before:
                window.cursor_modal_restore()
        if wanted:
            wanted.cursor_modal_set("CROSSHAIR")
            status.refresh()  # a button may have used the status bar meanwhile

    def _draw_status(self, layout: Any) -> None:
        live = bpy.context.window_manager.raylens.live
        leave = "Close Heat Map" if self._state.heat.on else "Leave"
        for icon, text in (
            ("MOUSE_LMB", "Pin Ray" if live else "Pick Ray"),
            ("MOUSE_MMB", "Navigate"),
            ("EVENT_L", "Live (On)" if live else "Live"),
            ("EVENT_V", "Side View"),
            ("NONE", "[  ]  Step"),
            ("EVENT_ESC", leave),
        ):
            hint(layout, icon, text)


CLASSES = (RAYLENS_OT_tool_event,)
