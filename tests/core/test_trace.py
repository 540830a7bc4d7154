"""A trace tells the truth about every step."""

import numpy as np
import pytest

from raylens.core import intersect_box
from support.shapes import random_rays, random_scene


@pytest.mark.parametrize("any_hit", [False, True])
def test_steps_agree_with_the_boxes_the_counts_and_the_hit(any_hit):
    rng = np.random.default_rng(0)
    scene, outcomes = random_scene(rng, 25), set()
    trees = {-1: scene.boxes(), **{i: scene.boxes(int(m)) for i, m in enumerate(scene.mesh_index)}}
    for origin, direction in zip(*random_rays(rng, 60), strict=True):
        trace = scene.trace(origin, direction, any_hit=any_hit)
        kinds = [step.kind for step in trace.steps]
        assert (kinds.count("box"), kinds.count("triangle")) == (
            trace.box_tests,
            trace.triangle_tests,
        )
        assert len(trace.transforms) == trace.instance_entries
        for step in trace.steps:
            outcomes.add((step.kind, step.outcome))
            tree = trees[step.instance if step.level == "mesh" else -1]
            assert step.box_min == tuple(tree.box_min[step.node])
            assert (step.depth, step.leaf) == (tree.depth[step.node], tree.leaf_size[step.node] > 0)
            if step.outcome != "missed":
                assert (step.enter > step.t_max * (1 + 1e-4)) <= (step.outcome == "cut_off")
                assert (step.enter < step.t_max) <= (step.outcome != "cut_off")
            if step.kind == "box":
                inverse = (
                    np.linalg.inv(trace.transforms[step.instance])
                    if step.level == "mesh"
                    else np.eye(4)
                )
                local = (inverse @ (*origin, 1))[:3], inverse[:3, :3] @ direction
                span = intersect_box(*local, step.box_min, step.box_max)
                assert span == (
                    None if step.outcome == "missed" else pytest.approx((step.enter, step.exit))
                )
        accepted = [step for step in trace.steps if step.outcome == "hit"]
        assert bool(accepted) == bool(trace.hit)
        if trace.hit:
            last = accepted[-1]
            assert (last.enter, last.instance, last.triangle) == (
                trace.hit.t,
                trace.hit.instance,
                trace.hit.triangle,
            )
            assert not any_hit or last is trace.steps[-1]
    assert len(outcomes) == (4 if any_hit else 6)
