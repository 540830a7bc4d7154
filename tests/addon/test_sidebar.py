"""The operators, from a script with no window."""

import math
import runpy
from pathlib import Path

import bpy
import numpy as np
import pytest

import raylens
from raylens.addon.ui import operators, session, settings
from raylens.addon.ui.audit import results
from raylens.addon.ui.display import RayLensDisplay
from support.blender import (
    DOWN,
    add,
    camera,
    collection,
    cube,
    grid,
    installed_handlers,
    instancer,
    keyframes,
    light,
    read_image,
    run_python,
    save,
    sphere,
)

ops = bpy.ops.raylens
TESTS = Path(__file__).parents[1]
SAVED = TESTS / "data" / "settings-v1.blend"


@pytest.fixture(autouse=True)
def enabled(empty_scene):
    raylens.register()
    yield
    raylens.unregister()
    assert not installed_handlers()


@pytest.fixture
def display():
    return bpy.context.window_manager.raylens


def rays():
    session.active.refresh()
    return session.active.rays


def test_nothing_runs_before_build_or_after_clear():
    cube()
    assert not installed_handlers()
    assert ops.build() == {"FINISHED"}
    assert installed_handlers()
    assert ops.clear() == {"FINISHED"}
    assert session.active is None and not installed_handlers()


def test_everything_has_a_tooltip():
    for group in (settings.RayLensSettings, RayLensDisplay):
        for prop in group.bl_rna.properties:
            if prop.identifier in group.__annotations__ and prop.type != "COLLECTION":
                assert prop.description
                assert all(item.description for item in getattr(prop, "enum_items", ()))
    assert all(operator.bl_description for operator in operators.CLASSES)


def test_panels_use_only_icons_arguments_and_properties_of_this_blender():
    script = (TESTS / "window" / "layouts.py").read_text(encoding="utf-8")
    result = run_python(script, cwd=TESTS)
    assert result.returncode == 0, result.stderr
    printed = result.stdout + result.stderr  # an unknown name raises nothing
    assert "not found" not in printed and "unknown operator" not in printed


def test_pick_builds_by_itself_and_measures_in_world_units():
    cube("Block")
    assert ops.pick(origin=(0.2, 0.1, 5), direction=(0, 0, -8)) == {"FINISHED"}
    report = session.active.rays.report
    assert (report.hit.object_name, report.hit.t, report.brute_force_tests) == ("Block", 4, 12)


@pytest.mark.parametrize(
    ("direction", "cause"), [((0, 0, 0), "zero"), ((math.nan, 0, 1), "finite")]
)
def test_a_bad_ray_is_refused_and_the_last_one_stays(direction, cause):
    cube()
    ops.pick(origin=(0, 0, 5), direction=DOWN)
    with pytest.raises(RuntimeError, match=cause):
        ops.pick(origin=(0, 0, 5), direction=direction)
    assert rays().report.hit.t == 4


def test_every_operator_runs_in_an_empty_scene():
    for run in (ops.build, ops.pick, ops.shadow, ops.heatmap, ops.compare, ops.clear):
        assert run() == {"FINISHED"}


def test_shadows_name_their_blocker_and_follow_the_lights(empty_scene, display):
    grid("Floor", size=5)
    cube("Block", (0, 0, 2))
    ops.pick(origin=(3, 0.1, 0.9), direction=(-3, 0, -0.9))
    ops.shadow()
    assert rays().light_problem == "The scene has no visible light"

    lamp = light(name="Lamp", location=(0, 0, 6))
    low = light(name="Low", location=(9, 0, 1))
    paths = {path.light.name: path for path in rays().report.shadows}
    assert [paths[name].verdict for name in ("Lamp", "Low")] == ["blocked by Block", "lit"]
    assert paths["Lamp"].blocked_at[2] == pytest.approx(1)

    empty_scene.raylens.light, display.shadow_row = lamp, 0
    assert rays().trace is rays().report.shadows[0].trace and len(rays().report.shadows) == 1
    lamp.location = low.location
    assert rays().report.shadows[0].state == "lit"
    empty_scene.collection.objects.unlink(lamp)
    assert "deleted" in rays().light_problem


