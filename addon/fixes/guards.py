"""The reasons to leave an object alone. Each guard raises `Refusal`."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

import bpy

# Shader outputs whose values follow the object's axes, its identity, or its origin.
_OF_AXES = {
    "TEX_COORD": ("Generated", "Normal", "Object"),
    "NEW_GEOMETRY": ("Tangent",),
    "TANGENT": ("Tangent",),
    "VECT_TRANSFORM": ("Vector",),
    "DISPLACEMENT": ("Displacement",),
    "VECTOR_DISPLACEMENT": ("Displacement",),
}
_OF_IDENTITY = {"OBJECT_INFO": ("Random",), "NEW_GEOMETRY": ("Random Per Island",)}
_OF_PLACE = {"OBJECT_INFO": ("Location",)}
_MAPPED_BY_UV = ("TEX_IMAGE", "TEX_ENVIRONMENT", "TEX_SKY", "TEX_IES", "TEX_WHITE_NOISE")


class Refusal(ValueError):
    """A fix was not applied, and nothing was changed."""


def refuse_if(condition: Any, obj: Any, reason: str) -> None:
    if condition:
        raise Refusal(f"{obj.name} {reason}")


class Guards:
    """Who uses what is looked up once, however many cases a finding has."""

    @cached_property
    def _users(self) -> dict[int, list[tuple[int, str, str, bool]]]:
        """By session uid: each user's uid, kind and name, and whether it is an instancer."""
        used = bpy.data.user_map(key_types={"OBJECT", "COLLECTION"})
        return {
            block.session_uid: [
                (user.session_uid, user.id_type, user.name, _instances(user, block))
                for user in users
                if user.id_type not in ("SCENE", "SCREEN", "WINDOWMANAGER", "WORKSPACE")
            ]
            for block, users in used.items()
        }

    def editable(self, obj: Any) -> None:
        refuse_if(obj.library or obj.override_library, obj, "is linked from a library")

    def plain_mesh(self, obj: Any) -> None:
        """Its own local mesh is exactly what renders."""
        self.editable(obj)
        refuse_if(obj.type != "MESH", obj, "is not a mesh object")
        mesh = obj.data
        refuse_if(mesh.library or mesh.override_library, obj, "has a mesh linked from a library")
        self.unrigged(obj)
        refuse_if(obj.modifiers, obj, "has modifiers, whose result would change")
        refuse_if(obj.instance_type != "NONE", obj, "instances other objects")
        refuse_if(_is_animated(mesh), obj, "has an animated mesh")

    def unrigged(self, obj: Any) -> None:
        skinned = any(modifier.type == "ARMATURE" for modifier in obj.modifiers)
        refuse_if(skinned or (obj.parent and obj.parent_type != "OBJECT"), obj, "is rigged")
        refuse_if(getattr(obj.data, "shape_keys", None), obj, "has shape keys")

    def still(self, obj: Any) -> None:
        """Nothing of its own moves it."""
        self.unrigged(obj)
        refuse_if(_is_animated(obj), obj, "is animated")
        refuse_if(obj.constraints, obj, "has constraints")
        refuse_if(obj.rigid_body, obj, "is a rigid body")

    def stay_together(self, objects: Sequence[Any]) -> None:
        """They stand to each other on every frame as they do on this one."""
        for obj in objects:
            self.still(obj)
        if len({obj.parent for obj in objects}) > 1:
            for obj in objects:
                while obj := obj.parent:
                    self.still(obj)

    def unneeded(self, obj: Any, *, instancing_allowed: bool = False) -> None:
        """Nothing else reads its place or its shape."""
        refuse_if(len(obj.users_scene) > 1, obj, "is shared with another scene")
        pending, seen = [obj.session_uid], set()
        while pending:
            for uid, kind, name, instances in self._users.get(pending.pop(), ()):
                if kind == "COLLECTION":
                    pending += [] if uid in seen else [uid]
                    seen.add(uid)
                elif uid != obj.session_uid:
                    refuse_if(not (instances and instancing_allowed), obj, f"is used by {name}")

    def sole_users(self, objects: Collection[Any]) -> None:
        """They share one mesh, and no one else does."""
        first = next(iter(objects))
        mesh = first.data
        refuse_if(any(obj.data != mesh for obj in objects), first, "has changed since the audit")
        others = mesh.users - mesh.use_fake_user - len(objects)
        refuse_if(others > 0, first, "shares its mesh with objects outside this finding")

    def shading_survives(self, obj: Any, *, axes: bool, identity: bool, place: bool) -> None:
        """No material reads what is about to change: its axes, its identity or its origin."""
        read = (_OF_AXES, axes), (_OF_IDENTITY, identity), (_OF_PLACE, place)
        for slot in obj.material_slots:
            for node in _nodes(slot.material and slot.material.node_tree):
                names = [name for table, on in read if on for name in table.get(node.type, ())]
                reads = any(out.is_linked and out.name in names for out in node.outputs)
                reads |= axes and _uses_generated_coordinates(node)
                reads |= identity and getattr(node, "attribute_type", "") in ("OBJECT", "INSTANCER")
                refuse_if(
                    reads, obj, f"would look different: {slot.name} has a {node.bl_label} node"
                )


def _instances(user: Any, block: Any) -> bool:
    return user.id_type == "OBJECT" and user.instance_collection == block


def _is_animated(block: Any) -> bool:
    data = block.animation_data
    return bool(data and (data.action or data.drivers or data.nla_tracks))


def _nodes(tree: Any) -> Iterator[Any]:
    for node in tree.nodes if tree else ():
        yield node
        if node.type == "GROUP":
            yield from _nodes(node.node_tree)


def _uses_generated_coordinates(node: Any) -> bool:
    """As a procedural texture does when nothing is plugged into it."""
    if not node.type.startswith("TEX_") or node.type in _MAPPED_BY_UV:
        return False
    vector = node.inputs.get("Vector")
    return bool(vector and not vector.is_linked and any(out.is_linked for out in node.outputs))
