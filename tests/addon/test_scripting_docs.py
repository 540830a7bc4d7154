"""The examples in the scripting and command-line pages, and those in examples/, run as written."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest

from raylens.addon.cli import main
from support import blender as b

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_scripting_page(tmp_path):
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    script = tmp_path / "page.py"
    script.write_text("\n".join(blocks("scripting.md", "python")), encoding="utf-8")
    assert "heights" in runpy.run_path(str(script))


def test_the_command_line_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = [shlex.split(line) for line in "".join(blocks("command-line.md", "sh")).splitlines()]
    assert [main(words[1:]) for words in commands] == [0] * len(commands)
    assert (tmp_path / "passes" / "depth_0025.png").exists()


@pytest.fixture
def run_example(tmp_path, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(
            sys, "argv", [name, *map(str, [b.save(tmp_path / "a.blend"), *arguments])]
        )
        runpy.run_path(str(ROOT / "examples" / name))
        return capsys.readouterr().out

    return run


def test_lidar_sweep(run_example, tmp_path, empty_scene):
    empty_scene.frame_end = 2
    b.cube("Lidar", size=0.1)
    b.cube("Room", size=20).driver_add("location", 0).driver.expression = "frame"
    run_example("lidar_sweep.py", tmp_path / "points.npz")
    cloud = np.load(tmp_path / "points.npz")
    assert (len(cloud["frame"]), set(cloud["object"])) == (2 * 32 * 720, {"Room"})
    in_room = cloud["position"] - cloud["frame"][:, None] * (1, 0, 0)
    np.testing.assert_allclose(np.abs(in_room).max(axis=1), 10, rtol=1e-6)


def test_sun_hours(run_example, tmp_path):
    b.grid(size=32)
    b.cube("Wall", scale=(32, 0.1, 10))
    run_example("sun_hours.py", tmp_path / "hours.npy")
    hours = np.load(tmp_path / "hours.npy")
    # At an equinox a wall's shadow reaches its height times tan(latitude) north, here 11.1.
    assert list(hours[[20, 32], 32]) == [12, 12]
    assert hours[21, 32] < 4


def test_occluded_fraction(run_example):
    b.assign(bpy.context.scene.render, resolution_x=100, resolution_y=100)
    b.camera((0, 0, 9), type="ORTHO", ortho_scale=8).rotation_euler = (0, 0, 0)
    b.cube("Back")
    b.cube("Front", (1, 1, 3))
    lines = [line.split() for line in run_example("occluded_fraction.py").splitlines()]
    assert ["25.0%", "6400", "Back"] in lines
    assert ["0.0%", "6400", "Front"] in lines


def test_the_readme_examples_run(capsys):
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    for block in re.findall(r"```python\n(.*?)```", readme, re.S):
        exec(block, {})
    assert capsys.readouterr().out.startswith("{'Cube'} 0.")
