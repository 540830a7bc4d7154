"""Fixes for geometry that is there more than once."""

from collections import defaultdict
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.audit.schema import Case
from ...core.audit.study.twins import tolerance_of
from ...core.geometry.vectors import transformed
from ...core.text import listed
from ..scene.read.meshes import values_of
from .guards import Guards, Refusal, refuse_if
from .likeness import mesh_signature, object_signature


def link(objects: list[Any], _case: Case, guards: Guards) -> None:
    """Link those that match. It is refused only if no two do."""
    alike, reasons = defaultdict(list), []
    for obj in objects:
        try:
            guards.plain_mesh(obj)
            alike[mesh_signature(obj)].append(obj)
        except Refusal as refusal:
            reasons.append(str(refusal))
    sets = [each for each in alike.values() if len({obj.data for obj in each}) > 1]
    if not sets:
        names = listed([obj.name for obj in objects])
        raise Refusal(reasons[0] if reasons else f"{names} differ in materials, UVs or attributes")
    for members in sets:
        kept = max((obj.data for obj in members), key=lambda mesh: mesh.users)
        for obj in members:
            obj.data = kept


def hide(objects: list[Any], _case: Case, guards: Guards) -> None:
    """Disable all but the first in renders."""
    kept, *extras = objects
    refuse_if(not extras, kept, "doubles its own instances, which is mended where they are made")
    guards.stay_together(objects)
    for extra in extras:
        guards.editable(extra)
        guards.unneeded(extra)
        refuse_if(_look(extra) != _look(kept), extra, f"does not look the same as {kept.name}")
        refuse_if(_roles(extra) != _roles(kept), extra, f"differs from {kept.name} in a view layer")
        refuse_if(not _same_place(extra, kept), extra, f"is not wholly a copy of {kept.name}")
    for extra in extras:
        extra.hide_render = True


def _roles(obj: Any) -> list[tuple[bool, ...]]:
    """Its part in each view layer of the scene. An audit has looked at only one."""
    return [
        (
            layer.objects.get(obj.name) == obj,
            obj.holdout_get(view_layer=layer),
            obj.indirect_only_get(view_layer=layer),
        )
        for layer in bpy.context.scene.view_layers
    ]


def _look(obj: Any) -> tuple[Any, ...]:
    if obj.instance_type == "COLLECTION":
        return object_signature(obj), obj.instance_collection
    plain = obj.type == "MESH" and obj.instance_type == "NONE"
    refuse_if(not plain, obj, "is neither a mesh nor a collection instance")
    modifiers = [_settings(modifier) for modifier in obj.modifiers]
    materials = [slot.material for slot in obj.material_slots]
    return object_signature(obj), mesh_signature(obj, placed=True), materials, modifiers


def _settings(modifier: Any) -> list[Any]:
    """Equal only for modifiers that are set alike. Nodes and particles may make anything."""
    if modifier.type in ("NODES", "PARTICLE_SYSTEM"):
        return [modifier]
    own = set(modifier.bl_rna.properties.keys()) - set(bpy.types.Modifier.bl_rna.properties.keys())
    values = (getattr(modifier, name) for name in sorted(own))
    plain = (each[:] if isinstance(each, bpy.types.bpy_prop_array) else each for each in values)
    return [modifier.type, modifier.show_render, *plain]


def _same_place(first: Any, second: Any) -> bool:
    ours, theirs = _world_points(first), _world_points(second)
    tolerance = tolerance_of(ours.min(axis=0), ours.max(axis=0))
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=tolerance)


def _world_points(obj: Any) -> Array:
    """A mesh's vertices or, for anything else, its origin and the tips of its axes."""
    points = np.eye(4, 3)
    if obj.type == "MESH" and obj.data.vertices:
        points = values_of(obj.data.vertices, "co", np.float32, 3)
    return transformed(points, np.array(obj.matrix_world))
