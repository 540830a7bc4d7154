"""One ray, in plain Python: the statement of the algorithm, and the source of traces.

`lockstep` runs the same machine on many rays at once, and may hand a ray over in mid-flight.
"""

from array import array
from functools import partial
from math import copysign, inf
from operator import sub
from typing import Any, TypeAlias

from ..arrays import Vector
from ..bvh import nodes
from ..bvh.forest import TOP_TREE
from ..bvh.nodes import DONE_SLOT, EXIT_SLOT, NOWHERE, ROW_BYTES, WORDS, WORLD
from ..geometry import triangle
from ..geometry.components import FLOATS, difference, taxicab_length
from ..geometry.slab import origin_slack, overlap, slab_interval
from ..geometry.transform import to_local
from .events import BoxTest, Dropped, TriangleTest
from .found import NO_KEY, Crossings, Goal, beats, in_front, key_of
from .rays import Rays
from .tables import Tables

_unpack_planes = nodes.ROW_PLANES.unpack_from
_float32: Any = partial(array, "f")

# A ray in one space: its slab test's float32 terms, and its own axes with its origin and direction
# along them. It is a plain tuple because a pick makes one for each instance.
Look: TypeAlias = tuple[Any, Any]


class Walk:
    """The search of one ray. `best` is its answer, and `stays` the work it did in each space."""

    def __init__(self, tables: Tables, ray: Rays, goal: Goal, log: list[Any] | None = None) -> None:
        self.tables, self.ray, self.goal, self.log = tables, ray, goal, log
        self.best = Crossings(ray.t_max, NO_KEY, 0, 0.0, 0.0)
        self.crossings: list[Crossings] = []
        self.stays: list[tuple[int, int, int]] = []  # space, box tests, triangle tests
        self.stack = [(DONE_SLOT, -inf)]  # with how far off each box begins
        self.space, self.box_tests, self.triangle_tests = WORLD, 0, 0
        self._scale = taxicab_length(ray.direction)  # keeps distances within float32's range
        # Lockstep tests boxes in float32. The hits are the same either way, so this form rounds
        # as it does only where the path taken shows: in counts, and in which hit comes first.
        self._rounds = not goal.path_is_free

    @property
    def counts(self) -> tuple[int, int, int]:
        """Box tests, triangle tests and instances entered."""
        spaces, box_tests, triangle_tests = zip(*self.stays, strict=True)
        return sum(box_tests), sum(triangle_tests), len(spaces) - spaces.count(WORLD)

    def start(self) -> "Walk":
        """Search from the root of the top level."""
        tables, ray = self.tables, self.ray
        root = WORDS * tables.headers[TOP_TREE]
        if tables.links[root] > 0 and not self._rounds:  # its children's boxes say as much
            self.stack.append((root, -inf))
        elif len(tables.masks):
            planes = _unpack_planes(tables.rows, WORDS * root)
            origin = difference(ray.origin, tables.anchor(TOP_TREE))
            reach, slabs = taxicab_length(origin), []
            for at, step, low, high in zip(
                origin, ray.direction, planes[:6:2], planes[6::2], strict=True
            ):
                slack = origin_slack(at, reach)
                slabs.append(slab_interval(at, step, low - slack, high + slack))
            enter, leave = overlap(slabs, ray.t_min, ray.t_max)
            self.box_tests = 1
            if self.log is not None:
                self.log.append(BoxTest(WORLD, root, enter <= leave, ray.t_max))
            if enter <= leave:
                self.stack.append((root, -inf))
        return self._finish()

    def take_over(
        self,
        best: Crossings,
        stack: list[tuple[int, float]],
        space: int,
        boxes: int,
        triangles: int,
    ) -> "Walk":
        """Go on from where lockstep left this ray, with the tests that it has made in `space`."""
        self.best, self.stack, self.space = best, stack, space
        self.box_tests, self.triangle_tests = boxes, triangles
        self._rounds = True  # as the distances on that stack are
        return self._finish()

    def _finish(self) -> "Walk":
        """Search the slots on the stack, of which the topmost lie in `space`."""
        tables, stack = self.tables, self.stack
        world_view = view = None
        while True:
            link = tables.links[stack[-1][0]]
            if link > 0 or nodes.leaf_count(link):
                if view is None:
                    view = self._look()
                    world_view = view if self.space == WORLD else world_view
                self._search_tree(*view)
                continue
            stack.pop()
            space = nodes.leaf_space(link)
            if space > WORLD and not tables.masks[space] & self.ray.mask:
                continue
            self.stays.append((self.space, self.box_tests, self.triangle_tests))
            self.space, self.box_tests, self.triangle_tests = space, 0, 0
            if space == NOWHERE:
                return self
            if space == WORLD:
                view = world_view
                self._drop_unreachable()
            else:
                root = WORDS * tables.headers[tables.tree_of[space]]
                stack += (EXIT_SLOT, -inf), (root, -inf)
                view = None

    def _look(self) -> Look:
        tables, origin, direction = self.tables, self.ray.origin, self.ray.direction
        if self.space != WORLD:
            origin, direction = to_local(tables.frame(self.space), origin, direction)
        x, y, z = anchored = difference(origin, tables.anchor(tables.tree_of[self.space]))
        reach, scale = taxicab_length(anchored), self._scale
        u, v, w = [scale / step if step else copysign(inf, step) for step in direction]
        a, b, c = origin_slack(x, reach), origin_slack(y, reach), origin_slack(z, reach)
        i, j, k = axes = triangle.RAY_AXES[triangle.longest_axis(direction)]
        return (
            _float32((x + a, y + b, z + c, x - a, y - b, z - c, u, v, w)),
            (*axes, origin[i], origin[j], origin[k], (direction[i], direction[j], direction[k])),
        )

    def _search_tree(self, terms: Any, aligned: Any) -> None:
        """Go depth first, near child first, until the next slot leads to another space."""
        rows, links, stack = self.tables.rows, self.tables.links, self.stack
        rounds, log, scale = self._rounds, self.log, self._scale
        near_x, near_y, near_z, far_x, far_y, far_z, per_x, per_y, per_z = terms
        if rounds:  # the origin is then taken off beforehand, where the result can be rounded
            origins = [term for term in terms[:6] for _ in range(2)]
            near_x = near_y = near_z = far_x = far_y = far_z = 0.0
        flip_x, flip_y, flip_z = per_x < 0, per_y < 0, per_z < 0
        # fmt: off
        if flip_x: near_x, far_x = far_x, near_x
        if flip_y: near_y, far_y = far_y, near_y
        if flip_z: near_z, far_z = far_z, near_z
        # fmt: on
        first, last = self.ray.t_min * scale, self.best.t * scale
        slot = stack.pop()[0]
        while True:
            link = links[slot]
            if link < 0:
                if not nodes.leaf_count(link):
                    stack.append((slot, -inf))
                    return
                self._test_leaf(slot, link, aligned)
                if self.best.key != NO_KEY:
                    self._drop_unreachable()
                last, slot = self.best.t * scale, stack.pop()[0]
                continue

            # Each axis has a near and a far plane, for the left child (0) and the right (1).
            planes = _unpack_planes(rows, ROW_BYTES * link)
            if rounds:
                planes = _float32(map(sub, planes, origins))
            nx0, nx1, ny0, ny1, nz0, nz1, fx0, fx1, fy0, fy1, fz0, fz1 = planes

            # fmt: off
            if flip_x: nx0, fx0 = fx0, nx0; nx1, fx1 = fx1, nx1
            if flip_y: ny0, fy0 = fy0, ny0; ny1, fy1 = fy1, ny1
            if flip_z: nz0, fz0 = fz0, nz0; nz1, fz1 = fz1, nz1

            # A parallel ray in a plane gives NaN, which fails its comparison and so allows any t.
            enter0 = enter1 = first
            exit0 = exit1 = last
            if (t := (nx0 - near_x) * per_x) > enter0: enter0 = t
            if (t := (ny0 - near_y) * per_y) > enter0: enter0 = t
            if (t := (nz0 - near_z) * per_z) > enter0: enter0 = t
            if (t := (fx0 - far_x) * per_x) < exit0: exit0 = t
            if (t := (fy0 - far_y) * per_y) < exit0: exit0 = t
            if (t := (fz0 - far_z) * per_z) < exit0: exit0 = t
            if (t := (nx1 - near_x) * per_x) > enter1: enter1 = t
            if (t := (ny1 - near_y) * per_y) > enter1: enter1 = t
            if (t := (nz1 - near_z) * per_z) > enter1: enter1 = t
            if (t := (fx1 - far_x) * per_x) < exit1: exit1 = t
            if (t := (fy1 - far_y) * per_y) < exit1: exit1 = t
            if (t := (fz1 - far_z) * per_z) < exit1: exit1 = t
            # fmt: on

            slot = WORDS * link
            if rounds:
                enter0, exit0, enter1, exit1 = _float32((enter0, exit0, enter1, exit1))
                self.box_tests += 2
                if log is not None:
                    log.append(BoxTest(self.space, slot, enter0 <= exit0, self.best.t))
                    log.append(BoxTest(self.space, slot + 1, enter1 <= exit1, self.best.t))
            if enter0 > exit0:
                slot = stack.pop()[0] if enter1 > exit1 else slot + 1
            elif enter1 > exit1:
                pass
            elif enter1 < enter0:
                stack.append((slot, enter0))
                slot += 1
            else:
                stack.append((slot + 1, enter1))

    def _drop_unreachable(self) -> None:
        """Drop the top slots that begin beyond the best hit."""
        last = self.best.t * self._scale
        if self._rounds:
            (last,) = _float32((last,))
        while self.stack[-1][1] > last:
            slot, _ = self.stack.pop()
            if self.log is not None:
                self.log.append(Dropped(self.space, slot, self.best.t))

    def _test_leaf(self, slot: int, link: int, aligned: Any) -> None:
        i, j, k, ox, oy, oz, heading = aligned
        corners, vertices, first = self.tables.corners, self.tables.vertices, nodes.leaf_first(link)
        for row in range(first, first + nodes.leaf_count(link)):
            self.triangle_tests += 1
            at = 4 * row
            a, b, c = 3 * corners[at], 3 * corners[at + 1], 3 * corners[at + 2]
            p = vertices[a + i] - ox, vertices[a + j] - oy, vertices[a + k] - oz
            q = vertices[b + i] - ox, vertices[b + j] - oy, vertices[b + k] - oz
            r = vertices[c + i] - ox, vertices[c + j] - oy, vertices[c + k] - oz
            crossing, best = self._cross(row, p, q, r, heading), self.best
            accepted = crossing is not None and beats(crossing.t, crossing.key, best.t, best.key)
            if self.log is not None:
                t = crossing and crossing.t
                self.log.append(TriangleTest(self.space, slot, row, t, accepted, self.best.t))
            if crossing is None or not accepted:
                continue
            if self.goal.kind == "all":
                self.crossings.append(crossing)
                continue
            self.best = crossing
            if self.goal.kind == "any":
                del self.stack[1:]
                return

    def _cross(
        self, row: int, p: Vector, q: Vector, r: Vector, heading: Vector
    ) -> Crossings | None:
        (px, py), (qx, qy) = triangle.shear(p, heading), triangle.shear(q, heading)
        rx, ry = triangle.shear(r, heading)
        x, y = (px, qx, rx), (py, qy, ry)
        weights = triangle.edge_weights(x, y)
        if not triangle.may_cover(weights):
            return None
        if triangle.in_doubt(x, y, weights):
            weights = triangle.exact_edge_weights(x, y)
        if not triangle.covers(weights):
            return None
        t, total, front = triangle.distance(
            tuple(zip(p, q, r, strict=True)), heading, weights, FLOATS
        )
        if not in_front(t, self.ray.t_min) or (self.goal.cull_backfaces and not front):
            return None
        key = key_of(self.space, self.tables.corners[4 * row + 3])
        return Crossings(t, key, row, weights[1] / total, weights[2] / total)
