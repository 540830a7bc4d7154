"""At least 99.9% of the pixels away from edges agree with Cycles."""

import math

import bpy
import numpy as np
import pytest

from raylens.addon import RayScene
from support import blender as b
from support import blender_cycles as cycles
from support.blender_sources import POINTS, SOURCES, background_scene

WIDTH, HEIGHT = SIZE = 128, 96


def assert_agree(agree, labels):
    inner = cycles.away_from_edges(labels.reshape(HEIGHT, WIDTH)).ravel()
    assert inner.mean() > 0.5
    assert agree[inner].mean() >= 0.999


def assert_same_surfaces(folder):
    numbers = {"": 0}
    for obj in bpy.data.objects:
        numbers[obj.name] = obj.pass_index = len(numbers)
    cycles.set_up(*SIZE)
    with RayScene(mode="render") as rs:
        hits, view = rs.cast_camera(), rs.view()
    index = cycles.render_pass(folder, "IndexOB", "Object Index")[..., 0].ravel()
    position = cycles.render_pass(folder, "Position").reshape(-1, 3)
    assert hits.hit.mean() > 0.03
    # A twentieth of a pixel across the view, which a grazing surface stretches.
    slant = np.abs(np.einsum("ij,ij->i", hits.normal, hits.direction))
    left, right = view.window[:2]
    pixel = (right - left) / WIDTH * (1 if view.kind == "orthographic" else hits.t)
    near = np.linalg.norm(hits.position - position, axis=1) * slant < pixel / 20
    same = np.array([numbers[name] for name in hits.object_name]) == index
    assert_agree(same & (near | ~hits.hit), hits.instance)


def assert_same_shadows(folder, light, *, states=("lit", "blocked")):
    cycles.set_up(*SIZE)
    with RayScene(mode="render") as rs:
        hits = rs.cast_camera()
        shadows = rs.shadows(hits, light)
    bright = cycles.render_pass(folder, "Image").sum(axis=2).ravel() > 0
    assert all((shadows.state == state).sum() > 30 for state in states)
    assert_agree((shadows.lit > 0) == bright, shadows.state_index)


@pytest.mark.parametrize("source", [*SOURCES, background_scene])
def test_every_source_of_triangles_is_seen_and_casts_shadows(source, tmp_path):
    b.grid("Floor", (0, 0, -2), size=6)
    b.camera((8, -9, 9))
    light = b.light("SUN", (-3, -2, 5), angle=0)
    source()
    for obj in bpy.data.objects:  # Cycles lights a smooth face by its smooth normal
        if obj.type in ("CURVE", "SURFACE", "FONT"):
            for spline in obj.data.splines:
                spline.use_smooth = False
    assert_same_surfaces(tmp_path)
    if source.__name__ != "metaballs":  # which are always smooth
        assert_same_shadows(tmp_path, light)


def courtyard():
    b.grid("Floor", (0, 0, -1), size=8)
    return [b.cube("Block", point, size=1.5, rotation_euler=(0, 0, 0.3)) for point in POINTS]


PANORAMA = {"type": "PANO", "panorama_type": "EQUIRECTANGULAR"}
CAMERAS = {
    "perspective": {},
    "shifted": {"shift_x": 0.2, "shift_y": -0.1, "lens": 24},
    "vertical fit": {"sensor_fit": "VERTICAL", "sensor_height": 30, "shift_x": 0.1},
    "horizontal fit": {"sensor_fit": "HORIZONTAL", "sensor_width": 50, "shift_y": 0.1},
    "clipped": {"clip_start": 7, "clip_end": 13, "lens": 24},
    "orthographic": {"type": "ORTHO", "ortho_scale": 12, "shift_x": -0.1},
    "orthographic clipped": {"type": "ORTHO", "sensor_fit": "VERTICAL", "clip_start": 8},
    "panorama": PANORAMA,
    "panorama clipped": {**PANORAMA, "clip_start": 6, "clip_end": 11},
    "panorama part": {**PANORAMA, "longitude_min": -0.5, "longitude_max": 1, "latitude_max": 0.3},
    "panorama shifted": {**PANORAMA, "shift_x": 0.2, "shift_y": 0.1},
    "panorama vertical fit": {**PANORAMA, "sensor_fit": "VERTICAL", "shift_x": 0.2, "shift_y": 0.1},
}


