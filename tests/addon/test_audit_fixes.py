"""The audit's operators: each fix's gain, look and undo, and every reason to refuse."""

import gc
import json

import bmesh
import bpy
import numpy as np
import pytest

import raylens
from raylens.addon.fixes import apply_fix
from raylens.addon.fixes.faces import select_faces
from raylens.addon.ui.audit import results
from support import audit_scenes as scenes
from support import blender as b
from support import blender_cycles as cycles
from support.audit import by_rule

FIXED = ("duplicate-mesh", "coincident", "sparse-bounds", "rotated-bounds", "overlap")


@pytest.fixture(autouse=True)
def add_on(empty_scene):
    raylens.register()
    empty_scene.raylens_audit.rays = 2000
    yield
    raylens.unregister()


def audited(rule, **options):
    getattr(scenes, rule.replace("-", "_"))(**options)
    return audit()[rule]


def audit():
    assert bpy.ops.raylens.audit() == {"FINISHED"}
    return by_rule(results.latest.report)


def state():
    bpy.context.view_layer.update()
    return {
        obj.name: (
            obj.data and obj.data.name,
            np.array(obj.matrix_world).tobytes(),
            obj.hide_render,
            [(m.type, getattr(m, "render_levels", 0)) for m in obj.modifiers],
            obj.type == "MESH" and [vertex.co[:] for vertex in obj.data.vertices[:99]],
        )
        for obj in bpy.context.scene.objects
    }


def textured(coordinates):
    """Give every mesh smooth faces and a material that shows these coordinates."""
    material = b.material("Paint")
    nodes = material.node_tree.nodes
    color = nodes["Principled BSDF"].inputs["Base Color"]
    material.node_tree.links.new(nodes.new("ShaderNodeTexCoord").outputs[coordinates], color)
    for mesh in bpy.data.meshes:
        mesh.materials.append(material)
        mesh.shade_smooth()


def picture(folder):
    cycles.set_up(96, 54)
    bpy.data.lights["Light"].angle = 0
    return cycles.render_pass(folder, "Image")


@pytest.mark.parametrize(
    ("rule", "instanced"),
    [*((rule, True) for rule in FIXED), *((rule, False) for rule in FIXED[2:])],
)
def test_a_fix_gains_what_was_measured_keeps_the_look_and_undoes(rule, instanced, tmp_path):
    getattr(scenes, rule.replace("-", "_"))(**({} if instanced else {"instanced": False}))
    textured("UV" if rule in ("rotated-bounds", "overlap") else "Generated")
    if rule == "coincident":  # copies shadow each other, which is part of what the fix is for
        bpy.data.lights["Light"].use_shadow = False
    look, finding, before = picture(tmp_path), audit()[rule], state()
    bpy.ops.ed.undo_push()

    assert bpy.ops.raylens.audit_fix("EXEC_DEFAULT", True, rule=rule) == {"FINISHED"}
    shown = results.latest
    assert (rule not in by_rule(shown.report), shown.refusals[rule]) == (True, [])
    key = "bytes" if finding["gain_of"] == "memory" else "cost_per_ray"
    gain = 1 - shown.report["totals"][key] / shown.before[key]
    assert gain == pytest.approx(finding["gain"], abs=0.02)
    assert state() != before
    assert look.max() > 0.1
    assert (abs(picture(tmp_path) - look).max(axis=2) > 0.02).mean() < 0.004

    bpy.ops.ed.undo()
    assert state() == before
    assert results.latest.undone


@pytest.mark.parametrize("subdivided", [True, False])
def test_reducing_detail(subdivided, tmp_path):
    scenes.over_detailed(subdivided=subdivided)
    textured("Generated")
    bpy.data.objects["Pea"].scale *= 4
    look, before = picture(tmp_path), state()
    assert "over-detailed" in audit()
    bpy.ops.ed.undo_push()
    bpy.ops.raylens.audit_fix("EXEC_DEFAULT", True, rule="over-detailed")
    assert results.latest.report["totals"]["triangles"] < results.latest.before["triangles"] / 15
    modifiers = [modifier.type for modifier in bpy.data.objects["Pea"].modifiers]
    assert modifiers == ["SUBSURF" if subdivided else "DECIMATE"]
    assert abs(picture(tmp_path) - look).mean() < 1e-3
    bpy.ops.ed.undo()
    assert state() == before


def test_only_meshes_that_match_are_linked():
    audited("duplicate-mesh", subdivisions=3)
    meshes = [bpy.data.objects[f"Rock.00{number}"].data for number in range(1, 9)]
    meshes[0].materials.append(b.material("Moss"))
    meshes[1].attributes["UVMap"].data[0].vector = (7, 7)
    meshes[2].attributes.new("wet", "FLOAT", "POINT")
    meshes[3].shade_smooth()
    bpy.data.objects["Rock.005"].vertex_groups.new().add([0], 1, "ADD")
    meshes[5].vertices[0].select = True
    bpy.ops.raylens.audit_fix(rule="duplicate-mesh")
    assert [obj.name for obj in bpy.data.objects if obj.data == bpy.data.objects["Rock"].data] == [
        "Rock",
        *(f"Rock.00{number}" for number in (6, 7, 8)),
    ]


@pytest.mark.parametrize("setting", ["exclude", "holdout", "indirect_only"])
def test_a_copy_that_another_view_layer_treats_differently_stays(setting, empty_scene):
    first = audited("coincident")["cases"][0]["objects"][0]
    b.set_apart(bpy.data.objects[first])
    setattr(empty_scene.view_layers.new("Back").layer_collection.children["Apart"], setting, True)
    before = state()
    assert "in a view layer" in apply_fix(audit()["coincident"]).refusals[0]
    assert state() == before


