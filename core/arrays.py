"""Array types, and the index arithmetic of arrays that hold many runs end to end."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# A float for one ray or an array for many: formulas in plain operators serve both traversals.
Real: TypeAlias = Any
Vector: TypeAlias = Any  # three Reals

GOLDEN = (5**0.5 - 1) / 2  # steps of this much of a turn spread any number of things evenly


def run_starts(counts: Array) -> Array:
    """Where each run begins, for runs of these lengths laid end to end."""
    return np.cumsum(counts) - counts


def expand_runs(starts: Array | int, counts: Array) -> tuple[Array, Array]:
    """For every item of the runs `arange(start, start + count)`: its run, and its value."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) + (starts - run_starts(counts))[run]


def run_indices(starts: Array, counts: Array) -> Array:
    """The concatenation of `arange(start, start + count)` for every run."""
    if len(counts) == 1:
        return np.arange(starts[0], starts[0] + counts[0])
    return expand_runs(starts, counts)[1]


def begins_run(keys: Array) -> Array:
    """True at the first of each run of equal keys."""
    begins = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=begins[1:])
    return begins


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def chunks(length: int, size: int = 16384) -> Iterator[slice]:
    """Slices that cover `length`, short enough for a formula's temporaries to stay in cache."""
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def chunks_of_runs(counts: Array) -> Iterator[tuple[slice, Array]]:
    """`chunks` of runs laid end to end, each with its items' runs as an index.

    Inside one long run the index has a single entry, which broadcasts and spares the gather.
    """
    ends = np.cumsum(counts)
    for part in chunks(int(counts.sum())):
        first, last = np.searchsorted(ends, (part.start, part.stop - 1), side="right")
        runs = np.arange(first, last + 1)
        if first < last:
            runs = np.repeat(runs, np.diff(np.minimum(ends[runs], part.stop), prepend=part.start))
        yield part, runs


def whole_runs(counts: Array, size: int) -> Iterator[slice]:
    """Slices of `counts` that each sum to about `size`, or hold one longer run."""
    marks = np.arange(size, counts.sum(), size)
    cuts = np.searchsorted(np.cumsum(counts), marks).tolist() if len(marks) else []
    edges = [0, *cuts, len(counts)]
    return (slice(start, stop) for start, stop in pairwise(edges) if start < stop)


def put_rows(table: Array, rows: Array, values: Array) -> None:
    """`table[rows] = values`, moving each row as one item, which is several times faster."""
    row = np.dtype((np.void, table.shape[1] * table.itemsize))
    table.view(row)[:, 0][rows] = values.view(row)[:, 0]


def rows_by_key(keys: Array, count: int) -> list[Array]:
    """For each key from 0 up to `count`, the rows that hold it, in rising order."""
    ends = np.cumsum(np.bincount(keys, minlength=count))
    return np.split(np.argsort(keys, kind="stable"), ends)[:count]
