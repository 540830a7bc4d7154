"""Run RayLens and its peers side by side, and print the tables of docs/performance.md."""

import argparse
import os
import platform
from pathlib import Path

import bpy
import numpy as np

from . import rays, scenes, trees

PARTS = {
    "rays": rays.against_peers,
    "build": trees.build_and_refit,
    "blender": scenes.in_blender,
    "batches": rays.batch_sizes,
    "queries": rays.query_kinds,
    "settings": trees.settings,
    "growth": trees.growth,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="run just these parts")
parser.add_argument(
    "--scenes",
    type=Path,
    default=os.environ.get("RAYLENS_SCENES"),
    help="a folder of real scenes; RAYLENS_SCENES by default",
)
args = parser.parse_args()

print(f"bpy {bpy.app.version_string}, NumPy {np.__version__}, Python {platform.python_version()}")
for name in args.only:
    PARTS[name](args.scenes)
