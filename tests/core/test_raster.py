"""Projection must give traversal's answers to the bit. Counting tests forces traversal."""

import numpy as np
import pytest

from raylens.core import Mesh, Scene
from raylens.core.query.raster import search
from support.shapes import DOWN, cube, grid, placed, random_scene, random_transforms, soup, sphere

RAYS = 4000
FIELDS = ("ray", "t", "position", "normal", "instance", "triangle", "barycentric")


@pytest.fixture
def projected(monkeypatch):
    """Makes projection always seem the cheaper, and lists how many rays each view took."""
    taken, real = [], search.Raster.search
    monkeypatch.setattr(search, "_TRAVERSAL_START", np.inf)
    monkeypatch.setattr(
        search.Raster, "search", lambda self: (taken.append(len(self.ray)), real(self))
    )
    return taken


def assert_same_as_traversal(scene, *rays, **options):
    for query in scene.cast, scene.cast_all:
        quick, walked = query(*rays, **options), query(*rays, count=True, **options)
        for name in FIELDS:
            np.testing.assert_array_equal(getattr(quick, name), getattr(walked, name))
    blocked = scene.occluded(*rays, **options)
    np.testing.assert_array_equal(blocked.nonzero()[0], np.unique(walked.ray))
    assert blocked.any()


def pencils(rng, targets, size, centre=0.0):
    """Rays through `targets` from outside, from inside, in parallel, and on the way to a lamp."""
    outside, inside = centre + size * rng.normal(size=(2, 3)) * [[8], [0.3]]
    direction = rng.normal(size=3) * size
    yield outside, targets - outside
    yield inside, targets - inside
    yield targets - 9 * direction, direction
    yield 2 * targets - inside, 2 * (inside - targets), 0.0, 1.0
    yield 2 * targets - inside, 2 * (inside - targets), 0.0, rng.uniform(0.7, 1, len(targets))


@pytest.mark.parametrize("seed", range(4))
def test_random_scenes_with_ranges_masks_and_culling(projected, seed):
    rng = np.random.default_rng(seed)
    scene = random_scene(rng)
    for rays in pencils(rng, rng.uniform(-3, 3, (RAYS, 3)), 1.0):
        projected.clear()
        assert_same_as_traversal(scene, *rays)
        assert sum(projected) > 2 * RAYS
        t_min = rng.uniform(0, 0.7, RAYS)
        t_max = rays[3] if len(rays) > 2 else t_min + rng.uniform(0, 9, RAYS)
        options = {"mask": rng.integers(0, 8, RAYS), "cull_backfaces": seed % 2 == 1}
        assert_same_as_traversal(scene, *rays[:2], t_min, t_max, **options)


@pytest.mark.parametrize(("size", "centre"), [(1, 0), (1e-3, 0), (1e4, 0), (1, 2e5), (1e-3, 2e5)])
def test_rays_through_vertices_and_edges(projected, size, centre):
    rng = np.random.default_rng(1)
    mesh, moves = sphere(12, 0.2), random_transforms(rng, 3, 1.0)
    moves[:, :3] *= size
    moves[:, :3, 3] += centre
    ends = mesh.vertices[mesh.triangles[:, :2]]
    local = np.vstack([mesh.vertices, ends.mean(axis=1), 0.3 * ends[:, 0] + 0.7 * ends[:, 1]])
    targets = np.vstack([local @ move[:3, :3].T + move[:3, 3] for move in moves])
    for rays in pencils(rng, targets, size, centre):
        projected.clear()
        assert_same_as_traversal(Scene([mesh], [0] * 3, moves), *rays)
        assert projected


def test_an_apex_on_a_surface_and_faces_seen_edge_on(projected):
    moves = [
        placed((-4, -4, 0)),
        placed((0, 0, 1)),
        placed((2, 0, 1)),
        placed((0, 0, 3), (1, 1, 0)),
    ]
    scene = Scene([grid(8), cube()], [0, 1, 1, 1], moves)
    lattice = np.mgrid[-8:9, -8:9, -8:9].reshape(3, -1).T / 2
    for apex in (0, 0, 0), (1, 1, 2), (0.25, 0.5, 0), (1, 3, 1), (0, 0, 1e-13):
        assert_same_as_traversal(scene, apex, lattice[lattice.any(axis=1)])
    for direction in DOWN, (1, 0, 0), (1, 1, 0), (1, 1, 1):
        assert_same_as_traversal(scene, lattice * (1, 1, 0.5) + (0, 0, 1), direction, -np.inf)
    assert projected


def test_tiny_triangles_beside_huge_ones_and_stray_rays(projected):
    rng = np.random.default_rng(2)
    broken = Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0), (np.nan, 0, 0)], [(0, 1, 2), (0, 1, 3)])
    moves = [placed(scale=1e-3), placed((-1e5, -1e5, -1), 1e5), placed((0, 0, -0.5))]
    scene = Scene([soup(rng, 300, 0.1), grid(2), broken], None, moves)
    targets = rng.uniform(-1e-3, 1e-3, (RAYS, 3))
    targets[::500] *= 1e5
    for rays in pencils(rng, targets, 1e-3):
        assert_same_as_traversal(scene, *rays)
    assert projected


def test_identical_rays_and_rays_in_one_plane(projected):
    scene, along = Scene([sphere(8)]), np.linspace(-1, 1, RAYS)[:, None]
    assert_same_as_traversal(scene, np.tile((0.1, 0.2, 5), (RAYS, 1)), DOWN)
    assert_same_as_traversal(scene, along * (1, 0, 0) + np.array((0, 0, 5)), DOWN)
    assert_same_as_traversal(
        scene, (0, 0, 0), np.cos(4 * along + np.array((0, 1.5, 0))) * (1, 1, 0)
    )
    assert projected
