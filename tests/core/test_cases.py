"""Faults that other ray casters have had. Each runs alone, in lockstep, and in a large batch."""

import numpy as np
import pytest

from raylens.core import BUILDERS, Mesh, Scene
from support.references import exact_triangle
from support.shapes import DOWN, cube, grid, placed, random_rays, random_scene, rotation, sphere


@pytest.fixture(params=[1, 100])
def copies(request):
    return lambda vector: np.tile(np.array(vector, float), (request.param, 1))


def crossings_of_first(scene, origins, direction):
    crossings = scene.cast_all(origins, direction)
    assert len(set(np.bincount(crossings.ray, minlength=len(origins)))) == 1
    return crossings.t[crossings.ray == 0].tolist()


@pytest.mark.parametrize(
    "through", [(0.5, 0.5), (0, 0), (1, 1), (0, 1), (1, 0), (0.5, 0), (1, 0.5)]
)
def test_a_square_is_crossed_once_through_its_centre_edges_and_corners(copies, through):
    scene, origins = Scene([grid(1)]), copies((*through, 2))
    assert crossings_of_first(scene, origins, DOWN) == [2]
    np.testing.assert_array_equal(
        scene.cast_all(origins, DOWN).triangle, scene.cast(origins, DOWN).triangle
    )


@pytest.mark.parametrize("builder", BUILDERS)
def test_from_inside_every_vertex_and_edge_is_crossed_once(builder):
    mesh = sphere(16, 0.1)
    targets = np.vstack([mesh.vertices, mesh.vertices[mesh.triangles[:, :2]].mean(axis=1)])
    crossings = Scene([mesh], builder=builder).cast_all((0, 0, 0), targets)
    np.testing.assert_array_equal(crossings.ray, np.arange(len(targets)))
    np.testing.assert_allclose(crossings.t, 1)


def test_touching_a_corner_or_an_edge_crosses_an_even_number_of_times(copies):
    scene = Scene([cube()])
    assert crossings_of_first(scene, copies((2, 0, 1)), (-1, 1, 0)) == [1, 1]
    assert crossings_of_first(scene, copies((3, 0, 0)), (-2, 1, 1)) == [1, 1]
    assert crossings_of_first(scene, copies((0, 2, 0)), (1, -1, 0)) == [1, 1]


def test_lattice_rays_cross_a_stepped_solid_an_even_number_of_times():
    block = cube()
    corners = [block.vertices + shift for shift in ((0, 0, 0), (2, 0, 2), (2, 2, 0), (0, 0, 2))]
    steps = Mesh(np.vstack(corners), np.vstack([block.triangles + 8 * i for i in range(4)]))
    rng = np.random.default_rng(0)
    through, directions = rng.integers(-1, 4, (2000, 3)), rng.integers(-2, 3, (2000, 3))
    directions[~directions.any(axis=1)] = 1
    counts = np.bincount(Scene([steps]).cast_all(through - 9 * directions, directions).ray)
    assert counts.max() >= 4
    assert not (counts % 2).any()


def test_rays_on_a_grids_own_lines_hit_and_stay_cheap():
    scene = Scene([grid(64)])
    on_lines = np.column_stack([np.mgrid[1:64, 1:64].reshape(2, -1).T, np.ones(63 * 63)])
    between = scene.cast(on_lines + np.array((0.3, 0.6, 0)), DOWN, count=True)
    for shift in (0, 0, 0), (0.5, 0, 0):
        on = scene.cast(on_lines + shift, DOWN, count=True)
        assert (on.t == 1).all()
        assert on.box_tests.mean() < 1.6 * between.box_tests.mean()
        assert len(scene.cast_all(on_lines + shift, DOWN)) == len(on_lines)


@pytest.mark.parametrize("move", [placed(), placed((0, 0, 0), (-1, 2, 1))])
def test_negative_zero_is_zero(copies, move):
    scene = Scene([cube()], [0], [move])
    for origin in (0.25, 0.5, 5), (1, 0, 5), (-1, 0.5, 5):
        plus, minus = (scene.cast(copies(origin), (z, z, -1), count=True) for z in (0.0, -0.0))
        assert (minus.t == 4).all()
        assert (minus.triangle == plus.triangle).all()
        assert (minus.box_tests == plus.box_tests).all()


def test_sliding_along_opposite_faces_gives_the_same_answer(copies):
    for x in 1, -1:
        assert (Scene([cube()]).cast(copies((x, 0.25, 5)), DOWN).t == 4).all()
        assert crossings_of_first(Scene([cube()]), copies((x, 0.25, 5)), DOWN) == [4, 6]


def test_a_far_cube_is_crossed_exactly_twice(copies):
    scene = Scene([cube()], [0], [placed((1000, 0, 0))])
    assert crossings_of_first(scene, copies((0, 0, 0)), (1, 0, 0)) == [999, 1001]


@pytest.mark.parametrize("shift", [1e3, 1e5, 1e7])
def test_moving_the_whole_scene_changes_nothing(shift):
    rng = np.random.default_rng(1)
    scene, (origins, directions) = random_scene(rng), random_rays(rng, 1000)
    here, moves = scene.cast(origins, directions, count=True), scene.transforms.copy()
    moves[:, :3, 3] += shift
    there = Scene(scene.meshes, scene.mesh_index, moves).cast(
        origins + shift, directions, count=True
    )
    np.testing.assert_array_equal([there.instance, there.triangle], [here.instance, here.triangle])
    assert there.box_tests.sum() < 1.1 * here.box_tests.sum()


