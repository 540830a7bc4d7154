"""RayScene stays current, and does the least work to stay so."""

import gc
import tracemalloc

import bpy
import numpy as np
import pytest

from raylens.addon import SHADOW, RayScene, at_frames
from raylens.addon.scene import live, release_handlers, trees
from support import blender as b
from support import blender_sources as sources
from support.blender import DOWN, installed_handlers

ABOVE = (0.1, 0.2, 9)


def work(update):
    return update.top_level, update.refit, update.rebuilt


def height(rs, origin=ABOVE):
    return rs.cast(origin, DOWN).position[0, 2]


def test_a_static_frame_and_a_moving_camera_or_light_cost_nothing(empty_scene, walks):
    sources.node_instances()
    camera, light = b.camera(), b.light()
    b.keyframes(camera, "location", {1: (5, 0, 0), 9: (0, 5, 0)})
    rs = RayScene()
    revision = rs.revision
    empty_scene.frame_set(5)
    light.location.x = 3
    assert work(rs.sync()) == ("kept", [], [])
    assert rs.lights[0].emitter.position[0] == 3
    assert (rs.revision, len(walks)) == (revision, 1)


def test_rigid_motion_refits_only_the_top_level_and_reads_only_what_moved(walks):
    parent = b.add("Parent")
    b.cube(parent=parent).modifiers.new("Bevel", "BEVEL")
    b.scatter("Far", [(9, 0, 0), (12, 0, 0)])
    rs = RayScene()
    revision = rs.revision
    parent.location.z = 0.5
    assert work(rs.sync()) == ("refit", [], [])
    assert height(rs) == 1.5
    assert (rs.revision, len(walks)) == (revision + 1, 1)
    assert work(rs.sync()) == ("kept", [], [])


@pytest.mark.parametrize(("policy", "field"), [("auto", "refit"), ("rebuild", "rebuilt")])
def test_only_the_deformed_mesh_is_worked_on(policy, field, empty_scene, walks):
    b.cube(location=(9, 0, 0))
    sources.shape_keys()
    rs = RayScene(policy=policy)
    empty_scene.frame_set(3)
    update = rs.sync()
    assert update.refit + update.rebuilt == getattr(update, field) == [1]
    assert len(walks) == 1


def test_a_spoiled_tree_is_rebuilt_unless_the_policy_is_refit():
    mesh = b.grid(cuts=12).data
    automatic, refitting = RayScene(), RayScene(policy="refit")
    mesh.vertices.foreach_set("co", np.random.default_rng(0).random(3 * len(mesh.vertices)))
    mesh.update()
    assert "decayed" in automatic.sync().reasons[0]
    assert refitting.sync().refit == [0]
    assert refitting.history[-1].update.decay > 2


def test_a_change_of_topology_rebuilds_that_mesh():
    b.sphere(location=(9, 0, 0))
    modifier = b.cube().modifiers.new("Subdivision", "SUBSURF")
    rs = RayScene()
    modifier.levels = 3
    update = rs.sync()
    assert (update.refit, update.rebuilt) == ([], [1])
    assert "topology" in update.reasons[1]


def test_a_refit_is_renumbered_when_another_mesh_goes(empty_scene):
    doomed = b.cube(location=(9, 0, 0))
    sources.shape_keys()
    rs = RayScene()
    bpy.data.objects.remove(doomed)
    empty_scene.frame_set(3)
    assert work(rs.sync()) == ("rebuilt", [0], [])


def test_one_of_two_equal_meshes_deforms():
    b.cube("Still", (9, 0, 0))
    obj = b.cube()
    rs = RayScene()
    obj.modifiers.new("Displace", "DISPLACE").direction = "Z"
    assert rs.sync().rebuilt == [1]
    assert (height(rs), height(rs, (9, 0, 9))) == (1.5, 1)


def test_geometry_that_is_evaluated_again_to_no_effect_keeps_its_tree(empty_scene):
    obj = b.cube()
    b.keyframes(obj.modifiers.new("Displace", "DISPLACE"), "strength", {1: 1, 9: 1})
    rs = RayScene()
    revision = rs.revision
    empty_scene.frame_set(5)
    assert work(rs.sync()) == ("kept", [], [])
    assert (rs.history[-1].needless, rs.revision) == ([0], revision)


