"""Reading trees back out of the pool, node by node."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..results import TreeBoxes
from . import nodes
from .forest import Forest
from .nodes import NO_CHILD, PLANE_WORDS, WORDS


class InvalidTreeError(AssertionError):
    """A tree breaks one of its invariants."""


class NodeList(NamedTuple):
    """The nodes that can be reached from some trees' roots, level by level."""

    slot: Array
    link: Array
    tree: Array  # a place in the list of trees asked for
    depth: Array

    @property
    def leaf_size(self) -> Array:
        return np.maximum(nodes.leaf_count(self.link), 1) * (self.link < 0)


def node_number(forest: Forest, tree: int | Array, slot: Array) -> Array:
    """A node's row in `tree_boxes`: the root, then the two children of each stored row."""
    return np.maximum(2 * (slot // WORDS - forest.arena.start[tree]) - 1 + slot % WORDS, 0)


def slot_boxes(forest: Forest, tree: int | Array, slot: Array) -> tuple[Array, Array]:
    """The (n, 3) corners of these slots' boxes, in their trees' spaces."""
    planes = nodes.planes_of(forest.rows)[slot // WORDS, :, slot % WORDS]
    return planes[:, :3] + forest.anchor[tree], planes[:, 3:] + forest.anchor[tree]


def tree_boxes(forest: Forest, tree: int) -> TreeBoxes:
    found = list_nodes(forest, np.array([tree]))
    order = np.argsort(found.slot)
    low, high = slot_boxes(forest, tree, found.slot[order])
    return TreeBoxes(
        box_min=low, box_max=high, depth=found.depth[order], leaf_size=found.leaf_size[order]
    )


def list_nodes(forest: Forest, trees: Array) -> NodeList:
    links = nodes.links_of(forest.rows)
    tree = (forest.rows[forest.arena.start[trees], PLANE_WORDS] != NO_CHILD).nonzero()[0]
    slot = WORDS * forest.arena.start[trees[tree]]
    levels: list[NodeList] = []
    while len(slot) or not levels:
        link = links[slot]
        require(bool((link != NO_CHILD).all()), "a node has only one child")
        levels.append(NodeList(slot, link, tree, np.full(len(slot), len(levels))))
        inner = link > 0
        require(bool((WORDS * link > slot)[inner].all()), "a child comes before its parent")
        slot, tree = (WORDS * link[inner, None] + [0, 1]).ravel(), np.repeat(tree[inner], 2)
    return NodeList(*map(np.concatenate, zip(*levels, strict=True)))


def require(holds: bool, fault: str) -> None:
    if not holds:
        raise InvalidTreeError(fault)
