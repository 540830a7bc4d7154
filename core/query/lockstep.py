"""Many rays at once. Each ray holds a lane, and each pass takes every lane one node further.

This is `scalar`'s traversal turned on its side, so hits and counts are the same. A lane that
reaches a leaf waits there, untouched by the passes, until it is served along with the others: its
triangles are tested, or it changes space, or it is done and takes the next ray.
"""

import numpy as np

from ..arrays import ARRAYS, Array, begins_run, put_rows, run_indices
from ..bvh import nodes
from ..bvh.forest import TOP_TREE
from ..bvh.nodes import DONE_SLOT, EXIT_SLOT, NOWHERE, PLANE_WORDS, WORDS, WORLD
from ..bvh.two_level import TwoLevelBVH
from ..geometry import triangle
from ..geometry.slab import origin_slack, overlap_all, taxicab_length
from ..geometry.transform import to_local
from .found import Crossings, Found, Goal, beats, key_of
from .lanes import Lanes, doubled
from .rays import Rays
from .triangles import Aligned, project, ray_axes

LANES = 8192
PASSES_PER_SERVICE = 4


class Lockstep:
    def __init__(
        self, bvh: TwoLevelBVH, rays: Rays, goal: Goal, found: Found, queue: Array
    ) -> None:
        """`queue` lists the rays that meet the root box."""
        self.bvh, self.rays, self.goal, self.found, self.queue = bvh, rays, goal, found, queue
        self.rows, self.links = bvh.forest.rows, nodes.links_of(bvh.forest.rows)
        self.roots = WORDS * bvh.forest.arena.start
        depth = bvh.forest.depth
        width = min(len(queue), LANES, 8 * LANES // bvh.builder.leaf_size)
        self.lanes = Lanes(width, int(depth[TOP_TREE] + depth[TOP_TREE + 1 :].max()))

    def run(self, stragglers: int) -> Lanes:
        """Search until at most `stragglers` rays are left, and return their lanes."""
        while True:
            lanes = self.lanes
            self._serve()
            if not len(self.queue):
                busy = (lanes.ray >= 0).nonzero()[0]
                if len(busy) <= stragglers:
                    return lanes.narrowed(busy)
                if len(busy) <= 0.6 * lanes.width:
                    self.lanes = lanes.narrowed(busy)
            for _ in range(PASSES_PER_SERVICE):
                self._descend()

    def _descend(self) -> None:
        """Test both children of each lane's node; go to the nearer, and stack the other."""
        lanes = self.lanes
        row = self.links[lanes.slot]
        moving = row > 0

        # A waiting lane's link clips to row 0, whose NaN planes let it "hit" both children.
        self.rows.take(row, axis=0, out=lanes.node_rows, mode="clip")
        np.copyto(lanes.plane_pairs, lanes.node_rows.T[:PLANE_WORDS])
        distances = lanes.distances
        distances -= lanes.slab_origins
        distances *= lanes.reciprocals
        enter, leave = overlap_all(distances, lanes.near, lanes.far)

        hits = (enter <= leave).view(np.uint16)
        left, right = (hits & 1) != 0, hits > 1
        go_right = right & ((enter[1::2] < enter[0::2]) >= left)
        both, either = left & right & moving, left | right

        # Children come after their parents, so `maximum` leaves only the waiting lanes in place.
        row *= WORDS
        row += go_right
        near = np.maximum(row, lanes.slot, out=row)
        popped = lanes.stack[lanes.top]
        lanes.above[lanes.top] = near ^ 1
        lanes.top += (both.view(np.int8) - (~either).view(np.int8)) * np.int16(lanes.width)
        near -= popped
        near *= either
        np.add(near, popped, out=lanes.slot)
        if self.goal.count:
            lanes.node_visits += moving

    def _serve(self) -> None:
        lanes = self.lanes
        link = self.links[lanes.slot]
        waiting = ((link < 0) & (lanes.ray >= 0)).nonzero()[0]
        link = link[waiting]
        at_triangles = nodes.leaf_count(link).nonzero()[0]
        if len(at_triangles):
            tested = waiting[at_triangles]
            self._test_leaves(tested, link[at_triangles])
            link[at_triangles] = self.links[lanes.slot[tested]]
        leaving = ((link < 0) & (nodes.leaf_count(link) == 0)).nonzero()[0]
        self._change_space(waiting[leaving], nodes.leaf_space(link[leaving]))

    def _test_leaves(self, waiting: Array, link: Array) -> None:
        lanes, best = self.lanes, self.found.best
        first, count = nodes.leaf_first(link), nodes.leaf_count(link)
        lane, row = np.repeat(waiting, count), run_indices(first, count)
        lanes.pop(waiting)
        if self.goal.count:
            lanes.triangle_tests[waiting] += count

        lane, crossings = self._cross(lane, row)
        ray = lanes.ray[lane]
        better = beats(crossings.t, crossings.key, best.t[ray], best.key[ray])
        better &= (crossings.t > self.rays.t_min[ray]) & (crossings.t < np.inf)
        won = better.nonzero()[0]
        if self.goal.kind == "all":
            self.found.crossings.append((ray[won], crossings.select(won)))
            return
        if self.goal.kind == "any":
            won = won[begins_run(ray[won])]
            lanes.slot[lane[won]] = DONE_SLOT
            if self.goal.count:  # the rest of the leaf was never needed
                ends = (first + count)[np.searchsorted(waiting, lane[won])]
                lanes.triangle_tests[lane[won]] -= ends - crossings.corner_row[won] - 1
        winners = won
        while len(won):  # a ray that hit twice in one leaf keeps the last write; try the other
            rays = ray[won]
            for column, value in zip(best, crossings, strict=True):
                column[rays] = value[won]
            if self.goal.kind == "any":
                return
            won = won[beats(crossings.t[won], crossings.key[won], best.t[rays], best.key[rays])]
        lane = lane[winners]
        lanes.limits[1][lane] = doubled(best.t[ray[winners]] * lanes.scale[lane])

    def _cross(self, lane: Array, row: Array) -> tuple[Array, Crossings]:
        """Those of the pairs of lane and triangle where the line of the ray crosses it."""
        local = self.lanes.local.take(lane, axis=0)
        axes = np.ascontiguousarray(local.view(np.int64).T[6:])
        origin, direction = np.ascontiguousarray(local.T[:6]).reshape(2, 3, -1)
        seen = project(self.bvh.mesh_level, row, Aligned(axes, origin, direction))
        kept = triangle.covers(seen.weights).nonzero()[0]
        weights = [weight[kept] for weight in seen.weights]
        t, total, front = triangle.distance(
            seen.corners.take(kept, axis=2), direction.take(kept, axis=1), weights, ARRAYS
        )
        if self.goal.cull_backfaces:
            t[~front] = np.nan
        lane = lane[kept]
        key = key_of(self.lanes.space[lane], seen.triangle[kept])
        return lane, Crossings(t, key, row[kept], weights[1] / total, weights[2] / total)

    def _change_space(self, lane: Array, space: Array) -> None:
        """Send each lane to its `space`: an instance, the world, or on to another ray."""
        lanes, bvh = self.lanes, self.bvh
        if self.goal.count:
            boxes, triangles = 2 * lanes.node_visits[lane], lanes.triangle_tests[lane]
            self.found.charge(self.goal, lanes.ray[lane], lanes.space[lane], boxes, triangles)
            lanes.node_visits[lane] = lanes.triangle_tests[lane] = 0

        # A new ray begins as if it were leaving an instance, with the root on its stack.
        done = space == NOWHERE
        lanes.ray[lane[done]] = -1
        lane, space = lane[~done], space[~done]
        if len(self.queue):
            free = (lanes.ray < 0).nonzero()[0][: len(self.queue)]
            lanes.ray[free], self.queue = self.queue[: len(free)], self.queue[len(free) :]
            lanes.restart(free, self.roots[TOP_TREE])
            lane, space = np.append(lane, free), np.append(space, np.full(len(free), WORLD))

        # Where the way out leads straight into another instance, the world is skipped.
        out = (space == WORLD).nonzero()[0]
        link = self.links[lanes.pop(lane[out])]
        space[out] = np.maximum(nodes.leaf_space(link), WORLD)

        ray = lanes.ray[lane]
        into = (space > WORLD).nonzero()[0]
        unseen = (bvh.live_masks[space[into]] & self.rays.mask[ray[into]]) == 0
        if unseen.any():
            lanes.pop(lane[into[unseen]])
            space[into[unseen]], into = WORLD, into[~unseen]
        tree = bvh.tree_of[space]
        lanes.slot[lane[into]] = self.roots[tree[into]]
        entering = lane[into]
        lanes.push(entering[lanes.stack[lanes.top[entering]] != DONE_SLOT], EXIT_SLOT)
        if len(lane):
            self._look(lane, ray, space, tree)

    def _look(self, lane: Array, ray: Array, space: Array, tree: Array) -> None:
        """Load lanes with their rays in `space`, and the float32 terms of the slab test there."""
        lanes, rays, bvh = self.lanes, self.rays, self.bvh
        origin = [component[ray] for component in rays.origin]
        direction = [component[ray] for component in rays.direction]
        if bvh.transformed:
            frames = np.ascontiguousarray(bvh.frames.take(space, axis=0).T)
            origin, direction = to_local(frames, origin, direction)
        local = np.array([origin, direction])
        anchored = local[0] - bvh.forest.anchor.take(tree, axis=0).T
        slack, scale = origin_slack(anchored, taxicab_length(anchored)), taxicab_length(local[1])

        # Distances are in units of `scale`, which puts them within float32 for any direction.
        terms = np.empty((len(lanes.terms), len(lane)))
        np.add(anchored, slack, out=terms[0:3])
        np.subtract(anchored, slack, out=terms[3:6])
        np.divide(scale, local[1], out=terms[6:9])
        np.multiply(rays.t_min[ray], scale, out=terms[9])
        np.multiply(self.found.best.t[ray], scale, out=terms[10])
        for row, values in zip(lanes.terms, doubled(terms), strict=True):
            row[lane] = values
        lanes.scale[lane], lanes.space[lane] = scale, space

        axes = ray_axes(local[1])
        aligned = np.empty((len(lane), 9))
        aligned.view(np.int64).T[6:] = axes
        places = axes * len(lane) + np.arange(len(lane))
        aligned.T[0:3], aligned.T[3:6] = local[0].reshape(-1)[places], local[1].reshape(-1)[places]
        put_rows(lanes.local, lane, aligned)
