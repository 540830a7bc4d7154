"""Every test here runs in real Blender, and starts from an empty scene."""

import atexit
import os
import sys
from pathlib import Path

import bpy
import pytest

from raylens.addon.scene import release_handlers
from raylens.addon.scene.read.depsgraph import Reader


def pytest_sessionfinish(exitstatus):
    """Before 5.0, `bpy` crashes after Python's shutdown if anything still refers to it.

    With Hypothesis loaded, pytest's test functions do. Clean exits are tested in subprocesses.
    """

    def leave():
        sys.stdout.flush()
        os._exit(exitstatus)

    if bpy.app.version < (5, 0):
        atexit.register(leave)


@pytest.fixture(autouse=True)
def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    yield bpy.context.scene
    release_handlers()


@pytest.fixture
def walks(monkeypatch):
    """Grows by one each time that every instance is read."""
    calls, walk = [], Reader.walk
    monkeypatch.setattr(Reader, "walk", lambda reader: calls.append(1) or walk(reader))
    return calls


@pytest.fixture(scope="session")
def real_scenes():
    """The folder of public scenes that RAYLENS_SCENES names."""
    if not os.environ.get("RAYLENS_SCENES"):
        pytest.skip("set RAYLENS_SCENES to a folder of real scenes")
    return Path(os.environ["RAYLENS_SCENES"])
