"""A Blender light as the core's `Emitter`, with the objects that it lights and that block it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.arrays import Array
from ....core.sampling import Emitter
from ..track.handles import Handle
from .parts import Part


@dataclass(frozen=True)
class Linking:
    """A light-linking or shadow-linking collection, as sets of objects' session uids."""

    included: frozenset[int]
    excluded: frozenset[int]

    def admits(self, parts: Sequence[Part]) -> Array:
        """(parts,) bool. As in Cycles, an instancer that is listed decides for its instances."""
        listed = self.included | self.excluded
        uids = [(p.owner if p.owner.uid in listed else p.object).uid for p in parts]
        if self.included:
            return np.array([uid in self.included for uid in uids], bool)
        return np.array([uid not in self.excluded for uid in uids], bool)


@dataclass(frozen=True, kw_only=True, eq=False)
class Light:
    """One placement of a light, at one moment."""

    object: Handle | None  # None for a bare `Emitter`
    instancer: Handle | None = None
    emitter: Emitter
    casts_shadows: bool = True
    receivers: Linking | None = None
    blockers: Linking | None = None

    @property
    def name(self) -> str:
        return self.object.name if self.object else ""

    def is_of(self, uid: int) -> bool:
        return self.object is not None and self.object.uid == uid


def read_light(obj: Any, matrix: Any) -> Light:
    """An evaluated light object, placed by `matrix`."""
    linking = obj.original.light_linking
    return Light(
        object=Handle(obj.original),
        emitter=_emitter(obj.data, np.array(matrix, float)),
        casts_shadows=obj.data.use_shadow,
        receivers=_linking(linking.receiver_collection),
        blockers=_linking(linking.blocker_collection),
    )


def _emitter(light: Any, matrix: Array) -> Emitter:
    if light.type == "SUN":
        return Emitter(kind="sun", matrix=matrix, angle=light.angle)
    if light.type == "POINT":
        return Emitter(kind="point", matrix=matrix, radius=light.shadow_soft_size)
    if light.type == "SPOT":
        radius = light.shadow_soft_size
        return Emitter(kind="spot", matrix=matrix, radius=radius, cone=light.spot_size)
    size = (light.size, light.size_y if light.shape in ("RECTANGLE", "ELLIPSE") else light.size)
    is_round = light.shape in ("DISK", "ELLIPSE")
    spread = min(light.spread, math.pi)
    return Emitter(kind="area", matrix=matrix, size=size, round=is_round, cone=spread)


def _linking(collection: Any) -> Linking | None:
    if collection is None:
        return None
    states: dict[int, str] = {}  # an object's own entry outranks that of its collection
    for child, link in zip(collection.children, collection.collection_children, strict=True):
        states |= {obj.session_uid: link.light_linking.link_state for obj in child.all_objects}
    for obj, link in zip(collection.objects, collection.collection_objects, strict=True):
        states[obj.session_uid] = link.light_linking.link_state
    included = frozenset(uid for uid, state in states.items() if state == "INCLUDE")
    return Linking(included, frozenset(states) - included) if states else None
