"""mode="render" reads the real render depsgraph, and leaves no trace."""

from itertools import product

import bpy
import numpy as np
import pytest

from raylens.addon import RayScene, at_frames
from raylens.addon.scene.read import meshes
from raylens.addon.scene.read.depsgraph import Reader
from support import blender as b
from support import blender_cycles as cycles
from support import blender_sources as sources
from support.blender import DOWN


def state():
    scene = bpy.context.scene
    settings = {
        p.identifier: str(getattr(scene.render, p.identifier))
        for p in scene.render.bl_rna.properties
    }
    counts = [len(blocks) for blocks in (bpy.data.objects, bpy.data.cameras, bpy.data.images)]
    engines = [each for each in bpy.types.RenderEngine.__subclasses__() if each.is_registered]
    return settings, counts, engines, scene.camera, scene.frame_current_final


def test_render_levels_and_visibility():
    b.assign(b.cube().modifiers.new("Subdivision", "SUBSURF"), levels=1, render_levels=3)
    b.sphere("Preview", (5, 0, 0), hide_render=True)
    b.sphere("Final", (9, 0, 0), hide_viewport=True)
    origins = [(5, 0, 5), (9, 0, 5)]
    for mode, triangles, seen in (
        ("viewport", 48, ["Preview", ""]),
        ("render", 768, ["", "Final"]),
    ):
        rs = RayScene(mode=mode)
        hits = rs.cast(origins, DOWN)
        assert (hits.mode, list(hits.object_name)) == (mode, seen)
        assert len(rs.core.meshes[0].triangles) == triangles


def test_follows_objects_that_only_a_render_shows(empty_scene):
    obj = b.cube(hide_viewport=True)
    light = b.light(location=(0, 0, 9))
    b.keyframes(light, "location", {1: (0, 0, 9), 3: (0, 0, -9)})
    light.hide_viewport = True
    rs = RayScene(mode="render")
    obj.location.z = 1
    assert rs.sync().top_level == "refit"
    assert rs.cast((0, 0, 5), DOWN).t[0] == 3
    empty_scene.frame_set(2, subframe=0.5)
    assert rs.shadows(rs.cast((0, 0, 5), DOWN), light).state[0] == "facing_away"
    assert rs.history[-1].update.top_level == "kept"


def test_follows_render_settings_that_blender_does_not_report():
    subdivision = b.cube().modifiers.new("Subdivision", "SUBSURF")
    for source in sources.curve, sources.surface, sources.particles:
        source()
    circle, sphere = bpy.data.curves
    hair = b.assign(bpy.data.particles[0], child_type="SIMPLE", rendered_child_count=1)
    rs = RayScene(mode="render")
    for owner, name in (
        (subdivision, "render_levels"),
        (circle, "render_resolution_u"),
        (sphere, "render_resolution_v"),
        (hair, "rendered_child_count"),
    ):
        before = rs.core.stats().placed_triangles
        setattr(owner, name, 3)
        now = rs.core.stats().placed_triangles
        assert before != now == RayScene(mode="render").core.stats().placed_triangles, name


def test_an_unchanged_scene_is_not_read_again(monkeypatch):
    b.cube().modifiers.new("Subdivision", "SUBSURF")
    scenes = [RayScene(mode="render"), RayScene(mode="render"), RayScene()]
    monkeypatch.setattr(Reader, "walk", None)
    assert all(rs.occluded((0, 0, 5), DOWN)[0] for rs in scenes * 2)


@pytest.mark.parametrize("fails", [False, True])
def test_the_scene_is_left_as_it_was(fails, empty_scene, monkeypatch):
    b.cube()
    b.assign(empty_scene.render, engine="CYCLES", use_border=True, border_max_x=0)
    empty_scene.frame_set(5, subframe=0.5)
    rendered = []
    bpy.app.handlers.render_complete.append(lambda *_: rendered.append(1))
    before = state()
    if fails:
        monkeypatch.setattr(meshes, "MAX_TRIANGLES", 1)
        with pytest.raises(ValueError, match="limit"):
            RayScene(mode="render")
    else:
        assert RayScene(mode="render").occluded((0, 0, 5), DOWN)[0]
    assert state() == before
    assert not rendered
    bpy.app.handlers.render_complete.pop()


