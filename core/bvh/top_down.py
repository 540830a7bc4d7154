"""Top-down building: every node of one level, in every tree, is split in the same pass.

A level is a list of items in runs, one run for each node. A splitter says which items go right.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ..arrays import Array, begins_run, run_starts
from ..geometry.boxes import centres, half_area, union
from .hierarchy import Hierarchy

BINS = 16
# Below this depth runs are halved, so no input makes a tree deeper than this plus log2(n).
MAX_SPLITTER_DEPTH = 40


class Level(NamedTuple):
    boxes: Array  # (n, 8)
    sizes: Array  # (n,) primitives in each item
    starts: Array  # (runs,)
    run: Array  # (n,) the run of each item


Splitter: TypeAlias = Callable[[Level], Array]


def split_at_midpoint(level: Level) -> Array:
    """Cut each run's centres across the middle of their longest axis."""
    fractions, extents = _place_centres(level)
    return fractions[extents.argmax(axis=0)[level.run], np.arange(len(level.run))] > 0.5


def split_by_area(level: Level) -> Array:
    """Cut each run at the cheapest plane between bins, by surface area (Wald 2007)."""
    items, runs = len(level.run), len(level.starts)
    bins = np.minimum(_place_centres(level)[0] * BINS, BINS - 1).astype(np.int64)

    # Only occupied bins are kept, in sweeps of one run and axis, so small runs cost little.
    keys = (3 * level.run + np.arange(3)[:, None]) * BINS + bins
    shift = items.bit_length()
    packed = np.sort((keys << shift | np.arange(items)).ravel())
    keys, members = packed >> shift, packed & (1 << shift) - 1
    firsts = begins_run(keys).nonzero()[0]
    boxes = union.reduceat(level.boxes.take(members, axis=0), firsts)
    sizes = np.add.reduceat(level.sizes[members], firsts, dtype=np.int64)
    sweep, bin_index = np.divmod(keys[firsts], BINS)
    lengths = np.bincount(sweep)
    sweep_starts = run_starts(lengths)
    first = sweep_starts[sweep]
    last = first + lengths[sweep] - 1

    # The cost of cutting after each bin.
    at = np.arange(len(boxes))
    below = above = boxes
    for doubling in range(int(lengths.max() - 1).bit_length()):
        below = union(below, below.take(np.maximum(at - 2**doubling, first), axis=0))
        above = union(above, above.take(np.minimum(at + 2**doubling, last), axis=0))
    so_far = np.cumsum(sizes)
    cost = half_area(below.T, np.float64) * (so_far - (so_far - sizes)[first])
    cost[:-1] += half_area(above[1:].T, np.float64) * (so_far[last] - so_far)[:-1]
    cost[at == last] = np.inf

    run = sweep // 3
    cheapest = (cost == np.minimum.reduceat(cost, sweep_starts[::3])[run]).nonzero()[0]
    cut = cheapest[np.searchsorted(run[cheapest], np.arange(runs))][level.run]
    return bins[sweep[cut] % 3, np.arange(items)] > bin_index[cut]


def split_down(
    hierarchy: Hierarchy, nodes: Array, boxes: Array, counts: Array, splitter: Splitter
) -> Array:
    """Put a tree over each run of `nodes`, whose lengths are `counts`. Returns the roots."""
    levels = []
    items = np.arange(len(nodes))
    while len(counts):
        divides = counts > 1
        levels.append((nodes[items[run_starts(counts)]], divides))
        items, counts = items[np.repeat(divides, counts)], counts[divides]
        if len(counts):
            run = np.repeat(np.arange(len(counts)), counts)
            sizes = hierarchy.size[nodes[items]]
            level = Level(boxes.take(items, axis=0), sizes, run_starts(counts), run)
            needs_splitter = len(levels) <= MAX_SPLITTER_DEPTH and counts.max() > 2
            right = splitter(level) if needs_splitter else np.zeros(len(run), bool)
            half = 2 * run + _or_in_half(right, level, counts)
            items, counts = items[np.argsort(half, kind="stable")], np.bincount(half)

    below = np.zeros(0, np.int64)
    for tops, divides in reversed(levels):
        if len(below):
            tops[divides] = hierarchy.join(below[0::2], below[1::2])
        below = tops
    return below


def _or_in_half(right: Array, level: Level, counts: Array) -> Array:
    """`right`, except that pairs, and runs which it leaves whole, are cut in half."""
    whole = np.add.reduceat(right, level.starts, dtype=np.int64) % counts == 0
    whole |= counts == 2
    second_half = np.arange(len(right)) >= (level.starts + counts // 2)[level.run]
    return np.where(whole[level.run], second_half, right)


def _place_centres(level: Level) -> tuple[Array, Array]:
    """Each centre's (3, n) place within its run's, from 0 to 1, and the (3, runs) extents."""
    points = centres(level.boxes)
    low = np.minimum.reduceat(points, level.starts, axis=1)
    extents = np.maximum.reduceat(points, level.starts, axis=1) - low
    spans = np.maximum(extents, np.finfo(np.float32).tiny)
    return (points - low.take(level.run, axis=1)) / spans.take(level.run, axis=1), extents
