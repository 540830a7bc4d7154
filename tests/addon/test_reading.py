"""What RayScene reads, what it leaves out, and what it says of a hit."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from raylens.addon import CAMERA, RayScene
from raylens.addon.scene.read import depsgraph, meshes
from support import blender as b
from support.blender import DOWN
from support.blender_compare import compare_with_blender
from support.blender_sources import POINTS, SOURCES, background_scene


def names(rs):
    return sorted(rs.snapshot.object_names(np.arange(len(rs.core.mesh_index))))


def reasons(rs):
    return dict(rs.skipped)


@pytest.mark.parametrize("source", SOURCES)
def test_agrees_with_blenders_ray_cast(source):
    if bpy.app.version < (4, 5) and source.__name__ in ("curve", "surface"):
        pytest.skip("this Blender's ray cast misses them; they are compared with Cycles")
    source()
    with RayScene() as rs:
        hits, disagreements = compare_with_blender(rs, 300)
        assert hits > 20
        assert not disagreements
        assert not rs.skipped


@pytest.mark.parametrize(
    "source", [s for s in SOURCES if s.__name__ in ("curve", "text", "surface", "metaballs")]
)
def test_objects_that_become_meshes_are_read_once(source):
    source()
    rs = RayScene()
    assert [part.instancer for part in rs.snapshot.parts] == [None]


def test_a_background_scene_is_read():
    background_scene()
    assert RayScene().cast((0, 0, 5), DOWN).object_name[0] == "Cube"


def test_an_empty_scene_misses():
    rs = RayScene()
    hits = rs.cast((0, 0, 5), DOWN)
    assert (hits.face[0], hits.object_name[0], hits.material_name[0]) == (-1, "", "")
    assert hits.source(0) is None
    assert rs.trace((0, 0, 5), DOWN).hit is None
    assert rs.ray_cast((0, 0, 5), DOWN) == (False, Vector(), Vector(), -1, None, Matrix())
    assert rs.shadows(hits, b.light()).state[0] == "miss"
    assert rs.cast(np.empty((0, 3)), DOWN).object_name.shape == (0,)


def test_equal_meshes_share_a_tree_and_keep_their_own_materials():
    for x, name in enumerate(("Red", "Blue")):
        obj = b.cube(name, (3 * x, 0, 0))
        obj.modifiers.new("Bevel", "BEVEL")
        obj.data.materials.append(b.material("Unused"))
        obj.data.materials.append(b.material(name))
        obj.data.polygons.foreach_set("material_index", [1] * 6)
    rs = RayScene()
    assert len(rs.core.meshes) == 1
    assert rs.snapshot.mesh_names == ["Red"]
    assert list(rs.cast([(0, 0, 5), (3, 0, 5)], DOWN).material_name) == ["Red", "Blue"]


def test_materials_resolve_through_the_objects_slots():
    first = b.cube("First")
    first.data.materials.append(None)
    first.data.polygons.foreach_set("material_index", [7] * 6)
    second = b.add("Second", first.data, (3, 0, 0))
    b.assign(second.material_slots[0], link="OBJECT", material=b.material("Own"))
    rs = RayScene()
    assert list(rs.cast([(0, 0, 5), (3, 0, 5)], DOWN).material_name) == ["", "Own"]
    assert rs.trace((3, 0, 5), DOWN).hit.material_name == "Own"


@pytest.mark.parametrize("editing", [False, True])
def test_uv_and_smooth_normal(editing):
    b.grid(location=(0, 0, 0))
    b.add("Bare", b.mesh_of([(4, -1, 0), (6, -1, 0), (5, 1, 0)], [(0, 1, 2)]))
    ball = b.sphere(location=(10, 0, 0), subdivisions=4, scale=(-2, 1, 1))
    ball.data.shade_smooth()
    if editing:
        b.enter_edit_mode(bpy.data.objects["Grid"])
    origins = [(0.5, -0.5, 5), (5, 0, 5), (11, 0, 5), (20, 0, 5)]
    hits = RayScene(shading=True).cast(origins, DOWN)
    np.testing.assert_allclose(hits.uv[[0, 1, 3]], [(0.75, 0.25), [np.nan] * 2, [np.nan] * 2])
    gradient = Vector((1 / 4, 0, 0.75**0.5)).normalized()
    np.testing.assert_allclose(hits.smooth_normal[[0, 2]], [(0, 0, 1), gradient], atol=5e-3)
    with pytest.raises(ValueError, match="shading=True"):
        _ = RayScene().cast(origins, DOWN).uv


def test_uv_of_a_geometry_nodes_grid():
    nodes = b.Nodes(b.add("Host", b.mesh_of([])))
    grid = nodes("MeshGrid")
    store = nodes("StoreNamedAttribute", Geometry=grid, Name="UVMap")
    b.assign(store.node, data_type="FLOAT2", domain="CORNER")
    nodes.tree.links.new(grid.node.outputs["UV Map"], store.node.inputs["Value"])
    nodes.output(store)
    np.testing.assert_allclose(RayScene(shading=True).cast((0.25, 0, 1), DOWN).uv, [(0.75, 0.5)])


def test_live_edits_in_edit_mode():
    obj = b.cube()
    b.enter_edit_mode(obj)
    rs = RayScene()
    for vertex in bmesh.from_edit_mesh(obj.data).verts:
        vertex.co.z *= 2
    bmesh.update_edit_mesh(obj.data)
    assert rs.cast((0, 0, 5), DOWN).t[0] == 3
    assert obj.mode == "EDIT"


@pytest.mark.parametrize("as_instance", [False, True])
def test_node_instances_of_an_object_in_edit_mode(as_instance):
    source = b.cube()
    info = b.scatter("Host", [(5, 0, 0)], source).modifiers[0].node_group.nodes["Object Info"]
    info.inputs["As Instance"].default_value = as_instance
    b.enter_edit_mode(source)
    assert list(RayScene().cast([(0, 0, 5), (5, 0, 5)], DOWN).t) == [4, 4]


def test_what_has_no_triangles_is_listed():
    nodes = b.Nodes(b.cube("Dots"))
    nodes.output(nodes("MeshToPoints", Mesh=nodes.input))
    nodes = b.Nodes(b.cube("Fog"))
    nodes.output(nodes("VolumeCube"))
    hair = b.add("Hair", bpy.data.hair_curves.new("Hair"))
    hair.data.add_curves([3])
    b.cube("Furry").modifiers.new("Fur", "PARTICLE_SYSTEM").particle_system.settings.type = "HAIR"
    b.add("Wire", b.mesh_of(POINTS))
    b.cube("Needle", scale=(1, 0, 0))
    b.cube("Lost", location=(np.nan, 0, 0))
    b.cube("Torn", (5, 0, 0)).data.vertices[0].co.x = np.nan
    add_pencil = (
        bpy.ops.object.gpencil_add if bpy.app.version < (4, 3) else bpy.ops.object.grease_pencil_add
    )
    add_pencil(type="STROKE")
    bpy.context.object.name = "Sketch"
    rs = RayScene()
    expected = {
        "Dots": "point cloud",
        "Fog": "volume",
        "Hair": "hair",
        "Furry": "particle hair",
        "Wire": "no faces",
        "Needle": "collapses",
        "Lost": "non-finite",
        "Torn": "non-finite",
        "Sketch": "grease pencil",
    }
    assert sorted(entry.name for entry in rs.skipped) == sorted(expected)
    assert all(words in reasons(rs)[name] for name, words in expected.items())
    assert rs.cast((5.5, 0.5, 5), DOWN).object_name[0] == "Torn"


def test_linked_libraries_are_read_and_a_missing_one_is_listed(tmp_path):
    b.cube(collection=b.collection("Props"))
    library = b.save(tmp_path / "library.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.collections = ["Props"]
    b.instancer("Placed", wanted.collections[0])
    b.cube(location=(5, 0, 0))  # a local namesake
    rs = RayScene()
    hits = rs.cast([(0, 0, 5), (5, 0, 5)], DOWN)
    assert [bool(hits.source(row).object.library) for row in (0, 1)] == [True, False]

    shot = b.save(tmp_path / "shot.blend")
    library.unlink()
    bpy.ops.wm.open_mainfile(filepath=str(shot))
    assert "missing" in reasons(rs)["Placed"]
    assert any(name.endswith("library.blend") for name in reasons(rs))


HIDING = {
    "hide_viewport": lambda obj, group, layer: b.assign(obj, hide_viewport=True),
    "hide_set": lambda obj, group, layer: obj.hide_set(True),
    "excluded": lambda obj, group, layer: b.assign(layer, exclude=True),
    "collection disabled": lambda obj, group, layer: b.assign(group, hide_viewport=True),
    "outliner eye": lambda obj, group, layer: b.assign(layer, hide_viewport=True),
}


@pytest.mark.parametrize("way", HIDING)
@pytest.mark.parametrize("instanced", [False, True])
def test_viewport_visibility(way, instanced):
    group = b.collection("Group")
    source = b.collection("Source", linked=False)
    b.cube(collection=source if instanced else group)
    obj = b.instancer("Placed", source, collection=group) if instanced else bpy.data.objects["Cube"]
    rs = RayScene()
    assert names(rs) == ["Cube"]
    HIDING[way](obj, group, bpy.context.view_layer.layer_collection.children["Group"])
    assert names(rs) == []
    assert not rs.skipped


def test_instances_of_a_hidden_source_stay():
    source = b.cube()
    b.scatter("Host", [(5, 0, 0)], source)
    source.hide_set(True)
    assert list(RayScene().cast([(0, 0, 5), (5, 0, 5)], DOWN).object_name) == ["", "Cube"]


def test_a_hidden_particle_emitter_is_not_hit():
    emitter = b.grid()
    emitter.modifiers.new("Particles", "PARTICLE_SYSTEM")
    rs = RayScene()
    emitter.show_instancer_for_viewport = False
    assert names(rs) == []


def test_only_a_mask_honours_ray_visibility():
    b.cube(visible_camera=False, hide_render=True, display_type="BOUNDS")
    rs = RayScene()
    assert rs.occluded((0, 0, 5), DOWN)[0]
    assert not rs.occluded((0, 0, 5), DOWN, mask=CAMERA)[0]


def test_include_and_exclude():
    group = b.collection("Group")
    inner = b.collection("Inner", linked=False)
    group.children.link(inner)
    b.cube("A", collection=group)
    second, third = b.cube("B", collection=inner), b.cube("C")
    host = b.scatter("Host", [(5, 0, 0)], third)
    assert names(RayScene(include=group)) == ["A", "B"]
    assert names(RayScene(include=[group], exclude=second)) == ["A"]
    assert names(RayScene(include=["Inner", host])) == ["B", "C"]
    assert names(RayScene(exclude=[third])) == ["A", "B"]
    assert names(RayScene(exclude=host)) == ["A", "B", "C"]
    assert names(RayScene(include=[])) == []
    assert names(RayScene(include=bpy.context.scene.collection, exclude=third)) == ["A", "B"]

    rs = RayScene(include=group)
    b.cube("D", collection=inner)
    assert names(rs) == ["A", "B", "D"]


def test_other_scenes_and_view_layers(empty_scene):
    b.cube("Here", collection=b.collection("Group"))
    layer = empty_scene.view_layers.new("Without")
    layer.layer_collection.children["Group"].exclude = True
    other = bpy.data.scenes.new("Other")
    there = b.cube("There", collection=other.collection)
    without, elsewhere = RayScene(view_layer=layer), RayScene("Other")
    layer.name, other.name, there.location.z = "Renamed", "Renamed", 1
    assert names(without) == []
    assert elsewhere.cast((0, 0, 5), DOWN).t[0] == 3
    bpy.data.scenes.remove(other)
    with pytest.raises(ValueError, match="no longer exists"):
        elsewhere.sync()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scene": "Nope"}, "no scene named 'Nope'"),
        ({"scene": 3}, "scene must be"),
        ({"view_layer": "Nope"}, "no view layer named 'Nope'"),
        ({"mode": "final"}, "mode must be"),
        ({"include": "Nope"}, "include: there is no object or collection"),
        ({"exclude": [3]}, "exclude takes objects"),
        ({"builder": "best"}, "builder"),
        ({"policy": "never"}, "policy"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        RayScene(**arguments)


def test_scenes_past_a_limit_are_refused(monkeypatch):
    b.scatter("Host", POINTS)
    monkeypatch.setattr(depsgraph, "MAX_INSTANCES", 3)
    with pytest.raises(ValueError, match="limit of 3 instances"):
        RayScene()
    monkeypatch.setattr(meshes, "MAX_TRIANGLES", 11)
    with pytest.raises(ValueError, match="limit of 11 unique triangles"):
        RayScene()


def test_ray_cast_distance_is_in_world_units():
    obj = b.cube(location=(0, 0, 1))
    rs = RayScene()
    found = rs.ray_cast(Vector((0.5, 0, 5)), Vector((0, 0, -10)), distance=3.1)
    assert found == (True, Vector((0.5, 0, 2)), Vector((0, 0, 1)), 5, obj, obj.matrix_world)
    assert not rs.ray_cast((0.5, 0, 5), (0, 0, -10), distance=2.9)[0]
    with pytest.raises(ValueError, match="direction"):
        rs.ray_cast((0, 0, 5), (0, 0, 0), distance=1)


def test_a_local_view_applies_only_when_it_is_followed():
    b.cube("Outside", (5, 0, 0))
    b.cube("Inside").select_set(True)
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
        bpy.ops.view3d.localview(frame_selected=False)
        rs = RayScene()
        assert names(rs) == ["Inside", "Outside"]
    rs.follow_view(area.spaces.active)
    assert names(rs) == ["Inside"]
    rs.follow_view(None)
    assert names(rs) == ["Inside", "Outside"]
