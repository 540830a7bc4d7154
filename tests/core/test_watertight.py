"""No leaks and no self-hits. `RAYLENS_THOROUGH=1` casts the full ten million and one million."""

import os

import numpy as np
import pytest

from raylens.core import Mesh, Scene
from support.shapes import random_transforms, sphere

SHARE = 1 if os.environ.get("RAYLENS_THOROUGH") else 0.02
FAR = (148376, 1234, -223423)
SETTINGS = [(scale, centre) for scale in (1e-3, 0.03, 1, 300, 1e4) for centre in ((0, 0, 0), FAR)]


def closed_shapes(rng, mesh, scale, centre):
    """Four mirrored, stretched and sheared instances set well apart, and the mesh itself placed."""
    moves = random_transforms(rng, 5, 0.0)
    moves[:, 0, 3] = 8 * np.arange(5)
    moves[:, :3] *= scale
    moves[:, :3, 3] += centre
    baked = Mesh(mesh.vertices @ moves[4, :3, :3].T + moves[4, :3, 3], mesh.triangles)
    return Scene([mesh, baked], [0, 0, 0, 0, 1], [*moves[:4], np.eye(4)]), moves


def to_world(moves, instance, points):
    return np.einsum("nij,nj->ni", moves[instance, :3, :3], points) + moves[instance, :3, 3]


@pytest.mark.parametrize(("scale", "centre"), SETTINGS)
def test_no_ray_leaks_through_an_edge_or_a_vertex(scale, centre):
    rng, mesh = np.random.default_rng(0), sphere(40)
    scene, moves = closed_shapes(rng, mesh, scale, centre)
    count = int(SHARE * 10_000_000 / len(SETTINGS))
    start, end = mesh.vertices[mesh.triangles[rng.integers(len(mesh.triangles), size=count), :2].T]
    targets = start + rng.random((count, 1)) * rng.integers(2, size=(count, 1)) * (end - start)
    instance, eyes = rng.integers(5, size=count), rng.uniform(-0.3, 0.3, (count, 3))
    instance[: count // 2], eyes[: count // 2] = instance[0], eyes[0]  # one eye, for projection
    origins = to_world(moves, instance, eyes)
    directions = to_world(moves, instance, targets) - origins
    for half in np.split(np.arange(count), 2):
        hits = scene.cast(origins[half], directions[half])
        np.testing.assert_array_equal(hits.instance, instance[half])
        np.testing.assert_allclose(hits.t, 1, atol=1e-5)


@pytest.mark.parametrize(("scale", "centre"), SETTINGS)
def test_no_spawned_ray_hits_the_surface_it_leaves(scale, centre):
    rng = np.random.default_rng(1)
    scene, moves = closed_shapes(rng, sphere(20), scale, centre)
    count = int(SHARE * 1_000_000 / len(SETTINGS))
    instance, away = rng.integers(5, size=count), rng.normal(size=(count, 3))
    away *= rng.choice([1.5, 30, 1e4], (count, 1)) / np.linalg.norm(away, axis=1, keepdims=True)
    origins = to_world(moves, instance, away)
    hits = scene.cast(origins, moves[instance, :3, 3] - origins)
    outside = ~hits.backface
    assert hits.hit.all()

    # The shapes are convex, so a ray that leaves one never meets it again; one sent in must.
    scene.update(masks=2 ** np.arange(5))
    onward = rng.normal(size=(count, 3))
    onward *= np.sign(np.einsum("ni,ni->n", onward, hits.normal))[:, None]
    own = 2**hits.instance
    assert not scene.occluded(hits.spawn_origins(), onward, mask=own)[outside].any()
    inside = scene.cast(hits.spawn_origins(through=True), -onward, mask=own)
    assert (inside.backface & (inside.triangle != hits.triangle))[outside].all()


@pytest.mark.parametrize("distance", [1e3, 1e6, 1e9])
def test_boxes_keep_rays_that_graze_them_from_far_away(distance):
    """A lone triangle's corners are its box's corners, where rounding would lose it."""
    rng = np.random.default_rng(2)
    corners = rng.integers(-64, 64, (200, 1, 3)) + np.array([(0, 0, 0), (1, 1, 0), (0, 1, 1)])
    scene = Scene([Mesh(corners.reshape(-1, 3), np.arange(600).reshape(-1, 3))], leaf_size=1)
    directions = rng.integers(1, 50, (200, 3)) * rng.choice([-1, 1], (200, 3))
    directions[directions @ (1, -1, 1) == 0, 0] += 100  # not in the triangles' plane
    steps = int(distance / 50) + 1
    origins = corners[:, 0] - steps * directions
    assert scene.occluded(origins, directions, steps - 0.001, steps).all()
    assert all(
        scene.trace(*ray, steps - 0.001, steps).hit for ray in zip(origins, directions, strict=True)
    )