def test_an_evaluated_meshs_uid_changes_exactly_when_it_is_evaluated(empty_scene):
    """Blender does not promise this, and the reader depends on it."""
    still, waving = b.cube("Still"), b.grid(cuts=4)
    waving.modifiers.new("Wave", "WAVE")
    uids = []
    for frame in range(1, 30):
        empty_scene.frame_set(frame)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        uids.append([obj.evaluated_get(depsgraph).data.session_uid for obj in (still, waving)])
    assert [len(set(column)) for column in zip(*uids, strict=True)] == [1, 29]


def test_selecting_changes_nothing_but_a_new_name_does(walks):
    obj = b.cube()
    rs = RayScene()
    revision = rs.revision
    obj.select_set(True)
    rs.sync()
    assert (rs.revision, len(walks)) == (revision, 1)
    obj.name = "Renamed"
    assert rs.cast(ABOVE, DOWN).object_name[0] == "Renamed"
    assert rs.revision > revision


def test_a_scene_setting_does_not_reread_instances_but_their_own_settings_do(empty_scene, walks):
    source = b.cube(location=(5, 0, 0))
    host = b.scatter("Host", [(0, 0, 0)], source)
    b.add("Faceless", b.mesh_of([]))
    b.cube("Hidden").hide_set(True)
    rs = RayScene()
    empty_scene.update_tag()
    assert rs.occluded(ABOVE, DOWN, mask=SHADOW)[0]
    assert len(walks) == 1
    host.visible_shadow = False
    assert not rs.occluded(ABOVE, DOWN, mask=SHADOW)[0]
    source.name = "Renamed"
    assert rs.cast(ABOVE, DOWN).object_name[0] == "Renamed"


def test_aligning_instances_to_vertex_normals():
    host = b.sphere("Host", instance_type="VERTS")
    b.cube(parent=host)
    rs = RayScene()
    upright = rs.snapshot.transforms
    host.use_instance_vertices_rotation = True
    assert not np.allclose(rs.snapshot.transforms, upright)
    np.testing.assert_array_equal(rs.snapshot.transforms, RayScene().snapshot.transforms)


def test_keyed_visibility(empty_scene):
    b.keyframes(b.cube(), "hide_viewport", {1: False, 2: True, 3: False})
    rs = RayScene()
    with at_frames([1, 2, 3]) as frames:
        assert [rs.occluded(ABOVE, DOWN)[0] for _ in frames] == [True, False, True]


def test_becoming_the_child_of_an_instancer():
    points = b.add("Points", b.mesh_of([(-5, 0, 0)]), instance_type="VERTS")
    child = b.cube(location=(5, 0, 0))
    rs = RayScene()
    child.parent = points
    assert height(rs) == 1


@pytest.mark.parametrize("lazy", [False, True])
def test_deleting_the_source_of_node_instances(lazy):
    source = b.cube(location=(5, 0, 0))
    b.scatter("Host", [(0, 0, 0)], source)
    bpy.context.view_layer.update()
    rs = RayScene(lazy=lazy)
    bpy.data.objects.remove(source)
    assert not rs.occluded(ABOVE, DOWN)[0]


def test_deleting_a_material_that_nodes_assign():
    nodes, paint = b.Nodes(b.cube()), b.material("Paint")
    nodes.output(nodes("SetMaterial", Geometry=nodes.input, Material=paint))
    rs = RayScene()
    bpy.data.materials.remove(paint)
    assert rs.cast(ABOVE, DOWN).material_name[0] == ""


def test_a_first_read_evaluates_no_nodes_again_and_disturbs_no_other_ray_scene():
    obj = b.cube()
    nodes = b.Nodes(obj)
    nodes.output(nodes("MeshCube"))
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    uid, first = evaluated.data.session_uid, RayScene()
    RayScene()
    assert evaluated.data.session_uid == uid
    assert not first.stale


@pytest.mark.parametrize("lazy", [False, True])
def test_a_renamed_scene_and_view_layer_are_followed(lazy, empty_scene, tmp_path):
    shot = bpy.data.scenes.new("Shot")
    b.cube(collection=shot.collection)
    layer = shot.view_layers[0]
    name, rs = layer.name, RayScene(shot, layer, lazy=lazy)
    shot.name, layer.name = "Final", "Beauty"
    namesake = shot.view_layers.new(name)
    bpy.data.objects["Cube"].hide_set(True, view_layer=namesake)
    assert height(rs) == 1
    bpy.ops.wm.open_mainfile(filepath=str(b.save(tmp_path / "renamed.blend")))
    assert (height(rs), rs.scene.name) == (1, "Final")


