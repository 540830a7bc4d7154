"""Reading trees back out of the pool: their boxes, their statistics and their invariants."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, run_indices
from ..results import SceneStats, TreeBoxes, TreeStats
from . import nodes
from .forest import FIRST_MESH_TREE, TOP_TREE, Forest
from .nodes import PLANE_WORDS, WORDS
from .two_level import TwoLevelBVH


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
    found = _list_nodes(forest, np.array([tree]))
    order = np.argsort(found.slot)
    low, high = slot_boxes(forest, tree, found.slot[order])
    return TreeBoxes(
        box_min=low, box_max=high, depth=found.depth[order], leaf_size=found.leaf_size[order]
    )


def scene_stats(bvh: TwoLevelBVH) -> SceneStats:
    forest, level, count = bvh.forest, bvh.mesh_level, len(bvh.meshes)
    trees = np.arange(TOP_TREE, FIRST_MESH_TREE + count)
    found = _list_nodes(forest, trees)
    sizes = found.leaf_size
    leaf = sizes > 0
    tree, widest = found.tree[leaf], bvh.builder.leaf_size + 1
    cells = np.bincount(tree * widest + sizes[leaf], minlength=len(trees) * widest)
    histograms = cells.reshape(-1, widest)
    depth_sums = np.bincount(tree, found.depth[leaf], len(trees))
    primitives = (histograms * np.arange(widest)).sum(axis=1)
    left_out = np.array([np.count_nonzero(~bvh.hittable), *(m.left_out for m in bvh.meshes)])

    per_instance = [*bvh.instances, bvh.frames, bvh.tree_of, bvh.surface_error, bvh.live_masks]
    per_instance += [bvh.top_level.low, bvh.top_level.high]
    held = forest.arena.count[trees] * (nodes.ROW_BYTES + 1)
    held[0] += sum(table.nbytes for table in per_instance)
    held[1:] += 24 * level.vertex_runs.count[:count] + 16 * level.corner_runs.count[:count]
    held[1:] += np.array([m.vertices.nbytes + m.triangles.nbytes for m in bvh.meshes], np.int64)
    depths, costs, decays = forest.depth[trees], forest.cost[trees], forest.decay[trees]

    def summarise(part: slice) -> TreeStats:
        histogram = histograms[part].sum(axis=0).tolist()
        leaves, total = sum(histogram), int(primitives[part].sum())
        return TreeStats(
            primitives=total,
            left_out=int(left_out[part].sum()),
            nodes=2 * leaves - int(np.count_nonzero(primitives[part])),
            leaves=leaves,
            max_depth=int(depths[part].max(initial=0)),
            mean_depth=float(depth_sums[part].sum() / max(leaves, 1)),
            leaf_sizes={size: number for size, number in enumerate(histogram) if number},
            sah_cost=float(costs[part] @ primitives[part] / max(total, 1)),
            decay=float(decays[part].max()) if leaves else 1.0,
            bytes=int(held[part].sum()),
        )

    triangles = np.array([len(mesh.triangles) for mesh in bvh.meshes], np.int64)
    return SceneStats(
        top_level=summarise(slice(0, 1)),
        mesh_level=summarise(slice(1, None)),
        meshes=[summarise(slice(index, index + 1)) for index in range(1, count + 1)],
        instances=len(bvh.hittable),
        triangles=int(triangles.sum()),
        placed_triangles=int(triangles[bvh.instances.mesh_index].sum()),
        bytes=int(held.sum()),
    )


def validate(bvh: TwoLevelBVH) -> None:
    forest, level = bvh.forest, bvh.mesh_level
    trees = np.arange(TOP_TREE, len(forest.cost))
    found = _list_nodes(forest, trees)
    tree = trees[found.tree]
    low, high = slot_boxes(forest, tree, found.slot)

    def contains(outer: Array, inner_low: Array, inner_high: Array) -> bool:
        return bool((low[outer] <= inner_low).all() and (inner_high <= high[outer]).all())

    inner = (found.link > 0).nonzero()[0]
    for side in 0, 1:
        child = slot_boxes(forest, tree[inner], WORDS * found.link[inner] + side)
        _require(contains(inner, *child), "a box does not contain its child's")
    deepest = np.zeros(len(trees), np.int64)
    deepest[found.tree] = found.depth  # the list ends with the deepest level
    _require(np.array_equal(deepest, forest.depth[trees]), "a tree's recorded depth is wrong")

    leaves = ((found.link < 0) & (tree == TOP_TREE)).nonzero()[0]
    instances = nodes.leaf_space(found.link[leaves])
    _require(
        _once_each(instances, np.arange(len(bvh.hittable))), "instances are not in one leaf each"
    )
    placed = bvh.top_level.low.T[instances], bvh.top_level.high.T[instances]
    _require(contains(leaves, *placed), "a leaf does not contain its instance")

    leaves = ((found.link < 0) & (tree != TOP_TREE)).nonzero()[0]
    first, count = nodes.leaf_first(found.link[leaves]), nodes.leaf_count(found.link[leaves])
    _require(bool((count > 0).all()), "a leaf is empty")
    _require(bool((count <= bvh.builder.leaf_size).all()), "a leaf is too large")
    leaves, corners = np.repeat(leaves, count), level.corners[run_indices(first, count)]
    points = level.vertices[corners[:, :3]]
    _require(
        contains(leaves, points.min(1), points.max(1)), "a leaf does not contain its triangles"
    )
    by_mesh = np.argsort(tree[leaves], kind="stable")
    ends = np.searchsorted(tree[leaves][by_mesh], trees[1:], side="right")
    for mesh, rows in zip(level.meshes, np.split(by_mesh, ends), strict=False):
        usable = np.arange(len(mesh.triangles)) if mesh.usable is None else mesh.usable.nonzero()[0]
        _require(_once_each(corners[rows, 3], usable), "triangles are not in one leaf each")
        current = mesh.vertices[mesh.triangles[corners[rows, 3]]]
        _require(np.array_equal(points[rows], current), "a tree holds stale triangles")


def _list_nodes(forest: Forest, trees: Array) -> NodeList:
    links, nothing = nodes.links_of(forest.rows), nodes.space_link(nodes.NOWHERE)
    tree = (forest.rows[forest.arena.start[trees], PLANE_WORDS] != nothing).nonzero()[0]
    slot = WORDS * forest.arena.start[trees[tree]]
    levels: list[NodeList] = []
    while len(slot) or not levels:
        link = links[slot]
        _require(bool((link != nothing).all()), "a node has only one child")
        levels.append(NodeList(slot, link, tree, np.full(len(slot), len(levels))))
        inner = link > 0
        _require(bool((WORDS * link > slot)[inner].all()), "a child comes before its parent")
        slot, tree = (WORDS * link[inner, None] + [0, 1]).ravel(), np.repeat(tree[inner], 2)
    return NodeList(*map(np.concatenate, zip(*levels, strict=True)))


def _once_each(found: Array, expected: Array) -> bool:
    return np.array_equal(np.sort(found), expected)


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise InvalidTreeError(fault)
