"""What the overlay is made of: heat maps, explanations, line arrays and views."""

import numpy as np
import pytest

from raylens.addon import CAMERA, RayScene
from raylens.addon.inspector import explain
from raylens.addon.inspector.heat import HeatMap
from raylens.addon.inspector.ray import Ray, inspect_ray
from raylens.addon.inspector.views import side_view
from raylens.addon.overlay import drawing, trees
from raylens.addon.overlay.rays import Style, ray_drawing, world_corners
from raylens.core.geometry.bounds import box_corners
from support.blender import DOWN, camera, cube, grid, light, sphere


@pytest.mark.parametrize("size", [(37, 21), (1, 1), (64, 16)])
@pytest.mark.parametrize("shadows", [False, True])
def test_a_refined_heat_map_equals_one_cast_of_every_pixel(size, shadows):
    grid(size=4)
    sphere(location=(0, 0, 1))
    camera()
    light("SUN", (3, 3, 5))
    with RayScene() as rs:
        view = rs.view(None, *size)
        heat = HeatMap(view, CAMERA, rs.lights if shadows else None)
        shares = list(heat.refine(rs))
        found = rs.cast_camera(view, count=True)
        found = rs.shadows(found, rs.lights[0], count=True) if shadows else found
    counts = [found.box_tests, found.triangle_tests, found.instance_entries]
    assert np.array_equal(heat.counts.reshape(3, -1), counts)
    assert shares == sorted(shares) and heat.share == 1
    assert heat.mean("BOXES") == pytest.approx(found.box_tests.mean())
    worst = [heat.values("TOTAL")[y, x] for x, y in heat.worst("TOTAL")]
    assert worst == sorted(worst, reverse=True)
    assert max(worst, default=0) == heat.values("TOTAL").max()


@pytest.mark.parametrize(("fixed", "longest"), [(0.002, 0.04), (0.04, 0.125)])
def test_batches_outgrow_the_fixed_cost_of_a_cast(fixed, longest, monkeypatch):
    camera()
    seconds = []
    monkeypatch.setattr("time.perf_counter", lambda: sum(seconds))
    with RayScene() as rs:
        heat = HeatMap(rs.view(None, 960, 540))
        heat.pace, cast = 0.035, rs.cast

        def timed_cast(*rays, **options):
            seconds.append(fixed + 1e-6 * len(rays[0]))
            return cast(*rays, **options)

        monkeypatch.setattr(rs, "cast", timed_cast)
        list(heat.refine(rs))
    assert len(seconds) < 30 and max(seconds) < longest


@pytest.mark.parametrize(
    ("ray", "words"),
    [
        (Ray((0, 0, 5), DOWN), "Entered: the ray is inside all three slabs from 4 to 6."),
        (Ray((3, 0, 5), DOWN), "parallel to the X slab"),
        (Ray((0, 0, -5), DOWN), "behind the start"),
        (Ray((0, 0, 5), DOWN, 0, 2), "starts at 4, past the end"),
        (Ray((0, 0, 5), (0.8, 0, -0.6)), "X slab at 1.25, before it enters the Z slab at 6.667"),
    ],
)
def test_a_box_test_is_explained(ray, words):
    cube()
    with RayScene() as rs:
        assert words in explain.reason(inspect_ray(rs, ray).trace.steps[0], 0.0)


@pytest.fixture
def report():
    sphere("Near", rotation_euler=(0.3, 0.5, 0.7), scale=(1, -2, 1))
    sphere("Far", (0, 0, -5))
    with RayScene() as rs:
        return inspect_ray(rs, Ray((0.1, 0.2, 5), DOWN))


def test_a_box_behind_the_hit_is_explained_as_cut_off(report):
    step = [step for step in report.trace.steps if step.outcome == "cut_off"][-1]
    assert f"hit found at {explain.number(report.hit.t)}" in explain.reason(step, 0.0)


def test_mesh_boxes_and_triangles_turn_with_their_instance(report):
    hit = [step for step in report.trace.steps if step.outcome == "hit"][-1]
    u, v = report.hit.barycentric
    assert np.allclose(
        (1 - u - v, u, v) @ world_corners(report.trace, [hit])[0], report.hit.position
    )
    for step in report.trace.steps:
        if step.kind == "box":
            corners = world_corners(report.trace, [step])[0]
            aligned = np.count_nonzero(abs(corners[1] - corners[0]) > 1e-9) == 1
            assert aligned == (step.level == "top" or step.instance != hit.instance)


@pytest.mark.parametrize("color_by", ["OUTCOME", "DEPTH", "LEVEL", "ORDER"])
def test_filters_choose_the_boxes_under_any_colouring(report, color_by):
    style = Style(
        color_by=color_by,
        levels=frozenset({"mesh"}),
        outcomes=frozenset({"missed"}),
        depths=(2, 4),
        triangles=False,
    )
    made = ray_drawing(report, report.trace, style)
    boxes = sum(len(shape.indices) for shape in made.shapes if not shape.outlined) // 12
    kinds = [(s.kind, s.level, s.outcome) for s in report.trace.steps if 2 <= s.depth <= 4]
    assert boxes == kinds.count(("box", "mesh", "missed")) > 0
    assert len(made.legends) == 1


def test_a_box_has_twelve_edges_and_six_sides():
    corners = box_corners((0, 0, 0), (1, 2, 3))
    lines, sides = drawing.edges(corners, (1, 1, 1)), drawing.faces(corners, (1, 1, 1), 1)
    assert sorted(np.ptp(lines.points[lines.indices], axis=1).sum(axis=1)) == sorted([1, 2, 3] * 4)
    a, b, c = sides.points[sides.indices].transpose(1, 0, 2)
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == 22


def test_a_huge_tree_is_cut_short_and_says_so(monkeypatch):
    sphere()
    monkeypatch.setattr(trees, "MAX_BOXES", 7)
    with RayScene() as rs:
        made = trees.tree_drawing(rs.core.boxes(0), "Sphere", (0, 99))
    assert sum(len(shape.points) for shape in made.shapes) == 7 * 8
    assert made.legends[0].note.startswith("The shallowest 7 of")


@pytest.mark.parametrize("direction", [(1, 0, 0), DOWN, (0, 0, 1)])
def test_the_side_view_of_a_ray_in_a_room_stays_in_the_room(direction):
    cube("Room", size=6)
    with RayScene() as rs:
        report = inspect_ray(rs, Ray((0, 0, 0), direction))
        view = side_view(rs.core, report, 160, 90, 0.45)
    assert abs(view.matrix[:3, 3]).max() < 3
    assert abs(view.matrix[:3, 2] @ direction) < 0.8
