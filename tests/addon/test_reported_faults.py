"""Faults that people have reported against other ray casters, as Blender scenes."""

import bpy
import numpy as np
import pytest

from raylens.addon import RayScene, at_frames
from support import blender as b
from support import blender_sources as sources
from support.blender import DOWN


def test_a_mirrored_objects_normals_point_outward():
    b.add("Wedge", b.mesh_of([(0, -1, 1), (2, 0, 1), (0, 1, 1)], [(0, 1, 2)]), scale=(-1, 1, 1))
    hits = RayScene().cast([(-1, 0, 5), (1, 0, 5)], DOWN)
    assert list(hits.hit) == [True, False]
    assert list(hits.normal[0]) == [0, 0, 1]


def test_distance_is_in_world_units_under_non_uniform_scale():
    b.cube(scale=(10, 1, 0.1))
    rs = RayScene()
    assert not rs.ray_cast((0, 0, 5), DOWN, 4.8)[0]
    assert rs.ray_cast((0, 0, 5), DOWN, 5)[1].z == pytest.approx(0.1)


def test_a_stretched_slopes_normal():
    slope = b.mesh_of([(-1, -1, -1), (1, -1, 1), (1, 1, 1), (-1, 1, -1)], [(0, 1, 2, 3)])
    b.add("Slope", slope, scale=(4, 1, 1))
    np.testing.assert_allclose(
        RayScene().ray_cast((0, 0, 5), DOWN)[2], (-0.24, 0, 0.97), atol=0.005
    )


def test_a_flattened_cube_is_hit_as_it_is_drawn():
    b.cube(scale=(1, 1, 0))
    rs = RayScene()
    assert rs.cast((0.5, 0, 5), DOWN).t[0] == 5
    assert not rs.skipped


@pytest.mark.parametrize("offset", [1e3, 1e5, 1e7])
def test_a_scene_far_from_the_origin_gives_the_same_faces(offset):
    balls = [b.sphere(location=(x, 0, 0)) for x in (-2, 0, 2)]
    origins = np.random.default_rng(0).uniform((-3, -1, 4), (3, 1, 5), (200, 3))
    rs = RayScene()
    near = rs.cast(origins, DOWN)
    for ball in balls:
        ball.location = np.add(ball.location, offset)
    far = rs.cast(origins + offset, DOWN)
    np.testing.assert_array_equal([near.instance, near.face], [far.instance, far.face])


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
@pytest.mark.parametrize("location", [(0, 0, 0), (148376, 1234, -223423)])
def test_every_face_turned_to_the_sun_is_lit(scale, location):
    b.sphere(location=location, subdivisions=3, scale=(scale,) * 3, rotation_euler=(1, 2, 3))
    sun = b.light("SUN", (1, 2, 3))
    rs = RayScene()
    outward = np.random.default_rng(0).normal(size=(2000, 3))
    outward /= np.linalg.norm(outward, axis=1)[:, None]
    hits = rs.cast(location + outward * 3 * scale, -outward)
    turned = hits.normal @ rs.light(sun).emitter.backward > 0
    np.testing.assert_array_equal(rs.shadows(hits, sun).lit, turned)


def test_a_quads_diagonal_flips():
    quad = b.add(
        "Quad", b.mesh_of([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2, 3)])
    )
    rs = RayScene(policy="refit")
    before = rs.core.meshes[0].triangles
    quad.data.vertices[1].co = (-0.5, 0.5, 0)
    assert rs.sync().refit == [0]
    assert not np.array_equal(rs.core.meshes[0].triangles, before)
    assert list(rs.cast([(-0.1, 0.2, 1), (-0.8, 0.7, 1)], DOWN).hit) == [False, True]


