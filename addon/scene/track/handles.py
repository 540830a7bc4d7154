"""References to Blender's data that outlast undo, and the lookup of what users name."""

from typing import Any

import bpy

from ....core.text import listed


class Handle:
    """An original datablock. Undo and deletion kill a Python reference; its session uid lasts."""

    __slots__ = ("_block", "_collection", "name", "uid")

    def __init__(self, block: Any, collection: str = "objects") -> None:
        self._block = block
        self._collection = collection  # of `bpy.data`
        self.uid: int = block.session_uid
        self.name: str = block.name  # when the handle was made

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Handle) and (self.uid, self.name) == (other.uid, other.name)

    def __hash__(self) -> int:
        return self.uid

    def __repr__(self) -> str:
        return f"Handle({self.name!r})"

    def get(self) -> Any:
        """The datablock, or None once it has been deleted or another file is open."""
        try:
            if self._block.session_uid == self.uid:
                return self._block
        except ReferenceError:
            pass
        for block in getattr(bpy.data, self._collection):
            if block.session_uid == self.uid:
                self._block = block
                return block
        return None

    def get_or_namesake(self) -> Any:
        """The datablock or, failing that, the one that now has its name, as after a file load."""
        return self.get() or getattr(bpy.data, self._collection).get(self.name)


def find_object(wanted: Any, kind: str) -> Any:
    """The original object of this type ("CAMERA", "LIGHT") that is given, or named."""
    noun = kind.lower()
    found = bpy.data.objects.get(wanted) if isinstance(wanted, str) else wanted
    if found is None and isinstance(wanted, str):
        names = [obj.name for obj in bpy.data.objects if obj.type == kind]
        raise ValueError(unknown_name(noun, wanted, names))
    if not isinstance(found, bpy.types.Object):
        raise ValueError(f"{noun} must be an object or its name, not {type(found).__name__}")
    if found.type != kind:
        raise ValueError(f"{found.name!r} is not a {noun}")
    return found.original


def find_named(blocks: Any, name: str, noun: str) -> Any:
    if name not in blocks:
        raise ValueError(unknown_name(noun, name, blocks.keys()))
    return blocks[name]


def unknown_name(noun: str, wanted: Any, names: list[str]) -> str:
    known = listed([repr(name) for name in names], 8) or "none"
    return f"there is no {noun} named {wanted!r} (the file has {known})"
