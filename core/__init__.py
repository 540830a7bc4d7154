"""A two-level BVH and its ray queries, on NumPy and the standard library alone."""

from .bvh.builders import BUILDERS, DEFAULT_BUILDER, DEFAULT_LEAF_SIZE, MAX_LEAF_SIZE
from .bvh.listing import InvalidTreeError
from .bvh.two_level import REBUILD_DECAY
from .geometry.slab import intersect_box
from .mesh import MAX_COORDINATE, MAX_INSTANCES, MAX_TRIANGLES, Mesh
from .results import Hit, Hits, SceneStats, Step, Trace, TreeBoxes, TreeStats, Update, Visits
from .scene import Scene

__all__ = [
    "BUILDERS",
    "DEFAULT_BUILDER",
    "DEFAULT_LEAF_SIZE",
    "MAX_COORDINATE",
    "MAX_INSTANCES",
    "MAX_LEAF_SIZE",
    "MAX_TRIANGLES",
    "REBUILD_DECAY",
    "Hit",
    "Hits",
    "InvalidTreeError",
    "Mesh",
    "Scene",
    "SceneStats",
    "Step",
    "Trace",
    "TreeBoxes",
    "TreeStats",
    "Update",
    "Visits",
    "intersect_box",
]
