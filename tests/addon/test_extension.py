"""The zip that users install: made and checked by Blender's own packer, then used."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.blender import run_python

CHECKOUT = Path(__file__).parents[2]

USE = """
import sys, bpy
sys.modules["raylens"] = None  # nothing may come from the checkout
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=True
)
name = "bl_ext.user_default.raylens"
session = sys.modules[name + ".addon.ui.session"]
for _ in range(2):
    assert bpy.ops.raylens.pick(origin=(0.2, 0.1, 5), direction=(0, 0, -1)) == {"FINISHED"}
    assert bpy.ops.raylens.shadow() == {"FINISHED"}
    report = session.active.rays.report
    print("RESULT", report.hit.object_name, report.hit.t, report.shadows[0].verdict)
    bpy.ops.preferences.addon_disable(module=name)
    assert not hasattr(bpy.types.Scene, "raylens") and not dir(bpy.ops.raylens)
    bpy.ops.preferences.addon_enable(module=name)
bpy.ops.raylens.build()  # and exit in mid-session
"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, CHECKOUT / "tools" / "build_extension.py", folder]
    subprocess.run(command, check=True, timeout=120)
    return next(folder.glob("*.zip"))


def test_the_zip_holds_only_what_runs(archive):
    with zipfile.ZipFile(archive) as opened:
        names = opened.namelist()
    top = {name.partition("/")[0] for name in names}
    assert top == {"__init__.py", "blender_manifest.toml", "LICENSE", "addon", "core"}
    assert not any("__pycache__" in name for name in names)


def test_pick_and_shadow_run_from_the_installed_zip(archive, tmp_path):
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path)}
    result = run_python(USE, archive, env=environment, cwd=tmp_path)
    assert result.returncode == 0 and "Traceback" not in result.stderr, result.stderr
    assert result.stdout.count("RESULT Cube 4.0 lit") == 2
