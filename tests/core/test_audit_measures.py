"""The audit on plain arrays: charging work, shapes, twins, trials and motion."""

import numpy as np
import pytest

from raylens.core import Mesh, Scene
from raylens.core.audit import make_settings
from raylens.core.audit.study import cost, what_if
from raylens.core.audit.study.sample import follow, generator_for, through_cells
from raylens.core.audit.study.shapes import Shape
from raylens.core.steps import finish
from support import shapes
from support.audit import by_rule, scene_report, shot_of
from support.shapes import placed


def work_of(shot):
    tracer, generator = cost.Tracer(), generator_for(0, shot.frame)
    tracer.load(shot.layout)
    return tracer, finish(follow(shot, tracer, [through_cells(shot.view, 1500)], generator))


def random_shot(seed=0):
    scene = shapes.random_scene(np.random.default_rng(seed))
    rows = zip(scene.mesh_index, scene.transforms, strict=True)
    return shot_of([(f"Thing {i}", scene.meshes[m], t) for i, (m, t) in enumerate(rows)])


def cubes_at(*places):
    cube = shapes.cube()
    vertices = np.concatenate([cube.vertices + place for place in places])
    return Mesh(vertices, np.concatenate([cube.triangles + 8 * i for i in range(len(places))]))


def test_all_work_is_charged():
    _, work = work_of(random_shot())
    tests = work.of_rays("box_tests").sum()
    tests += cost.WEIGHTS.triangle * work.of_rays("triangle_tests").sum()
    shared = work.into_shared.sum()
    tests += cost.WEIGHTS.shared_entry * shared
    tests += cost.WEIGHTS.single_entry * (work.of_rays("instance_entries").sum() - shared)
    assert work.cost.sum() == pytest.approx(tests * cost.WEIGHTS.slowdown(work.reached_bytes))
    assert (work.cost >= work.wasted).all()
    assert (work.entries >= work.struck).all()


def test_an_object_that_is_entered_and_never_hit_pays():
    posts = cubes_at((-30, -30, -30), (30, 30, 30))
    scene = scene_report(shot_of([("Posts", posts, placed()), ("Cube", shapes.cube(), placed())]))
    costliest = scene["objects"][0]
    assert (costliest["name"], costliest["pixels"]) == ("Posts", 0)
    assert sum(row["cost_share"] for row in scene["objects"]) == pytest.approx(1)


def test_shares_sum_to_one_when_every_ray_misses():
    scene = scene_report(shot_of([(name, shapes.cube(), placed((0, 0, -999))) for name in "AB"]))
    assert [row["cost_share"] for row in scene["objects"]] == [0.5, 0.5]


def test_a_ray_counts_once_for_all_of_an_instancer():
    cube = shapes.cube()
    scene = scene_report(shot_of([("Stack", cube, placed((0, 0, z / 9))) for z in range(9)]))
    (row,) = scene["objects"]
    assert (row["instances"], row["triangles"], row["placed_triangles"]) == (9, 12, 108)
    assert row["rays_hit"] <= row["rays_entered"] < scene["frames"][0]["instance_entries"] / 2


def test_clusters_never_cut_a_piece():
    clusters = Shape(cubes_at((0, 0, 0), (1, 1, 0), (40, 0, 9), (0, 40, -9))).clusters
    labels = clusters.label.reshape(4, 12)
    assert (labels == labels[:, :1]).all()
    assert (clusters.total, labels[0, 0] == labels[1, 0]) == (3, True)
    assert Shape(shapes.grid(30)).clusters.total == 1


@pytest.mark.parametrize("size", [(1, 1, 1), (9, 1, 1), (5, 3, 0.1)])
def test_the_axes_of_a_turned_box_are_found(size):
    cube, turn = shapes.cube(), shapes.rotation(np.random.default_rng(4))
    shape = Shape(Mesh(cube.vertices * size @ turn.T + 100, cube.triangles))
    assert shape.axes.looseness > 1.5
    assert np.linalg.det(shape.axes.rotation) == pytest.approx(1)
    extents = np.sort(np.ptp(shape.realigned.vertices, axis=0))
    np.testing.assert_allclose(extents, 2 * np.sort(size), atol=1e-9)


def test_no_axes_suit_a_ball():
    assert Shape(shapes.sphere(12)).axes.looseness == 1


@pytest.mark.parametrize("kind", ["split", "realign", "join"])
def test_an_edit_leaves_every_hit_where_it_was(kind):
    shot, rng = random_shot(1), np.random.default_rng(0)
    layout = shot.layout
    users = np.flatnonzero(layout.mesh_index == layout.mesh_index[0])
    shape = [] if kind == "join" else [Shape(layout.meshes[layout.mesh_index[0]])]
    edit = getattr(what_if, kind)(layout, users, *shape)
    tracer, work = work_of(shot)
    rays = shapes.random_rays(rng, 2000)
    before = tracer.scene.cast(*rays).t
    finish(what_if._trial(tracer, work, [edit]))
    assert len(tracer.scene.meshes) > len(layout.meshes)
    np.testing.assert_allclose(tracer.scene.cast(*rays).t, before, rtol=1e-9)


