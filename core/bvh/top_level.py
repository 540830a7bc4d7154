"""The upper level: one tree over the instances, with one instance in each leaf."""

import numpy as np

from ..arrays import Array, chunks
from ..geometry.boxes import anchor_for, enclose
from . import nodes
from .builders import Builder
from .fitting import fit
from .forest import TOP_TREE, Forest

# Placing a box, and taking a ray the other way, each round a few times at the size of the terms.
_PLACEMENT_SLACK = 2.0**-48
# The triangle test's weights, and the instance's inverse, may lose 12 bits of the instance's size.
_SURFACE_SLACK = 2.0**-39


class TopLevel:
    """Each instance's world box, and the tree over them.

    Entering an instance costs as much as several box tests, so no leaf holds two.
    """

    def __init__(self, forest: Forest, builder: str) -> None:
        self.forest, self.builder = forest, Builder(builder, leaf_size=1)
        self.resize(0)

    def resize(self, count: int) -> None:
        self.low, self.high = np.zeros((2, 3, count))

    def place(self, instances: Array, trees: Array, linear: Array, translation: Array) -> Array:
        """Renew these instances' boxes (Arvo 1990), and return how exactly their surfaces lie.

        `linear` is (3, 3, n) and `translation` (3, n).
        """
        low, high = self.forest.root_boxes(trees)
        centre = np.ascontiguousarray((self.forest.anchor[trees] + (low + high) / 2).T)
        extent = (abs(linear) * np.ascontiguousarray((high - low).T / 2)).sum(axis=1)
        terms = linear * centre
        rounding = _PLACEMENT_SLACK * (abs(translation) + abs(terms).sum(axis=1)).max(axis=0)
        error = rounding + _SURFACE_SLACK * extent.max(axis=0)
        centre, extent = translation + terms.sum(axis=1), extent + error
        self.low[:, instances], self.high[:, instances] = centre - extent, centre + extent
        return error

    def refit(self) -> None:
        self._fit(*self._boxes(), fresh=False)

    def rebuild(self) -> None:
        boxes, anchor = self._boxes()
        counts = np.array([len(boxes)])
        source = np.arange(len(self.forest.cost))
        source[TOP_TREE] = -1
        hierarchy = self.builder.build(boxes.copy(), counts)
        self.forest.plant(source, hierarchy, counts, lambda leaf, _: nodes.space_link(leaf))
        self._fit(boxes, anchor, fresh=True)

    def _boxes(self) -> tuple[Array, Array]:
        low, high = self.low, self.high
        anchor = anchor_for(low.min(axis=1, initial=np.inf), high.max(axis=1, initial=-np.inf))
        boxes = np.empty((low.shape[1], 8), np.float32)
        for part in chunks(len(boxes), 4096):
            enclose(low[:, part] - anchor[:, None], high[:, part] - anchor[:, None], boxes[part])
        return boxes, anchor

    def _fit(self, boxes: Array, anchor: Array, *, fresh: bool) -> None:
        self.forest.anchor[TOP_TREE] = anchor
        fit(
            self.forest,
            np.array([TOP_TREE]),
            lambda links: boxes.take(nodes.leaf_space(links), axis=0),
            fresh=fresh,
        )
