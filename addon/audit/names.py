"""The names that reports give to objects, and the way back."""

from collections import Counter
from typing import Any

import bpy


def objects_by_name() -> dict[str, Any]:
    """A linked object that shares its name with another has its library added: "Rock [set]"."""
    uses = Counter(bpy.data.objects.keys())
    return {obj.name if uses[obj.name] == 1 else obj.name_full: obj for obj in bpy.data.objects}


def names_by_uid() -> dict[int, str]:
    return {obj.session_uid: name for name, obj in objects_by_name().items()}
