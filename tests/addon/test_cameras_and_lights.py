"""Cameras and shadows, beyond what is compared with Cycles."""

import bpy
import numpy as np
import pytest

from raylens.addon import RayScene, at_frames
from raylens.addon.scene import ray_scene
from raylens.core.sampling import Emitter
from support import blender as b
from support.blender import DOWN


def test_camera_rays_start_at_the_top_left(empty_scene):
    b.assign(empty_scene.render, resolution_x=8, resolution_y=4, resolution_percentage=50)
    b.camera((0, 0, 5), type="ORTHO", ortho_scale=4).rotation_euler = (0, 0, 0)
    rs = RayScene()
    origins, directions = rs.camera_rays()
    np.testing.assert_allclose(
        origins[[0, 1, -1]], [(-1.5, 0.5, 5), (-0.5, 0.5, 5), (1.5, -0.5, 5)]
    )
    np.testing.assert_array_equal(directions, [DOWN] * 8)
    assert len(rs.camera_rays("Camera", width=10)[0]) == 50
    assert len(rs.camera_rays(height=3)[0]) == 18


def test_a_disabled_camera_is_where_it_was_put():
    spare = b.assign(b.camera((1, 2, 3)), hide_viewport=True, parent=b.add("Rig", None, (0, 0, 1)))
    b.camera()
    np.testing.assert_allclose(RayScene().camera_rays(spare, 1, 1)[0], [(1, 2, 4)])


def test_a_disabled_camera_follows_a_parents_pose_that_has_no_keyframe_yet():
    rig = b.add("Rig")
    spare = b.assign(b.camera((1, 2, 3)), hide_viewport=True, parent=rig)
    b.camera()
    b.keyframes(rig, "location", {1: (0, 0, 0)})
    bpy.context.view_layer.update()
    rig.location.z = 2
    np.testing.assert_allclose(RayScene().camera_rays(spare, 1, 1)[0], [(1, 2, 5)])


@pytest.mark.parametrize("mode", ["viewport", "render"])
@pytest.mark.parametrize("leave_out", ["hide_viewport", "exclude"])
def test_disabled_cameras_and_lights_move_as_enabled_ones_do(mode, leave_out, empty_scene):
    target, spare, lamp = b.cube(), b.camera(), b.light()
    b.camera()
    b.keyframes(target, "location", {1: (0, 0, 0), 9: (0, 3, 0)})
    b.keyframes(spare.data, "lens", {1: 50, 9: 20})
    b.keyframes(lamp, "location", {1: (0, 0, 5), 9: (2, 0, 5)})
    spare.constraints.new("TRACK_TO").target = target
    empty_scene.render.frame_map_new = 200

    def look():
        with RayScene(mode=mode) as rs, at_frames([6, 13]) as frames:
            return [
                np.append(rs.camera_rays(spare, 2, 2), rs.light(lamp).emitter.matrix)
                for _ in frames
            ]

    enabled = look()
    apart = b.set_apart(spare, lamp)
    setattr(apart if leave_out == "exclude" else apart.collection, leave_out, True)
    np.testing.assert_allclose(look(), enabled, atol=1e-6)
    assert not np.allclose(*enabled)


def test_placing_a_disabled_camera_leaves_no_trace(walks):
    rig, calls = b.cube(), []
    spare = b.assign(b.camera(), hide_viewport=True, parent=rig)
    spare.constraints.new("TRACK_TO").target = rig  # so Blender has to evaluate it
    b.camera()
    b.keyframes(rig, "location", {1: (0, 0, 0)})
    bpy.context.view_layer.update()
    rig.location.z = 2
    rs, blocks = RayScene(), set(bpy.data.user_map())
    bpy.app.handlers.depsgraph_update_post.append(lambda *_: calls.append(1))
    rs.view(spare)
    assert rs.cast((0, 0, 5), DOWN).t[0] == 2
    assert (rig.location.z, set(bpy.data.user_map()), calls, walks) == (2, blocks, [], [1])
    bpy.app.handlers.depsgraph_update_post.pop()


