"""What instances have in common: an object, an instancer, a mesh, materials and ray visibility."""

from typing import Any, NamedTuple

import numpy as np

from ....core.arrays import Array
from ....core.sampling.rays import BOUNCE, CAMERA, SHADOW
from ..masks import PRESENT
from ..track.handles import Handle
from .materials import Material, Opacity
from .meshes import MeshData


class Skipped(NamedTuple):
    """Something in the scene that rays do not meet."""

    name: str
    reason: str


class Part(NamedTuple):
    """One mesh of one object, placed once by itself or any number of times by one instancer."""

    object: Handle  # the source of an instance, or the host of geometry that has no object
    instancer: Handle | None  # the outermost
    data: MeshData
    materials: tuple[Material, ...]  # by slot, and at least one
    opacities: frozenset[Opacity]  # of the materials that its faces use
    mask: int

    @property
    def owner(self) -> Handle:
        """The object to select in the viewport."""
        return self.instancer or self.object

    def slots(self, triangles: Array) -> Array:
        """Where these triangles' materials stand in `materials`."""
        if self.data.slots is None:
            return np.zeros(len(triangles), np.int32)
        return self.data.slots[self.data.faces[triangles]].clip(max=len(self.materials) - 1)


def ray_mask(obj: Any, instancer: Any, opacities: frozenset[Opacity], layer: Any) -> int:
    """As in Cycles, a ray must be allowed by both the object and its outermost instancer."""
    mask = _visibility(obj) & _visibility(instancer) if instancer else _visibility(obj)
    owner = (instancer or obj).original
    if owner.indirect_only_get(view_layer=layer) and not owner.holdout_get(view_layer=layer):
        mask &= ~CAMERA
    if opacities == {Opacity.CLEAR}:
        mask &= ~SHADOW
    return mask


def traits(obj: Any) -> tuple[Any, ...]:
    """All that matters of an evaluated object and can change with no new transform or geometry."""
    shown = (obj.hide_viewport, obj.show_instancer_for_viewport, obj.is_holdout, _visibility(obj))
    materials = [slot.name for slot in obj.material_slots]
    return obj.name, shown, materials, obj.use_instance_vertices_rotation


def _visibility(obj: Any) -> int:
    bounces = obj.visible_diffuse or obj.visible_glossy
    return PRESENT | CAMERA * obj.visible_camera | SHADOW * obj.visible_shadow | BOUNCE * bounces