def linked(obj, folder):
    bpy.data.libraries.write(str(folder / "set.blend"), {obj.data})
    with bpy.data.libraries.load(str(folder / "set.blend"), link=True) as (found, wanted):
        wanted.meshes = found.meshes
    obj.data.user_remap(wanted.meshes[0])


def noise(obj, _):
    material = b.material("Marble")
    nodes = material.node_tree.nodes
    color = nodes["Principled BSDF"].inputs["Base Color"]
    material.node_tree.links.new(nodes.new("ShaderNodeTexNoise").outputs[0], color)
    obj.data.materials.append(material)


HARMS = {
    "linked from a library": linked,
    "is rigged": lambda obj, _: obj.modifiers.new("Rig", "ARMATURE"),
    "has shape keys": lambda obj, _: obj.shape_key_add(),
    "is animated": lambda obj, _: obj.keyframe_insert("location"),
    "has constraints": lambda obj, _: obj.constraints.new("LIMIT_SCALE"),
    "has modifiers": lambda obj, _: obj.modifiers.new("Bevel", "BEVEL"),
    "is used by Child": lambda obj, _: b.add("Child", parent=obj),
    "another scene": lambda obj, _: bpy.data.scenes.new("B").collection.objects.link(obj),
    "shares its mesh": lambda obj, _: b.add("Spare", obj.data, hide_render=True),
    "uneven scale": lambda obj, _: setattr(obj, "scale", (1, 2, 1)),
    "Marble has a Noise Texture": noise,
    "renamed or deleted": lambda obj, _: setattr(obj, "name", "Other"),
    "differs from": lambda obj, _: setattr(obj, "visible_shadow", False),
    "not wholly a copy": lambda obj, _: setattr(obj, "location", (0, 0, 1)),
    "does not look the same": lambda obj, _: setattr(obj, "is_holdout", True),
}
REFUSALS = [
    *(("rotated-bounds", reason) for reason in list(HARMS)[:12]),
    *(("sparse-bounds", r) for r in ("linked from a library", "is animated", "shares its mesh")),
    *(("overlap", r) for r in ("is rigged", "is animated", "differs from", "is used by Child")),
    *(("coincident", r) for r in ("is animated", "not wholly a copy", "does not look the same")),
    *(("over-detailed", r) for r in ("is rigged", "has shape keys", "is used by Child")),
]


@pytest.mark.parametrize(("rule", "reason"), REFUSALS)
def test_a_fix_refuses_with_the_reason_and_changes_nothing(rule, reason, tmp_path, empty_scene):
    empty_scene.raylens_audit.rays = 500
    HARMS[reason](bpy.data.objects[audited(rule)["objects"][-1]], tmp_path)
    before = state()
    with pytest.raises(RuntimeError, match=reason):
        bpy.ops.raylens.audit_fix(rule=rule)
    assert state() == before
    assert reason in results.latest.refusals[rule][0]


def test_selecting_a_finding():
    audited("coincident")
    b.cube("Bystander").select_set(True)
    bpy.ops.raylens.audit_select(rule="coincident")
    assert {obj.name[:6] for obj in bpy.context.selected_objects} == {"Statue"}
    assert len(bpy.context.selected_objects) == 3


@pytest.mark.parametrize(("rule", "faces"), [("degenerate", 1), ("slivers", 800)])
def test_selecting_the_faces(rule, faces):
    audited(rule)
    bpy.ops.raylens.audit_select(rule=rule, faces=True)
    mesh = bmesh.from_edit_mesh(bpy.context.edit_object.data)
    assert faces <= sum(face.select for face in mesh.faces) < len(mesh.faces)
    assert bpy.context.id_data is None  # or it would dangle once another file is open


def test_saving_from_the_operator(tmp_path):
    scenes.coincident()
    bpy.ops.raylens.audit_save(filepath=str(tmp_path / "new" / "Report.JSON"))
    scene = json.loads((tmp_path / "new" / "Report.JSON").read_text())["scenes"][0]
    assert (scene["findings"][0]["rule"], len(scene["pictures"]["images"])) == ("coincident", 4)
    with pytest.raises(RuntimeError, match="must end in"):
        bpy.ops.raylens.audit(filepath=str(tmp_path / "scene.blend"))


@pytest.mark.parametrize("forget", ["clear", "load"])
def test_results_and_their_handlers_go_together(forget):
    gc.collect()  # an earlier test's RayScene would keep handlers too
    handlers = len(bpy.app.handlers.undo_post)
    audited("unreached")
    bpy.ops.raylens.clear() if forget == "clear" else bpy.ops.wm.read_homefile(use_empty=True)
    assert (results.latest, len(bpy.app.handlers.undo_post)) == (None, handlers)
    with pytest.raises(RuntimeError, match="Run an audit first"):
        bpy.ops.raylens.audit_fix(rule="overlap")


def test_the_faces_of_an_overridden_mesh_are_refused(tmp_path):
    b.add("Line", b.mesh_of([(0, 0, 0), (1, 0, 0), (2, 0, 0)], [(0, 1, 2)]))
    with bpy.data.libraries.load(str(b.save(tmp_path / "set.blend")), link=True) as (_, wanted):
        wanted.meshes = ["Mesh"]
    obj = b.add("Overridden", wanted.meshes[0].override_create())
    obj.select_set(True)
    with pytest.raises(ValueError, match="it is linked"):
        select_faces([obj], "degenerate")
