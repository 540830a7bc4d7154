"""Fixes that regroup the same triangles: separate, realign and join."""

from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from ...core.arrays import Array
from ...core.audit.schema import Case
from ..scene.read.meshes import values_of
from .faces import read_shape
from .guards import Guards, refuse_if
from .likeness import default_layers, object_signature

_MOST_NEW_OBJECTS = 10_000
_EVEN_SCALE = 1e-5  # a few float32 roundings


def split(objects: list[Any], _case: Case, guards: Guards) -> None:
    """Every user of the mesh is separated alike, so that the pieces stay instanced."""
    _guard_shared_mesh(objects, guards, axes=False, identity=True)
    first, mesh = objects[0], objects[0].data
    shape, faces = read_shape(first)
    label, count, _ = shape.clusters
    refuse_if(shape.mesh.left_out, first, "has non-finite vertices; delete those first")
    refuse_if(count < 2, first, "has changed since the audit")
    refuse_if(count * len(objects) > _MOST_NEW_OBJECTS, first, "would become too many objects")
    cluster_of_face = np.zeros(len(mesh.polygons), np.int64)
    cluster_of_face[faces] = label

    # Generated coordinates span a mesh's bounds, unless its texture space is pinned.
    space = mesh.texspace_location[:], mesh.texspace_size[:]
    mesh.use_auto_texspace = False
    mesh.texspace_location, mesh.texspace_size = space
    for number in range(1, count):
        piece = mesh.copy()
        _keep_faces(piece, cluster_of_face == number, keep_loose=False)
        for obj in objects:
            copy = obj.copy()
            copy.data = piece
            _place_beside(copy, obj)
    _keep_faces(mesh, cluster_of_face == 0, keep_loose=True)


def realign(objects: list[Any], _case: Case, guards: Guards) -> None:
    _guard_shared_mesh(objects, guards, axes=True, identity=False)
    first, mesh = objects[0], objects[0].data
    for obj in objects:
        scale = abs(np.array(obj.matrix_basis.to_scale()))
        uneven = np.ptp(scale) > _EVEN_SCALE * scale.max()
        refuse_if(uneven, obj, "has an uneven scale; use Object > Apply > Scale first")
    _guard_directions(first)
    rotation = Matrix(read_shape(first)[0].axes.rotation.tolist()).to_4x4()
    mesh.transform(rotation.transposed())
    mesh.update()
    for obj in objects:
        obj.matrix_basis = obj.matrix_basis @ rotation


def join(objects: list[Any], _case: Case, guards: Guards) -> None:
    """The result has the first object's name and origin, and the world's axes, as the trial had."""
    first = objects[0]
    for obj in objects:
        guards.plain_mesh(obj)
        guards.unneeded(obj)
        guards.shading_survives(obj, axes=True, identity=True, place=True)
        _guard_directions(obj)
        unlike = _joining_signature(obj) != _joining_signature(first)
        refuse_if(unlike, obj, f"differs from {first.name} in visibility, collections or UV maps")
        refuse_if(not obj.visible_get(), obj, "is hidden in the viewport")
        refuse_if(
            obj.matrix_world.is_negative, obj, "is mirrored; use Object > Apply > Scale first"
        )
    refuse_if(len(objects) < 2, first, "has changed since the audit")
    guards.stay_together(objects)

    if first.data.users > 1:
        first.data = first.data.copy()
    origin = Matrix.Translation(first.matrix_world.translation)
    first.data.transform(origin.inverted() @ first.matrix_world)
    first.matrix_parent_inverse = (
        first.parent.matrix_world.inverted_safe() if first.parent else Matrix()
    )
    first.matrix_basis = origin
    bpy.context.view_layer.update()
    chosen = {"selected_objects": objects, "selected_editable_objects": objects}
    with bpy.context.temp_override(active_object=first, object=first, **chosen):
        bpy.ops.object.join()


def _guard_shared_mesh(objects: list[Any], guards: Guards, *, axes: bool, identity: bool) -> None:
    for obj in objects:
        guards.plain_mesh(obj)
        guards.still(obj)
        guards.unneeded(obj, instancing_allowed=True)
        guards.shading_survives(obj, axes=axes, identity=identity, place=False)
    guards.sole_users(objects)


def _guard_directions(obj: Any) -> None:
    for attribute in obj.data.attributes:
        stuck = attribute.data_type == "FLOAT_VECTOR" and attribute.name != "position"
        refuse_if(stuck, obj, f"has the vector attribute {attribute.name}, which would not turn")


def _joining_signature(obj: Any) -> tuple[Any, ...]:
    return object_signature(obj), set(obj.users_collection), default_layers(obj.data)


def _keep_faces(mesh: Any, kept: Array, *, keep_loose: bool) -> None:
    """Clusters share no vertex, so deleting vertices leaves each corner's data as it was."""
    corners = np.repeat(kept, values_of(mesh.polygons, "loop_total", np.int32))
    vertex = values_of(mesh.loops, "vertex_index", np.int32)
    doomed = np.full(len(mesh.vertices), not keep_loose)
    doomed[vertex] = ~corners
    builder = bmesh.new()
    builder.from_mesh(mesh)
    vertices = [each for each, goes in zip(builder.verts, doomed.tolist(), strict=True) if goes]
    bmesh.ops.delete(builder, geom=vertices, context="VERTS")
    builder.to_mesh(mesh)
    builder.free()
    mesh.update()


def _place_beside(copy: Any, original: Any) -> None:
    for collection in original.users_collection:
        collection.objects.link(copy)
    if original.hide_get():
        copy.hide_set(True)
