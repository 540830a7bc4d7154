"""Views, lights and bounces, against their geometry."""

import math

import numpy as np
import pytest

from raylens.core import Mesh, Scene
from raylens.core.colors import ramp
from raylens.core.geometry.vectors import unit
from raylens.core.sampling import Emitter, View, bounce_rays, shadow_batches
from raylens.core.sampling.warps import across

SQUARE = np.random.default_rng(0).random((20_000, 2))
FLOOR = Scene([Mesh([(-99, -99, 0), (99, -99, 0), (0, 99, 0)], [(0, 1, 2)])])


def above(height):
    matrix = np.eye(4)
    matrix[2, 3] = height
    return matrix


def test_across_gives_an_orthonormal_frame():
    axes = unit(np.vstack([np.eye(3), -np.eye(3), np.random.default_rng(0).normal(size=(50, 3))]))
    frames = np.stack(
        [across(axes, np.array([[1.0, 0]])), across(axes, np.array([[0, 1.0]])), axes], 1
    )
    np.testing.assert_allclose(frames @ frames.transpose(0, 2, 1) - np.eye(3), 0, atol=1e-12)


def test_clipping_is_planar_in_a_perspective_view():
    view = View(
        kind="perspective", matrix=above(5), width=4, height=2, window=(-2, 2, -1, 1), clip_start=2
    )
    rays = view.rays()
    starts = rays.origins + rays.directions * rays.t_min[:, None]
    np.testing.assert_allclose(starts[[0, -1]], [(-3, 1, 3), (3, -1, 3)])
    np.testing.assert_allclose(view.depth(starts), 2)
    np.testing.assert_array_equal(view.rays(range(1, 2)).directions, rays.directions[4:])


@pytest.mark.parametrize("backward", [(1, 2, 3), (0, 0, 1), (-1, 0, 0)])
def test_a_framing_view_just_holds_the_box(backward):
    corners = np.indices((2, 2, 2)).reshape(3, -1).T * (9, 1, 3) + 50
    view = View.framing((corners[0], corners[-1]), 30, 40, backward)
    local = (corners - view.matrix[:3, 3]) @ view.matrix[:3, :3]
    reach = np.abs(local[:, :2] / local[:, 2:]) / view.window[1::2]
    assert 0.9 < reach.max() < 1


def test_sun_samples_fill_its_disk_evenly():
    sun = Emitter.sun((1, 2, 3), angle=1.0)
    directions, distances, _ = sun.aim(np.zeros((len(SQUARE), 3)), SQUARE)
    shares = (1 - directions @ sun.backward) / (1 - math.cos(0.5))
    np.testing.assert_allclose(
        np.percentile(shares, [0, 25, 50, 100]), [0, 0.25, 0.5, 1], atol=0.01
    )
    np.testing.assert_allclose(np.linalg.norm(directions, axis=1), 1)
    assert np.isinf(distances).all()


@pytest.mark.parametrize("is_round", [False, True])
def test_an_area_light_shines_from_its_face_within_its_spread(is_round):
    light = Emitter(kind="area", matrix=above(2), size=(4, 2), round=is_round, cone=0.2)
    points = np.array([(0, 0, 0), (1.5, 0, 0), (1.9, 0.9, 0), (3, 0, 0), (0, 0, 3)], float)
    reached = light.aim(points, np.full((5, 2), 0.5))[2]
    assert list(reached) == [True, True, not is_round, False, False]


def test_a_point_at_the_light_is_not_reached():
    light = Emitter(kind="spot", matrix=above(0), radius=1)
    assert not light.aim(np.zeros((1, 3)), np.full((1, 2), 0.5))[2][0]


def test_no_shadow_ray_goes_below_the_horizon():
    hits = FLOOR.cast([(0, 0, 1), (999, 0, 1)], (0, 0, -1))
    (batch,) = shadow_batches(hits, Emitter.sun((1, 0, 0), angle=0.5), samples=100)
    assert (len(batch.sent), set(batch.row)) == (100, {0})
    assert 45 <= len(batch.row) <= 55
    assert not FLOOR.occluded(*batch.rays).any()


def test_bounces_are_cosine_weighted_on_the_side_that_was_seen():
    hits = FLOOR.cast(np.column_stack([SQUARE, np.full(len(SQUARE), -1)]), (0, 0, 1))
    rays, rows = bounce_rays(hits)
    assert len(rows) == len(SQUARE)
    np.testing.assert_allclose(rays.directions.mean(axis=0), (0, 0, -2 / 3), atol=0.01)
    assert not FLOOR.occluded(*rays).any()


def test_the_ramp_grows_steadily_lighter_and_clamps():
    assert (np.diff(ramp(np.linspace(0, 1, 50)) @ (0.21, 0.72, 0.07)) > 0).all()
    np.testing.assert_array_equal(ramp([-np.inf, np.nan, 9, np.inf], 2, 4), ramp([0, 0, 1, 1]))
