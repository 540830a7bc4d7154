"""The state of the rays in flight: one array for each quantity, one column for each lane."""

import numpy as np

from ..arrays import Array, Real, expand_runs
from ..bvh.nodes import DONE_SLOT, EXIT_SLOT, PLANE_WORDS, WORDS, WORLD


def doubled(values: Array) -> Array:
    """Each value as two float32 in one 8-byte item, to line up with a node's two children."""
    return values.astype(np.float32, copy=False).view(np.uint32) * np.uint64(1 << 32 | 1)


class Lanes:
    def __init__(self, width: int, most_stacked: int) -> None:
        """`most_stacked` is the depth of the top level plus that of the deepest mesh."""
        self.width, self._most_stacked = width, most_stacked
        self.ray = np.full(width, -1)  # -1 in a free lane
        self.space = np.full(width, WORLD)
        self.slot = np.full(width, DONE_SLOT)
        self.origin, self.direction = np.zeros((2, 3, width))  # in `space`
        self.longest_axis, self.node_visits, self.triangle_tests = np.zeros((3, width), np.int64)
        self.scale = np.zeros(width)  # from t to the slab test's distance

        # One row for each level: DONE at the bottom, the slots put off, and an EXIT among them.
        self.stack = np.empty((most_stacked + 2) * width, np.int32)
        self.entry = np.empty(len(self.stack), np.float32)  # how far off each stacked box begins
        self.stack[:width], self.entry[:width] = DONE_SLOT, -np.inf
        self.top = np.arange(width)

        # float32 from here on, with a column for each child of each lane's node.
        self.slab_origins = np.zeros((2, 3, 2 * width), np.float32)  # against low and high planes
        self.reciprocals = np.zeros((3, 2 * width), np.float32)
        self.near, self.far = np.zeros((2, 4, 2 * width), np.float32)
        self.first, self.last = self.near[3].view(np.uint64), self.far[3].view(np.uint64)
        self.terms = [
            *self.slab_origins.view(np.uint64).reshape(6, width),
            *self.reciprocals.view(np.uint64),
        ]
        self.node_rows = np.empty((width, WORDS), np.int64)
        self.plane_pairs = np.empty((PLANE_WORDS, width), np.int64)
        self.distances = self.plane_pairs.view(np.float32).reshape(2, 3, 2 * width)

    def empty_stacks(self, lanes: Array) -> None:
        self.top[lanes] = lanes

    def push(self, lanes: Array, slot: Real, entry: Real) -> None:
        top = self.top[lanes] = self.top[lanes] + self.width
        self.stack[top], self.entry[top] = np.asarray(slot, np.int32), entry

    def pop(self, lanes: Array) -> Array:
        """Make each lane's top slot its present one, and return it."""
        return self._pop_from(lanes, self.top[lanes])

    def pop_reachable(self, lanes: Array) -> Array:
        """`pop`, after dropping the top slots that begin beyond the lane's best hit."""
        top, last = self.top[lanes], self.far[3, ::2][lanes]
        beyond = (self.entry[top] > last).nonzero()[0]
        while len(beyond):
            below = top[beyond] = top[beyond] - self.width
            beyond = beyond[(self.entry[below] > last[beyond]).nonzero()]
        return self._pop_from(lanes, top)

    def _pop_from(self, lanes: Array, top: Array) -> Array:
        slot = self.slot[lanes] = self.stack[top].astype(np.int64)
        self.top[lanes] = top - self.width
        return slot

    def stack_of(self, lane: int) -> list[tuple[int, float]]:
        """A lane's (slot, entry) pairs, with its present slot on top."""
        levels = slice(lane, max(self.top[lane] + 1, 0), self.width)
        stacked = zip(self.stack[levels].tolist(), self.entry[levels].tolist(), strict=True)
        return [*stacked, (int(self.slot[lane]), -np.inf)]

    def narrowed(self, lanes: Array) -> "Lanes":
        """Only these lanes, so that passes stop paying for free ones."""
        fewer, level = self._copies(lanes), self.top[lanes] // self.width
        fewer.top += level * fewer.width
        for new, old in (fewer.stack, self.stack), (fewer.entry, self.entry):
            used = old.reshape(-1, self.width)[: level.max(initial=0) + 1].take(lanes, axis=1)
            new[: used.size] = used.reshape(-1)
        return fewer

    def spread(self, lanes: Array) -> "Lanes":
        """These lanes, and a further one for each slot that they have put off and may yet reach.

        The parts of a long search then run side by side, at the price of some pruning.
        """
        owner, level = expand_runs(1, np.maximum(self.top[lanes] // self.width, 0))
        place = lanes[owner] + level * self.width
        slot, exit_level = self.stack[place], np.zeros(len(lanes), np.int64)
        exits = slot == EXIT_SLOT
        exit_level[owner[exits]] = level[exits]
        wanted = (~exits & (self.entry[place] <= self.far[3, ::2][lanes[owner]])).nonzero()[0]
        owner, level, slot = owner[wanted], level[wanted], slot[wanted]

        more = self._copies(np.concatenate([lanes, lanes[owner]]))
        more.slot[len(lanes) :] = slot
        outside = (level < exit_level[owner]).nonzero()[0]  # top-level slots, behind an exit
        more.slot[len(lanes) + outside] = EXIT_SLOT
        more.push(len(lanes) + outside, slot[outside], -np.inf)
        return more

    def _copies(self, lanes: Array) -> "Lanes":
        """New lanes like these, with empty stacks."""
        copies = Lanes(len(lanes), self._most_stacked)
        for new, old in zip(copies._rows(), self._rows(), strict=True):
            new[:] = old[lanes]
        return copies

    def _rows(self) -> list[Array]:
        progress = [self.ray, self.space, self.slot, self.node_visits, self.triangle_tests]
        slab = [self.scale, self.first, self.last, *self.terms]
        return [*progress, *self.origin, *self.direction, self.longest_axis, *slab]
