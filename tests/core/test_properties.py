"""Properties of every scene and ray, on seeded Hypothesis examples."""

import os

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from raylens.core import BUILDERS, Mesh, Scene
from support.references import assert_matches_brute_force, exact_triangle
from support.shapes import placed, random_rays, random_scene, random_transforms

EXAMPLES = 600 if os.environ.get("RAYLENS_THOROUGH") else 25
seeded = settings(max_examples=EXAMPLES, derandomize=True, deadline=None, database=None)

rngs = st.integers(0, 2**32).map(np.random.default_rng)
options = st.fixed_dictionaries(
    {"builder": st.sampled_from(BUILDERS), "leaf_size": st.integers(1, 9)}
)
lattice_points = st.tuples(*3 * [st.integers(-4, 4)])


def lattice_scene(rng, **options):
    """Whole numbers throughout, so that ties, edges and parallel rays are the rule."""
    meshes = [Mesh(rng.integers(-2, 3, (12, 3)), rng.integers(0, 12, (25, 3))) for _ in range(2)]
    moves = [
        placed(rng.integers(-2, 3, 3), rng.choice([-1, 1, 2, 0], 3, p=[0.3, 0.4, 0.2, 0.1]))
        for _ in range(5)
    ]
    return Scene(meshes, rng.integers(2, size=5), moves, masks=rng.integers(1, 4, 5), **options)


def lattice_rays(rng, count):
    directions = rng.integers(-2, 3, (count, 3))
    directions[~directions.any(axis=1), 2] = -1
    return rng.integers(-8, 9, (count, 3)) / 2, directions


def rows(hits):
    return np.column_stack([hits.t, hits.instance, hits.triangle, hits.barycentric])


@seeded
@given(rngs, options, st.integers(0, 20), st.integers(1, 200), st.booleans())
def test_every_builder_and_query_equals_brute_force(rng, options, instances, count, cull):
    scene = random_scene(rng, instances, **options)
    scene.validate()
    limits = np.sort(rng.uniform(-1, 3, (2, count)), axis=0)
    mask = rng.integers(8, size=count)
    assert_matches_brute_force(scene, *random_rays(rng, count), *limits, mask=mask, cull=cull)


@seeded
@given(st.integers(0, 2**32), options)
def test_ties_do_not_depend_on_the_tree(seed, options):
    scenes = [lattice_scene(np.random.default_rng(seed), **o) for o in (options, {"leaf_size": 64})]
    rays = lattice_rays(np.random.default_rng(seed), 150)
    for query in Scene.cast, Scene.cast_all:
        np.testing.assert_array_equal(*(rows(query(scene, *rays)) for scene in scenes))


@seeded
@given(rngs, options, st.booleans())
def test_scalar_equals_lockstep_whatever_the_batch_or_order(rng, options, any_hit):
    scene, (origins, directions) = lattice_scene(rng, **options), lattice_rays(rng, 200)
    whole = scene.cast(origins, directions, count=True, any_hit=any_hit)
    for part in np.split(rng.permutation(200), [1, 30]):
        hits = scene.cast(origins[part], directions[part], count=True, any_hit=any_hit)
        np.testing.assert_array_equal(rows(hits), rows(whole)[part])
        np.testing.assert_array_equal(hits.box_tests, whole.box_tests[part])
        np.testing.assert_array_equal(hits.triangle_tests, whole.triangle_tests[part])


@seeded
@given(rngs, st.booleans())
def test_any_hit_and_the_first_crossing_agree_with_the_nearest_hit(rng, cull):
    scene, rays = lattice_scene(rng), (*lattice_rays(rng, 150), 0, rng.integers(1, 6, 150))
    options = {"mask": rng.integers(4, size=150), "cull_backfaces": cull}
    nearest, crossings = scene.cast(*rays, **options), scene.cast_all(*rays, **options)
    np.testing.assert_array_equal(scene.occluded(*rays, **options), nearest.hit)
    firsts = np.unique(crossings.ray, return_index=True)[1]
    np.testing.assert_array_equal(rows(crossings)[firsts], rows(nearest)[nearest.hit])


@seeded
@given(rngs, options, st.floats(0, 3))
def test_refit_equals_rebuild(rng, options, amount):
    scene = random_scene(rng, **options)
    meshes = [
        Mesh(m.vertices + rng.normal(0, amount, m.vertices.shape), m.triangles)
        for m in scene.meshes
    ]
    moves = random_transforms(rng, len(scene.transforms))
    assert not scene.update(
        meshes=dict(enumerate(meshes)), transforms=moves, policy="refit"
    ).rebuilt
    scene.validate()
    rays, fresh = random_rays(rng, 150), Scene(meshes, scene.mesh_index, moves)
    np.testing.assert_array_equal(rows(scene.cast(*rays)), rows(fresh.cast(*rays)))


@settings(seeded, max_examples=12 * EXAMPLES)
@given(
    st.tuples(*3 * [lattice_points]),
    lattice_points,
    st.tuples(*3 * [st.integers(-1, 3)]),
    st.integers(-40, 40),
)
def test_the_triangle_test_equals_exact_arithmetic(corners, origin, aim, exponent):
    scale = 2.0**exponent
    corners, origin = np.array(corners) * scale, np.array(origin) * scale
    direction = aim @ (
        corners - origin
    )  # a zero in `aim` goes through an edge, two through a vertex
    if direction.any():
        exact = exact_triangle(origin, direction, corners)
        hit = Scene([Mesh(corners, [(0, 1, 2)])]).nearest(origin, direction)
        assert (hit is not None) == (exact is not None and exact[0] > 0 and exact[1] >= 0)
        assert hit is None or abs(hit.t - exact[0]) <= 2**-52 * exact[0]