@pytest.mark.parametrize("aspect", [(1, 1), (1, 2)])
@pytest.mark.parametrize("name", CAMERAS)
def test_cameras(name, aspect, empty_scene, tmp_path):
    courtyard()
    b.camera((6, -7, 4), **CAMERAS[name]).scale = (2, 2, 2)
    b.assign(empty_scene.render, pixel_aspect_x=aspect[0], pixel_aspect_y=aspect[1])
    assert_same_surfaces(tmp_path)


def test_ray_visibility_of_objects_and_instancers(tmp_path):
    blocks = courtyard()
    blocks[0].visible_camera = blocks[1].visible_shadow = False
    blocks[2].hide_render = blocks[3].hide_viewport = True
    b.scatter("Unseen", [(0, 0, 0)], blocks[1]).visible_camera = False
    b.scatter("Shadowless", [(0, -3, 1)], b.sphere(location=(3, 0, 0))).visible_shadow = False
    b.camera((8, -9, 9))
    assert_same_surfaces(tmp_path)
    assert_same_shadows(tmp_path, b.light(location=(1, -1, 6), shadow_soft_size=0))


def test_a_view_layers_indirect_only_collections_and_material_override(tmp_path):
    blocks = courtyard()
    b.scatter("Seen", [(0, 0, 2)], blocks[0])
    b.set_apart(blocks[0], b.scatter("Unseen", [(0, -3, 1)], blocks[1]), indirect_only=True)
    for block in blocks:
        block.data.materials.append(b.material("Clear", Alpha=0))
    bpy.context.view_layer.material_override = b.material("Clay")
    b.camera((8, -9, 9))
    assert_same_surfaces(tmp_path)
    assert_same_shadows(tmp_path, b.light(location=(1, -1, 6), shadow_soft_size=0))


def test_a_camera_that_follows_what_only_a_render_deforms(tmp_path):
    block = courtyard()[1]
    b.assign(block.modifiers.new("Shove", "DISPLACE"), strength=4, show_viewport=False)
    block.vertex_groups.new(name="Corner").add([0], 1, "REPLACE")
    b.assign(b.camera((8, -9, 9)).constraints.new("TRACK_TO"), target=block, subtarget="Corner")
    assert_same_surfaces(tmp_path)


def test_a_camera_is_rendered_as_it_is_keyed(empty_scene, tmp_path):
    courtyard()
    camera = b.camera((8, -9, 9))
    b.keyframes(camera, "location", {1: (8, -9, 9)})
    b.keyframes(camera.data, "lens", {1: 50})
    bpy.context.view_layer.update()
    camera.location.z, camera.data.lens = 8, 40
    assert_same_surfaces(tmp_path)


LIGHTS = {
    "point": ("POINT", {"shadow_soft_size": 0}, "blocked"),
    "sun": ("SUN", {"angle": 0}, "facing_away"),
    "spot": ("SPOT", {"shadow_soft_size": 0, "spot_size": 1.0, "spot_blend": 0}, "out_of_reach"),
    # On some processors Cycles' rounding loses samples of a rectangle this small.
    "area": ("AREA", {"size": 1e-3, "shape": "DISK"}, "blocked"),
    "narrow area": ("AREA", {"size": 1e-3, "spread": 1.0}, "out_of_reach"),
    "beam": ("AREA", {"size": 5, "shape": "DISK", "spread": 1e-3}, "out_of_reach"),
    "shadowless": ("POINT", {"shadow_soft_size": 0, "use_shadow": False}, "facing_away"),
}


