"""Many rays at once. Each ray holds a lane, and each pass takes every lane one node further.

This is `scalar`'s traversal turned on its side, so hits and counts are the same. A lane that
reaches a leaf waits there, untouched by the passes, until it is served along with the others: its
triangles are tested, or it changes space, or it is done and takes the next ray.
"""

import numpy as np

from ..arrays import Array, chunks
from ..bvh import nodes
from ..bvh.forest import TOP_TREE
from ..bvh.nodes import DONE_SLOT, EXIT_SLOT, NOWHERE, PLANE_WORDS, WORDS, WORLD
from ..bvh.two_level import TwoLevelBVH
from ..geometry import triangle
from ..geometry.components import taxicab_length
from ..geometry.slab import origin_slack, overlap_all
from .found import NO_KEY, Found, Goal
from .lanes import Lanes, doubled
from .rays import Rays
from .triangles import align, intersect, likely, local_rays, pair_up

LANES = 16384
PASSES_PER_SERVICE = 4
_FEW_LANES = 1024  # below this a pass costs about the same however many lanes it has
_TRIANGLES_AT_ONCE = 16384

# Two adjacent bools, for the left and the right child, read as one number.
_RIGHT_ONLY, _BOTH = np.array([[False, True], [True, True]]).view(np.uint16).ravel()