def test_a_view_layer_is_followed_when_its_renaming_is_undone_and_redone():
    b.cube()
    rs = RayScene(view_layer=bpy.context.view_layer)
    bpy.ops.ed.undo_push()
    bpy.context.view_layer.name = "Beauty"
    bpy.ops.ed.undo_push()
    for step in (rs.sync, bpy.ops.ed.undo, bpy.ops.ed.redo):
        step()
        assert height(rs) == 1


def test_a_new_view_layer_in_the_place_of_a_removed_one(empty_scene):
    b.cube(collection=b.collection("Group"))
    rs = RayScene()
    for shown in (False, True) * 3:
        old, new = bpy.context.view_layer, empty_scene.view_layers.new("Layer")
        new.layer_collection.children["Group"].exclude = not shown
        bpy.context.window.view_layer = new
        empty_scene.view_layers.remove(old)
        assert rs.occluded(ABOVE, DOWN)[0] == shown


def test_results_stay_true_to_their_moment():
    first, _ = b.cube("First"), b.cube("Second", (5, 0, 0))
    rs = RayScene()
    hits = rs.cast([ABOVE, (5, 0, 9)], DOWN)
    bpy.data.objects.remove(first)
    bpy.data.objects["Second"].name = "Renamed"
    bpy.data.objects["Renamed"].location.x = 7
    rs.sync()
    rs.close()
    assert list(hits.object_name) == ["First", "Second"]
    assert list(hits.face) == [5, 5]
    assert hits.source(0).object is None
    assert hits.source(1).object.name == "Renamed"
    assert hits.source(1).matrix.translation.x == 5
    with pytest.raises(ValueError, match="closed"):
        rs.cast(ABOVE, DOWN)


def test_undo_and_file_load(tmp_path):
    b.cube()
    rs, named = RayScene(), RayScene(bpy.context.scene, include="Cube")
    path = b.save(tmp_path / "low.blend")
    bpy.ops.ed.undo_push()
    bpy.data.objects["Cube"].location.z = 2
    bpy.ops.ed.undo_push()
    assert height(rs) == height(named) == 3
    bpy.ops.ed.undo()
    assert height(rs) == height(named) == 1
    assert rs.ray_cast(ABOVE, DOWN)[4] == bpy.data.objects["Cube"]
    bpy.ops.ed.redo()
    assert height(rs) == 3
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert height(rs) == height(named) == 1
    bpy.data.objects["Cube"].location.z = 4
    assert height(rs) == height(named) == 5


def test_a_file_with_other_names_is_followed(empty_scene, tmp_path):
    b.cube()
    b.assign(empty_scene, name="Shot").view_layers[0].name = "Beauty"
    path = b.save(tmp_path / "shot.blend")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    rs = RayScene(bpy.context.scene, bpy.context.view_layer)
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert height(rs) == 1


@pytest.mark.parametrize("mode", ["viewport", "render"])
@pytest.mark.parametrize("event", ["frame_change_post", "depsgraph_update_post"])
def test_queries_inside_a_scripts_own_handler_are_current(event, mode, empty_scene):
    b.keyframes(b.cube(), "location", {1: (0, 0, 0), 2: (0, 0, 1)})
    bpy.context.view_layer.update()
    seen, handlers = [], getattr(bpy.app.handlers, event)
    handlers.append(lambda *_: seen.append(height(rs)))
    rs = RayScene(mode=mode)
    if event == "frame_change_post":
        empty_scene.frame_set(2)
    else:
        empty_scene.frame_current = 2
        bpy.context.view_layer.update()
    handlers.pop()
    assert seen in ([2], [2, 2])


def test_a_script_may_clear_the_handlers():
    obj = b.cube()
    rs = RayScene()
    release_handlers()
    obj.location.z = 1
    bpy.context.view_layer.update()
    assert height(rs) == 2


def test_handlers_live_only_as_long_as_a_ray_scene():
    gc.collect()
    first, second = RayScene(), RayScene()
    first.close()
    assert installed_handlers()
    del second
    assert not installed_handlers()


