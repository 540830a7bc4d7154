"""The default builder: cluster from the bottom, then split the last few levels by surface area.

The bottom is PLOC (Meister and Bittner 2018). Along a Morton curve, each cluster finds the
neighbour that it would make the smallest box with, and clusters that choose each other join.
Nearly all the nodes are made this cheaply. Every ray pays for the top, so that gets binned SAH.
"""

import numpy as np

from ..arrays import Array, chunks, put_rows, run_starts
from ..geometry.boxes import centres, half_area, union
from .hierarchy import Hierarchy
from .morton import morton_order
from .top_down import split_by_area, split_down

RADII = (2, 2, 3, 4, 5) + (7,) * 27  # of the search, by round; their number bounds the depth

# A choice of partner is one int32: the bits of the pair's area, with the last five replaced.
_AREA, _GAP_SHIFT, _ODD, _BACKWARD = 0x7FFFFFE0, 2, 2, 1
_NO_PARTNER = 0x7FFFFFFF


def top_clusters(counts: Array) -> Array:
    """How many clusters each tree leaves for SAH, whatever other trees are built with it.

    Small meshes come in thousands and gain little, so they leave few.
    """
    return np.clip(np.minimum(counts // 4, counts * counts // 8192), 1, 4096)


def build_by_clustering(boxes: Array, counts: Array, leaf_size: int) -> Hierarchy:
    order = morton_order(centres(boxes), counts)
    hierarchy = Hierarchy(order, leaf_size)
    boxes, nodes, goals = boxes.take(order, axis=0), np.arange(len(order)), top_clusters(counts)
    for radius in RADII:
        unfinished = counts > goals
        if not unfinished.any():
            break
        starts = run_starts(counts)
        left, right = _mutual_neighbours(boxes, starts, counts, radius)
        pairs = np.diff(np.searchsorted(left, starts), append=len(left))
        if pairs[~unfinished].any():
            wanted = np.repeat(unfinished, pairs)
            left, right = left[wanted], right[wanted]
        counts = counts - pairs * unfinished

        nodes[left] = hierarchy.join(nodes[left], nodes[right])
        for part in chunks(len(left), 4096):
            joined = union(boxes.take(left[part], axis=0), boxes.take(right[part], axis=0))
            put_rows(boxes, left[part], joined)
        remains = np.ones(len(nodes), bool)
        remains[right] = False
        kept = remains.nonzero()[0]
        for part in chunks(len(kept), 4096):  # in place: rows only ever move towards the front
            boxes[part], nodes[part] = boxes.take(kept[part], axis=0), nodes[kept[part]]
        boxes, nodes = boxes[: len(kept)], nodes[: len(kept)]
    hierarchy.roots = split_down(hierarchy, nodes, boxes, counts, split_by_area)
    return hierarchy


def _mutual_neighbours(
    boxes: Array, starts: Array, counts: Array, radius: int
) -> tuple[Array, Array]:
    """The pairs of clusters, at most `radius` apart in one tree, that are each other's best.

    One `minimum` of choices finds both the cost and the partner. Equal areas go to the nearer
    partner, then to the pair that starts on an even place, so equal boxes pair off two by two.
    """
    count = len(boxes)
    place = np.arange(count, dtype=np.int32) - np.repeat(starts.astype(np.int32), counts)
    best = np.full(count, _NO_PARTNER, np.int32)
    for part in chunks(count, 8192):
        reach = slice(part.start, part.stop + radius)
        columns = np.ascontiguousarray(boxes[reach].T[:6])
        places, chosen = place[reach], best[reach]
        odd, several_trees = (places & 1) * _ODD, not places[1:].all()
        for gap in range(1, min(radius + 1, len(places))):
            choice = half_area(union(columns[:, :-gap], columns[:, gap:])).view(np.int32)
            choice &= _AREA
            choice |= odd[:-gap]
            choice |= gap << _GAP_SHIFT
            if several_trees:
                choice |= (places[gap:] - gap) >> 31 & _NO_PARTNER
            np.minimum(chosen[:-gap], choice, out=chosen[:-gap])
            np.minimum(chosen[gap:], choice | _BACKWARD, out=chosen[gap:])

    left = (best & _BACKWARD == 0).nonzero()[0]
    choice = best[left]
    right = left + ((choice & ~_AREA) >> _GAP_SHIFT)
    mutual = (best[right] == choice | _BACKWARD).nonzero()[0]
    return left[mutual], right[mutual]
