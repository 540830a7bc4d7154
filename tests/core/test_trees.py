"""Building, statistics and validation."""

import numpy as np
import pytest

from raylens.core import BUILDERS, InvalidTreeError, Mesh, Scene
from raylens.core.bvh import nodes
from raylens.core.bvh.forest import FIRST_MESH_TREE
from support.references import assert_matches_brute_force
from support.shapes import DOWN, cube, placed, random_rays, random_transforms, soup, sphere

TRIANGLE = np.array([(-1.0, -1, 0), (2, -1, 0), (-1, 2, 0)])


def loose(corners):
    return Mesh(np.reshape(corners, (-1, 3)), np.arange(np.size(corners) // 3).reshape(-1, 3))


AWKWARD = {
    "none": loose([]),
    "one": loose(TRIANGLE),
    "coincident": loose(np.tile(TRIANGLE, (10_000, 1))),
    "equal centres": loose(
        np.arange(1.0, 10_001)[:, None, None] * [(-1, -1, 0), (1, -1, 0), (0, 1, 0)]
    ),
    "exponential": loose(2.0 ** np.linspace(-200, 55, 3000)[:, None, None] * (TRIANGLE + 4)),
    "points": loose(np.repeat(np.arange(900.0).reshape(-1, 1, 3), 3, axis=1)),
    "lines": loose(np.arange(900.0).reshape(-1, 3, 1) * np.ones(3)),
}


@pytest.mark.parametrize("builder", BUILDERS)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_meshes_build_with_bounded_depth(builder, name):
    scene = Scene([AWKWARD[name]], builder=builder)
    scene.validate()
    assert scene.stats().mesh_level.max_depth <= (16 if name == "coincident" else 64)
    assert scene.occluded((0, 0, 5), DOWN)[0] == (name in ("one", "coincident", "equal centres"))


@pytest.mark.parametrize("builder", BUILDERS)
@pytest.mark.parametrize("seed", range(6))
def test_random_bits_build_and_are_counted(builder, seed):
    rng = np.random.default_rng(seed)
    kind = (np.float32, np.float64)[seed % 2]
    meshes = [loose(np.frombuffer(rng.bytes(72 * rng.integers(256)), kind)) for _ in range(20)]
    scene = Scene(meshes, None, random_transforms(rng, 20), builder=builder)
    scene.validate()
    level = scene.stats().mesh_level
    assert level.primitives + level.left_out == sum(len(mesh.triangles) for mesh in meshes)
    assert level.left_out
    origins, directions = random_rays(rng, 80)
    hits = scene.cast(origins, directions)
    np.testing.assert_array_equal(scene.occluded(origins, directions), hits.hit)
    assert np.isfinite(hits.normal[hits.hit]).all()


def test_a_nan_vertex_leaves_out_only_its_triangles():
    rng = np.random.default_rng(0)
    whole = sphere(6)
    vertices = whole.vertices.copy()
    vertices[7] = np.nan, np.inf, 0
    scene = Scene([Mesh(vertices, whole.triangles)])
    scene.validate()
    assert scene.stats().meshes[0].left_out == (whole.triangles == 7).any(axis=1).sum()
    assert assert_matches_brute_force(scene, *random_rays(rng, 300, 1.0))


@pytest.mark.parametrize("builder", BUILDERS)
def test_a_mesh_gets_the_same_tree_alone_or_among_others(builder):
    rng = np.random.default_rng(1)
    meshes = [soup(rng, 700), Mesh([], []), sphere(20), cube(), soup(rng, 1), sphere(9)]
    together = Scene(meshes, builder=builder)
    together.validate()
    for index, mesh in enumerate(meshes):
        alone = Scene([mesh], builder=builder).boxes(0)
        np.testing.assert_array_equal(together.boxes(index).box_min, alone.box_min)


@pytest.mark.parametrize("leaf_size", [1, 3, 8])
def test_statistics_describe_the_boxes(leaf_size):
    scene = Scene(
        [sphere(12), cube()],
        [0, 0, 1],
        [placed((3 * x, 0, 0)) for x in range(3)],
        leaf_size=leaf_size,
    )
    stats = scene.stats()
    assert (stats.instances, stats.triangles, stats.placed_triangles) == (3, 540, 1068)
    assert stats.mesh_level.nodes == sum(mesh.nodes for mesh in stats.meshes)
    assert stats.bytes == stats.top_level.bytes + stats.mesh_level.bytes
    for tree, boxes in (stats.top_level, scene.boxes()), (stats.meshes[0], scene.boxes(0)):
        leaf = boxes.leaf_size > 0
        assert (tree.nodes, tree.leaves) == (len(leaf), leaf.sum())
        assert (tree.max_depth, tree.mean_depth) == (boxes.depth.max(), boxes.depth[leaf].mean())
        assert tree.leaf_sizes == dict(
            zip(*np.unique(boxes.leaf_size[leaf], return_counts=True), strict=True)
        )
        assert max(tree.leaf_sizes) <= leaf_size
        size = boxes.box_max - boxes.box_min
        area = (size * np.roll(size, 1, axis=1)).sum(axis=1)
        assert tree.sah_cost == pytest.approx(area @ np.where(leaf, boxes.leaf_size, 2) / area[0])


def test_the_default_builder_is_within_a_tenth_of_sah_and_sah_beats_midpoint():
    rng = np.random.default_rng(2)
    meshes, moves = [sphere(70, 0.01), soup(rng, 3000, 0.05)], [placed(), placed((1, 0, 0), 2)]
    rays, tests = random_rays(rng, 3000, 1.5), {}
    for builder in BUILDERS:
        hits = Scene(meshes, None, moves, builder=builder).cast(*rays, count=True)
        tests[builder] = hits.box_tests.sum() + hits.triangle_tests.sum()
    assert tests["cluster"] < 1.1 * tests["sah"]
    assert tests["sah"] < tests["midpoint"]


def test_detail_far_from_the_origin_or_beside_something_huge_still_prunes():
    ball, rays = sphere(40), random_rays(np.random.default_rng(3), 500, 1.0)
    usual = Scene([ball]).cast(*rays, count=True).box_tests.mean()
    far = Scene([Mesh(ball.vertices + 1e7, ball.triangles)])
    assert far.cast(rays[0] + 1e7, rays[1], count=True).box_tests.mean() < 1.2 * usual
    vertices = np.vstack([ball.vertices, TRIANGLE + 1e9])
    beside = Scene([Mesh(vertices, np.vstack([ball.triangles, len(vertices) - np.arange(1, 4)]))])
    assert beside.cast(*rays, count=True).box_tests.mean() < 1.3 * usual


def test_instances_share_a_tree_within_the_memory_budget():
    moves = np.tile(np.eye(4), (1000, 1, 1))
    moves[:, 0, 3] = np.arange(1000)
    stats = Scene([sphere(50)], np.zeros(1000, int), moves).stats()
    assert stats.mesh_level.bytes <= 128 * stats.triangles
    assert stats.top_level.bytes <= 400 * stats.instances


@pytest.mark.parametrize("fault", ["contain", "one child", "one leaf each", "stale"])
def test_validate_finds_a_broken_tree(fault):
    scene = Scene([sphere(6)])
    forest, level = scene._bvh.forest, scene._bvh.mesh_level
    root = forest.arena.start[FIRST_MESH_TREE] + 1
    if fault == "contain":
        nodes.planes_of(forest.rows)[root, 0, 0] += 0.5
    elif fault == "one child":
        forest.rows[root, -1] = nodes.space_link(nodes.NOWHERE)
    elif fault == "one leaf each":
        level.corners[0, 3] = level.corners[1, 3]
    else:
        level.corners[0, :3] = level.corners[0, 2::-1]
    with pytest.raises(InvalidTreeError, match=fault):
        scene.validate()