def test_changes_to_a_view_layers_overrides_are_followed():
    cube, lamp, layer = b.cube(), b.light(), bpy.context.view_layer
    b.camera()
    b.grid("Floor", (0, 0, -2)).data.materials.append(clear := b.material("Clear", Alpha=0))
    cube.data.materials.append(b.material("Paint"))
    apart, rs = b.set_apart(cube), RayScene()
    floor = rs.cast((0, 0, -1.5), DOWN)
    for owner, name, value, seen, lit in (
        (apart, "indirect_only", True, False, False),
        (apart, "holdout", True, True, False),
        (apart, "holdout", False, False, False),
        (cube, "is_holdout", True, True, False),
        (layer, "material_override", clear, True, True),
        (layer, "material_override", None, True, False),
    ):
        setattr(owner, name, value)
        assert (rs.cast_camera(None, 1, 1).object_name[0] == "Cube") == seen, name
        assert rs.shadows(floor, lamp).lit[0] == lit, name
        assert rs.cast((0, 0, 3), DOWN).material_name[0] == "Paint"


def test_bad_cameras_and_lights():
    cube = b.cube()
    rs = RayScene()
    with pytest.raises(ValueError, match="has no camera"):
        rs.camera_rays()
    b.camera(type="PANO", panorama_type="FISHEYE_EQUISOLID")
    hits = rs.cast((0, 0, 5), DOWN)
    for call, message in (
        (rs.camera_rays, "FISHEYE_EQUISOLID"),
        (lambda: rs.camera_rays("Nope"), "no camera named 'Nope'.*'Camera'"),
        (lambda: rs.camera_rays(cube), "'Cube' is not a camera"),
        (lambda: rs.camera_rays(None, 0, 5), "at least 1"),
        (lambda: rs.camera_rays(None, 10**6, 10**6), "past the limit"),
        (lambda: rs.shadows(hits, "Nope"), "no light named"),
        (lambda: rs.shadows(hits, None), "light must be"),
        (lambda: rs.shadows(hits, b.light(), samples=0), "samples"),
    ):
        with pytest.raises(ValueError, match=message):
            call()


def test_the_framing_view_holds_everything():
    b.cube(location=(100, 0, 0), scale=(9, 1, 3))
    rs = RayScene()
    seen = rs.cast_camera(rs.framing_view(40, 60)).hit.reshape(60, 40)
    assert seen.sum() == seen[1:-1, 1:-1].sum() > 200


def test_each_state_and_the_blockers_name():
    b.grid("Floor", size=20)
    b.cube("Roof", (0, 0, 3), size=1)
    b.cube("Attic", (0, 0, 4.5), size=0.1)
    light = b.light("SPOT", (0, 0, 6), spot_size=1.5)
    origins = [(0, 0, 1), (3, 0, 1), (15, 0, 1), (3, 0, -1), (30, 0, 1)]
    rs = RayScene()
    shadows = rs.shadows(rs.cast(origins, [DOWN, DOWN, DOWN, (0, 0, 1), DOWN]), light)
    assert list(shadows.state) == ["blocked", "lit", "out_of_reach", "facing_away", "miss"]
    assert list(shadows.lit) == [0, 1, 0, 0, 0]
    assert list(shadows.blocker) == [1, -1, -1, -1, -1]
    assert list(shadows.blocker_name) == ["Roof", "", "", "", ""]


def shader(kind, wrap=None):
    """A material of one shader node, which `wrap` may put behind other nodes."""
    material = b.material(kind)
    tree = material.node_tree
    output = tree.nodes.new(f"ShaderNodeBsdf{kind}").outputs[0]
    tree.links.new(wrap(tree, output) if wrap else output, tree.nodes["Material Output"].inputs[0])
    return material


def mixed(factor):
    def wrap(tree, output):
        mix = tree.nodes.new("ShaderNodeMixShader")
        tree.links.new(tree.nodes["Principled BSDF"].outputs[0], mix.inputs[1])
        tree.links.new(output, mix.inputs[2])
        if isinstance(factor, str):
            tree.links.new(tree.nodes.new("ShaderNodeLightPath").outputs[factor], mix.inputs[0])
        else:
            mix.inputs[0].default_value = factor
        return mix.outputs[0]

    return wrap