class Lockstep:
    def __init__(
        self, bvh: TwoLevelBVH, rays: Rays, goal: Goal, found: Found, queue: Array
    ) -> None:
        """`queue` lists the rays that meet the root box."""
        self.bvh, self.rays, self.goal, self.found, self.queue = bvh, rays, goal, found, queue
        self.rows, self.links = bvh.forest.rows, nodes.links_of(bvh.forest.rows)
        self.roots = WORDS * bvh.forest.arena.start
        self.anchored = bool(bvh.forest.anchor.any())
        depth = bvh.forest.depth
        most_stacked = int(depth[TOP_TREE] + depth[TOP_TREE + 1 :].max())
        self.lanes = Lanes(min(len(queue), LANES), most_stacked)

    def run(self, stragglers: int) -> Lanes:
        """Search until at most `stragglers` rays are left, and return their lanes."""
        self._serve()
        while len(self.queue) or self._regroup(stragglers):
            for _ in range(PASSES_PER_SERVICE):
                self._descend()
            self._serve()
        return self.lanes

    def _regroup(self, stragglers: int) -> bool:
        """With no more rays to start, fit the lanes to the work. False when little is left."""
        lanes, best = self.lanes, self.found.best
        busy = (lanes.ray >= 0).nonzero()[0]
        if self.goal.path_is_free and len(busy) <= _FEW_LANES:
            ray = lanes.ray[busy]  # a ray's lanes tell each other what they have found
            lanes.last[busy] = doubled(best.t[ray] * lanes.scale[busy])
            self.lanes = lanes.spread(
                busy[best.key[ray] == NO_KEY] if self.goal.kind == "any" else busy
            )
            return self.lanes.width > stragglers
        if len(busy) <= max(0.6 * lanes.width, stragglers):
            self.lanes = lanes.narrowed(busy)
        return len(busy) > stragglers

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

        # Children come after their parents, so `maximum` leaves only the waiting lanes in place.
        row *= WORDS
        row += hits == _RIGHT_ONLY
        np.maximum(row, lanes.slot, out=lanes.slot)

        forked = ((hits == _BOTH) & moving).nonzero()[0]
        entries = enter.view(np.uint64)[forked].view(np.float32)
        left, right = entries[0::2], entries[1::2]
        near = lanes.slot[forked] = row[forked] + (right < left)
        lanes.push(forked, near ^ 1, np.maximum(left, right))
        lanes.pop((hits == 0).nonzero()[0])
        if self.goal.count:
            lanes.node_visits += moving

    def _serve(self) -> None:
        lanes = self.lanes
        link = self.links[lanes.slot]
        waiting = ((link < 0) & (lanes.ray >= 0)).nonzero()[0]
        link = link[waiting]
        at_triangles = (nodes.leaf_count(link) > 0).nonzero()[0]
        for part in chunks(len(at_triangles), _TRIANGLES_AT_ONCE // self.bvh.builder.leaf_size):
            group = at_triangles[part]
            lane: Array = waiting[group]
            self._test_leaves(lane, link[group])
            link[group] = self.links[lanes.slot[lane]]
        leaving = ((link < 0) & (nodes.leaf_count(link) == 0)).nonzero()[0]
        self._change_space(waiting[leaving], nodes.leaf_space(link[leaving]))

    def _test_leaves(self, lane: Array, link: Array) -> None:
        lanes, goal = self.lanes, self.goal
        first, count = nodes.leaf_first(link), nodes.leaf_count(link)
        offsets = np.arange(count.max())[:, None]
        rows = first + np.minimum(offsets, count - 1)  # shorter leaves are padded
        rays = align(lanes.origin, lanes.direction, lanes.longest_axis[lane], lane)
        pairs = pair_up(self.bvh.mesh_level, rows, lanes.space[lane], rays)
        which, pairs = likely(pairs, offsets < count)
        ray = lanes.ray[lane[which]]
        won = self.found.offer(goal, ray, intersect(pairs, goal), self.rays.t_min[ray])

        winners = lane[which[won]]
        if goal.kind == "any":  # the rest of its leaf, and of its stack, is not needed
            count[which[won]] = self.found.best.corner_row[ray[won]] - first[which[won]] + 1
            lanes.empty_stacks(winners)
        elif goal.kind == "nearest":
            lanes.last[winners] = doubled(self.found.best.t[ray[won]] * lanes.scale[winners])
        if goal.count:
            lanes.triangle_tests[lane] += count
        lanes.pop_reachable(lane)

    def _change_space(self, lane: Array, space: Array) -> None:
        """Send each lane to its `space`: an instance, the world, or on to another ray."""
        lanes, bvh = self.lanes, self.bvh
        if self.goal.count:
            boxes, triangles = 2 * lanes.node_visits[lane], lanes.triangle_tests[lane]
            self.found.charge(self.goal, lanes.ray[lane], lanes.space[lane], boxes, triangles)
            lanes.node_visits[lane] = lanes.triangle_tests[lane] = 0

        # Where the way out leads straight into another instance, the world is skipped.
        out = (space == WORLD).nonzero()[0]
        if len(out):
            space[out] = self._space_at(lanes.pop_reachable(lane[out]))

        done = space == NOWHERE
        lanes.ray[lane[done]] = -1
        lane, space = lane[~done], space[~done]
        if len(self.queue):
            started = self._start_rays()
            lane = np.concatenate([lane, started])
            space = np.concatenate([space, self._space_at(lanes.slot[started])])
        if not len(lane):
            return

        ray = lanes.ray[lane]
        into = (space > WORLD).nonzero()[0]
        unseen = (bvh.live_masks[space[into]] & self.rays.mask[ray[into]]) == 0
        if unseen.any():
            lanes.pop(lane[into[unseen]])
            space[into[unseen]], into = WORLD, into[~unseen]
        tree, entering = bvh.tree_of[space], lane[into]
        lanes.slot[entering] = self.roots[tree[into]]
        lanes.push(entering[lanes.stack[lanes.top[entering]] != DONE_SLOT], EXIT_SLOT, -np.inf)
        self._look(lane, ray, space, tree)

    def _space_at(self, slot: Array) -> Array:
        """Where slots of the top level take a lane."""
        link = self.links[slot]
        return np.where(link > 0, WORLD, nodes.leaf_space(link))

    def _start_rays(self) -> Array:
        """Give the free lanes the next rays, at the root. Returns those lanes."""
        lanes, rays = self.lanes, self.rays
        lane = (lanes.ray < 0).nonzero()[0][: len(self.queue)]
        ray, self.queue = self.queue[: len(lane)], self.queue[len(lane) :]
        lanes.ray[lane], lanes.slot[lane] = ray, self.roots[TOP_TREE]
        lanes.empty_stacks(lane)
        scale = lanes.scale[lane] = taxicab_length([part[ray] for part in rays.direction])
        lanes.first[lane] = doubled(rays.t_min[ray] * scale)
        lanes.last[lane] = doubled(self.found.best.t[ray] * scale)
        return lane

    def _look(self, lane: Array, ray: Array, space: Array, tree: Array) -> None:
        """Load lanes with their rays in `space`, and the float32 terms of the slab test there."""
        lanes, bvh = self.lanes, self.bvh
        origin, direction = local_rays(bvh, self.rays, ray, space)
        lanes.space[lane], lanes.longest_axis[lane] = space, triangle.longest_axis(direction)
        for row, values in zip(
            (*lanes.origin, *lanes.direction), (*origin, *direction), strict=True
        ):
            row[lane] = values

        anchored = np.array(origin)
        if self.anchored:
            anchored -= bvh.forest.anchor.take(tree, axis=0).T
        slack = origin_slack(anchored, taxicab_length(anchored))
        terms = np.empty((3, 3, len(lane)), np.float32)
        np.add(anchored, slack, out=terms[0])
        np.subtract(anchored, slack, out=terms[1])
        np.divide(lanes.scale[lane], direction, out=terms[2])
        for row, values in zip(lanes.terms, doubled(terms.reshape(9, -1)), strict=True):
            row[lane] = values
