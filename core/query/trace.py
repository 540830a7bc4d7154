"""Turning the log of one ray's walk into steps that a person can read."""

from math import nan
from typing import Any

import numpy as np

from ..arrays import Vector
from ..bvh import nodes
from ..bvh.listing import node_number, slot_boxes
from ..bvh.nodes import WORDS, WORLD
from ..bvh.two_level import TwoLevelBVH
from ..geometry.slab import overlap, slab_interval
from ..geometry.transform import to_local
from ..results import Outcome, Step, Trace
from .answers import one_hit
from .events import BoxTest, Dropped, TriangleTest
from .found import Goal
from .rays import Rays
from .scalar import Walk
from .tables import Tables


def trace(bvh: TwoLevelBVH, tables: Tables, ray: Rays, goal: Goal) -> Trace:
    events: list[BoxTest | TriangleTest | Dropped] = []
    walk = Walk(tables, ray, goal, events).start()
    # A box that was stacked and then dropped was never entered: a later hit cut it off.
    dropped = {event[:2]: event.t_max for event in events if isinstance(event, Dropped)}
    log = [
        BoxTest(*event[:2], False, dropped[event[:2]]) if event[:2] in dropped else event
        for event in events
        if not isinstance(event, Dropped)
    ]
    entered = [space for space, _, _ in walk.stays if space != WORLD]
    direction = tuple(np.ldexp(ray.direction, ray.exponent or 0).tolist())
    t_min, t_max = float(ray.caller_t(ray.t_min)), float(ray.caller_t(ray.t_max))
    views = {space: to_local(tables.frame(space), ray.origin, direction) for space in entered}
    views[WORLD] = ray.origin, direction

    slots = np.array([test.slot for test in log], np.int64)
    trees = bvh.tree_of[[test.space for test in log]]
    numbers = node_number(bvh.forest, trees, slots).tolist()
    lows, highs = (corner.tolist() for corner in slot_boxes(bvh.forest, trees, slots))
    depth_of_row: dict[int, int] = {}
    steps = []
    for test, node, low, high in zip(log, numbers, lows, highs, strict=True):
        link, depth = tables.links[test.slot], depth_of_row.get(test.slot // WORDS, min(node, 1))
        if isinstance(test, BoxTest):
            details = _box(test, *views[test.space], low, high, t_min, t_max)
        else:
            details = _triangle(test, tables, ray)
        if link > 0:
            depth_of_row[link] = depth + 1
        elif test.space == WORLD:
            details["instance"] = nodes.leaf_space(link)
        shared: dict[str, Any] = {
            "level": "top" if test.space == WORLD else "mesh",
            "instance": test.space,
            "box_min": tuple(low),
            "box_max": tuple(high),
            "t_max": float(ray.caller_t(test.t_max)),
        }
        steps.append(Step(node=node, depth=depth, leaf=link < 0, **shared | details))

    box_tests, triangle_tests, instance_entries = walk.counts
    return Trace(
        origin=tuple(ray.origin),
        direction=direction,
        t_min=t_min,
        t_max=t_max,
        hit=one_hit(walk),
        steps=steps,
        box_tests=box_tests,
        triangle_tests=triangle_tests,
        instance_entries=instance_entries,
        transforms=dict(zip(entered, bvh.placements(np.array(entered, int)), strict=True)),
    )


def _box(
    test: BoxTest,
    origin: Vector,
    direction: Vector,
    low: Vector,
    high: Vector,
    t_min: float,
    t_max: float,
) -> dict[str, Any]:
    slabs = list(map(slab_interval, origin, direction, low, high))
    enter, leave = overlap(slabs, t_min, t_max)
    outcome: Outcome = "entered" if test.entered else "cut_off" if enter <= leave else "missed"
    return {"kind": "box", "enter": enter, "exit": leave, "outcome": outcome, "slabs": tuple(slabs)}


def _triangle(test: TriangleTest, tables: Tables, ray: Rays) -> dict[str, Any]:
    in_range = test.t is not None and test.t <= ray.t_max
    t = float(ray.caller_t(test.t)) if in_range else nan
    return {
        "kind": "triangle",
        "enter": t,
        "exit": t,
        "outcome": "hit" if test.accepted else "cut_off" if in_range else "missed",
        "triangle": tables.corners[4 * test.corner_row + 3],
        "corners": tuple(map(tuple, tables.points(test.corner_row))),
    }