@pytest.mark.parametrize("name", LIGHTS)
def test_lights(name, tmp_path):
    courtyard()
    b.camera((8, -9, 9))
    kind, settings, state = LIGHTS[name]
    light = b.light(kind, (-3, -2, 6), **settings)
    light.scale = (1.3, 0.7, 1)
    assert_same_shadows(tmp_path, light, states=("lit", state))


@pytest.mark.parametrize("role", ["receiver_collection", "blocker_collection"])
@pytest.mark.parametrize(
    "states",
    [
        {"Block": "INCLUDE", "Floor": "INCLUDE"},
        {"Block": "EXCLUDE"},
        {"Floor": "INCLUDE", "Block": "EXCLUDE", "Copies": "INCLUDE"},
        {"Floor": "INCLUDE", "Block": "INCLUDE", "Copies": "EXCLUDE"},
        {"Copies": "EXCLUDE"},
        {"Group": "EXCLUDE"},
        {"Group": "INCLUDE", "Floor": "INCLUDE", "Block.001": "EXCLUDE"},
        {"Group": "EXCLUDE", "Floor": "INCLUDE", "Block.001": "INCLUDE"},
    ],
    ids=str,
)
def test_light_and_shadow_linking(role, states, tmp_path):
    blocks = courtyard()
    b.scatter("Copies", [(0, 0, 0), (4, 0, 1)], blocks[0])
    group, linked = b.collection("Group"), b.collection("Linked", linked=False)
    for block in blocks[1:3]:
        group.objects.link(block)
    for name, state in states.items():
        if name == "Group":
            linked.children.link(group)
            linked.collection_children[-1].light_linking.link_state = state
        else:
            linked.objects.link(bpy.data.objects[name])
            linked.collection_objects[-1].light_linking.link_state = state
    b.camera((8, -9, 9))
    light = b.light(location=(1, -4, 7), shadow_soft_size=0)
    setattr(light.light_linking, role, linked)
    assert_same_shadows(tmp_path, light, states=("lit",))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("POINT", {"shadow_soft_size": 0.8}),
        ("SUN", {"angle": math.radians(15)}),
        ("AREA", {"shape": "RECTANGLE", "size": 2, "size_y": 0.5}),
        ("AREA", {"shape": "ELLIPSE", "size": 0.5, "size_y": 2}),
    ],
)
def test_soft_shadows_match_the_share_of_light_that_arrives(kind, settings, empty_scene, tmp_path):
    b.grid("Floor", size=8)
    blocker = b.grid("Blocker", (0, 0, 4), size=0.8, visible_camera=False)
    b.camera((0, 0, 6), type="ORTHO", ortho_scale=6)
    light = b.light(kind, (0, 0, 8), **settings)
    cycles.set_up(24, 24)
    empty_scene.cycles.samples = 256
    with RayScene() as rs:
        lit = rs.shadows(rs.cast_camera(), light, samples=128).lit
    shadowed = cycles.render_pass(tmp_path, "Image")[..., 0].ravel()
    blocker.hide_render = True
    share = shadowed / cycles.render_pass(tmp_path, "Image")[..., 0].ravel()
    assert ((lit > 0.1) & (lit < 0.9)).sum() > 30
    assert np.abs(lit - share).max() < 0.1
    assert np.abs(lit - share).mean() < 0.015


@pytest.mark.parametrize("settings", [{}, PANORAMA, {"type": "ORTHO"}], ids=str)
def test_depth(settings, tmp_path):
    courtyard()
    b.camera((6, -7, 4), **settings)
    cycles.set_up(*SIZE)
    with RayScene() as rs:
        hits = rs.cast_camera()
        depth = rs.view().depth(hits.position)
    theirs = cycles.render_pass(tmp_path, "Depth")[..., 0].ravel()
    assert_agree(np.isclose(depth, theirs, rtol=2e-3) | ~hits.hit, hits.instance)
