"""Array types, and the index arithmetic of arrays that hold many runs end to end."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# A float for one ray or an array for many: formulas in plain operators serve both traversals.
Real: TypeAlias = Any
Vector: TypeAlias = Any  # three Reals


def run_starts(counts: Array) -> Array:
    """Where each run begins, for runs of these lengths laid end to end."""
    return np.cumsum(counts) - counts


def run_indices(starts: Array, counts: Array) -> Array:
    """The concatenation of `arange(start, start + count)` for every run."""
    return np.arange(counts.sum()) + np.repeat(starts - run_starts(counts), counts)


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


def put_rows(table: Array, rows: Array, values: Array) -> None:
    """`table[rows] = values`, moving each row as one item, which is several times faster."""
    row = np.dtype((np.void, table.shape[1] * table.itemsize))
    table.view(row)[:, 0][rows] = values.view(row)[:, 0]


class Arithmetic(NamedTuple):
    """The few operations that floats and arrays spell differently."""

    select: Callable[[Real, Real, Real], Real]
    sqrt: Callable[[Real], Real]


FLOATS = Arithmetic(lambda condition, yes, no: yes if condition else no, math.sqrt)
ARRAYS = Arithmetic(np.where, np.sqrt)
