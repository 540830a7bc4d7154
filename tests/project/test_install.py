"""The main job, run from outside the checkout after each way of installing with pip."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def run(*command, status=0, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module", params=["wheel", "git"])
def site(request, tmp_path_factory):
    """A folder that pip has installed RayLens in."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        unwanted = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "raylens-demo")
        source = shutil.copytree(CHECKOUT, folder / "any name", ignore=unwanted)
        run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, source)
        (requirement,) = folder.glob("*.whl")
    elif (CHECKOUT / ".git").exists():
        requirement = f"git+{CHECKOUT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    run(*PIP, "install", *OFFLINE, "--target", folder / "site", requirement)
    return folder / "site"


def test_the_demo_runs_and_its_scene_can_be_picked(site, tmp_path):
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = run(sys.executable, "-c", "import raylens; print(raylens.__file__)", **options)
    assert where.stdout.startswith(str(site))
    run(site / "bin" / "raylens", "demo", "-o", "out", **options)
    assert (tmp_path / "out" / "report.html").stat().st_size
    ray = ["--origin", 0, 0, 50, "--direction", 0, 0, -1, "--shadows", "--json"]
    cast = run(
        site / "bin" / "raylens", "cast", *(tmp_path / "out").glob("*.blend"), *ray, **options
    )
    assert json.loads(cast.stdout)["hit"]


def test_the_core_needs_only_numpy_and_the_command_says_what_is_missing(site, tmp_path):
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (tmp_path / part.name).symlink_to(part)
    python = [sys.executable, "-S"]  # no site-packages, so no bpy
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": f"{site}{os.pathsep}{tmp_path}"}}
    readme = (CHECKOUT / "README.md").read_text(encoding="utf-8")
    example = next(
        b for b in re.findall(r"```python\n(.*?)```", readme, re.S) if "raylens.core" in b
    )
    printed = run(*python, "-c", example, **options).stdout
    assert printed.strip() == example.rpartition("# ")[2].strip()
    refusal = run(*python, site / "bin" / "raylens", "demo", status=2, **options).stderr
    assert "needs Blender" in refusal
    assert "Traceback" not in refusal