def through_a_group(tree, output):
    group = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    for side in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Shader", in_out=side, socket_type="NodeSocketShader")
    start, bend, end = (
        group.nodes.new(f"Node{k}") for k in ("GroupInput", "Reroute", "GroupOutput")
    )
    group.links.new(start.outputs[0], bend.inputs[0])
    group.links.new(bend.outputs[0], end.inputs[0])
    node = b.assign(tree.nodes.new("ShaderNodeGroup"), node_tree=group)
    tree.links.new(output, node.inputs[0])
    return node.outputs[0]


def textured_alpha():
    material = b.material("Leaf")
    tree = material.node_tree
    texture = tree.nodes.new("ShaderNodeTexImage")
    tree.links.new(texture.outputs["Alpha"], tree.nodes["Principled BSDF"].inputs["Alpha"])
    return material


MATERIALS = {
    "plain": (lambda: b.material("Plain"), "opaque"),
    "alpha 0": (lambda: b.material("Clear", Alpha=0), "clear"),
    "alpha 0.5": (lambda: b.material("Veil", Alpha=0.5), "may pass"),
    "textured alpha": (textured_alpha, "may pass"),
    "transmission": (lambda: b.material("Water", **{"Transmission Weight": 1}), "may pass"),
    "glass": (lambda: shader("Glass"), "may pass"),
    "transparent": (lambda: shader("Transparent"), "clear"),
    "in a group": (lambda: shader("Transparent", through_a_group), "clear"),
    "mixed out": (lambda: shader("Transparent", mixed(0)), "opaque"),
    "mixed in": (lambda: shader("Transparent", mixed(0.5)), "may pass"),
    "clear to shadows": (lambda: shader("Transparent", mixed("Is Shadow Ray")), "clear"),
    "clear to the camera": (lambda: shader("Transparent", mixed("Is Camera Ray")), "opaque"),
}


def shade_under(rs, light, x=0):
    shadows = rs.shadows(rs.cast((x, 0.1, 0.5), DOWN), light)
    if shadows.lit[0]:
        return "clear", shadows.blocker_name[0]
    return "may pass" if shadows.may_pass[0] else "opaque", shadows.blocker_name[0]


@pytest.mark.parametrize("name", MATERIALS)
def test_materials_that_pass_light(name):
    make, expected = MATERIALS[name]
    b.grid("Floor")
    b.grid("Pane", (0, 0, 1)).data.materials.append(make())
    light = b.light()
    rs = RayScene()
    assert shade_under(rs, light) == (expected, "" if expected == "clear" else "Pane")
    b.grid("Roof", (0, 0, 2))
    assert shade_under(rs, light)[0] == "opaque"


def test_one_mesh_with_clear_and_solid_faces_follows_material_edits():
    b.grid("Floor", size=3)
    mesh = b.grid("Pane", (0, 0, 1), size=3, cuts=2).data
    mesh.materials.append(b.material("Solid"))
    mesh.materials.append(b.material("Clear", Alpha=0))
    mesh.polygons.foreach_set("material_index", [face.center.x > 0 for face in mesh.polygons])
    rs, sun = RayScene(), Emitter.sun((0, 0, 1))
    assert [shade_under(rs, sun, x)[0] for x in (-1, 1)] == ["opaque", "clear"]
    alpha = mesh.materials[1].node_tree.nodes["Principled BSDF"].inputs["Alpha"]
    alpha.default_value = 1
    assert shade_under(rs, sun, 1)[0] == "opaque"
    b.keyframes(alpha, "default_value", {1: 1, 2: 0})
    rs.sync()
    bpy.context.scene.frame_set(2)
    assert shade_under(rs, sun, 1)[0] == "clear"


def test_an_edit_inside_a_materials_node_group_is_followed():
    b.grid("Floor")
    b.grid("Pane", (0, 0, 1)).data.materials.append(shader("Transparent", through_a_group))
    rs, light = RayScene(), b.light()
    assert shade_under(rs, light)[0] == "clear"
    bpy.data.node_groups["Group"].links.clear()
    assert shade_under(rs, light)[0] == "opaque"


