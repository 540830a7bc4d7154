"""Ordering points along a Morton curve, so that neighbours in the list are neighbours in space."""

import numpy as np

from ..arrays import Array, begins_run, chunks_of_runs, run_indices, run_starts

_BITS = 12  # an axis; 27 more hold the position, so a key fits in an int64
_CELLS = 1 << _BITS
_SPREAD: Array = (np.arange(_CELLS)[:, None] >> np.arange(_BITS) & 1) @ 8 ** np.arange(_BITS)
_CROWD = 8  # a cell with more points is sorted again within its own bounds
_ZOOMS = 3


def morton_order(points: Array, counts: Array, zooms: int = _ZOOMS) -> Array:
    """The permutation that sorts each run of the (3, n) points. No run may be empty."""
    starts = run_starts(counts)
    low = np.minimum.reduceat(points, starts, axis=1)
    extent = (np.maximum.reduceat(points, starts, axis=1) - low).max(axis=0)
    scale = ((_CELLS - 1) / np.maximum(extent, 1e-30)).astype(np.float32)

    # A key is run, cell and position in mixed radix. Sorting keys is far quicker than `argsort`.
    keys = np.arange(points.shape[1])
    parts = list(chunks_of_runs(counts))
    for part, run in parts:
        x, y, z = ((points[:, part] - low.take(run, axis=1)) * scale[run]).astype(np.intp)
        cell = _SPREAD[x] << 2 | _SPREAD[y] << 1 | _SPREAD[z]
        keys[part] += cell * counts[run] + starts[run] * (_CELLS**3 - 1)
    keys.sort()

    order = np.empty_like(keys)
    for part, run in parts:
        within = keys[part] - starts[run] * _CELLS**3
        position = within - within // counts[run] * counts[run]
        np.add(position, starts[run], out=order[part])
        keys[part] -= position

    if zooms and (keys[_CROWD:] == keys[:-_CROWD]).any():
        cell_starts = begins_run(keys).nonzero()[0]
        cell_counts = np.diff(cell_starts, append=len(keys))
        crowded = cell_counts > _CROWD
        places = run_indices(cell_starts[crowded], cell_counts[crowded])
        crowd = order[places]
        order[places] = crowd[morton_order(points[:, crowd], cell_counts[crowded], zooms - 1)]
    return order
