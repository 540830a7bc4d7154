"""The size, depth, cost and memory of every tree."""

import numpy as np

from ..results import SceneStats, TreeStats
from . import nodes
from .forest import FIRST_MESH_TREE, TOP_TREE
from .listing import list_nodes
from .two_level import TwoLevelBVH


def scene_stats(bvh: TwoLevelBVH) -> SceneStats:
    forest, level, count = bvh.forest, bvh.mesh_level, len(bvh.meshes)
    trees = np.arange(TOP_TREE, FIRST_MESH_TREE + count)
    found = list_nodes(forest, trees)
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
    held = forest.arena.count[TOP_TREE:] * (nodes.ROW_BYTES + 1)
    held[1:] += 24 * level.vertex_runs.count + 16 * level.corner_runs.count
    held[1:] += np.array([m.vertices.nbytes + m.triangles.nbytes for m in level.meshes], np.int64)
    # The copies that flattened instances need are the instances' doing.
    held[0] += sum(table.nbytes for table in per_instance) + held[len(trees) :].sum()
    held = held[: len(trees)]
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
