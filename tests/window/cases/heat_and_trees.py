"""The heat map, the tree browser and the comparison of builders, by the real buttons."""

import bpy
import numpy as np
from user import SCRATCH, addon, pause, settle, until

from support.blender import count_near, read_image

COLORS = addon("overlay.heat").COLORS


def finished(user):
    yield from until(
        lambda: user.state and user.state.heat.painter and not user.state.heat.refining
    )


def case_heat_map_over_the_view(user):
    yield from user.start(panels=("heat",))
    user.display.heat_opacity, user.settings.heat_pixel_size = 1.0, 8
    bare = user.viewport()
    yield from user.click("raylens.heatmap")
    yield from finished(user)
    heat, region = user.state.heat, user.views[-1]

    # The screen shows the legend's colour for the count, and a click traces that very ray.
    view, shades = heat.map.view, heat.painter.image.shades
    for column, row in ((view.width // 2, view.height * 9 // 10), (view.width // 3, 30)):
        x = int(region.x + (column + 0.5) * region.width / view.width)
        y = int(region.y + region.height - (row + 0.5) * region.height / view.height)
        assert count_near(user.screen()[y, x], COLORS[shades[row, column]], 8)
    yield from user.click_at(x, y)
    assert len(user.state.rays.trace.steps) == heat.map.values("TOTAL")[row, column]

    yield from user.click("raylens.worst_ray(offset=0)")
    most = user.state.rays.step_count
    assert most > np.percentile(heat.map.values("TOTAL"), 99)
    assert user.place_of(user.state.rays.report.end)[0] < user.sidebar.x + 8
    yield from user.click("raylens.worst_ray(offset=1)")
    assert heat.rank == 2 and user.state.rays.step_count <= most
    bpy.ops.raylens.save_heatmap(filepath=str(SCRATCH / "saved"))
    assert read_image(SCRATCH / "saved.png")[..., :3].std() > 0.05

    # It is gone from the very next frame that shows another view, and comes back by itself.
    user.state.rays.picked, old = None, heat.map
    shown = []

    def note():
        shown.append(bool(heat.painter and heat.frame_in(user.state.viewport())))

    handle = bpy.types.SpaceView3D.draw_handler_add(note, (), "WINDOW", "POST_PIXEL")
    user.space.region_3d.view_distance += 1
    yield from until(lambda: shown)
    bpy.types.SpaceView3D.draw_handler_remove(handle, "WINDOW")
    assert not shown[0]
    yield from finished(user)
    assert heat.map is not old

    old = heat.map
    bpy.data.objects["Statue"].location.x += 2
    yield from until(lambda: heat.map is not old)
    bpy.data.objects["Statue"].location.x -= 2
    user.space.region_3d.view_distance -= 1
    yield from user.move(600, 400)
    yield from user.press("ESC")
    assert heat.map is None and user.state.stop_tool is None
    assert (abs(user.viewport() - bare).max(axis=2) > 60).mean() < 0.02


def case_shadow_heat_map_over_the_camera(user):
    yield from user.start(panels=("heat",))
    user.settings.heat_pixel_size, user.settings.heat_area = 8, "CAMERA"
    user.settings.heat_rays, user.display.heat_opacity = "SHADOW", 1.0
    yield from user.click("raylens.heatmap")
    yield from finished(user)
    assert user.space.region_3d.view_perspective == "CAMERA"
    scene = user.window.scene
    corners = [scene.camera.matrix_world @ p for p in scene.camera.data.view_frame(scene=scene)]
    places = np.array([user.place_of(corner) for corner in corners])
    (left, _), (_, top) = places.min(axis=0), places.max(axis=0)
    assert count_near(user.screen()[top - 4, left + 4], COLORS[0], 8), "the sky casts no shadow"
    assert not count_near(user.screen()[top + 4, left - 4], COLORS[0], 8)
    yield from user.click("raylens.worst_ray(offset=0)")
    tests = sum(len(path.trace.steps) for path in user.state.rays.report.shadows if path.trace)
    assert tests == user.state.heat.map.values("TOTAL").max()


def case_browse_list_and_compare(user):
    yield from user.start(panels=("trees", "meshes"))
    yield from user.click("raylens.build")
    yield from until(lambda: user.state)
    bare = user.viewport()
    yield from user.choose("tree", 0.5)
    assert user.display.tree == "TOP"
    assert count_near(user.viewport(), COLORS[-1], 45) > count_near(bare, COLORS[-1], 45) + 200
    yield from user.click("leaves_only")
    shapes = user.state.trees.painter.drawing.shapes
    assert sum(len(shape.points) for shape in shapes) == 8 * len(user.state.snapshot.mesh_index)

    yield from user.choose("tree", 0.8)
    yield from user.click("mesh_row")
    assert user.window.view_layer.objects.active.name == "Statue", "it has the most triangles"
    yield from pause(0.1)
    assert user.state.snapshot.mesh_names[user.state.trees.mesh] == "Statue"

    yield from user.choose("tree", 0.2)
    yield from user.show_panels("trees", "builders")
    yield from user.click("raylens.compare")
    yield from until(lambda: user.state.trees.comparison)
    yield from settle()
    yield from user.click("builder='cluster', leaf_size=1")
    yield from until(lambda: user.state.built_with == ("cluster", 1))
    assert user.settings.leaf_size == 1 and user.state.trees.comparison
