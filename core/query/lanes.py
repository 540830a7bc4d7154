"""The state of the rays in flight: one array for each quantity, one column for each lane."""

import numpy as np

from ..arrays import Array
from ..bvh.nodes import DONE_SLOT, PLANE_WORDS, WORDS

_PER_LANE = ("ray", "space", "slot", "scale", "local", "node_visits", "triangle_tests")


def doubled(values: Array) -> Array:
    """Each value as two float32 in one 8-byte item, to line up with a node's two children."""
    return values.astype(np.float32).view(np.uint32) * np.uint64(1 << 32 | 1)


class Lanes:
    def __init__(self, width: int, depth: int) -> None:
        """`depth` is the most nodes that a ray can have put off, through both levels."""
        self.width, self._depth = width, depth
        self.ray = np.full(width, -1)  # -1 in a free lane
        self.space = np.full(width, -1)
        self.slot = np.full(width, DONE_SLOT)
        self.scale = np.zeros(width)  # from t to the slab test's distance
        self.local = np.zeros((width, 9))  # origin, direction and their axes, for triangles
        self.node_visits, self.triangle_tests = np.zeros((2, width), np.int64)

        # One row for each level. Beyond the trees' depth: a floor, DONE, EXIT and a spare on top.
        self.stack = np.zeros((depth + 4) * width, np.int64)
        self.above = self.stack[width:]
        self.top = np.arange(width)

        # float32 from here on, with a column for each child of each lane's node.
        self.slab_origins = np.zeros((2, 3, 2 * width), np.float32)  # against low and high planes
        self.reciprocals = np.zeros((3, 2 * width), np.float32)
        self.near, self.far = np.zeros((2, 4, 2 * width), np.float32)
        self.limits = self.near[3].view(np.uint64), self.far[3].view(np.uint64)
        self.terms = [
            *self.slab_origins.reshape(6, -1).view(np.uint64),
            *self.reciprocals.view(np.uint64),
            *self.limits,
        ]
        self.node_rows = np.zeros((width, WORDS), np.int64)
        self.plane_pairs = np.zeros((PLANE_WORDS, width), np.int64)
        self.distances = self.plane_pairs.view(np.float32).reshape(2, 3, 2 * width)

    def restart(self, lanes: Array, root: int) -> None:
        self.stack[lanes + self.width] = DONE_SLOT
        self.top[lanes] = lanes + self.width
        self.push(lanes, root)

    def push(self, lanes: Array, slot: int) -> None:
        top = self.top[lanes] = self.top[lanes] + self.width
        self.stack[top] = slot

    def pop(self, lanes: Array) -> Array:
        """Make each lane's top slot its present one."""
        top = self.top[lanes]
        slot = self.slot[lanes] = self.stack[top]
        self.top[lanes] = top - self.width
        return slot

    def slots_of(self, lane: int) -> list[int]:
        """A lane's stack, with its present slot on top."""
        stacked = self.stack[lane + self.width : self.top[lane] + 1 : self.width]
        return [*stacked.tolist(), int(self.slot[lane])]

    def narrowed(self, lanes: Array) -> "Lanes":
        """Only these lanes, so that passes stop paying for free ones."""
        fewer = Lanes(len(lanes), self._depth)
        for name in _PER_LANE:
            setattr(fewer, name, getattr(self, name).take(lanes, axis=0))
        for new, old in zip(fewer.terms, self.terms, strict=True):
            new[:] = old[lanes]
        level = self.top[lanes] // self.width
        used = level.max(initial=0) + 1
        stacked = self.stack.reshape(-1, self.width)[:used].take(lanes, axis=1)
        fewer.stack[: stacked.size] = stacked.reshape(-1)
        fewer.top += level * fewer.width
        return fewer
