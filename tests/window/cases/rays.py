"""Picking, shadows, stepping and playback, by the real buttons."""

import bpy
import numpy as np
from user import addon, pause, settle, until

from support.blender import count_near, cube, grid, light

palette = addon("overlay.palette")


def block_on_floor():
    grid("Floor", size=6)
    cube("Block", (0, 0, 1))
    light("POINT", (0, 0, 7), name="Lamp")


def drawn(user, color):
    return count_near(user.viewport(), color, 45)


def case_pick_shadow_step_clear(user):
    yield from user.start(panels=("ray", "steps"))
    user.space.region_3d.view_perspective = "CAMERA"
    yield from settle()
    bare = user.viewport()
    yield from user.start_picking()
    yield from user.click_at(*user.place_of((0.3, -0.9, 0.5)))
    assert user.hit.object_name == "Plinth"
    assert np.allclose(user.hit.position, (0.3, -0.9, 0.5), atol=0.1)
    assert not user.window.view_layer.objects.selected, "the click reached Blender's selection"
    assert drawn(user, palette.SKY) > count_near(bare, palette.SKY, 45) + 100

    yield from user.click("raylens.shadow")
    assert {path.light.name for path in user.state.rays.report.shadows} == {"Sun", "Lamp"}
    yield from user.click("raylens.select")
    assert user.window.view_layer.objects.active.name == "Plinth"
    user.window.view_layer.objects.active.select_set(False)

    white = drawn(user, palette.WHITE)
    yield from user.click("raylens.side_view")
    assert drawn(user, palette.WHITE) > white + 300, "from the side the ray is a long line"
    whole = user.viewport()
    user.display.speed = 1
    yield from user.click("action='PLAY'")
    yield from until(lambda: user.state.rays.step > 1)
    yield from user.press("LEFTMOUSE")
    step = user.state.rays.step
    assert not user.state.rays.playing
    yield from user.click("raylens.step(action='NEXT')")
    assert user.state.rays.step == min(step + 1, user.state.rays.step_count)
    yield from user.click("action='FIRST'")
    assert user.state.rays.step == 1
    assert (user.viewport() != whole).any(axis=2).sum() > 2000
    x, y = yield from user.find("position")
    yield from user.drag((x, y), (x + 100, y))
    step = user.state.rays.step
    assert 1 < step < user.state.rays.step_count
    yield from user.move(600, 400)
    yield from user.press("LEFT_BRACKET")
    assert user.state.rays.step == step - 1

    yield from user.click("raylens.side_view")
    assert user.space.region_3d.view_perspective == "CAMERA"
    yield from user.click("raylens.clear")
    assert user.state is None
    assert drawn(user, palette.SKY) == count_near(bare, palette.SKY, 45)


def case_every_kind_of_view(user):
    yield from user.start(block_on_floor)
    yield from user.start_picking()
    top = (0.4, -0.3, 2.0)

    def check(region=None):
        yield from settle()
        yield from user.click_at(*user.place_of(top, region))
        assert user.hit.object_name == "Block"
        assert np.allclose(user.hit.position, top, atol=0.15)
        assert 0 < user.hit.t < 40

    yield from check()
    user.space.region_3d.view_perspective = "ORTHO"
    yield from check()

    lid = cube("Lid", (0, 0, 4))
    bpy.data.objects["Block"].select_set(True)
    with user.in_view():
        bpy.ops.view3d.view_axis(type="TOP")
        bpy.ops.view3d.localview(frame_selected=False)
    yield from check()
    with user.in_view():
        bpy.ops.view3d.localview(frame_selected=False)
    yield from pause(0.2)
    yield from user.click_at(*user.place_of(top))
    assert user.hit.object_name == "Lid"
    bpy.data.objects.remove(lid)

    with user.in_view():
        bpy.ops.screen.region_quadview()
    yield from settle()
    from_above = next(r for r in user.views if r.data.view_rotation.angle < 1e-3)
    user.state.rays.picked = None
    yield from check(from_above)
    with user.in_view():
        bpy.ops.screen.region_quadview()


def case_live_navigation_and_escape(user):
    yield from user.start(block_on_floor)
    yield from user.start_picking()
    yield from user.click("live")
    yield from user.move(*user.place_of((0, 0, 2)))
    yield from until(lambda: user.state.rays.report and user.hit.object_name == "Block")
    yield from user.move(*user.place_of((3, -3, 0)))
    yield from until(lambda: user.hit.object_name == "Floor")
    yield from user.press("LEFTMOUSE")
    assert not user.display.live
    pinned, view = user.state.rays.picked, user.space.region_3d

    rotation, distance = view.view_rotation.copy(), view.view_distance
    yield from user.drag((600, 400), (660, 420), "MIDDLEMOUSE")
    yield from user.press("WHEELUPMOUSE")
    assert view.view_rotation != rotation and view.view_distance < distance

    yield from user.press("ESC")
    yield from user.click_at(*user.place_of((0, 0, 2)))
    assert user.state.rays.picked == pinned
    assert bpy.data.objects["Block"].select_get()


def case_probe_follows_playback(user):
    yield from user.start(panels=("ray", "shadows", "animation"))
    scene = user.window.scene
    user.settings.source, user.settings.probe = "PROBE", scene.camera
    user.space.region_3d.view_distance = 25
    yield from user.click("raylens.shadow")
    assert user.hit.object_name == "Statue"
    before, seen = user.viewport(), set()

    def note(*_):
        seen.add((scene.frame_current == user.state.snapshot.frame, user.hit.object_name))

    scene.frame_current = 16
    yield from pause(0.1)
    handle = bpy.types.SpaceView3D.draw_handler_add(note, (), "WINDOW", "POST_PIXEL")
    yield from user.move(600, 400)
    yield from user.press("SPACE")
    yield from until(lambda: (True, "Ball") in seen, 60)
    yield from user.press("SPACE")
    bpy.types.SpaceView3D.draw_handler_remove(handle, "WINDOW")
    assert all(current for current, _ in seen), "a frame was drawn with another frame's ray"
    update, names = user.state.rs.history[-1].update, user.state.snapshot.mesh_names
    assert [names[index] for index in update.refit] == ["Flag"]
    assert (user.viewport() != before).any()


def case_overlay_switches(user):
    yield from user.start(block_on_floor, panels=("overlay",))
    bpy.ops.raylens.pick(origin=(-5, 0.2, 1.2), direction=(1, 0, 0))
    yield from settle()
    x_ray = user.viewport()
    yield from user.click("x_ray")
    hidden = user.viewport()
    assert (x_ray != hidden).any(axis=2).sum() > 300
    yield from user.choose_from_menu("color_by", "L")
    assert user.display.color_by == "LEVEL"
    assert user.state.rays.painter.drawing.legends[0].title == "Tests by level"
    assert (user.viewport() != hidden).any()