def test_many_objects_and_only_the_camera_moves():
    mesh = b.primitive("cube", size=0.5)
    for index in range(10_000):
        b.add(f"{index:05}", mesh, (index % 100, index // 100, 0))
    camera = b.camera()
    rs = RayScene()
    camera.location.x += 1
    update = rs.sync()
    assert (update.top_level, update.refit, update.rebuilt) == ("kept", [], [])


def test_many_unique_meshes_and_one_moves():
    triangle = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
    for index in range(5000):
        mesh = b.assign(b.mesh_of(np.add(triangle, (index, 0, 0)), [(0, 1, 2)]), name=f"{index:05}")
        obj = b.add(mesh.name, mesh)
    rs = RayScene()
    parts = rs.snapshot.parts
    obj.location.z = 1
    update = rs.sync()
    assert (update.top_level, update.refit, update.rebuilt) == ("refit", [], [])
    assert rs.snapshot.parts is parts
    assert rs.ray_cast((4999.2, 0.2, 5), DOWN)[1].z == 1


def test_a_rigged_character_at_two_frames():
    sources.armature()
    bpy.context.scene.frame_set(1)
    rs = RayScene()
    with at_frames([1, 10]) as frames:
        assert [rs.cast((0, 0, 9), DOWN).position[0, 2] for _ in frames] == [1, 3]
    assert [(m.type, m.show_viewport) for m in bpy.data.objects["Body"].modifiers] == [
        ("ARMATURE", True)
    ]


def test_a_displaced_cubes_shadow_falls_where_it_is_drawn():
    b.grid("Floor", size=9)
    b.assign(b.cube(size=1).modifiers.new("Lift", "DISPLACE"), direction="Z", strength=8)
    rs = RayScene()
    shadows = rs.shadows(rs.cast([(-4, 0, 1), (-0.9, 0, 1)], DOWN), b.light("SUN", (1, 0, 1)))
    assert list(shadows.blocker_name) == ["Cube", ""]


def test_the_face_is_the_evaluated_meshs():
    obj = b.cube()
    obj.modifiers.new("Subdivision", "SUBSURF").levels = 2
    hits = RayScene().cast((0.1, 0.1, 5), DOWN)
    face = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.polygons[hits.face[0]]
    assert hits.face[0] >= 6
    assert np.linalg.norm(hits.position[0] - face.center) < 0.2


def test_an_instance_of_an_excluded_collection_names_object_and_instancer():
    group = b.collection("Group")
    obj, placed = b.cube(collection=group), b.instancer("Placed", group, (5, 0, 0))
    bpy.context.view_layer.layer_collection.children["Group"].exclude = True
    hits = RayScene().cast([(5, 0, 5), (0, 0, 5)], DOWN)
    source = hits.source(0)
    assert (source.object, source.instancer, source.matrix.translation.x) == (obj, placed, 5)
    assert (list(hits.object_name), list(hits.instancer_name)) == (["Cube", ""], ["Placed", ""])


def test_text_is_hit_and_a_curve_with_no_splines_is_skipped():
    b.add("Text", b.assign(bpy.data.curves.new("Text", "FONT"), body="I", align_x="CENTER"))
    b.add("Nothing", bpy.data.curves.new("Nothing", "CURVE"))
    rs = RayScene()
    assert list(rs.cast_all((0, 0.3, 5), DOWN).object_name) == ["Text"]
    assert [entry.name for entry in rs.skipped] == ["Nothing"]


@pytest.mark.parametrize("modifier", [None, "SUBSURF"])
def test_a_file_saved_in_edit_mode(modifier, tmp_path):
    obj = b.sphere()
    if modifier:
        obj.modifiers.new("Modifier", modifier)
    origins = np.random.default_rng(0).uniform((-1, -1, 4), (1, 1, 5), (50, 3))
    expected = RayScene().cast(origins, DOWN)
    b.enter_edit_mode(obj)
    bpy.ops.wm.open_mainfile(filepath=str(b.save(tmp_path / "editing.blend")))
    hits = RayScene().cast(origins, DOWN)
    assert bpy.context.mode == "EDIT_MESH"
    np.testing.assert_array_equal([hits.t, hits.face], [expected.t, expected.face])


@pytest.mark.parametrize("mode", ["viewport", "render"])
def test_sub_frames_are_honoured(mode):
    b.cube().driver_add("location", 2).driver.expression = "frame"
    rs = RayScene(mode=mode)
    with at_frames([1, 1.25, 1.5, -0.5]) as frames:
        assert [rs.cast((0, 0, 9), DOWN).position[0, 2] for _ in frames] == [2, 2.25, 2.5, 0.5]


def test_slips_in_a_script_are_named():
    b.cube()
    light, rs, ray = b.light(), RayScene(), ((0, 0, 5), (0, 0, -1))
    for slip, words in (
        (lambda: rs.ray_cast(bpy.context.evaluated_depsgraph_get(), *ray), "takes no depsgraph"),
        (lambda: rs.ray_cast(*ray, -1), "distance must be"),
        (lambda: rs.shadows(rs.trace(*ray).hit, light), "hits must be"),
        (lambda: rs.shadows(rs.cast(*ray).position, light), "hits must be"),
        (lambda: rs.cast(*ray).source(5), "row 5 is out of range"),
    ):
        with pytest.raises(ValueError, match=words):
            slip()
