"""One array that holds a run of rows for every tree, so that a single gather reaches them all."""

import numpy as np

from ..arrays import Array, run_indices, run_starts

_HEADROOM = 0.25  # of what survives a repack, so that repacks grow rare


def inherit(values: Array, source: Array) -> Array:
    """`values[source]`, with zeros where `source` is -1."""
    return np.concatenate([values, np.zeros((1, *values.shape[1:]), values.dtype)])[source]


class Arena:
    """Parallel `tables` whose rows belong to trees. Replaced runs lie dead until space runs out."""

    def __init__(self, *tables: Array) -> None:
        self.tables = tables
        self.start = self.count = np.zeros(0, np.int64)
        self._used = 0

    def rows(self, trees: Array) -> Array:
        return run_indices(self.start[trees], self.count[trees])

    def reassign(self, source: Array, new_counts: Array, spare: int = 0) -> tuple[slice, Array]:
        """Give tree i the run of old tree `source[i]`, or a new one where that is -1.

        Returns the rows of the new runs, which lie end to end, and how far each tree's run moved.
        """
        new, kept = source < 0, (source >= 0).nonzero()[0]
        self.start, self.count = inherit(self.start, source), inherit(self.count, source)
        before = self.start.copy()
        live, added = int(self.count.sum()), int(new_counts.sum())
        capacity, needed = len(self.tables[0]), live + added + spare
        if self._used + added + spare > capacity or needed < capacity // 4:
            self._repack(kept, needed + int(live * _HEADROOM))
        moved = self.start - before
        self.start[new], self.count[new] = self._used + run_starts(new_counts), new_counts
        self._used += added
        return slice(self._used - added, self._used), moved

    def _repack(self, trees: Array, capacity: int) -> None:
        rows = self.rows(trees)
        old_tables = self.tables
        self.tables = tuple(np.zeros((capacity, *old.shape[1:]), old.dtype) for old in old_tables)
        for old, table in zip(old_tables, self.tables, strict=True):
            old.take(rows, axis=0, out=table[: len(rows)], mode="clip")
        self.start[trees] = run_starts(self.count[trees])
        self._used = len(rows)
