"""A small animated courtyard with each kind of change: rigid motion, deformation and none."""

import math
from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Vector

LAST_FRAME = 48
_FLAG_STOPS = 36  # so that the last frames show rigid motion alone


def build() -> Any:
    """Fill the current scene, which should be empty, and return it."""
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 1, LAST_FRAME
    scene.render.resolution_x, scene.render.resolution_y = 960, 540

    _add("Ground", _mesh("Ground", (0.42, 0.46, 0.36), "grid", x_segments=8, y_segments=8, size=16))
    _add("Plinth", _mesh("Plinth", (0.6, 0.58, 0.55), "cube", size=1), (0, 0, 0.4), (1.8, 1.8, 0.8))
    statue = _add("Statue", _mesh("Statue", (0.8, 0.55, 0.2), "monkey"), (0, 0, 1.75))
    statue.rotation_euler.z = 0.5
    statue.modifiers.new("Subdivision", "SUBSURF").levels = 2
    _add_columns()
    _add_grove()
    _add_ball()
    _add_flag()

    sun = _aim(_add("Sun", bpy.data.lights.new("Sun", "SUN"), (-2, -7, 9)), (0, 0, 0))
    sun.data.energy = 3
    _add("Lamp", bpy.data.lights.new("Lamp", "POINT"), (5, 1, 4)).data.energy = 400
    scene.camera = _aim(_add("Camera", bpy.data.cameras.new("Camera"), (7, -13, 6.5)), (0, 0, 1.7))
    scene.camera.data.lens = 38
    scene.frame_set(1)
    return scene


def _mesh(name: str, color: tuple[float, ...], primitive: str, **shape: Any) -> Any:
    mesh, builder = bpy.data.meshes.new(name), bmesh.new()
    getattr(bmesh.ops, f"create_{primitive}")(builder, **shape)
    builder.to_mesh(mesh)
    builder.free()
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*color, 1)
    if material.node_tree:  # from Blender 5.0
        material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*color, 1)
    mesh.materials.append(material)
    return mesh


def _cone(name: str, color: tuple[float, ...], radii: tuple[float, float], *span: float) -> Any:
    bottom, top = span
    shape = {"radius1": radii[0], "radius2": radii[1], "depth": top - bottom, "segments": 24}
    matrix = Matrix.Translation((0, 0, (bottom + top) / 2))
    return _mesh(name, color, "cone", cap_ends=True, matrix=matrix, **shape)


def _add(name: str, data: Any, location: Any = (0, 0, 0), scale: Any = (1, 1, 1)) -> Any:
    obj = bpy.data.objects.new(name, data)
    obj.location, obj.scale = location, scale
    bpy.context.scene.collection.objects.link(obj)
    return obj


def _aim(obj: Any, target: tuple[float, ...]) -> Any:
    obj.rotation_euler = (obj.location - Vector(target)).to_track_quat("Z", "Y").to_euler()
    return obj


def _around(radius: float, angle: float) -> tuple[float, float, float]:
    return radius * math.cos(angle), radius * math.sin(angle), 0.0


def _add_columns() -> None:
    """Linked duplicates."""
    column = _cone("Column", (0.75, 0.73, 0.68), (0.32, 0.26), 0, 3.2)
    for index in range(8):
        _add("Column", column, _around(5, index * math.tau / 8))


def _add_grove() -> None:
    """Collection instances."""
    tree = bpy.data.collections.new("Tree")
    trunk = _cone("Trunk", (0.3, 0.2, 0.12), (0.16, 0.12), 0, 0.9)
    crown = _cone("Crown", (0.12, 0.36, 0.18), (0.85, 0), 0.8, 3)
    for mesh in (trunk, crown):
        tree.objects.link(bpy.data.objects.new(mesh.name, mesh))
    generator = np.random.default_rng(1)
    for angle in np.linspace(0, 1.25 * math.pi, 40):
        place, size = _around(generator.uniform(8, 14), angle), generator.uniform(0.8, 1.4)
        instancer = _add("Tree", None, place, (size,) * 3)
        instancer.instance_type, instancer.instance_collection = "COLLECTION", tree


def _add_ball() -> None:
    """Rigid motion: halfway through, it swings between the camera and the statue."""
    ball = _add("Ball", _mesh("Ball", (0.75, 0.15, 0.12), "icosphere", subdivisions=3, radius=0.7))
    for frame, location in (
        (1, (-2.5, -3, 0.7)),
        (24, (1.6, -3, 2.8)),
        (LAST_FRAME, (3.5, 0, 0.7)),
    ):
        ball.location = location
        ball.keyframe_insert("location", frame=frame)


def _add_flag() -> None:
    """Deformation, by a shape key."""
    _add("Pole", _cone("Pole", (0.3, 0.3, 0.32), (0.05, 0.05), 0, 4.6), (-3, 1.5, 0))
    upright = Matrix.Translation((1.2, 0, 0)) @ Matrix.Rotation(math.pi / 2, 4, "X")
    shape = {
        "x_segments": 24,
        "y_segments": 12,
        "matrix": upright @ Matrix.Diagonal((1.2, 0.7, 1, 1)),
    }
    flag = _add("Flag", _mesh("Flag", (0.15, 0.3, 0.7), "grid", size=1, **shape), (-3, 1.5, 3.85))
    flag.shape_key_add(name="Basis")
    wave = flag.shape_key_add(name="Wave")
    wave.slider_min = -1
    for point in wave.data:
        point.co.y = 0.15 * point.co.x * math.sin(4 * point.co.x)
    for frame, value in ((1, 1), (_FLAG_STOPS // 2, -1), (_FLAG_STOPS, 0.5)):
        wave.value = value
        wave.keyframe_insert("value", frame=frame)
