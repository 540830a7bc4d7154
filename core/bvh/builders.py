"""The builders by name. They see only boxes, a run for each tree, so they serve both levels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Integral

import numpy as np

from ..arrays import Array
from .cluster import build_by_clustering
from .hierarchy import Hierarchy
from .top_down import Splitter, split_at_midpoint, split_by_area, split_down


def _build_top_down(splitter: Splitter, boxes: Array, counts: Array, leaf_size: int) -> Hierarchy:
    hierarchy = Hierarchy(len(boxes), leaf_size)
    hierarchy.roots = split_down(hierarchy, np.arange(len(boxes)), boxes, counts, splitter)
    return hierarchy


_BUILDERS: dict[str, Callable[[Array, Array, int], Hierarchy]] = {
    "cluster": build_by_clustering,
    "sah": partial(_build_top_down, split_by_area),
    "midpoint": partial(_build_top_down, split_at_midpoint),
}
BUILDERS = tuple(_BUILDERS)
DEFAULT_BUILDER = "cluster"
DEFAULT_LEAF_SIZE = 3
MAX_LEAF_SIZE = 256


@dataclass(frozen=True)
class Builder:
    name: str
    leaf_size: int

    def __post_init__(self) -> None:
        if self.name not in BUILDERS:
            raise ValueError(f"builder must be one of {', '.join(BUILDERS)}, not {self.name!r}")
        if not (isinstance(self.leaf_size, Integral) and 1 <= self.leaf_size <= MAX_LEAF_SIZE):
            raise ValueError(f"leaf_size must be from 1 to {MAX_LEAF_SIZE}, not {self.leaf_size!r}")

    def build(self, boxes: Array, counts: Array) -> Hierarchy:
        """A tree over each run of `boxes`, which it may overwrite. A run of none has no root."""
        if not len(boxes):
            return Hierarchy(0, self.leaf_size)
        return _BUILDERS[self.name](boxes, counts[counts > 0], self.leaf_size)
