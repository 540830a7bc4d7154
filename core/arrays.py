"""Array types, and the index arithmetic of arrays that hold many runs end to end."""

from typing import Any, TypeAlias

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
