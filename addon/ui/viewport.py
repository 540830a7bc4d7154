"""The draw handlers. They show what the session holds, and compute nothing."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np

from ..overlay.drawing import Legend
from ..overlay.labels import draw_legends, draw_markers
from .regions import Viewport, uncovered
from .stepped import scene_in_use

if TYPE_CHECKING:
    from .session import Session


class Overlay:
    def __init__(self, session_of: Callable[[Any], "Session | None"]) -> None:
        self._session_of = session_of
        self._handles: list[Any] = []

    def show(self) -> None:
        add = bpy.types.SpaceView3D.draw_handler_add
        self._handles = [
            add(self._draw_in_scene, (), "WINDOW", "POST_VIEW"),
            add(self._draw_on_screen, (), "WINDOW", "POST_PIXEL"),
        ]

    def hide(self) -> None:
        while self._handles:
            bpy.types.SpaceView3D.draw_handler_remove(self._handles.pop(), "WINDOW")

    def _draw_in_scene(self) -> None:
        context = bpy.context
        if (state := self._shown(context)) is None:
            return
        display, scale = context.window_manager.raylens, context.preferences.system.ui_scale
        if state.heat.painter and (frame := _heat_frame(state, context)):
            state.heat.painter.draw(frame, display.heat_opacity)
        if state.trees.painter:
            state.trees.painter.draw(x_ray=display.x_ray, scale=scale, matrix=state.trees.matrix)
        if state.rays.painter:
            state.rays.painter.draw(x_ray=display.x_ray, scale=scale)

    def _draw_on_screen(self) -> None:
        context = bpy.context
        if (state := self._shown(context)) is None:
            return
        region, scale = context.region, context.preferences.system.ui_scale
        legends: list[Legend] = []
        if state.heat.painter and _heat_frame(state, context):
            legends.append(state.heat.painter.image.legend)
        if state.trees.painter:
            legends += state.trees.painter.drawing.legends
        if state.rays.painter:
            drawing, to_clip = state.rays.painter.drawing, np.array(region.data.perspective_matrix)
            draw_markers(drawing.markers, to_clip, (region.width, region.height), scale)
            legends += drawing.legends
        if region.data == context.space_data.region_3d or _heat_frame(state, context):
            draw_legends(legends, *uncovered(context.area, region)[:2], scale)

    def _shown(self, context: Any) -> "Session | None":
        """The session pauses while the scene is in use, and may then fall behind it."""
        state = self._session_of(context)
        if state is None or not context.space_data.overlay.show_overlays:
            return None
        return None if scene_in_use() and state.behind else state


def _heat_frame(state: "Session", context: Any) -> tuple[float, ...] | None:
    if state.behind:
        return None
    return state.heat.frame_in(Viewport(context.window, context.area, context.region))