def test_a_probe_follows_animation_and_the_policy(empty_scene):
    cube("Near")
    keyframes(cube("Far"), "location", {1: (9, 0, 0), 2: (5, 0, 0), 3: (5, 0, 1)})
    probe = add("Probe", scale=(3, 3, 3))
    keyframes(probe, "location", {1: (0, 0, 5), 2: (5, 0, 5)})
    empty_scene.raylens.source, empty_scene.raylens.probe = "PROBE", probe
    empty_scene.frame_set(1)
    ops.build()
    seen = []
    for frame, policy in ((1, "auto"), (2, "refit"), (3, "rebuild")):
        empty_scene.raylens.policy = policy
        empty_scene.frame_set(frame)
        hit = rays().report.hit
        seen.append((hit.object_name, hit.t, session.active.rs.history[-1].update.top_level))
    assert seen == [("Near", 4, "rebuilt"), ("Far", 4, "refit"), ("Far", 3, "rebuilt")]


def test_crossings_and_selecting_an_instancer(display):
    source = collection("Source", linked=False)
    cube("Inner", collection=source)
    placed = instancer("Placed", source, (0, 0, -4))
    cube("Top")
    display.crossings = True
    ops.pick(origin=(0.1, 0.2, 5), direction=DOWN)
    assert rays().report.crossings.object_name.tolist() == ["Top", "Top", "Inner", "Inner"]
    display.crossing_row = 2
    ops.select()
    assert bpy.context.selected_objects == [placed]


def test_stepping_stays_within_the_trace(display):
    sphere()
    ops.pick(origin=(0.1, 0.2, 5), direction=DOWN)
    count, places = rays().step_count, []
    for action in ("NEXT", "PREVIOUS", "NEXT", "LAST", "NEXT", "FIRST", "ALL"):
        ops.step(action=action)
        places.append(rays().step)
    assert places == [1, 1, 2, count, count, 1, 0]
    display.position = 50
    assert rays().step == round(count / 2)


def test_display_changes_trace_nothing_and_other_edits_keep_the_batches(display):
    block = cube()
    display.tree = "TOP"
    ops.pick(origin=(0, 0, 5), direction=DOWN)
    state = session.active
    report, painters = rays().report, (rays().painter, state.trees.painter)
    block.select_set(True)
    assert (rays().painter, state.trees.painter) == painters
    display.color_by = "DEPTH"
    assert rays().report is report and rays().painter is not painters[0]


def test_an_objects_tree_moves_with_it_without_being_drawn_again(display):
    ball = bpy.context.view_layer.objects.active = sphere()
    display.tree = "OBJECT"
    ops.build()
    trees = session.active.trees
    painter, ball.location = trees.painter, (3, 0, 0)
    session.active.refresh()
    assert painter is not None and trees.painter is painter and trees.matrix[0, 3] == 3


def test_heat_map_of_the_camera_and_its_worst_ray(empty_scene, tmp_path):
    sphere(subdivisions=3)
    camera()
    empty_scene.render.resolution_percentage = 10
    ops.heatmap()
    heat = session.active.heat.map
    assert heat.share == 1 and heat.counts.shape == (3, 54, 96)
    ops.worst_ray()
    assert rays().step_count == heat.values("TOTAL").max()
    ops.save_heatmap(filepath=str(tmp_path / "new" / "héat map"))
    assert read_image(tmp_path / "new" / "héat map.png").shape == (270, 480, 4)
    with pytest.raises(RuntimeError, match="Cannot write"):
        ops.save_heatmap(filepath=str(tmp_path / "new" / "héat map.png" / "x.png"))


