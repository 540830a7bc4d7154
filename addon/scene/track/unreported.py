"""The settings of render geometry whose changes Blender tells no handler of."""

from typing import Any

import bpy

from .handles import Handle

_OF_DATA = {
    "curves": ("render_resolution_u", "render_resolution_v"),
    "particles": ("rendered_child_count", "render_step"),
}
_SUBDIVIDERS = ("SUBSURF", "MULTIRES")


class Unreported:
    """Their values at one moment. Comparing costs nothing for objects that have none."""

    def __init__(self) -> None:
        self._settings = [
            (Handle(block, collection), name)
            for collection, names in _OF_DATA.items()
            for block in getattr(bpy.data, collection)
            for name in names
        ]
        self._settings += [
            (Handle(obj), f"modifiers[{index}].render_levels")
            for obj in bpy.data.objects
            for index, modifier in enumerate(obj.modifiers)
            if modifier.type in _SUBDIVIDERS
        ]
        self._values = self._read()

    @property
    def changed(self) -> bool:
        try:
            return self._read() != self._values
        except ValueError:  # a modifier has gone
            return True

    def _read(self) -> list[Any]:
        return [(block := each.get()) and block.path_resolve(path) for each, path in self._settings]
