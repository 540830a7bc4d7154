"""Whatever happens in mid-tool leaves no error, stale drawing or handler."""

import addon_utils
import bpy
from user import EXTENSION, addon, pause, settle, until

from support.blender import camera, count_near, cube, grid, installed_handlers, light

YELLOW = addon("overlay.palette").YELLOW


def block():
    cube("Block", size=4)
    camera()
    light()


def picking(user):
    yield from user.start(block)
    yield from user.start_picking()
    yield from user.click_at(*user.place_of((0, 0, 2)))
    assert shows_hit(user)


def shows_hit(user):
    return count_near(user.viewport(), YELLOW, 20) > 20


def assert_idle(user):
    yield from user.move(500, 300)
    yield from pause(0.1)
    assert user.state is None and not installed_handlers()
    assert not bpy.app.timers.is_registered(addon("ui.session")._tick)
    assert not user.window.modal_operators and user.has_own_status_bar
    keymap = bpy.context.window_manager.keyconfigs.user.keymaps["Screen Editing"]
    assert not any("raylens" in item.idname.lower() for item in keymap.keymap_items)
    assert not shows_hit(user)


def case_delete_and_undo(user):
    yield from picking(user)
    with user.in_view():
        bpy.ops.ed.undo_push(message="Before")
    bpy.data.objects["Block"].select_set(True)
    yield from user.press("DEL")
    yield from until(lambda: user.hit is None)
    assert not shows_hit(user)
    yield from user.press("Z", ctrl=True)
    yield from until(lambda: user.hit is not None)
    assert shows_hit(user) and user.state.stop_tool


def case_file_load(user):
    yield from picking(user)
    bpy.ops.wm.read_homefile(use_empty=True)
    yield from assert_idle(user)


def case_scene_switch(user):
    yield from picking(user)
    user.window.scene = bpy.data.scenes.new("Other")
    yield from settle()
    yield from assert_idle(user)


def case_running_render(user):
    yield from picking(user)
    bpy.context.preferences.view.render_display_type = "NONE"
    scene = user.window.scene
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
    scene.render.resolution_percentage = 15
    with user.in_view():
        bpy.ops.render.render("INVOKE_DEFAULT")
    assert bpy.app.is_job_running("RENDER")
    bpy.data.objects["Block"].location.z -= 0.5
    yield from user.click_at(*user.place_of((0, 0, 1)))
    yield from until(lambda: not bpy.app.is_job_running("RENDER"))
    yield from until(lambda: not user.state.behind)
    assert user.state.snapshot.transforms[0, 2, 3] == -0.5


def case_escape_stops_a_build(user):
    def heavy():
        for index in range(8):
            grid(location=(0, 0, index), cuts=330).display_type = "BOUNDS"

    yield from user.start(heavy)
    user.settings.builder = "sah"
    jobs = addon("ui.stepped").jobs
    yield from user.move(*(yield from user.find("raylens.build")))
    yield from user.send("LEFTMOUSE", "PRESS")
    yield from user.send("LEFTMOUSE", "RELEASE")
    while not jobs:
        yield
    yield from user.press("ESC")
    assert not jobs
    yield from assert_idle(user)


def case_empty_scene(user):
    yield from user.start(lambda: None, panels=user.ALL_PANELS)
    yield from user.start_picking()
    yield from user.click_at(600, 400)
    assert user.hit is None
    yield from user.click("raylens.shadow")
    yield from user.click("raylens.heatmap")
    yield from until(lambda: user.state.heat.painter)
    user.display.tree = "TOP"
    for panels in (("trees", "meshes", "builders"), ("animation", "heat")):
        yield from user.show_panels(*panels)
    assert user.state.heat.map.mean("TOTAL") == 0


def case_disable_in_mid_tool(user):
    yield from picking(user)
    yield from user.click("raylens.heatmap")
    addon_utils.disable(EXTENSION)
    yield from assert_idle(user)
    addon_utils.enable(EXTENSION)
    yield from user.open_tab(("ray",))
    yield from user.start_picking()