def test_changes_to_a_light_and_its_linking_are_followed():
    b.grid("Floor")
    roof, light = b.grid("Roof", (0, 0, 2)), b.light()
    rs = RayScene()
    linked = light.light_linking.blocker_collection = b.collection("Linked", linked=False)
    linked.objects.link(roof)
    assert shade_under(rs, light)[0] == "opaque"
    linked.collection_objects[0].light_linking.link_state = "EXCLUDE"
    assert shade_under(rs, light)[0] == "clear"
    light.light_linking.blocker_collection = None
    assert shade_under(rs, light)[0] == "opaque"
    light.data.use_shadow = False
    assert shade_under(rs, light)[0] == "clear"


def test_more_sets_of_blockers_than_a_mask_has_bits():
    b.grid("Floor")
    roofs = [b.grid(f"Roof {i}", (0, 0, 1 + i / 50)) for i in range(70)]
    lights = [b.light() for _ in roofs]
    for roof, light in zip(roofs, lights, strict=True):
        light.light_linking.blocker_collection = b.collection("Linked", linked=False)
        light.light_linking.blocker_collection.objects.link(roof)
    rs = RayScene()
    assert [shade_under(rs, light)[1] for light in lights * 2] == [roof.name for roof in roofs * 2]


def test_instanced_and_hidden_lights():
    b.grid("Floor")
    lamp, fixture = b.light(), b.collection("Fixture")
    fixture.objects.link(lamp)
    b.instancer("Below", fixture, (0, 0, -9))
    hidden = b.assign(b.light(name="Hidden", location=(0, 0, -1)), hide_viewport=True)
    rs = RayScene(include="Floor")
    hits = rs.cast((0, 0, 1), DOWN)
    states = [rs.shadows(hits, light).state[0] for light in (*rs.lights, lamp, hidden)]
    assert states == ["lit", "facing_away", "lit", "facing_away"]


def test_a_ceiling_does_not_block_the_lamp_that_lies_in_it():
    b.cube("Room", size=6)
    rs = RayScene()
    hits = rs.cast((0.3, 0.1, 0), np.random.default_rng(0).normal(size=(200, 3)))
    lamp = b.light("AREA", (0, 0, 3), size=1)
    assert (rs.shadows(hits, lamp, samples=4).blocker == -1).all()


def test_soft_shadows_are_seeded_and_are_the_rays_of_shadow_rays(monkeypatch):
    b.grid("Floor", size=5)
    b.sphere(location=(0, 0, 2))
    light = b.light("AREA", size=3)
    rs = RayScene()
    hits = rs.cast([(x, 0, 0.5) for x in np.linspace(0, 4, 30)], DOWN)
    shadows = rs.shadows(hits, light, 16, count=True)
    assert not np.array_equal(shadows.lit, rs.shadows(hits, light, 16, seed=1).lit)
    monkeypatch.setattr(ray_scene, "_SHADOW_RAYS_A_BATCH", 100)
    np.testing.assert_array_equal(shadows.lit, rs.shadows(hits, light, 16).lit)

    batch = rs.shadow_rays(hits, light, 16)
    again = rs.cast(*batch.rays, mask=batch.mask, any_hit=True, count=True)
    np.testing.assert_array_equal(np.bincount(batch.row, ~again.hit) / 16, shadows.lit)
    np.testing.assert_array_equal(np.bincount(batch.row, again.box_tests), shadows.box_tests)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
@pytest.mark.parametrize("offset", [0, 1e3])
def test_no_light_leaks_into_a_closed_room(scale, offset):
    centre = np.array([1, -0.3, 0.7]) * offset * scale
    b.cube("Room", centre, scale=(scale, 2 * scale, -scale), rotation_euler=(0.3, 0.2, 0.1))
    rs = RayScene()
    corners = np.random.default_rng(0).uniform(-3, 3, (500, 3)).clip(-1, 1)  # many on edges
    matrix = rs.core.transforms[0]
    hits = rs.cast(matrix[:3, 3], corners @ matrix[:3, :3].T)
    outside = b.light("POINT", centre + 5 * scale)
    assert hits.hit.all()
    assert not rs.shadows(hits, outside).lit.any()
    assert rs.shadows(hits, b.light("POINT", centre, centre + 1)).lit.all()