def test_the_gain_is_that_of_the_fixed_scene():
    ball = shapes.sphere(12)
    one = [("A", ball, placed(scale=3))]
    finding = by_rule(scene_report(shot_of([*one, ("B", ball, placed(scale=3))])))["coincident"]
    fixed = scene_report(shot_of(one))["totals"]["cost_per_ray"]
    assert finding["after"]["cost_per_ray"] == pytest.approx(fixed, abs=0.02)


def test_a_fix_that_measures_no_better_is_not_advised():
    cube, turn = shapes.cube(), shapes.rotation(np.random.default_rng(4))
    crate = Mesh(cube.vertices @ turn.T, cube.triangles)
    rock = ("Rock", shapes.sphere(40, 0.1), placed(scale=4))
    scene = scene_report(shot_of([rock, ("Crate", crate, placed((3, -3, 3), 0.25))]))
    assert "rotated-bounds" in {each["rule"] for each in scene["observations"]}
    assert "rotated-bounds" not in by_rule(scene)


def test_a_loser_does_not_share_in_a_winner_s_gain():
    ball = shapes.sphere(8)
    shot = shot_of([("A", ball, placed((-2, 0, 0))), ("B", ball, placed((2, 0, 0)))])
    tracer, work = work_of(shot)
    first, second = np.arange(2)[:, None]
    doubled = [what_if.Placement(ball, first, shot.layout.transforms[:1])] * 2
    edits = [what_if.Edit(first, doubled), what_if.Edit(second)]
    lost, won = finish(what_if.savings(tracer, work, edits))
    assert lost.cost < 0 < won.cost
    assert won == finish(what_if.savings(tracer, work, edits[1:]))[0]


def test_twins_are_found_through_an_applied_transform_but_not_with_other_visibility():
    ball, matrix = shapes.sphere(6), placed((1, 0, 0), 2, shapes.rotation(np.random.default_rng(0)))
    applied = Mesh((ball.vertices @ matrix[:3, :3].T + matrix[:3, 3]).astype("f4"), ball.triangles)
    shot = shot_of([("B", ball, matrix), ("A", applied, placed())])
    observed = [
        e["objects"] for e in scene_report(shot)["observations"] if e["rule"] == "coincident"
    ]
    assert observed == [["A", "B"]]
    shot.layout.masks[1] = 2
    assert "coincident" not in by_rule(scene_report(shot))


def test_non_finite_triangles_warn_and_collapsed_ones_are_counted():
    cube = shapes.cube()
    broken = Mesh(np.vstack([cube.vertices, [np.nan] * 3]), [*cube.triangles, (0, 1, 8)])
    flat = ("Gone", cube, placed(scale=0))
    assert by_rule(scene_report(shot_of([flat])))["degenerate"]["severity"] == "info"
    finding = by_rule(scene_report(shot_of([flat, ("Bad", broken, placed())])))["degenerate"]
    assert (finding["severity"], finding["value"]) == ("warning", 13)


@pytest.mark.parametrize("seed", range(6))
def test_garbage_geometry_is_audited(seed):
    rng = np.random.default_rng(seed)
    vertices = rng.integers(0, 2**32, (60, 3), np.uint32).view(np.float32)
    vertices = vertices if seed % 2 else np.where(abs(vertices) < 9, vertices, np.float32(np.inf))
    mesh = Mesh(vertices, rng.integers(0, 60, (200, 3)))
    placements = [("A", mesh, placed()), ("B", mesh, placed()), ("C", shapes.cube(), placed())]
    scene = scene_report(shot_of(placements, view=None), rays=300)
    assert by_rule(scene)["degenerate"]["severity"] == "warning"


def test_instances_that_swap_places_decay_the_top_level():
    cube, rng = shapes.cube(), np.random.default_rng(0)
    places = rng.uniform(-4, 4, (200, 3))

    def swarm(frame, places):
        return shot_of([("Swarm", cube, placed(place, 0.1)) for place in places], frame)

    start = swarm(1, places)
    scene = scene_report(swarm(2, places[::-1]), start, start)
    assert by_rule(scene)["refit-decay"]["objects"] == ["Swarm"]
    assert scene["frames"][0]["tree_work"]["moved_instances"] == 200
    assert "refit-decay" not in by_rule(scene_report(swarm(2, places + 0.5), start, start))


def test_counts_are_those_of_a_fresh_scene():
    shot = random_shot(2)
    tracer, _ = work_of(random_shot(3))
    tracer.load(shot.layout)
    rays = shapes.random_rays(np.random.default_rng(0), 500)
    fresh = Scene(shot.layout.meshes, shot.layout.mesh_index, shot.layout.transforms)
    counts = (scene.cast(*rays, count=True).box_tests for scene in (tracer.scene, fresh))
    np.testing.assert_array_equal(*counts)


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"rays": 2**21}, "rays"), ({"seed": -1}, "seed"), ({"ignore_rules": "slivrs"}, "'slivrs'")],
)
def test_bad_settings(settings, words):
    with pytest.raises(ValueError, match=words):
        make_settings(**settings)
