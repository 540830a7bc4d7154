"""Groups of triangles with empty space between them."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...geometry.bounds import box_area

MAX_CLUSTERS = 32

_GAP_BINS = 256
_WORTH_SPLITTING = 0.8  # the halves' boxes over the whole's, by area


class Clusters(NamedTuple):
    label: Array  # (triangles,) from 0; a piece that hangs together is never cut
    total: int
    emptiness: float  # the share of the box's area that the clusters' boxes do not have


def find_clusters(rows: Array, low: Array, high: Array) -> Clusters:
    """Among these `rows` of the triangles, whose boxes have these (3, triangles) corners.

    Cuts along empty slabs, the largest cluster first, while the boxes keep shrinking.
    """
    label = np.zeros(low.shape[1], np.int64)
    whole = _Cluster.of(rows, low, high) if len(rows) else None
    if whole is None or not whole.area:
        return Clusters(label, 1, 0.0)
    uncut, settled = [whole], list[_Cluster]()
    while uncut and len(uncut) + len(settled) < MAX_CLUSTERS:
        uncut.sort(key=lambda cluster: cluster.area)
        largest = uncut.pop()
        if halves := largest.halves(low, high):
            uncut += halves
        else:
            settled.append(largest)
    found = settled + uncut
    for number, cluster in enumerate(found):
        label[cluster.rows] = number
    return Clusters(label, len(found), 1 - sum(each.area for each in found) / whole.area)


class _Cluster(NamedTuple):
    rows: Array
    start: Array  # (3,) its box's low corner
    extent: Array
    area: float

    @classmethod
    def of(cls, rows: Array, low: Array, high: Array) -> "_Cluster":
        start = low.take(rows, axis=1).min(axis=1)
        extent = high.take(rows, axis=1).max(axis=1) - start
        return cls(rows, start, extent, float(box_area(extent)))

    def halves(self, low: Array, high: Array) -> list["_Cluster"]:
        """The two sides of the widest empty slab, if their boxes are clearly smaller."""
        widest, beyond = 0.0, None
        for axis in np.flatnonzero(self.extent):
            step = self.extent[axis] / (_GAP_BINS - 1)
            first, last = (
                ((side[axis].take(self.rows) - self.start[axis]) / step).astype(np.intp)
                for side in (low, high)
            )
            opened = np.bincount(first, minlength=_GAP_BINS + 1)
            closed = np.bincount(last + 1, minlength=_GAP_BINS + 1)
            filled = np.flatnonzero(np.cumsum(opened - closed))
            gaps = np.diff(filled) - 1
            if len(gaps) and gaps.max() * step > widest:
                widest, beyond = gaps.max() * step, first > filled[gaps.argmax()]
        if beyond is None:
            return []
        halves = [self.of(self.rows[side], low, high) for side in (~beyond, beyond)]
        return halves if sum(half.area for half in halves) < _WORTH_SPLITTING * self.area else []
