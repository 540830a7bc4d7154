"""The fix for a mesh with far more triangles than pixels."""

import math
from typing import Any

from ...core.audit.schema import Case
from .guards import Guards, refuse_if

_TRIANGLES_A_PIXEL = 1.0
_FEWEST_TRIANGLES = 1000  # it may still show in a shadow or a reflection
_MODIFIER = "RayLens Decimate"


def reduce(objects: list[Any], case: Case, guards: Guards) -> None:
    """Both ways can be taken back later, in the modifier stack."""
    obj = objects[0]
    guards.editable(obj)
    refuse_if(len(objects) > 1, obj, "shares its mesh, and a modifier would make a copy for each")
    refuse_if(obj.type != "MESH", obj, "is not a mesh object")
    guards.still(obj)
    guards.unneeded(obj, instancing_allowed=True)
    ratio = max(_TRIANGLES_A_PIXEL / case["value"], _FEWEST_TRIANGLES / case["triangles"])
    active = [modifier for modifier in obj.modifiers if modifier.show_render]
    generates = any(modifier.type in ("NODES", "PARTICLE_SYSTEM") for modifier in active)
    refuse_if(generates or obj.instance_type != "NONE", obj, "generates geometry; reduce it there")
    for modifier in reversed(active):
        if modifier.type in ("SUBSURF", "MULTIRES") and modifier.render_levels > 1:
            # Each level has four times the faces. The first also gives the shape, so it stays.
            fewer = max(math.floor(math.log(1 / ratio, 4)), 1)
            modifier.render_levels = max(modifier.render_levels - fewer, 1)
            return
    if (decimate := obj.modifiers.get(_MODIFIER)) is None:
        decimate = obj.modifiers.new(_MODIFIER, "DECIMATE")
    decimate.ratio *= ratio