def test_a_camera_that_overrides_a_marker_stays(empty_scene):
    empty_scene.timeline_markers.new("Cut", frame=1).camera = b.camera()
    chosen = b.camera()
    RayScene(mode="render")
    assert empty_scene.camera == chosen


def test_no_file_is_written_and_any_image_size_will_do(empty_scene, tmp_path, monkeypatch):
    b.cube()
    b.assign(empty_scene.render, use_render_cache=True, resolution_y=50, resolution_percentage=1)
    monkeypatch.setattr(bpy.context.preferences.filepaths, "render_cache_directory", str(tmp_path))
    before = state()
    assert RayScene(mode="render").occluded((0, 0, 5), DOWN)[0]
    assert state() == before
    assert not list(tmp_path.iterdir())


def test_the_compositor_keeps_its_passes(empty_scene):
    empty_scene.render.engine = "CYCLES"
    bpy.context.view_layer.cycles.denoising_store_passes = True
    if bpy.app.version < (5, 0):
        tree = b.assign(empty_scene, use_nodes=True).node_tree
    else:
        tree = bpy.data.node_groups.new("Compositor", "CompositorNodeTree")
        empty_scene.compositing_node_group = tree
    albedo = tree.nodes.new("CompositorNodeRLayers").outputs["Denoising Albedo"]
    denoise = tree.nodes.new("CompositorNodeDenoise")
    tree.links.new(albedo, denoise.inputs["Albedo"])
    RayScene(mode="render")
    (link,) = denoise.inputs["Albedo"].links
    assert link.is_valid
    assert link.from_socket.enabled


def test_a_linked_scene_is_not_mistaken_for_its_namesake(empty_scene, tmp_path):
    with bpy.data.libraries.load(str(b.save(tmp_path / "set.blend")), link=True) as (_, wanted):
        wanted.scenes = [empty_scene.name]
    b.cube()
    assert not RayScene(wanted.scenes[0], mode="render").occluded((0, 0, 5), DOWN)[0]


def test_a_scene_stays_set_to_an_engine_whose_add_on_is_missing(empty_scene):
    class Absent(bpy.types.RenderEngine):
        bl_idname = bl_label = "ABSENT"

    bpy.utils.register_class(Absent)
    empty_scene.render.engine = "ABSENT"
    bpy.utils.unregister_class(Absent)
    RayScene(mode="render")
    bpy.utils.register_class(Absent)
    engine = empty_scene.render.engine
    bpy.utils.unregister_class(Absent)
    assert engine == "ABSENT"


@pytest.mark.parametrize("shown", [0, 1])
@pytest.mark.parametrize("same_scene", [True, False])
def test_the_users_renders_survive(shown, same_scene, tmp_path):
    b.cube()
    b.camera()
    light = b.light()
    cycles.set_up(16, 16)
    bpy.ops.render.render()
    result = bpy.data.images["Render Result"]
    slots, light.data.energy = result.render_slots, 50
    slots.active_index = 1
    bpy.ops.render.render()

    def renders():
        for slots.active_index in 0, 1:
            result.save_render(str(tmp_path / "slot.exr"))
            yield b.read_image(tmp_path / "slot.exr")

    before, count, slots.active_index = list(renders()), len(slots), shown
    for _ in range(2):
        RayScene(None if same_scene else bpy.data.scenes.new("Other"), mode="render")
    assert (len(slots), slots.active_index, list(bpy.data.images)) == (count, shown, [result])
    assert not np.array_equal(*before)
    np.testing.assert_array_equal(list(renders()), before)


