"""What only the real program can show: `blender -b -c raylens`, and render mode under a window."""

import json
import subprocess
from pathlib import Path

import bpy
from user import SCRATCH, addon

from support import blender as b


def raylens(*arguments):
    command = [bpy.app.binary_path, "-b", "-c", "raylens", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def case_every_command_runs_in_blender(user):
    yield
    folder = Path(SCRATCH, "commands")
    blend, report = folder / "demo.blend", folder / "audit.json"
    for arguments in (
        ("demo", "-o", folder),
        ("render", blend, "--size", 32, 18, "-o", folder),
        ("audit", blend, "--json", report),
        ("merge", report, "--html", folder / "merged.html"),
    ):
        done = raylens(*arguments)
        assert done.returncode == 0, done.stderr
    cast = raylens("cast", blend, "--pixel", 480, 270, "--json")
    assert json.loads(cast.stdout)["hit"]["object"] == "Statue"
    assert raylens("cast", folder / "absent.blend", "--pixel", 0, 0).returncode == 2


def case_render_mode_leaves_the_window_as_it_was(user):
    yield from user.start(lambda: b.cube(hide_viewport=True), panels=())
    scene, windows = bpy.context.scene, len(bpy.context.window_manager.windows)
    engine = scene.render.engine
    with user.in_view(), addon("scene").RayScene(mode="render") as rs:
        assert rs.cast((0, 0, 5), b.DOWN).t[0] == 4
    yield
    assert (bpy.context.scene, scene.render.engine) == (scene, engine)
    assert len(bpy.context.window_manager.windows) == windows
    assert [each.name for each in bpy.data.scenes] == [scene.name]
