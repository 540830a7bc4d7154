"""Each rule in Blender: a scene that triggers it, and a near miss that does not."""

import bpy
import numpy as np
import pytest

from raylens.addon.audit import audit, measure_in_steps
from raylens.core.audit import RULES, make_settings
from support import audit_scenes as scenes
from support import blender as b
from support.audit import by_rule

CULPRITS = {
    "duplicate-mesh": "Rock.008",
    "coincident": "Statue.002",
    "sparse-bounds": "Pebbles 7",
    "rotated-bounds": "Pipe",
    "overlap": "Bush.026",
    "slivers": "Disc",
    "over-detailed": "Pea",
    "unreached": "Coin",
    "enclosing": "Dome",
    "degenerate": "Sheet",
    "refit-decay": "Debris",
    "topology-churn": "Sheet",
    "needless-update": "Boulder",
    "tree-health": "Tiles",
}
OF_MOTION = ("refit-decay", "topology-churn", "needless-update")


def audited(**options):
    return audit(**{"rays": 3000, "heat_maps": False, **options})["scenes"][0]


def finding_for(rule, **options):
    getattr(scenes, rule.replace("-", "_"))(**options)
    return by_rule(audited(frames=range(1, 5) if rule in OF_MOTION else None)).get(rule)


@pytest.mark.parametrize("rule", RULES)
def test_the_rule_is_triggered(rule):
    finding = finding_for(rule)
    assert CULPRITS[rule] in finding["objects"]
    assert finding["value"] >= finding["threshold"]
    assert finding.get("gain", 0) > 0 if RULES[rule].tried else "gain" not in finding


@pytest.mark.parametrize("rule", RULES)
def test_a_near_miss_is_not(rule):
    assert finding_for(rule, near_miss=True) is None


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO", "PANO"])
def test_a_speck_in_plain_view_is_not_unreached(kind):
    b.camera(type=kind, panorama_type="EQUIRECTANGULAR", shift_x=0.05)
    b.sphere("Speck", (0.5, 1, 0.7), radius=0.002)
    b.sphere("Beyond", (-700, 700, -500))
    assert by_rule(audited())["unreached"]["objects"] == ["Beyond"]


def test_a_clean_scene_has_no_finding():
    scenes.clean()
    assert audited()["findings"] == []


def test_a_gain_that_cycles_gets_by_itself_is_less_grave():
    instanced = finding_for("overlap")
    bpy.ops.wm.read_homefile(use_empty=True)
    single = finding_for("overlap", instanced=False)
    assert (instanced["severity"], single["severity"]) == ("error", "warning")
    assert ("Cycles" in instanced["advice"], "Cycles" in single["advice"]) == (False, True)


def test_one_frame_clears_an_object_that_is_small_or_hidden_in_the_others():
    scenes.over_detailed()
    b.keyframes(bpy.data.objects["Pea"], "scale", {1: (1, 1, 1), 2: (20, 20, 20)})
    b.keyframes(b.cube("Mole"), "location", {1: (0, 0, -9), 2: (4, -4, 0)})
    assert set(by_rule(audited(frames=[1]))) == {"over-detailed", "unreached"}
    assert audited(frames=[1, 2])["findings"] == []


def test_instances_are_rolled_up_and_their_source_is_named_for_editing():
    scenes.stage()
    parts = b.collection("Parts", linked=False)
    b.add("Pipe", b.primitive("cube", matrix=scenes.DIAGONAL @ scenes.LONG), collection=parts)
    b.instancer("Rack", parts)
    b.scatter("Gravel", np.indices((5, 5, 1)).reshape(3, -1).T * 2 - (4, 4, 4))
    scene = audited()
    assert {row["name"]: row["instances"] for row in scene["objects"]} == {"Rack": 1, "Gravel": 25}
    assert by_rule(scene)["rotated-bounds"]["objects"] == ["Pipe"]


def test_render_geometry_is_the_default():
    b.cube("Proxy", hide_render=True)
    b.cube("Hero").modifiers.new("Subdivision", "SUBSURF").render_levels = 3
    scene = audited()
    assert [(row["name"], row["triangles"]) for row in scene["objects"]] == [("Hero", 768)]
    assert (scene["frames"][0]["stand_in_views"], scene["frames"][0]["stand_in_light"]) == (1, 1)
    assert audited(mode="viewport")["totals"]["triangles"] == 12 + 48


def test_stand_in_views_look_past_a_huge_ground():
    b.grid("Ground", size=5000)
    b.sphere("Statue", (0, 0, 1))
    pixels = {row["name"]: row["pixels"] for row in audited()["objects"]}
    assert pixels["Statue"] > 0.03 * 1920 * 1080


def test_an_unsupported_camera_is_noted_and_a_named_one_refused():
    b.cube()
    b.camera(type="PANO", panorama_type="FISHEYE_EQUISOLID")
    assert "FISHEYE" in audited()["notes"][0]
    with pytest.raises(ValueError, match="FISHEYE"):
        audited(camera="Camera")


def test_an_empty_scene():
    scene = audited(heat_maps=True, frames=[1, 2])
    assert (scene["objects"], scene["findings"], scene["totals"]["cost_per_ray"]) == ([], [], 0)


def test_a_linked_namesake_is_told_apart(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "set.blend"), {b.cube("Rock")})
    bpy.data.objects["Rock"].location.x = 5
    with bpy.data.libraries.load(str(tmp_path / "set.blend"), link=True) as (_, wanted):
        wanted.objects = ["Rock"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    assert {row["name"] for row in audited()["objects"]} == {"Rock", "Rock [set.blend]"}


def test_tree_work_is_reported_for_each_frame():
    scenes.refit_decay()
    b.keyframes(b.cube(), "location", {3: (0, 0, 0), 4: (1, 0, 0)})
    work = [row["tree_work"] for row in audited(frames=[1, 2, 4, 6])["frames"]]
    assert [each and tuple(each.values()) for each in work] == [
        None,
        (0, 3200, 0),
        (1, 3200, 0),
        (0, 0, 0),
    ]


def test_stopping_at_any_step_leaves_the_scene_as_it_was(empty_scene):
    scenes.coincident()
    empty_scene.frame_set(7, subframe=0.5)

    def state():
        blocks = [len(each) for each in (bpy.data.objects, bpy.data.images, bpy.data.cameras)]
        handlers = len(bpy.app.handlers.depsgraph_update_post)
        return blocks, handlers, empty_scene.frame_current_final, empty_scene.render.engine

    before = state()
    for stop in (1, 2, 9, 30, 999):
        steps = measure_in_steps(None, None, make_settings(rays=100), [2, 3])
        shares = [share for share, _ in zip(steps, range(stop), strict=False)]
        steps.close()
        assert shares == sorted(shares)
        assert state() == before


@pytest.mark.parametrize("frames", [[], [1.5], [2**21], range(10**9)])
def test_bad_frames(frames):
    with pytest.raises(ValueError, match="frames must"):
        audited(frames=frames)


def test_real_scenes_give_no_warning(real_scenes):
    for path in sorted(real_scenes.glob("*.blend")):
        if bpy.app.version >= (5, 1) or path.stem != "gn_pointcloud":
            bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
            assert {finding["severity"] for finding in audited()["findings"]} <= {"info"}, path
