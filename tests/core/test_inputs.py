"""What callers may pass, and the errors for what they may not."""

import pickle
import tracemalloc

import numpy as np
import pytest

from raylens.core import MAX_INSTANCES, MAX_TRIANGLES, Mesh, Scene
from support.shapes import DOWN, cube, placed, random_rays

ABOVE = (0.25, 0.5, 5)


@pytest.mark.parametrize("query", ["cast", "occluded", "cast_all"])
@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (([ABOVE, (0, np.nan, 0)], DOWN), "origins row 1 is not finite"),
        ((ABOVE, [DOWN, DOWN, (np.inf, 0, 0)]), "directions row 2 is not finite"),
        ((ABOVE, [DOWN, (0, -0.0, 0)]), "directions row 1 is zero"),
        ((ABOVE, DOWN, [0, 3], 2), "t_min row 1 is above t_max"),
        ((ABOVE, DOWN, 0, [1, np.nan]), "t_max row 1 is not a number"),
        (((0, 0), DOWN), r"origins must have shape \(n, 3\)"),
        ((ABOVE, [[DOWN]]), r"directions must have shape \(n, 3\)"),
        (([ABOVE] * 2, [DOWN] * 3), "directions has 3 rows, but origins has 2"),
        (([ABOVE] * 2, DOWN, 0, [1, 2, 3]), "t_max has 3 rows"),
        (([ABOVE, (1, 2)], DOWN), "origins must be an array of numbers"),
        (("123", DOWN), "origins must hold real numbers"),
    ],
)
def test_bad_rays_are_named(query, arguments, fault):
    with pytest.raises(ValueError, match=fault):
        getattr(Scene([cube()]), query)(*arguments)


@pytest.mark.parametrize("query", ["trace", "nearest"])
@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (((0, np.nan, 0), DOWN), "origin.* not finite"),
        ((ABOVE, (0, 0, 0)), "direction.* zero"),
        ((ABOVE, DOWN, 2, 1), "t_min"),
        (([ABOVE] * 3, DOWN), "got 3 rays"),
        (("123", DOWN), "origin"),
    ],
)
def test_a_bad_single_ray_is_named(query, arguments, fault):
    with pytest.raises(ValueError, match=fault):
        getattr(Scene([cube()]), query)(*arguments)


def test_a_bad_row_deep_in_a_batch_has_its_own_number():
    origins = np.full((300_000, 3), 9.0)
    origins[290_001, 1] = np.inf
    with pytest.raises(ValueError, match="origins row 290001"):
        Scene([cube()]).occluded(origins, DOWN)


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda: Mesh(np.zeros((3, 2)), [(0, 1, 2)]), "vertices must have shape"),
        (lambda: Mesh(np.eye(3), [(0, 1, 2), (0, 1, 3)]), "triangles row 1 is out of range"),
        (lambda: Mesh(np.eye(3), [(0, -1, 2)]), "triangles row 0 is out of range"),
        (lambda: Mesh(np.eye(3), [(0, 1.5, 2)]), "triangles must hold integers"),
        (lambda: Mesh(np.eye(3), np.broadcast_to(0, (MAX_TRIANGLES + 1, 3))), "past the limit"),
        (lambda: Scene([cube()], np.broadcast_to(0, MAX_INSTANCES + 1)), "past the limit"),
        (lambda: Scene(cube()), "list of Mesh"),
        (lambda: Scene([cube(), None]), "meshes row 1"),
        (lambda: Scene([cube()], [0, 1]), "mesh_index row 1 is out of range"),
        (lambda: Scene([cube()], [0, 0], [placed()]), "transforms has 1 rows"),
        (lambda: Scene([cube()], [0], [np.eye(3)]), "transforms must have shape"),
        (lambda: Scene([cube()], [0], [placed((1, 2, 3)).T]), "translation in the last column"),
        (lambda: Scene([cube()], [0], [placed((np.inf, 0, 0))]), "transforms row 0 is not finite"),
        (lambda: Scene([cube()], masks=[1, 2]), "masks must have shape"),
        (lambda: Scene([cube()], builder="best"), "builder must be one of"),
        (lambda: Scene([cube()], leaf_size=0), "leaf_size"),
        (lambda: Scene([cube()]).update(meshes={1: cube()}), "meshes index 1 is out of range"),
        (lambda: Scene([cube()]).update(policy="never"), "policy"),
    ],
)
def test_bad_scenes_are_named(make, fault):
    with pytest.raises(ValueError, match=fault):
        make()


def test_callers_arrays_are_neither_changed_nor_kept():
    vertices, moves = cube().vertices.copy(), np.array([placed()])
    scene = Scene([Mesh(vertices, cube().triangles)], [0], moves)
    origins, directions = random_rays(np.random.default_rng(0), 3000, 1.0)
    origins.flags.writeable = directions.flags.writeable = False
    before = scene.cast(origins[0], directions)
    vertices *= 9
    moves[0, 0, 3] = 9
    np.testing.assert_array_equal(scene.cast(origins[0], directions).t, before.t)
    assert scene.update(transforms=moves).top_level == "refit"


def test_any_numeric_type_and_layout_gives_the_same_hits():
    scene = Scene(
        [Mesh(np.asfortranarray(cube().vertices, np.int8), cube().triangles.astype("u1"))]
    )
    origins = np.asfortranarray(np.tile((0, 0, 5), (200, 1)))
    for kind in np.int16, np.float32, ">f8":
        assert (
            scene.cast(origins.astype(kind)[::2], np.array(DOWN, kind), np.int8(0)).t == 4
        ).all()


def test_a_scene_can_be_pickled_and_then_goes_its_own_way():
    scene = Scene([cube()])
    copy = pickle.loads(pickle.dumps(scene))
    copy.update(transforms=[placed((0, 0, 1))])
    assert (scene.nearest(ABOVE, DOWN).t, copy.nearest(ABOVE, DOWN).t) == (4, 3)


def test_all_64_mask_bits_work():
    scene = Scene([cube()], [0, 0], [placed(), placed((0, 0, -3))], masks=[2**63, 1])
    assert scene.cast(ABOVE, DOWN, mask=[2**63, 1, ~1, 2]).instance.tolist() == [0, 1, 0, -1]
    assert scene.nearest(ABOVE, DOWN, mask=np.int64(1)).instance == 1


def test_working_memory_does_not_grow_with_the_batch():
    scene, peaks = Scene([cube()]), []
    for count in 2**19, 2**21:
        origins, directions = np.float32(random_rays(np.random.default_rng(1), count, 9.0))
        tracemalloc.start()
        scene.occluded(origins, directions)
        peaks.append(tracemalloc.get_traced_memory()[1] - count)
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]
