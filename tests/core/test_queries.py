"""Every builder and query against brute force, and the two traversals against each other."""

import numpy as np
import pytest

from raylens.core import BUILDERS, Mesh, Scene
from support.references import assert_matches_brute_force
from support.shapes import DOWN, cube, placed, random_rays, random_scene, rotation, soup

FIELDS = ("hit", "t", "position", "normal", "instance", "triangle", "barycentric")
COUNTS = ("box_tests", "triangle_tests", "instance_entries")


@pytest.mark.parametrize("builder", BUILDERS)
@pytest.mark.parametrize("leaf_size", [1, 2, 7])
@pytest.mark.parametrize("rays", [40, 600])
def test_queries_match_brute_force(builder, leaf_size, rays):
    rng = np.random.default_rng([leaf_size, rays])
    scene = random_scene(rng, builder=builder, leaf_size=leaf_size)
    scene.validate()
    origins, directions = random_rays(rng, rays)
    assert assert_matches_brute_force(scene, origins, directions) > rays / 4
    t_min = rng.uniform(-1, 1, rays)
    limits, mask = (t_min, t_min + rng.uniform(0, 2, rays)), rng.integers(0, 8, rays)
    assert assert_matches_brute_force(scene, origins, directions, *limits, mask=mask)
    assert assert_matches_brute_force(scene, origins, directions, cull=True)


@pytest.mark.parametrize("any_hit", [False, True])
@pytest.mark.parametrize("instances", [1, 30])
@pytest.mark.parametrize("leaf_size", [1, 4])
def test_lockstep_equals_trace_to_the_bit(any_hit, instances, leaf_size):
    rng = np.random.default_rng(instances)
    scene = random_scene(rng, instances, leaf_size=leaf_size)
    origins, directions = random_rays(rng, 700)
    directions[::5, 0] = directions[::7, 2] = 0
    mask = rng.integers(1, 8, 700)
    hits = scene.cast(origins, directions, count=True, any_hit=any_hit, mask=mask)
    assert hits.hit.any()
    for row, ray in enumerate(zip(origins, directions, strict=True)):
        trace = scene.trace(*ray, any_hit=any_hit, mask=mask[row])
        for name in COUNTS:
            assert getattr(trace, name) == getattr(hits, name)[row]
        assert (trace.hit is not None) == hits.hit[row]
        for name in FIELDS if trace.hit else ():
            assert np.array_equal(getattr(trace.hit, name), getattr(hits, name)[row])
        if not any_hit:
            assert scene.nearest(*ray, mask=mask[row]) == trace.hit


def test_more_rays_than_lanes_or_a_block_come_back_in_order():
    rng = np.random.default_rng(1)
    scene = random_scene(rng, 4)
    origins, directions = random_rays(rng, 500)
    few, few_crossings = (
        scene.cast(origins, directions, count=True),
        scene.cast_all(origins, directions),
    )
    order = rng.integers(0, 500, 300_000)
    many = scene.cast(origins[order], directions[order], count=True)
    for name in FIELDS + COUNTS:
        np.testing.assert_array_equal(getattr(many, name), getattr(few, name)[order])
    crossings = scene.cast_all(origins[order], directions[order])
    per_ray = np.bincount(few_crossings.ray, minlength=500)[order]
    np.testing.assert_array_equal(crossings.ray, np.repeat(np.arange(len(order)), per_ray))


@pytest.mark.parametrize("builder", BUILDERS)
@pytest.mark.parametrize("rays", [1, 200])
def test_ties_go_to_the_lowest_instance_then_triangle(builder, rays):
    rng = np.random.default_rng(2)
    sizes = rng.permutation(40)[:, None, None] + 1.0
    corners = sizes * np.array([(-1, -1, 0), (2, -1, 0), (-1, 2, 0)]) + (0, 0, 0.1)
    sheets = Mesh(corners.reshape(-1, 3), np.arange(120).reshape(-1, 3))
    moves = [placed((x, 0, 0)) for x in rng.uniform(-0.3, 0.3, 9)]
    scene = Scene([sheets], [0] * 9, moves, builder=builder)
    origins = rng.uniform(-0.1, 0.1, (rays, 3)) + (-3.0, 0, 1.1)
    hits = scene.cast(origins, (3.0, 0.01, -1.0))
    assert (hits.instance == 0).all()
    assert (hits.triangle == 0).all()


def test_a_miss_has_the_stated_values():
    hits = Scene([cube()]).cast((5, 5, 5), DOWN, count=True)
    assert (hits.hit[0], hits.t[0], hits.instance[0], hits.triangle[0]) == (False, np.inf, -1, -1)
    assert np.isnan([*hits.position[0], *hits.normal[0], *hits.barycentric[0]]).all()
    assert (hits.box_tests[0], hits.triangle_tests[0]) == (1, 0)


@pytest.mark.parametrize("rays", [1, 100])
def test_range_is_open_below_and_closed_above(rays):
    scene, origins = Scene([cube()]), np.tile((0.25, 0.5, 5), (rays, 1))
    assert (scene.cast(origins, DOWN, 0, 4).t == 4).all()
    assert not scene.occluded(origins, DOWN, 0, np.nextafter(4, 0)).any()
    assert (scene.cast(origins, DOWN, 4).t == 6).all()
    assert (scene.cast(origins, (0, 0, 1), -np.inf).t == -6).all()


