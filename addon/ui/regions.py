"""Finding 3D views, and reading what they look at."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.sampling import View


class Viewport(NamedTuple):
    """One view of a 3D editor, which has four in quad view. Valid until Blender next runs."""

    window: Any
    area: Any
    region: Any

    @property
    def space(self) -> Any:
        return self.area.spaces.active

    @property
    def address(self) -> int:
        """Safe to keep, as it is only ever compared."""
        return self.region.as_pointer()


def viewports() -> Iterator[Viewport]:
    """Those that have been drawn. Until then a view has no projection, and timers run first."""
    for window in () if bpy.app.background else bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                for region in area.regions:
                    if region.type == "WINDOW" and region.data.window_matrix[2][2]:
                        yield Viewport(window, area, region)


def choose_viewport(shows: Callable[[Any], bool], address: int, area: Any) -> Viewport | None:
    """Among views of a wanted view layer: one of `area`, the one at `address`, or the largest."""

    def rank(view: Viewport) -> tuple[bool, bool, bool, int]:
        main = view.region.data == view.space.region_3d
        size = view.area.width * view.area.height
        return view.area == area, view.address == address, main, size

    showing = (view for view in viewports() if shows(view.window.view_layer))
    return max(showing, key=rank, default=None)


def viewport_under(window: Any, x: int, y: int) -> Viewport | None:
    """The view at a point of the window, unless a sidebar, header or gizmo covers it there."""
    for view in viewports():
        if view.window == window and _holds(view.region, x, y):
            covers = (region for region in view.area.regions if region.type != "WINDOW")
            if not (any(_holds(region, x, y) for region in covers) or _on_gizmos(view, x, y)):
                return view
    return None


def uncovered(area: Any, region: Any) -> tuple[int, int, int, int]:
    """(left, bottom, right, top) of what overlapping sidebars and headers leave of a region."""
    left, bottom, right, top = 0, 0, region.width, region.height
    for other in area.regions:
        x, y = other.x - region.x, other.y - region.y
        overlaps = -other.width < x < region.width and -other.height < y < region.height
        if not overlaps or min(other.width, other.height) <= 1:
            continue
        if other.alignment == "LEFT":
            left = max(left, x + other.width)
        elif other.alignment == "RIGHT":
            right = min(right, x)
        elif other.alignment == "BOTTOM":
            bottom = max(bottom, y + other.height)
        elif other.alignment == "TOP":
            top = min(top, y)
    return left, bottom, right, top


def region_view(region: Any) -> View:
    """What a region showed when it was last drawn, at its size in pixels."""
    projection = np.array(region.data.window_matrix, float)
    scale, (a, b) = projection.diagonal()[:2, None], projection[2, 2:].tolist()
    kind: Any
    if region.data.is_perspective:
        kind, window = "perspective", (projection[:2, 2:3] + (-1, 1)) / scale
        near, far = b / (a - 1), b / (a + 1) if a < -1 else math.inf
    else:
        kind, window = "orthographic", ((-1, 1) - projection[:2, 3:]) / scale
        near, far = (b + 1) / a, (b - 1) / a
    return View(
        kind=kind,
        matrix=np.linalg.inv(np.array(region.data.view_matrix, float)),
        width=region.width,
        height=region.height,
        window=tuple(window.ravel().tolist()),
        clip_start=near,
        clip_end=far,
    )


def redraw(*region_types: str) -> None:
    for view in viewports():
        for region in view.area.regions:
            if region.type in region_types:
                region.tag_redraw()


def _holds(region: Any, x: int, y: int) -> bool:
    return 0 <= x - region.x < region.width and 0 <= y - region.y < region.height


def _on_gizmos(view: Viewport, x: int, y: int) -> bool:
    """Over the navigation gizmo or the buttons below it, which Python cannot ask about."""
    if not (view.space.show_gizmo and view.space.show_gizmo_navigate):
        return False
    preferences = bpy.context.preferences
    _, _, right, top = uncovered(view.area, view.region)
    across = (view.region.x + right - x) / preferences.system.ui_scale
    down = (view.region.y + top - y) / preferences.system.ui_scale
    ball = preferences.view.gizmo_size_navigate_v3d + 20
    on_ball = preferences.view.mini_axis_type == "GIZMO" and max(across, down) < ball
    return on_ball or (preferences.view.show_navigate_ui and across < 40 and down < ball + 140)
