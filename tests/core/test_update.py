"""Refits and rebuilds do the least work, say why, and leave the hits of a fresh scene."""

import numpy as np
import pytest

from raylens.core import REBUILD_DECAY, Mesh, Scene
from support.references import assert_matches_brute_force
from support.shapes import (
    DOWN,
    cube,
    grid,
    placed,
    random_rays,
    random_scene,
    random_transforms,
    soup,
    sphere,
)


def work(update):
    return update.refit, update.rebuilt, update.top_level


def bent(mesh, by=0.1):
    return Mesh(mesh.vertices + by * np.sin(3 * mesh.vertices[:, ::-1]), mesh.triangles)


@pytest.fixture
def scene():
    return Scene([sphere(8), cube()], [0, 1, 0], [placed((4 * x, 0, 0)) for x in range(3)])


def test_equal_input_keeps_everything(scene):
    update = scene.update(transforms=scene.transforms.copy(), meshes={0: sphere(8)})
    assert work(update) == ([], [], "kept")
    assert update.reasons == {}


def test_rigid_motion_refits_only_the_top(scene):
    moves = scene.transforms.copy()
    moves[1, 2, 3] = 1.5
    assert work(scene.update(transforms=moves)) == ([], [], "refit")
    assert scene.nearest((4, 0, 9), DOWN).t == 6.5
    assert scene.nearest((4, -9, 2.25), (0, 1, 0)).instance == 1


def test_deformation_refits_its_mesh_and_the_top(scene):
    taller = Mesh(cube().vertices * (1, 1, 3), cube().triangles)
    assert work(scene.update(meshes={1: taller})) == ([1], [], "refit")
    assert scene.nearest((4, -9, 2.5), (0, 1, 0)).t == 8


def test_new_topology_rebuilds(scene):
    update = scene.update(meshes={0: sphere(9), 1: Mesh(cube().vertices, cube().triangles[::-1])})
    assert work(update) == ([], [0, 1], "refit")
    assert update.reasons == {0: "topology changed", 1: "topology changed"}


@pytest.mark.parametrize("vouched", [(), (0,)])
def test_a_flipped_diagonal_is_hit_on_its_new_triangles(vouched):
    corners = [(0, 0, 0), (1, 0, 1), (1, 1, 0), (0, 1, 1)]
    scene = Scene([Mesh(corners, [(0, 1, 2), (0, 2, 3)])])
    assert scene.nearest((0.5, 0.5, 5), DOWN).t == 5
    update = scene.update(meshes={0: Mesh(corners, [(0, 1, 3), (1, 2, 3)])}, retriangulated=vouched)
    assert (update.refit, update.rebuilt) == (([0], []) if vouched else ([], [0]))
    assert scene.nearest((0.5, 0.5, 5), DOWN).t == 4


@pytest.mark.parametrize("policy", ["auto", "refit"])
def test_a_spoiled_tree_is_rebuilt_unless_the_policy_forbids(policy):
    rng = np.random.default_rng(0)
    before, moves = soup(rng, 300, 0.02), random_transforms(rng, 200, 40)
    scene = Scene([before], [0] * 200, moves)
    shuffled = Mesh(
        rng.permutation(before.vertices.reshape(-1, 9)).reshape(-1, 3), before.triangles
    )
    update = scene.update(meshes={0: shuffled}, transforms=rng.permutation(moves), policy=policy)
    scene.validate()
    if policy == "auto":
        assert work(update) == ([], [0], "rebuilt")
        assert all("SAH cost decayed" in update.reasons[tree] for tree in (0, "top_level"))
        assert update.decay == 1
    else:
        assert work(update) == ([0], [], "refit")
        assert update.decay > REBUILD_DECAY
        assert scene.stats().meshes[0].decay > REBUILD_DECAY


def test_the_rebuild_policy_spares_static_meshes(scene):
    update = scene.update(meshes={0: bent(sphere(8)), 1: cube()}, policy="rebuild")
    assert work(update) == ([], [0], "rebuilt")


def test_a_new_list_keeps_the_trees_of_meshes_already_held(scene):
    meshes = [scene.meshes[1], grid(2)]
    update = scene.update(
        meshes=meshes, mesh_index=[1, 0], transforms=[placed(), placed((9, 0, 0))]
    )
    assert work(update) == ([], [1], "rebuilt")
    assert scene.cast([(1, 1, 5), (9, 0, 5)], DOWN).t.tolist() == [5, 4]


def test_a_refused_update_changes_nothing(scene):
    with pytest.raises(ValueError, match="transforms row 2"):
        scene.update(meshes={1: grid(1)}, transforms=[placed(), placed(), placed((np.nan, 0, 0))])
    scene.validate()
    assert scene.nearest((4, 0, 5), DOWN).t == 4


@pytest.mark.parametrize("seed", range(4))
def test_random_changes_match_brute_force_in_bounded_memory(seed):
    rng = np.random.default_rng(seed)
    scene = random_scene(rng)
    for _ in range(60):
        index, kind = int(rng.integers(len(scene.meshes))), rng.integers(7)
        mesh, moves = scene.meshes[index], scene.transforms.copy()
        if kind == 0:
            scene.update(meshes={index: bent(mesh), 0: bent(scene.meshes[0], 0.05)})
        elif kind == 1:
            scene.update(meshes={index: soup(rng, int(rng.integers(0, 200)))})
        elif kind == 2:
            vertices = np.nan_to_num(mesh.vertices)
            vertices[rng.random(len(vertices)) < 0.05] = np.nan
            scene.update(meshes={index: Mesh(vertices, mesh.triangles)})
        elif kind == 3:
            moves[::3] = random_transforms(rng, len(moves[::3]))
            moves[:1, :3, 2] *= 1e-7  # thin enough to be baked
            scene.update(transforms=moves)
        elif kind == 4:
            scene.update(mesh_index=rng.integers(len(scene.meshes), size=len(moves)))
        elif kind == 5:
            scene.update(masks=rng.integers(0, 4, len(moves)))
        else:
            meshes = [*rng.permutation(np.array(scene.meshes))[:3], sphere(int(rng.integers(2, 9)))]
            count = rng.integers(0, 12)
            index, moves = rng.integers(len(meshes), size=count), random_transforms(rng, count)
            scene.update(meshes=meshes, mesh_index=index, transforms=moves, masks=1)
        scene.validate()
        assert_matches_brute_force(scene, *random_rays(rng, 70))
        forest = scene._bvh.forest
        assert len(forest.rows) <= 4 * (forest.arena.count.sum() + 16)
