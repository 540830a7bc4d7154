"""What queries and updates return. Each result stays true to the moment it was made."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from .arrays import Array

Point: TypeAlias = tuple[float, float, float]
Outcome: TypeAlias = Literal["entered", "hit", "missed", "cut_off"]

# A position is a few roundings of the world coordinates and of the ray's length off its surface.
_POSITION_ERROR = 2.0**-48
# Backing along the arriving ray stays in free space, which the normal alone may leave in a corner.
_BACK_OFF = 64.0


@dataclass(frozen=True, kw_only=True, eq=False)
class Hits:
    """One row per ray, or per crossing from `cast_all`. Vectors are float64, in world space."""

    hit: Array  # (n,) bool
    t: Array  # (n,) in units of the direction; inf on a miss
    position: Array  # (n, 3); nan on a miss
    normal: Array  # (n, 3) unit, geometric and outward; nan on a miss
    instance: Array  # (n,); -1 on a miss
    triangle: Array  # (n,); -1 on a miss
    barycentric: Array  # (n, 2) weights of the second and third vertex; nan on a miss
    ray: Array  # (n,) the row of the ray in the query
    direction: Array  # (n, 3) that ray's direction
    surface_error: Array  # (n,) how far the instance's own rounding can move its surface
    box_tests: Array | None = None  # (n,) with count=True, as are the next two
    triangle_tests: Array | None = None
    instance_entries: Array | None = None

    def __len__(self) -> int:
        return len(self.t)

    @property
    def backface(self) -> Array:
        """(n,) bool: the ray arrived from behind the surface."""
        return np.einsum("ij,ij->i", self.normal, self.direction) > 0

    @property
    def facing_normal(self) -> Array:
        """(n, 3) the normal, turned to the side that the ray came from."""
        return self.normal * (1.0 - 2.0 * self.backface)[:, None]

    def spawn_origins(self, *, through: bool = False) -> Array:
        """(n, 3) where shadow and bounce rays start, so that they miss the surface they leave.

        The points lie a rounding bound off it, on the side that the ray came from or, with
        `through`, on the other. Misses are nan.
        """
        longest = _largest(self.direction)
        error = self.surface_error + _POSITION_ERROR * (
            _largest(self.position) + np.abs(self.t) * longest
        )
        away = self.facing_normal - _BACK_OFF * (self.direction / longest[:, None])
        return self.position + away * (-error if through else error)[:, None]


def _largest(vectors: Array) -> Array:
    x, y, z = np.abs(vectors).T
    return np.maximum(np.maximum(x, y), z)


@dataclass(frozen=True, kw_only=True)
class Hit:
    """One row of `Hits`, as plain values."""

    t: float
    position: Point
    normal: Point
    instance: int
    triangle: int
    barycentric: tuple[float, float]
    hit: bool = True


@dataclass(frozen=True, kw_only=True, slots=True)
class Step:
    """One box or triangle test. Geometry is in world space at the top level, else in the mesh's."""

    kind: Literal["box", "triangle"]
    level: Literal["top", "mesh"]
    node: int  # its row in `Scene.boxes`; for a triangle, its leaf's
    depth: int  # within its own tree, whose root is 0
    instance: int  # the instance being searched, or that a top-level leaf holds; otherwise -1
    leaf: bool
    box_min: Point
    box_max: Point
    enter: float  # where the ray meets the box, within its given range; a triangle's t, or nan
    exit: float
    t_max: float  # in force at this test
    outcome: Outcome  # "cut_off": on the ray, but beyond a nearer hit. "hit" is for triangles
    slabs: tuple[tuple[float, float], ...] = ()  # a box's (enter, exit) on each axis
    triangle: int = -1
    corners: tuple[Point, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Trace:
    """Everything that one ray did."""

    origin: Point
    direction: Point
    t_min: float
    t_max: float
    hit: Hit | None
    steps: list[Step]
    box_tests: int
    triangle_tests: int
    instance_entries: int
    transforms: dict[int, Array]  # the 4x4 that takes each entered instance's steps to the world


@dataclass(frozen=True, kw_only=True, eq=False)
class Visits:
    """A row each time that a ray entered an instance. The rest of its box tests were top-level."""

    ray: Array
    instance: Array
    box_tests: Array
    triangle_tests: Array


@dataclass(frozen=True, kw_only=True)
class Update:
    """The work that a change to the scene took."""

    refit: list[int] = field(default_factory=list)  # mesh indices
    rebuilt: list[int] = field(default_factory=list)
    top_level: Literal["kept", "refit", "rebuilt"] = "kept"
    reasons: dict[int | str, str] = field(default_factory=dict)  # by mesh index, and "top_level"
    decay: float = 1.0  # the worst tree's SAH cost now, over its cost when it was built


@dataclass(frozen=True, kw_only=True)
class TreeStats:
    """One tree, or the sum of a level's. Primitives are triangles or instances."""

    primitives: int
    left_out: int  # triangles with a non-finite or huge vertex; instances that have no area
    nodes: int  # leaves included
    leaves: int
    max_depth: int
    mean_depth: float  # of the leaves
    leaf_sizes: dict[int, int]  # how many leaves hold each number of primitives
    sah_cost: float  # expected tests for a random line through the root box
    decay: float  # `sah_cost` over its value when the tree was built
    bytes: int


@dataclass(frozen=True, kw_only=True)
class SceneStats:
    top_level: TreeStats
    mesh_level: TreeStats  # all meshes together
    meshes: list[TreeStats]
    instances: int
    triangles: int  # unique
    placed_triangles: int
    bytes: int


@dataclass(frozen=True, kw_only=True, eq=False)
class TreeBoxes:
    """Every node of one tree, a row each, in the tree's own space. Row 0 is the root."""

    box_min: Array  # (n, 3)
    box_max: Array  # (n, 3)
    depth: Array  # (n,)
    leaf_size: Array  # (n,) primitives in a leaf; 0 for an inner node