@pytest.mark.parametrize("length", [1e-300, 1e-40, 1e-7, 1e9, 1e40, 1e300])
def test_t_is_in_units_of_any_direction(length):
    rng = np.random.default_rng(3)
    scene = random_scene(rng)
    origins, directions = random_rays(rng, 200)
    unit, scaled = (
        scene.cast(origins, directions, 0, 1),
        scene.cast(origins, directions * length, 0, 1 / length),
    )
    np.testing.assert_array_equal(scaled.triangle, unit.triangle)
    np.testing.assert_allclose(scaled.t * length, unit.t, rtol=1e-9)
    row = unit.hit.argmax()
    assert scene.trace(origins[row], directions[row] * length).hit.t == scaled.t[row]


@pytest.mark.parametrize("thickness", [0, 1e-30, 1e-9, -1e-9, 1e-5])
def test_flattened_instances_match_brute_force(thickness):
    rng = np.random.default_rng(4)
    squash = placed(scale=(1, 2, thickness))
    turn = placed((1, 0, 0), rotation=rotation(rng))
    scene = Scene(
        [soup(rng, 1, size=2.0)], [0, 0], [turn @ squash, placed((0, 0, 1)) @ squash @ turn]
    )
    scene.validate()
    origins, directions = random_rays(rng, 400, 1.5)
    if abs(thickness) < 1e-20:  # which side is the front is then a matter of rounding
        reference = Scene(
            [
                Mesh(scene.meshes[0].vertices @ m[:3, :3].T + m[:3, 3], [(0, 1, 2)])
                for m in scene.transforms
            ]
        )
        np.testing.assert_allclose(
            scene.cast(origins, directions).t, reference.cast(origins, directions).t
        )
    else:
        assert assert_matches_brute_force(scene, origins, directions)


@pytest.mark.parametrize("thickness", [0, 1e-7, -1e-9, 1e-30])
def test_instances_that_are_flat_on_their_own_axis_share_one_copy_of_the_mesh(thickness):
    rng = np.random.default_rng(6)
    moves = [placed(rng.uniform(-3, 3, 3), (1, 2, thickness), rotation(rng)) for _ in range(20)]
    scene = Scene([soup(rng, 1, size=2.0)], [0] * 20, moves)
    assert assert_matches_brute_force(scene, *random_rays(rng, 300))
    assert len(scene._bvh.mesh_level.meshes) == 2


def test_the_copies_of_squashed_instances_count_as_memory_and_towards_the_limit():
    rng = np.random.default_rng(7)
    turns = np.array([placed(rotation=rotation(rng)) for _ in range(5000)])
    squashed, mesh = placed(scale=(1, 1, 0)) @ turns, soup(rng, 20_000)
    sizes = [Scene([mesh], [0] * 3, moves[:3]).stats().bytes for moves in (turns, squashed)]
    assert sizes[1] == pytest.approx(4 * sizes[0], rel=0.05)

    scene = Scene([mesh], [0] * 2, turns[:2])
    rays = random_rays(rng, 100)
    before = scene.cast(*rays)
    with pytest.raises(ValueError, match="flattened instance, is past the limit"):
        scene.update(mesh_index=[0] * 5000, transforms=squashed)
    scene.validate()
    np.testing.assert_array_equal(scene.cast(*rays).t, before.t)


def test_collapsed_and_empty_instances_are_counted_and_never_hit():
    moves = [placed(scale=0), placed(scale=(0, 0, 1)), placed(), placed((0, 0, -5))]
    scene = Scene([cube(), Mesh([], [])], [0, 0, 1, 0], moves)
    scene.validate()
    assert scene.collapsed.tolist() == [True, True, False, False]
    assert scene.stats().top_level.left_out == 3
    assert (scene.cast(np.tile((0, 0, 5), (100, 1)), DOWN).instance == 3).all()
    np.testing.assert_allclose(scene.bounds, [(-1, -1, -6), (1, 1, -4)], atol=1e-5)


@pytest.mark.parametrize("rays", [0, 1, 100])
def test_an_empty_scene_misses(rays):
    scene, origins = Scene([]), np.zeros((rays, 3))
    scene.validate()
    hits = scene.cast(origins, DOWN, count=True)
    assert hits.position.shape == (rays, 3)
    assert not hits.hit.any()
    assert not hits.box_tests.any()
    assert scene.cast_all(origins, DOWN).normal.shape == (0, 3)
    assert scene.trace((0, 0, 0), DOWN).steps == []
    assert scene.bounds is None
    assert scene.stats().top_level.nodes == len(scene.boxes().depth) == 0


@pytest.mark.parametrize("rays", [20, 500])
def test_profile_charges_each_test_to_the_instance_of_the_trace(rays):
    rng = np.random.default_rng(5)
    scene = random_scene(rng)
    origins, directions = random_rays(rng, rays)
    hits, visits = scene.profile(origins, directions)
    np.testing.assert_array_equal(np.bincount(visits.ray, minlength=rays), hits.instance_entries)
    for ray, instance, boxes, triangles in zip(*vars(visits).values(), strict=True):
        steps = scene.trace(origins[ray], directions[ray]).steps
        kinds = [step.kind for step in steps if (step.level, step.instance) == ("mesh", instance)]
        assert (kinds.count("box"), kinds.count("triangle")) == (boxes, triangles)
