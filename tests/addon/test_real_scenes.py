"""Every file in RAYLENS_SCENES agrees with Blender's own ray cast."""

import os
from pathlib import Path

import bpy
import pytest

from raylens.addon import RayScene
from raylens.addon.cli.loading import load_file
from support.blender_compare import compare_with_blender

FOLDER = os.environ.get("RAYLENS_SCENES")
SUFFIXES = (".blend", ".glb", ".gltf", ".obj")
FILES = sorted(p for p in Path(FOLDER).rglob("*") if p.suffix in SUFFIXES) if FOLDER else []


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_agrees_with_blender_at_two_frames(path):
    try:
        load_file(path)
    except ValueError as error:
        if bpy.app.version >= (5, 2):
            raise
        pytest.skip(f"too new for this Blender: {error}")
    with RayScene() as rs:
        if bpy.context.mode != "OBJECT":
            # In Edit Mode Blender casts at the cage, not at the modified mesh that it draws.
            editing = [mesh.vertices.tobytes() for mesh in rs.core.meshes]
            bpy.ops.object.mode_set(mode="OBJECT")
            assert [mesh.vertices.tobytes() for mesh in rs.core.meshes] == editing
        for step in (0, 9):
            rs.scene.frame_set(rs.scene.frame_current + step)
            count = 40 if len(rs.core.mesh_index) > 10_000 else 200
            hits, disagreements = compare_with_blender(rs, count)
            assert not disagreements
            assert hits >= count // 4 or rs.skipped