def test_a_compared_builder_can_be_taken_into_use(empty_scene):
    sphere(subdivisions=3)
    empty_scene.raylens.builder = "sah"
    ops.compare()
    trials = {(t.builder, t.leaf_size): t for t in session.active.trees.comparison.trials}
    assert {builder for builder, _ in trials} == {"cluster", "sah", "midpoint"}
    assert trials["sah", 1].triangle_tests < trials["sah", 8].triangle_tests
    assert trials["sah", 1].box_tests > trials["sah", 8].box_tests
    ops.use_builder(builder="sah", leaf_size=8)
    assert session.active.rs.core.stats().mesh_level.sah_cost == trials["sah", 8].sah_cost
    assert (empty_scene.raylens.builder, empty_scene.raylens.leaf_size) == ("sah", 8)


def test_stopping_a_rebuild_keeps_the_old_trees():
    cube()
    ops.build()
    rs, steps = session.active.rs, session.prepare(bpy.context, built_with=("sah", 8))
    next(steps), next(steps)
    steps.close()
    assert session.active.rs is rs and rs.core.builder != "sah"


def test_inspecting_sets_nothing_in_the_scene(empty_scene):
    cube()
    light()
    empty_scene.render.resolution_percentage = 5
    for run in (ops.build, ops.pick, ops.shadow, ops.heatmap, ops.compare):
        run()
    # Blender counts a pointer as set once it has been read.
    names = settings.RayLensSettings.__annotations__.keys() - {"probe", "light"}
    assert not any(map(empty_scene.raylens.is_property_set, names))
    assert (len(bpy.data.objects), len(bpy.data.scenes), len(bpy.data.images)) == (2, 1, 0)


def test_another_scene_or_file_gets_its_own_session(tmp_path):
    cube()
    ops.pick(origin=(0, 0, 5), direction=DOWN)
    other = bpy.data.scenes.new("Other")
    with bpy.context.temp_override(scene=other, view_layer=other.view_layers[0]):
        ops.pick(origin=(0, 0, 5), direction=DOWN)
    assert session.active.rays.report.hit is None
    others = []
    bpy.app.handlers.load_pre.append(lambda *_: others.append("called"))
    bpy.ops.wm.open_mainfile(filepath=str(save(tmp_path / "a.blend")))
    assert others == ["called"]
    assert session.active is None and not installed_handlers()


def test_results_outlast_renaming_the_view_layer(empty_scene):
    cube()
    empty_scene.raylens_audit.rays = 256
    ops.pick(origin=(0, 0, 5), direction=DOWN)
    ops.audit()
    layer = bpy.context.view_layer
    layer.name = "Renamed"
    assert session.current(bpy.context) and results.current(bpy.context)
    assert rays().report.hit.t == 4
    with bpy.context.temp_override(view_layer=empty_scene.view_layers.new("Other")):
        assert not session.current(bpy.context) and not results.current(bpy.context)


def test_settings_saved_by_version_1_in_blender_4_2_open_whole():
    bpy.ops.wm.open_mainfile(filepath=str(SAVED))
    expected = {
        "source": "PROBE",
        "origin": (1, 2, 3),
        "direction": (0, 1, -1),
        "probe": bpy.data.objects["Probe"],
        "light": bpy.data.objects["Lamp"],
        "builder": "midpoint",
        "leaf_size": 7,
        "policy": "rebuild",
        "heat_area": "CAMERA",
        "heat_rays": "SHADOW",
        "heat_metric": "INSTANCES",
        "heat_auto_range": False,
        "heat_min": 5,
        "heat_max": 50,
        "heat_pixel_size": 9,
    }
    for name, value in expected.items():
        assert np.all(np.array(getattr(bpy.context.scene.raylens, name)) == value), name
    audit = bpy.context.scene.raylens_audit
    assert (audit.frames, audit.step, audit.rays) == ("RANGE", 3, 5000)
    ops.shadow()
    assert (rays().report.hit.object_name, rays().report.shadows[0].state) == ("Block", "lit")
    assert session.active.rs.core.leaf_size == 7


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    cube()
    light()
    bpy.context.scene.render.resolution_percentage = 10
    manual = (Path(__file__).parents[2] / "docs" / "panel.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    Path("example.py").write_text(manual.split("```python")[1].split("```")[0])
    runpy.run_path("example.py")
    assert read_image(tmp_path / "heatmap.png")[..., :3].std() > 0.01
