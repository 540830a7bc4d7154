"""The overlay drawn off screen, and read back."""

import json

import bpy
import gpu
import numpy as np
import pytest

from raylens.addon import RayScene
from raylens.addon.inspector.ray import Ray, inspect_ray
from raylens.addon.overlay import drawing, palette
from raylens.addon.overlay.drawing import Drawing, Scale
from raylens.addon.overlay.heat import COLORS, HeatImage
from raylens.addon.overlay.offscreen import drawing_on
from raylens.addon.overlay.painter import HeatPainter, Painter
from raylens.addon.overlay.picture import heat_picture, ray_picture
from support.blender import count_near, cube, grid, light, read_image, run_raylens, save


def shaded_spot():
    grid("Floor", size=4)
    cube("Block", (0, 0, 2), size=1)
    light(location=(0, 0, 5))


def test_a_ray_picture_shows_each_part_and_leaves_the_file_alone():
    shaded_spot()
    with RayScene() as rs:
        report = inspect_ray(rs, Ray.along((5, 0.1, 1), (-5, 0, -1)), rs.lights)
        above_legends = ray_picture(rs, report, 640, 480)[:340]
    for color in (palette.WHITE, palette.YELLOW, palette.VERMILION):
        assert count_near(above_legends, color, 45) > 20
    red, _, blue = above_legends.astype(int).transpose(2, 0, 1)
    assert np.count_nonzero(blue > red + 40) > 200, "entered boxes are blue"
    assert (len(bpy.data.scenes), len(bpy.data.objects), len(bpy.data.images)) == (1, 3, 0)


@pytest.mark.parametrize("lines", [1, 40_000])
@pytest.mark.parametrize("x_ray", [False, True])
def test_a_line_behind_a_surface_shows_only_with_x_ray(x_ray, lines):
    depth = np.ones((32, 32))
    depth[:, 16:] = 0.1
    ends = np.tile([(0, 16.5, 0), (32, 16.5, 0)], (lines, 1))
    with drawing_on(np.zeros((32, 32, 3)), depth) as picture:
        Painter(Drawing([drawing.segments(ends, palette.SKY, width=2)])).draw(x_ray=x_ray)
    assert count_near(picture[15, :16], palette.SKY, 10) == 16
    assert picture[:, 16:].any() == x_ray


def test_a_heat_map_is_drawn_upright_in_its_frame():
    shades = np.repeat(np.array([[255], [0]], np.uint8), 8, axis=0)
    with drawing_on(np.zeros((32, 32, 3)), np.ones((32, 32))) as picture:
        HeatPainter(HeatImage(shades, None)).draw((0.5, 0, 1, 1), opacity=1)
    assert not picture[:, :16].any()
    assert picture[2, 24, 0] > 240 and picture[30, 24, 0] < 80


@pytest.mark.parametrize("shade", [0, 128, 255])
def test_a_heat_map_has_its_legends_colours_in_an_srgb_buffer_like_a_viewports(shade):
    with drawing_on(np.zeros((8, 8, 3)), np.ones((8, 8))):
        target = gpu.types.GPUTexture((8, 8), format="SRGB8_A8")
        frame = gpu.types.GPUFrameBuffer(color_slots=target)
        with frame.bind():
            HeatPainter(HeatImage(np.full((4, 4), shade), None)).draw((0, 0, 1, 1), opacity=1)
        assert count_near(np.array(target.read().to_list())[..., :3], COLORS[shade], 2) == 64


def test_a_saved_heat_map_keeps_its_colours_and_has_a_legend():
    shades = np.zeros((300, 512), np.uint8)
    shades[0] = np.arange(512) // 2
    picture = heat_picture(HeatImage(shades, Scale("Tests", COLORS[::4], ["0", "9"])))
    assert abs(picture[0] - 255 * COLORS[shades[0]]).max() <= 1
    assert count_near(picture[200:, :240], COLORS[-4], 5) > 10
    assert count_near(picture[200:, :240], palette.WHITE, 60) > 10


def test_cast_draws_an_image_beside_its_json(tmp_path):
    shaded_spot()
    file, image = save(tmp_path / "a.blend"), tmp_path / "new" / "ray.PNG"
    ray = ("--origin", 5, 0.1, 1, "--direction", -50, 0, -10)
    result = run_raylens("cast", file, *ray, "--shadows", "--json", "--image", image)
    assert json.loads(result.stdout)["hit"]["object"] == "Floor" and not result.stderr
    pixels = 255 * read_image(image)[..., :3]
    assert pixels.shape == (720, 1280, 3) and count_near(pixels, palette.WHITE) > 500

    refused = run_raylens("cast", file, *ray, "--image", file)
    assert refused.returncode == 2 and ".png" in refused.stderr
