"""What must hold of every tree, checked from the stored rows alone."""

import numpy as np

from ..arrays import Array, run_indices
from . import nodes
from .forest import TOP_TREE
from .listing import list_nodes, require, slot_boxes
from .nodes import WORDS
from .two_level import TwoLevelBVH


def validate(bvh: TwoLevelBVH) -> None:
    forest, level = bvh.forest, bvh.mesh_level
    trees = np.arange(TOP_TREE, len(forest.cost))
    found = list_nodes(forest, trees)
    tree = trees[found.tree]
    low, high = slot_boxes(forest, tree, found.slot)

    def contains(outer: Array, inner_low: Array, inner_high: Array) -> bool:
        return bool((low[outer] <= inner_low).all() and (inner_high <= high[outer]).all())

    inner = (found.link > 0).nonzero()[0]
    for side in 0, 1:
        child = slot_boxes(forest, tree[inner], WORDS * found.link[inner] + side)
        require(contains(inner, *child), "a box does not contain its child's")
    deepest = np.zeros(len(trees), np.int64)
    deepest[found.tree] = found.depth  # the list ends with the deepest level
    require(np.array_equal(deepest, forest.depth[trees]), "a tree's recorded depth is wrong")

    leaves = ((found.link < 0) & (tree == TOP_TREE)).nonzero()[0]
    instances = nodes.leaf_space(found.link[leaves])
    require(
        _once_each(instances, np.arange(len(bvh.hittable))), "instances are not in one leaf each"
    )
    placed = bvh.top_level.low.T[instances], bvh.top_level.high.T[instances]
    require(contains(leaves, *placed), "a leaf does not contain its instance")

    leaves = ((found.link < 0) & (tree != TOP_TREE)).nonzero()[0]
    first, count = nodes.leaf_first(found.link[leaves]), nodes.leaf_count(found.link[leaves])
    require(bool((count > 0).all()), "a leaf is empty")
    require(bool((count <= bvh.builder.leaf_size).all()), "a leaf is too large")
    leaves, corners = np.repeat(leaves, count), level.corners[run_indices(first, count)]
    points = level.vertices[corners[:, :3]]
    require(contains(leaves, points.min(1), points.max(1)), "a leaf does not contain its triangles")
    by_mesh = np.argsort(tree[leaves], kind="stable")
    ends = np.searchsorted(tree[leaves][by_mesh], trees[1:], side="right")
    for mesh, rows in zip(level.meshes, np.split(by_mesh, ends), strict=False):
        held: Array = corners[rows, 3]
        require(_once_each(held, mesh.usable_rows()), "triangles are not in one leaf each")
        current = mesh.vertices[mesh.triangles[held]]
        require(np.array_equal(points[rows], current), "a tree holds stale triangles")


def _once_each(found: Array, expected: Array) -> bool:
    return np.array_equal(np.sort(found), expected)