def test_a_script_that_never_closes_exits_cleanly():
    done = b.run_python(
        "import bpy; from raylens.addon import RayScene\n"
        "kept = [RayScene(), RayScene(mode='render')]; kept.append(kept)\n"
        "bpy.context.scene.frame_set(2); hits = kept[0].cast((0, 0, 5), (0, 0, -1))"
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "Not freed" not in done.stdout


def test_an_interrupted_update_leaves_nothing_stale(monkeypatch):
    obj = b.cube()
    rs = RayScene()
    obj.location.z = 1

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(trees.Trees, "apply", interrupt)
        with pytest.raises(KeyboardInterrupt):
            rs.sync()
    assert height(rs) == 2


@pytest.mark.parametrize("meanwhile", ["nothing", "edit", "query", "cancel"])
def test_a_first_read_in_steps(meanwhile, monkeypatch, walks):
    monkeypatch.setattr(trees, "_TRIANGLES_A_STEP", 100)
    balls = [b.sphere(location=(5 * i, 0, 0), radius=1 + i / 8) for i in range(6)]
    rs = RayScene(lazy=True)
    assert not walks
    shares = []
    for share in rs.read_in_steps():
        shares.append(share)
        if len(shares) == 3:
            if meanwhile == "cancel":
                break
            if meanwhile == "edit":
                bpy.data.objects.remove(balls[0])
            if meanwhile == "query":
                rs.sync()
    assert shares == sorted(shares)
    assert len(shares) >= 3
    origins = [(5 * i, 0.1, 9) for i in range(6)]
    distances = rs.cast(origins, DOWN).t
    assert len(walks) == 1 + (meanwhile == "edit")
    np.testing.assert_array_equal(distances, RayScene().cast(origins, DOWN).t)


def test_the_record_of_each_frame(empty_scene):
    b.cube(location=(9, 0, 0))
    sources.shape_keys()
    rs = RayScene()
    empty_scene.frame_set(2, subframe=0.5)
    hits, trace = rs.cast([ABOVE] * 3, DOWN, count=True), rs.trace(ABOVE, DOWN)
    first, record = rs.history
    assert (first.update.rebuilt, first.kept) == ([0, 1], 0)
    assert (record.frame, record.update.refit, record.kept, record.rays) == (2.5, [1], 1, 4)
    assert record.box_tests == hits.box_tests.sum() + trace.box_tests
    assert record.triangle_tests == 4 * trace.triangle_tests > 0
    assert record.seconds > 0


def test_at_frames_restores_the_frame_after_an_error(empty_scene):
    empty_scene.frame_set(7, subframe=0.25)
    with pytest.raises(ValueError, match="outside"), at_frames([-2.5, 1e9]) as frames:
        for frame in frames:
            assert empty_scene.frame_current_final == frame
    assert empty_scene.frame_current_final == 7.25


def test_at_frames_restores_a_camera_that_overrides_a_marker(empty_scene):
    marked = empty_scene.timeline_markers.new("Cut", frame=1).camera = b.camera()
    chosen = b.camera()
    with at_frames([2]) as frames:
        assert [empty_scene.camera for _ in frames] == [marked]
    assert empty_scene.camera == chosen


def test_at_frames_keeps_what_is_posed_but_not_keyed():
    cube, doomed = b.cube(), b.cube(location=(9, 9, 9))
    cube["my.size"] = 0.0
    cube.shape_key_add()
    key = cube.shape_key_add()
    posed = [(cube, "location", (0, 0, 3)), (cube, '["my.size"]', 7.0), (key, "value", 0.5)]
    for owner, name, _ in [*posed, (doomed, "location", None)]:
        owner.keyframe_insert(name, frame=1)
    bpy.context.view_layer.update()
    for owner, name, value in posed:
        setattr(owner, name, value)
    rs = RayScene()
    with at_frames([2, 3]) as frames:
        assert [height(rs) for _ in frames] == [1, 1]
        bpy.data.objects.remove(doomed)
    assert height(rs) == 4
    assert (cube.location.z, cube["my.size"], key.value) == (3, 7, 0.5)


def test_memory_stays_flat_over_a_thousand_frames(empty_scene, monkeypatch):
    monkeypatch.setattr(live, "HISTORY_LENGTH", 20)
    b.grid(cuts=8).modifiers.new("Wave", "WAVE")
    b.keyframes(b.scatter("Host", sources.POINTS), "location", {1: (0, 0, 0), 1000: (5, 0, 0)})
    rs = RayScene()
    sizes = []
    for frame in range(1, 1001):
        empty_scene.frame_set(frame)
        rs.cast(ABOVE, DOWN, count=True)
        if frame == 700:
            tracemalloc.start()
        if frame in (750, 1000):
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert len(rs.history) == 20
    assert sizes[1] - sizes[0] < 50_000