@pytest.mark.parametrize("scale", [(-1, 1, 1), (-1, -1, -1), (1, 1e-9, -1)])
def test_mirrored_normals_point_outward_and_back_faces_stay_inside(copies, scale):
    scene = Scene([cube()], [0], [placed(scale=scale)])
    hits = scene.cast(copies((5, 0, 0.5)), (-1, 0, 0), cull_backfaces=True)
    assert (hits.t == 4).all()
    assert (hits.normal == (1, 0, 0)).all()
    assert not scene.occluded(copies((0, 0, 0.5)), (1, 0, 0), cull_backfaces=True).any()


def test_limits_are_in_world_units_under_uneven_scale(copies):
    scene, origins = Scene([cube()], [0], [placed(scale=(10, 1, 0.1))]), copies((0, 0, 5))
    assert not scene.occluded(origins, DOWN, 0, 4.8).any()
    np.testing.assert_allclose(scene.cast(origins, DOWN, 0, 5).t, 4.9)


def test_a_stretched_slope_has_its_true_normal(copies):
    slope = Mesh([(-1, -1, -1), (1, -1, 1), (0, 1, 0)], [(0, 1, 2)])
    hits = Scene([slope], [0], [placed(scale=(4, 1, 1))]).cast(copies((0, 0, 5)), DOWN)
    np.testing.assert_allclose(hits.normal, copies((-1, 0, 4)) / 17**0.5, atol=1e-15)


def test_a_cube_scaled_to_zero_is_hit_as_drawn(copies):
    scene = Scene([cube()], [0, 0], [placed((0, 0, 1), (1, 1, 0)), placed((5, 0, 0))])
    hits = scene.cast(copies((0.3, 0.2, 5)), DOWN)
    assert (hits.t == 4).all()
    assert (hits.facing_normal == (0, 0, 1)).all()
    assert not scene.occluded(hits.spawn_origins(), (0.1, 0.2, 1)).any()


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
def test_every_face_turned_to_the_sun_is_lit(scale):
    rng = np.random.default_rng(2)
    scene = Scene([sphere(12)], [0], [placed((3 * scale, 0, 0), scale, rotation(rng))])
    origins, directions = random_rays(rng, 5000, 1.0)
    hits, sun = scene.cast((origins + np.array((3, 0, 0))) * scale, directions), rng.normal(size=3)
    outside = hits.hit & ~hits.backface
    lit = ~scene.occluded(hits.spawn_origins()[outside], sun)
    np.testing.assert_array_equal(lit, hits.normal[outside] @ sun > 0)


def test_no_light_leaks_into_the_corners_of_a_closed_room():
    rng = np.random.default_rng(3)
    move = placed((100, -50, 7), 3, rotation(rng))
    corners = rng.choice([-1.0, 1], (3000, 3))
    corners[np.arange(1000), rng.integers(3, size=1000)] = rng.uniform(-1, 1, 1000)
    eyes = rng.uniform(-0.8, 0.8, (3000, 3))
    scene = Scene([cube()], [0], [move])
    hits = scene.cast(eyes @ move[:3, :3].T + move[:3, 3], (corners - eyes) @ move[:3, :3].T)
    assert scene.occluded(hits.spawn_origins(), rng.normal(size=(3000, 3))).all()


def test_a_ray_that_starts_on_a_floor_does_not_hit_it():
    rng = np.random.default_rng(4)
    floor = Mesh(grid(4).vertices * 0.7 + (0, 0, 0.3), grid(4).triangles)
    origins = np.column_stack([rng.uniform(0, 2.8, (500, 2)), np.full(500, 0.3)])
    assert not Scene([floor]).occluded(origins, rng.normal(size=(500, 3))).any()


@pytest.mark.parametrize("degrees", [0.5, 1e-6])
def test_slivers_at_a_glancing_angle_match_exact_arithmetic(degrees):
    rng = np.random.default_rng(5)
    turn = rotation(rng)
    corners = np.array([(0, 0, 0), (10, 0, 0), (10, 1e-3, 0)]) @ turn.T
    slope = np.radians(degrees)
    direction = turn @ (np.cos(slope), 0, -np.sin(slope))
    origins = (rng.uniform((-1, -2e-4, 0), (11, 1.2e-3, 0), (300, 3))) @ turn.T - 7 * direction
    hits = Scene([Mesh(corners, [(0, 1, 2)])]).cast(origins, direction)
    exact = np.array([exact_triangle(origin, direction, corners) for origin in origins], float)
    np.testing.assert_array_equal(hits.hit, exact[:, 1] >= 0)
    np.testing.assert_allclose(hits.t[hits.hit], exact[hits.hit, 0], rtol=1e-7 / degrees)
    assert 50 < hits.hit.sum() < 250


def test_a_ray_in_a_triangles_plane_but_beside_it_misses():
    rng = np.random.default_rng(6)
    turn = rotation(rng)
    scene = Scene([Mesh(np.array([(0, 0, 0), (4, 0, 0), (0, 4, 0)]) @ turn.T, [(0, 1, 2)])])
    beside = rng.uniform(2.1, 2.6, (2000, 1)) * (1, 1, 0)
    along = np.array((1, -1, 0)) + rng.uniform(-0.01, 0.01, (2000, 1)) * (1, 1, 0)
    assert not scene.occluded((beside - 3 * along) @ turn.T, along @ turn.T).any()
