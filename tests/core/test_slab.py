"""The slab test, plain and vectorised, against exact arithmetic."""

import numpy as np
import pytest

from raylens.core import intersect_box
from raylens.core.geometry.slab import overlap_all
from support.references import exact_box

UNIT = (0, 0, 0), (1, 1, 1)


def vectorised(origin, direction, low, high, t_min, t_max):
    """The form that batches use, for rays in columns."""
    near, far = np.empty((2, 4, origin.shape[1]))
    near[3], far[3] = t_min, t_max
    with np.errstate(all="ignore"):
        enter, leave = overlap_all((np.array([low, high]) - origin) / direction, near, far)
    return [
        (a, b) if a <= b and np.isfinite(a) else None for a, b in zip(enter, leave, strict=True)
    ]


@pytest.mark.parametrize(
    ("origin", "direction", "limits", "expected"),
    [
        ((0, -1, 0.5), (0, 1, 0), (), (1, 2)),
        ((1, -1, 0.5), (0, 1, 0), (), (1, 2)),
        ((1, -1, 0), (0, 1, 0), (), (1, 2)),
        ((0, -1, 1), (-0.0, 1, -0.0), (), (1, 2)),
        ((2, -1, 0.5), (0, 1, 0), (), None),
        ((np.nextafter(1, 2), -1, 0.5), (0, 1, 0), (), None),
        ((0, -1, 0.5), (0, 2, 0), (), (0.5, 1)),
        ((0, -1, 0.5), (0, 1, 0), (0, 0.9), None),
        ((0, -1, 0.5), (0, 1, 0), (0, 1), (1, 1)),
        ((0.5, 0.5, 0.5), (0, 1, 0), (), (0, 0.5)),
        ((0.5, 0.5, 0.5), (0, 1, 0), (-np.inf,), (-0.5, 0.5)),
        ((2, -1, 0.5), (0, 1, 0), (-np.inf,), None),
        ((-1, 1, 0.5), (1, -1, 0), (), (1, 1)),
    ],
)
def test_unit_box(origin, direction, limits, expected):
    assert intersect_box(origin, direction, *UNIT, *limits) == expected


def test_a_box_away_from_the_origin():
    assert intersect_box((0, 0, 0), (1, 0.5, 0.25), (2, 1, -1), (4, 3, 1)) == (2, 4)


def test_the_naive_reciprocal_form_loses_a_ray_in_a_face():
    origin, direction = np.array([0, -1, 0.5]), np.array([0.0, 1, 0])
    with np.errstate(all="ignore"):
        low, high = (np.array(UNIT) - origin) * (1 / direction)
    for least, most in (np.minimum, np.maximum), (np.fmin, np.fmax):
        assert not most.reduce(least(low, high)) <= least.reduce(most(low, high))
    assert intersect_box(origin, direction, *UNIT) == (1, 2)


def test_ten_thousand_cases_agree_with_exact_arithmetic():
    rng = np.random.default_rng(0)
    origin, direction, low = rng.integers(-2, 3, (3, 3, 10_000))
    direction[0, ~direction.any(axis=0)] = 3
    high = low + rng.integers(0, 4, low.shape)
    t_min = rng.integers(-3, 2, 10_000)
    t_max = t_min + rng.integers(0, 8, 10_000)
    cases = list(
        zip(*(c.T.tolist() for c in (origin, direction, low, high, t_min, t_max)), strict=True)
    )
    expected = [
        span and (float(span[0]), float(span[1])) for span in (exact_box(*c) for c in cases)
    ]
    assert 500 < sum(span is not None for span in expected) < 9500
    assert [intersect_box(*case) for case in cases] == expected
    signed = direction * 1.0
    signed[(direction == 0) & (rng.random(direction.shape) < 0.5)] = -0.0
    assert vectorised(origin, signed, low, high, t_min, t_max) == expected


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (((0, 0, 0), (1, 0, 0), (1, 0, 0), (0, 1, 1)), "box_min .* is above box_max"),
        (((0, 0, 0), (0, -0.0, 0), *UNIT), "direction is zero"),
        (((np.nan, 0, 0), (1, 0, 0), *UNIT), "origin is not finite"),
        (((0, 0), (1, 0, 0), *UNIT), r"origin must have shape \(3,\)"),
        (((0, 0, 0), (1, 0, 0), *UNIT, 2, 1), "t_min"),
        (((-1e10, 0.5, 0.5), (1e-310, 0, 0), *UNIT), "overflows"),
    ],
)
def test_refusals(arguments, fault):
    with pytest.raises(ValueError, match=fault):
        intersect_box(*arguments)
