"""What every builder makes: binary trees over boxes, down to single primitives."""

import numpy as np

from ..arrays import Array


class Hierarchy:
    """Many trees, grown from the bottom up in waves of joins.

    The first `primitives` nodes are the boxes given; each join makes one more. Subtrees of at
    most `leaf_size` primitives will be stored as leaves, so only larger ones have rows or height.
    """

    def __init__(self, primitives: int, leaf_size: int) -> None:
        self.primitives = primitives
        self.leaf_size = leaf_size
        self.waves: list[tuple[slice, Array, Array]] = []  # new nodes, and their two children
        self.roots = np.zeros(0, np.int64)
        self._used = count = primitives
        self.size = np.ones(2 * count, np.int32)  # primitives beneath each node
        self.rows = np.zeros(2 * count, np.int32)  # inner nodes beneath it, itself included
        self.height = np.zeros(2 * count, np.uint8)

    def join(self, left: Array, right: Array) -> Array:
        """Make a parent for each pair of nodes, and return the parents."""
        parents = slice(self._used, self._used + len(left))
        self._used = parents.stop
        self.waves.append((parents, left, right))
        inner = np.add(self.size[left], self.size[right], out=self.size[parents]) > self.leaf_size
        self.rows[parents] = self.rows[left] + self.rows[right] + inner
        self.height[parents] = np.maximum(self.height[left], self.height[right]) + inner
        return np.arange(parents.start, parents.stop)
