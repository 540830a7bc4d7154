"""Each way that Blender makes triangles, as a function that adds it near the origin."""

import bpy
import numpy as np

from support import blender as b

POINTS = [(-2, -2, 0), (2, -2, 0.5), (2, 2, 1), (-2, 2, 0)]


def modifiers():
    b.cube(location=(-1.5, 0, 0)).modifiers.new("Subdivision", "SUBSURF").render_levels = 1
    b.cube("Row", (1, -2, 0), size=1).modifiers.new("Array", "ARRAY").count = 3


def linked_duplicates():
    mesh = b.primitive("monkey")
    for point, scale in zip(POINTS, [(1, 1, 1), (-1, 1, 1), (1.5, 0.5, 1), (1, 1, 2)], strict=True):
        b.add("Monkey", mesh, point, scale=scale, rotation_euler=(0.2, 0.3, point[0]))


def shape_keys():
    obj = b.sphere()
    obj.shape_key_add()
    key = obj.shape_key_add()
    for point in key.data:
        point.co.x *= 3
    b.keyframes(key, "value", {1: 0.5, 10: 1})


def armature():
    rig = b.add("Rig", bpy.data.armatures.new("Rig"))
    b.enter_edit_mode(rig)
    rig.data.edit_bones.new("Bone").tail = (0, 0, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    body = b.cube("Body")
    top = [vertex.index for vertex in body.data.vertices if vertex.co.z > 0]
    body.vertex_groups.new(name="Bone").add(top, 1, "REPLACE")
    body.modifiers.new("Armature", "ARMATURE").object = rig
    b.keyframes(rig.pose.bones["Bone"], "location", {1: (0.5, 0, 0), 10: (0, 2, 0)})


def curve():
    bpy.ops.curve.primitive_bezier_circle_add(radius=2)
    bpy.context.object.data.bevel_depth = 0.5


def text():
    letters = b.assign(bpy.data.curves.new("Text", "FONT"), body="HI", size=5, extrude=0.3)
    b.add("Text", letters, (-2, -2, 0))


def surface():
    bpy.ops.surface.primitive_nurbs_surface_sphere_add(radius=2)


def metaballs():
    for name, x in (("Ball", -1), ("Ball.001", 1)):
        ball = b.assign(bpy.data.metaballs.new(name), resolution=0.4, render_resolution=0.4)
        ball.elements.new()
        b.add(name, ball, (x, 0, 0))


def collection_instances():
    inner, outer = b.collection("Inner", linked=False), b.collection("Outer", linked=False)
    b.cube("Brick", size=1, collection=inner)
    b.instancer("Left", inner, (-0.7, 0, 0), collection=outer)
    b.instancer("Right", inner, (0.7, 0, 0.5), collection=outer, scale=(1, -1, 2))
    for point in POINTS:
        b.instancer("Pair", outer, point, rotation_euler=(0, 0, point[2]))


def vertex_instances():
    b.sphere(parent=b.add("Points", b.mesh_of(POINTS), instance_type="VERTS"))


def face_instances():
    b.cube(size=1, parent=b.grid(size=3, cuts=3, instance_type="FACES"))


def particles():
    source, emitter = b.cube("Grain", (0, 0, 2), size=1), b.grid("Emitter", size=3)
    settings = emitter.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
    b.assign(settings, type="HAIR", count=12, render_type="OBJECT", instance_object=source)
    b.assign(settings, particle_size=0.2)


def node_instances():
    b.scatter("Of an object", POINTS, b.sphere(radius=0.8))
    b.scatter("Anonymous", np.multiply(POINTS, 0.5), location=(0, 0, 1))


def nested_node_instances():
    b.scatter("Outer", POINTS, b.scatter("Inner", [(-0.6, 0, 0), (0.6, 0, 0.4)]))


def edit_mode():
    obj = b.cube()
    b.add("Twin", obj.data, (2.5, 0, 0))
    b.enter_edit_mode(obj)


def background_scene():
    scene = bpy.context.scene.background_set = bpy.data.scenes.new("Background")
    b.cube(collection=scene.collection)


SOURCES = (
    modifiers,
    linked_duplicates,
    shape_keys,
    armature,
    curve,
    text,
    surface,
    metaballs,
    collection_instances,
    vertex_instances,
    face_instances,
    particles,
    node_instances,
    nested_node_instances,
    edit_mode,
)
