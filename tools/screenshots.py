"""The manual's screenshots, as cases for the window tests' driver. See `tools/screenshots`."""

from collections.abc import Iterator

import bpy
from mathutils import Vector
from user import User, pause, settle, until

STATUE = (0.0, 0.0, 1.7)


def _open_demo(user: User, *panels: str) -> Iterator[None]:
    yield from user.start(panels=panels)
    bpy.context.preferences.system.viewport_aa = "8"
    overlay = user.space.overlay
    overlay.show_extras = overlay.show_cursor = overlay.show_floor = False
    overlay.show_axis_x = overlay.show_axis_y = user.space.show_region_tool_header = False
    user.space.shading.show_cavity = True
    user.space.region_3d.view_perspective = "CAMERA"
    yield from settle()


def _look(user: User, eye: tuple[float, ...], target: tuple[float, ...]) -> Iterator[None]:
    view, back = user.space.region_3d, Vector(eye) - Vector(target)
    view.view_perspective, view.view_location, view.view_distance = "PERSP", target, back.length
    view.view_rotation = back.to_track_quat("Z", "Y")
    yield from user.move(700, 500)
    yield from pause(0.3)


def case_pick_and_step(user: User) -> Iterator[None]:
    yield from _open_demo(user, "ray", "shadows")
    yield from user.start_picking()
    yield from user.click_at(*user.place_of(STATUE))
    yield from user.click("raylens.shadow")
    yield from _look(user, (-4.2, -9.5, 5.6), (1.2, -1.4, 2.0))
    user.screenshot("pick")

    user.state.rays.with_shadows = False
    yield from user.show_panels("steps", "overlay")
    steps = enumerate(user.state.rays.trace.steps, 1)
    user.state.rays.go_to(next(n for n, s in steps if s.level == "mesh" and s.depth == 4))
    user.display.levels = {"mesh"}
    yield from _look(user, (-1.4, -4.6, 3.3), (0.2, -0.4, 1.7))
    user.screenshot("step")


def case_heat_map(user: User) -> Iterator[None]:
    yield from _open_demo(user, "heat")
    bpy.context.preferences.system.viewport_aa = "OFF"  # the heat map covers the scene
    user.settings.heat_pixel_size = 1
    yield from _look(user, (6, -11, 5.6), (0.6, 0, 1.5))
    yield from user.click("raylens.heatmap")
    yield from until(
        lambda: user.state and user.state.heat.painter and not user.state.heat.refining
    )
    yield from user.move(700, 500)
    yield from settle()
    user.screenshot("heatmap")
