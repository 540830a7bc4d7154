"""What a scene holds that has no triangles to hit, and why."""

import re
from collections.abc import Iterator
from typing import Any

import bpy

from .parts import Skipped

UNSUPPORTED = {
    "POINTCLOUD": "a point cloud has no triangles",
    "CURVES": "hair curves have no triangles",
    "VOLUME": "a volume has no triangles",
    "GPENCIL": "grease pencil has no triangles",
    "GREASEPENCIL": "grease pencil has no triangles",
}
NO_FACES = "it has no faces"
MISSING_DATA = "its linked data is missing"
MISSING_LIBRARY = "this linked library is missing"
PARTICLE_HAIR = "particle hair has no triangles"
NON_FINITE_TRANSFORM = "its transform is non-finite or huge"
COLLAPSED = "its transform collapses it to a line or a point"


def non_finite_triangles(count: int) -> str:
    return f"non-finite or huge vertices in {count:,} of its triangles"


def lacks_linked_data(original: Any) -> bool:
    blocks = (original, original.data, original.instance_collection)
    return any(block is not None and block.is_missing for block in blocks)


def has_particle_hair(obj: Any) -> bool:
    settings = (system.settings for system in obj.particle_systems)
    return any(each.type == "HAIR" and each.render_type == "PATH" for each in settings)


def without_faces(objects: dict[int, Any], accounted: set[int]) -> Iterator[Skipped]:
    """Those of the objects, by session uid, that gave neither triangles nor another reason."""
    # All the metaballs of a family are in the one mesh of its first member.
    metaballs = {uid: _family(obj) for uid, obj in objects.items() if obj.type == "META"}
    meshed = {family for uid, family in metaballs.items() if uid in accounted}
    for uid, obj in objects.items():
        if uid not in accounted and metaballs.get(uid) not in meshed:
            yield Skipped(obj.name, NO_FACES)


def _family(metaball: Any) -> str:
    return re.sub(r"\.\d+$", "", metaball.name)


def missing_libraries() -> Iterator[Skipped]:
    for library in bpy.data.libraries:
        if library.is_missing:
            yield Skipped(library.filepath, MISSING_LIBRARY)


def is_empty(kind: str, data: Any) -> bool:
    """True for hair or points that Geometry Nodes have turned wholly into something else."""
    return kind in ("POINTCLOUD", "CURVES") and not len(data.points)
