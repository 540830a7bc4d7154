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

RADII = (2, 3, 4, 5) + (7,) * 27  # of the search, by round; their number bounds the depth
_TWINS = 0.9  # the most area of their box, over the sum of their own

# A choice of partner is one int32: the bits of the pair's area, with the last five replaced.
_AREA, _GAP_SHIFT, _ODD, _BACKWARD = 0x7FFFFFE0, 2, 2, 1
_NO_PARTNER = 0x7FFFFFFF


def top_clusters(counts: Array) -> Array:
    """How many clusters each tree leaves for SAH, whatever other trees are built with it.

    Small meshes come in thousands and gain little, so they leave few.
    """
    return np.clip(np.minimum(counts // 4, counts * counts // 8192), 1, 4096)


def build_by_clustering(boxes: Array, counts: Array, leaf_size: int) -> Hierarchy:
    hierarchy = Hierarchy(len(boxes), leaf_size)
    clusters, goals = Clusters(hierarchy, boxes, counts), top_clusters(counts)
    # The halves of a quad come one after the other. Joining them first halves all that follows.
    clusters.join(*_mutual_neighbours(clusters, 1), only_twins=True)
    clusters.sort()
    for radius in RADII:
        unfinished = clusters.counts > goals
        if not unfinished.any():
            break
        left, right = _mutual_neighbours(clusters, radius)
        if not unfinished.all():
            wanted = np.repeat(unfinished, clusters.per_tree(left))
            left, right = left[wanted], right[wanted]
        clusters.join(left, right)
    hierarchy.roots = split_down(
        hierarchy, clusters.nodes, clusters.boxes, clusters.counts, split_by_area
    )
    return hierarchy


class Clusters:
    """The subtrees that have no parent yet, in one run for each tree."""

    def __init__(self, hierarchy: Hierarchy, boxes: Array, counts: Array) -> None:
        self.hierarchy, self.boxes, self.counts = hierarchy, boxes, counts
        self.nodes = np.arange(len(boxes))

    def per_tree(self, places: Array) -> Array:
        """How many of these rising places fall in each tree."""
        return np.diff(np.searchsorted(places, run_starts(self.counts)), append=len(places))

    def sort(self) -> None:
        order = morton_order(centres(self.boxes), self.counts)
        self.boxes, self.nodes = self.boxes.take(order, axis=0), self.nodes[order]

    def join(self, left: Array, right: Array, *, only_twins: bool = False) -> None:
        """Put each pair's parent in the place of `left`. Twins are pairs of nearly one box."""
        boxes, nodes, joins = self.boxes, self.nodes, np.ones(len(left), bool)
        for part in chunks(len(left), 4096):
            first, second = boxes.take(left[part], axis=0), boxes.take(right[part], axis=0)
            joined = union(first, second)
            if only_twins:
                apart = half_area(joined.T) > _TWINS * (half_area(first.T) + half_area(second.T))
                joins[part], joined[apart] = ~apart, first[apart]
            put_rows(boxes, left[part], joined)
        if not joins.all():
            left, right = left[joins], right[joins]
        nodes[left] = self.hierarchy.join(nodes[left], nodes[right])
        self.counts = self.counts - self.per_tree(left)

        remains = np.ones(len(nodes), bool)
        remains[right] = False
        kept = remains.nonzero()[0]
        for part in chunks(len(kept), 4096):  # in place: rows only ever move towards the front
            boxes[part], nodes[part] = boxes.take(kept[part], axis=0), nodes[kept[part]]
        self.boxes, self.nodes = boxes[: len(kept)], nodes[: len(kept)]


def _mutual_neighbours(clusters: Clusters, radius: int) -> tuple[Array, Array]:
    """The pairs of clusters, at most `radius` apart in one tree, that are each other's best.

    One `minimum` of choices finds both the cost and the partner. Equal areas go to the nearer
    partner, then to the pair that starts on an even place, so equal boxes pair off two by two.
    """
    boxes, counts, count = clusters.boxes, clusters.counts, len(clusters.boxes)
    place = np.arange(count, dtype=np.int32) - np.repeat(
        run_starts(counts).astype(np.int32), counts
    )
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