def test_drivers_read_the_scenes_own_animated_properties(empty_scene):
    empty_scene["lift"] = 0.0
    for frame in 1, 3:
        empty_scene["lift"] = float(frame)
        empty_scene.keyframe_insert('["lift"]', frame=frame)
    driver = b.cube(hide_viewport=True).driver_add("location", 2).driver
    b.assign(
        driver.variables.new().targets[0], id_type="SCENE", id=empty_scene, data_path='["lift"]'
    )
    driver.expression = "var"
    empty_scene.frame_set(2)
    assert RayScene(mode="render").cast((0, 0, 5), DOWN).t[0] == pytest.approx(2)


@pytest.mark.parametrize(
    ("baked", "start", "stretch"),
    [*product((False, True), (0, 1, 4), [100]), (True, 3, 50), (True, 1, 200)],
)
def test_rigid_bodies_move_as_if_they_were_never_read(baked, start, stretch, tmp_path):
    for obj, kind in (b.grid(size=9), "PASSIVE"), (b.cube(location=(0, 0, 1.4)), "ACTIVE"):
        with bpy.context.temp_override(object=obj, active_object=obj):
            bpy.ops.rigidbody.object_add(type=kind)
    obj.rotation_euler.x = 0.2
    b.assign(bpy.context.scene.rigidbody_world.point_cache, frame_start=start, frame_end=12)
    bpy.context.scene.render.frame_map_new = stretch
    bpy.context.scene.frame_set(-1)
    if baked:
        bpy.ops.ptcache.bake_all()
    path, heights = b.save(tmp_path / "falling.blend"), {}
    for mode in "viewport", "render":
        bpy.ops.wm.open_mainfile(filepath=str(path))
        with RayScene(mode=mode) as rs, at_frames([*range(-1, 15), start + 1, 7.5]) as frames:
            heights[mode] = [rs.cast((0.1, 0.2, 5), DOWN).t[0] for _ in frames]
        assert bpy.context.scene.rigidbody_world.point_cache.is_baked == baked
    np.testing.assert_allclose(heights["render"], heights["viewport"], rtol=1e-6)
    assert len(set(heights["render"])) > 3


def test_a_pose_with_no_keyframe_yet_survives():
    obj = b.cube()
    b.keyframes(obj, "location", {1: (0, 0, 0)})
    bpy.context.view_layer.update()
    obj.location.z = 2
    RayScene(mode="render")
    assert obj.location.z == 2
    assert RayScene().cast((0, 0, 5), DOWN).t[0] == 2


def test_edit_mode_survives():
    obj = b.cube()
    b.enter_edit_mode(obj)
    assert RayScene(mode="render").cast((0, 0, 5), DOWN).t[0] == 4
    assert obj.mode == "EDIT"


def test_a_view_layer_that_is_not_rendered(empty_scene):
    b.cube(collection=b.collection("Group"))
    layer = b.assign(empty_scene.view_layers.new("Without"), use=False)
    layer.layer_collection.children["Group"].exclude = True
    assert not RayScene(view_layer=layer, mode="render").occluded((0, 0, 5), DOWN)[0]
    assert not layer.use


@pytest.mark.parametrize("physics", ["rigid body", "cloth"])
def test_an_unbaked_simulation_keeps_running(physics, empty_scene):
    obj = bpy.context.view_layer.objects.active = b.grid(cuts=2)
    if physics == "cloth":
        obj.modifiers.new("Cloth", "CLOTH")
    else:
        bpy.ops.rigidbody.object_add()
    scenes = RayScene(mode="render"), RayScene()
    distances = []
    for frame in range(1, 8):
        empty_scene.frame_set(frame)
        distances.append([rs.cast((0.1, 0.2, 5), DOWN).t[0] for rs in scenes])
    rendered, shown = np.transpose(distances)
    np.testing.assert_allclose(rendered, shown)
    assert (np.diff(shown, 2) > 0).all()


def test_another_scene_keeps_its_own_frame(empty_scene):
    other = bpy.data.scenes.new("Other")
    b.cube(collection=other.collection).driver_add("location", 2).driver.expression = "frame"
    other.frame_set(-3)
    assert RayScene(other, mode="render").cast((0, 0, 5), DOWN).t[0] == 7
    assert (other.frame_current, empty_scene.frame_current) == (-3, 1)
