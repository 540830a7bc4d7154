"""An object's own faces, as the audit's `Shape` sees them, and selecting the faulty ones."""

from collections.abc import Sequence
from typing import Any

import bmesh
import bpy
import numpy as np

from ...core.arrays import Array
from ...core.audit.study.shapes import Shape
from ..scene.read.meshes import MeshReader
from .guards import Refusal


def read_shape(obj: Any) -> tuple[Shape, Array]:
    """The mesh before its modifiers, and the face of each triangle."""
    data = MeshReader(shading=False).read(obj.data, obj)
    if data is None:
        raise Refusal(f"{obj.name} has no faces of its own")
    return Shape(data.geometry.mesh), data.faces


def select_faces(objects: Sequence[Any], rule: str) -> int:
    """Open the selected `objects` in Edit Mode on their slivers or degenerate faces; count them."""
    chosen = {}
    for obj in objects:
        if obj.type != "MESH" or obj.library or obj.data.library or obj.data.override_library:
            continue
        if obj.data.polygons:
            shape, faces = read_shape(obj)
            triangles = shape.slivers[0] if rule == "slivers" else shape.degenerate
            chosen[obj.data] = np.unique(faces[triangles]).tolist()
    count = sum(map(len, chosen.values()))
    if not count:
        raise Refusal("no such face can be edited: it is linked, or made by a modifier or a scale")
    bpy.context.view_layer.objects.active = next(obj for obj in objects if obj.data in chosen)
    # Reading `context.tool_settings` leaves Blender 4.2's context holding this scene for good.
    bpy.context.scene.tool_settings.mesh_select_mode = (False, False, True)
    # Through Edit Mode, since `foreach_set` of "select" crashes Blender 5.0.
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    for mesh, indices in chosen.items():
        editing = bmesh.from_edit_mesh(mesh)
        editing.faces.ensure_lookup_table()
        for index in indices:
            editing.faces[index].select_set(True)
        bmesh.update_edit_mesh(mesh)
    return count
