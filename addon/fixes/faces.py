"""An object's own faces, as the audit's `Shape` sees them, and selecting the faulty ones."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.audit.shapes import Shape
from ..scene.meshes import MeshReader, values_of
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
        if obj.type == "MESH" and obj.data.polygons and not (obj.library or obj.data.library):
            shape, faces = read_shape(obj)
            triangles = shape.slivers[0] if rule == "slivers" else shape.degenerate
            chosen[obj.data] = np.bincount(faces[triangles], minlength=len(obj.data.polygons)) > 0
    count = sum(int(selected.sum()) for selected in chosen.values())
    if not count:
        raise Refusal("no such face can be edited: it is linked, or made by a modifier or a scale")
    for mesh, selected in chosen.items():
        _select(mesh, selected)
    bpy.context.view_layer.objects.active = next(obj for obj in objects if obj.data in chosen)
    bpy.context.tool_settings.mesh_select_mode = (False, False, True)
    bpy.ops.object.mode_set(mode="EDIT")
    return count


def _select(mesh: Any, faces: Array) -> None:
    corners = np.repeat(faces, values_of(mesh.polygons, "loop_total", np.int32))
    mesh.polygons.foreach_set("select", faces)
    for items, index in ((mesh.vertices, "vertex_index"), (mesh.edges, "edge_index")):
        used = values_of(mesh.loops, index, np.int32)[corners]
        items.foreach_set("select", np.bincount(used, minlength=len(items)) > 0)
