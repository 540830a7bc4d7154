"""The session among Blender's other editors, windows and view layers."""

import bpy
import numpy as np
from user import SCRATCH, addon, pause, settle, until

from support import audit_scenes
from support.blender import camera, cube, grid, installed_handlers, light, read_image

stepped = addon("ui.stepped")


def block():
    cube("Block", size=4)
    camera()
    light()


def covered(user):
    """The whole heat map is on show in the viewport."""

    def done():
        heat, view = user.state.heat, user.state.viewport()
        return heat.painter and not heat.refining and view and heat.frame_in(view)

    yield from until(lambda: user.state and done(), 20)


def heat_map(user):
    yield from user.start(block, panels=("heat",))
    user.settings.heat_pixel_size = 8
    yield from user.click("raylens.heatmap")
    yield from covered(user)


def new_window(user):
    with user.in_view():
        bpy.ops.wm.window_new()
    yield from settle(6)
    return type(user)(window=1)


def close_window(user):
    with user.in_view():
        bpy.ops.wm.window_close()
    yield from settle()


def case_the_heat_map_outlasts_another_editor(user):
    yield from heat_map(user)
    area, measured = user.area, user.state.heat.map
    area.type = "CONSOLE"
    yield from pause(0.3)
    area.type = "VIEW_3D"
    yield from covered(user)
    assert user.state.heat.map is measured


def case_the_heat_map_moves_to_a_view_that_is_yet_to_be_drawn(user):
    yield from user.start(block, whole_window=True)
    user.settings.heat_pixel_size = 8
    with user.in_view():
        bpy.ops.raylens.heatmap("INVOKE_DEFAULT")
    yield from covered(user)
    user.area.type = "CONSOLE"
    next(a for a in user.window.screen.areas if a.type == "PROPERTIES").type = "VIEW_3D"
    addon("ui.session").touch()
    addon("ui.session")._tick()  # timers run between an event and the redraw
    yield from covered(user)


def case_the_heat_map_follows_workspaces_and_quad_view(user):
    yield from user.start(block, whole_window=True)
    user.settings.heat_pixel_size = 8
    with user.in_view():
        bpy.ops.raylens.heatmap("INVOKE_DEFAULT")
    for name in ("Compositing", "Scripting", "Layout"):
        user.window.workspace = bpy.data.workspaces[name]
        yield from pause(0.3)
    yield from covered(user)
    for change in (bpy.ops.screen.region_quadview, bpy.ops.screen.screen_full_area) * 2:
        with user.in_view():
            change()
        yield from covered(user)


def case_the_file_browser_saves_the_map_that_was_on_show(user):
    for place in ("WINDOW", "SCREEN"):
        yield from heat_map(user)
        bpy.context.preferences.view.filebrowser_display_type = place
        path, (height, width) = SCRATCH / f"{place}.png", user.state.heat.map.counts.shape[1:]
        with user.in_view():
            bpy.ops.raylens.save_heatmap("INVOKE_DEFAULT", filepath=str(path))
        yield from pause(1)
        browser = type(user)(window=-1)
        yield from browser.move(500, 300)
        yield from browser.send("RET", "PRESS")
        yield from until(path.exists, 20)
        rows, columns, _ = read_image(path).shape
        assert rows * width == columns * height


def case_picking_leaves_auto_save_running_and_works_in_any_window(user):
    yield from user.start(block, whole_window=True)
    other = yield from new_window(user)
    try:
        with other.in_view():
            bpy.ops.raylens.pick("INVOKE_DEFAULT")
        yield from until(lambda: user.state and user.state.stop_tool)
        assert not other.window.modal_operators, "Blender puts off auto-save for any of these"
        for each, point in ((other, (1, 0, 2)), (user, (-1, 0, 2))):
            yield from each.click_at(*each.place_of(point))
            assert np.allclose(user.hit.position, point, atol=0.15)
    finally:
        yield from close_window(other)
    yield from user.press("ESC")
    assert user.state.stop_tool is None


def case_renaming_the_view_layer(user):
    yield from user.start(block)
    bpy.ops.raylens.pick(origin=(0, 0, 5), direction=(0, 0, -1))
    with user.in_view():
        bpy.ops.ed.undo_push(message="Before")
        user.window.view_layer.name = "Renamed"
        bpy.ops.ed.undo_push(message="Rename")
    bpy.data.objects["Block"].location.z = 1
    yield from pause(0.2)
    assert user.hit.t == 2


def auditing(user):
    scene = user.window.scene
    scene.raylens_audit.frames, scene.raylens_audit.step = "RANGE", 1
    scene.frame_set(200)
    with user.in_view():
        bpy.ops.ed.undo_push(message="Ready")
        bpy.ops.raylens.audit("INVOKE_DEFAULT")
    yield from until(lambda: scene.frame_current < 200)
    assert stepped.jobs


def case_another_window_cannot_undo_under_a_job_but_can_stop_it(user):
    yield from user.start(audit_scenes.refit_decay, whole_window=True)
    other = yield from new_window(user)
    try:
        with user.in_view():
            bpy.ops.ed.undo_push(message="Before")
        yield from auditing(user)
        yield from other.move(300, 300)
        yield from other.press("Z", ctrl=True)
        assert stepped.jobs and user.window.scene.raylens_audit.step == 1
        yield from other.press("ESC")
        yield from until(lambda: not (stepped.jobs or other.window.modal_operators), 10)
        assert user.window.scene.frame_current == 200
        yield from auditing(other)
    finally:
        yield from close_window(other)
    yield from until(lambda: not user.window.modal_operators, 10)
    assert not stepped.jobs and user.window.scene.frame_current == 200
    assert user.has_own_status_bar


def case_a_file_is_opened_during_a_job(user):
    yield from user.start(audit_scenes.refit_decay, panels=())
    yield from auditing(user)
    bpy.ops.wm.read_homefile(use_empty=True)
    yield from settle()
    assert not stepped.jobs and not installed_handlers() and user.has_own_status_bar


def case_selecting_from_the_list_is_one_undo_step(user):
    yield from user.start(block, panels=("trees", "meshes"))
    bpy.ops.raylens.build()
    with user.in_view():
        bpy.ops.ed.undo_push(message="Before")
        bpy.data.objects["Block"].location.x = 1
        bpy.ops.ed.undo_push(message="Move")
    yield from pause(0.2)
    yield from user.click("mesh_row")
    assert bpy.data.objects["Block"].select_get()
    yield from user.move(500, 400)
    yield from user.press("Z", ctrl=True)
    assert bpy.data.objects["Block"].location.x == 1 and not bpy.data.objects["Block"].select_get()


def case_an_audit_waits_for_a_bake(user):
    yield from user.start(light, panels=())
    scene, floor = user.window.scene, grid(cuts=50)
    scene.render.engine, scene.render.bake.target = "CYCLES", "VERTEX_COLORS"
    scene.cycles.samples = 16
    colors = floor.data.color_attributes
    colors.active_color = colors.new("Baked", "FLOAT_COLOR", "POINT")
    floor.select_set(True)
    user.window.view_layer.objects.active = floor
    with user.in_view():
        bpy.ops.object.bake("INVOKE_DEFAULT")
    assert bpy.app.is_job_running("OBJECT_BAKE") and not bpy.ops.raylens.audit.poll()
    yield from until(bpy.ops.raylens.audit.poll)
