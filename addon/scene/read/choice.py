"""Which objects are read: those that the caller asked for, and that the viewport shows."""

from collections.abc import Callable, Iterable
from typing import Any

import bpy

from ..track.handles import Handle, unknown_name

# Whether to read an original object, given the original of what places it: itself or an instancer.
Filter = Callable[[Any, Any], bool]


class Choice:
    def __init__(self, include: Any, exclude: Any, *, in_viewport: bool) -> None:
        self._include = None if include is None else Selection(include, "include")
        self._exclude = Selection(() if exclude is None else exclude, "exclude")
        self._in_viewport = in_viewport
        self.out_of_view: frozenset[int] = frozenset()  # session uids that a local view hides

    def filter(self, scene: Any, view_layer: Any) -> Filter:
        """For one read, since collections and visibility change."""
        included = self._include.uids() if self._include else None
        excluded = self._exclude.uids()
        out_of_view, in_viewport = self.out_of_view, self._in_viewport
        background = set()  # objects of background scenes, which no view layer of this one holds
        while scene := scene.background_set:
            layer = scene.view_layers[0]
            background |= {o.session_uid for o in scene.objects if o.visible_get(view_layer=layer)}

        def wanted(obj: Any, owner: Any) -> bool:
            uid = owner.session_uid
            if in_viewport and not (owner.visible_get(view_layer=view_layer) or uid in background):
                return False
            if uid in out_of_view:
                return False
            if (included is None and not excluded) or obj.type == "LIGHT":
                return True
            both = {obj.session_uid, uid}
            return both.isdisjoint(excluded) and (included is None or not both.isdisjoint(included))

        return wanted


class Selection:
    """The objects and collections of `include` or `exclude`. Collections are read afresh."""

    def __init__(self, members: Any, argument: str) -> None:
        if isinstance(members, str) or not isinstance(members, Iterable):
            members = [members]
        self._handles = [_handle(member, argument) for member in members]

    def uids(self) -> set[int]:
        found: set[int] = set()
        for handle in self._handles:
            block = handle.get_or_namesake()
            if isinstance(block, bpy.types.Collection):
                found.update(obj.session_uid for obj in block.all_objects)
            elif block is not None:
                found.add(block.session_uid)
        return found


def _handle(member: Any, argument: str) -> Handle:
    block = member
    if isinstance(member, str):
        block = bpy.data.objects.get(member) or bpy.data.collections.get(member)
        if block is None:
            names = bpy.data.collections.keys() + bpy.data.objects.keys()
            raise ValueError(f"{argument}: {unknown_name('object or collection', member, names)}")
    if isinstance(block, bpy.types.Object):
        return Handle(block.original)
    if isinstance(block, bpy.types.Collection):
        return Handle(block.original, "collections")
    raise ValueError(f"{argument} takes objects and collections, not {type(member).__name__}")
