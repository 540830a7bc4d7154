"""Break the core on purpose, one rule at a time, and check that the tests notice each."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]

# The rule, the file under core/, what to replace and with what, and the tests that must object.
BREAKAGES = [
    ("widening for the origin's rounding", "geometry/slab.py",
     "FLOAT32_SLACK * abs(coordinate) + FLOAT64_SLACK * reach", "0.0 * coordinate", "watertight"),
    ("outward rounding of boxes", "geometry/boxes.py",
     "slack = FLOAT32_SLACK *", "slack = 0 *", "trees"),
    ("the tie rule", "query/found.py",
     "(key < best_key)", "(best_key == NO_KEY)", "queries"),
    ("parallel axes, for one ray", "geometry/slab.py",
     "low <= origin <= high", "low < origin < high", "slab"),
    ("parallel axes, in lockstep", "geometry/slab.py",
     "np.fmax.reduce(near)", "np.maximum.reduce(near)", "slab"),
    ("the sign of zero", "query/scalar.py",
     "copysign(inf, step)", "-copysign(0.0, step)", "cases"),
    ("refitting the top level", "bvh/two_level.py",
     "self.top_level.refit()", "pass", "update"),
    ("refitting meshes", "bvh/mesh_level.py",
     "self._fit(deformed, *self._load_vertices(deformed), fresh=False)",
     "self._load_vertices(deformed)", "update"),
    ("closed edges", "geometry/triangle.py",
     "(u * v >= 0)", "(u * v > 0)", "cases"),
    ("exact weights", "geometry/triangle.py",
     "(ahead - behind) + (ahead_error - behind_error)", "ahead - behind", "cases"),
    ("counting a grazed edge once", "query/grazing.py",
     "order[keep[order]]", "order", "cases"),
    ("the spawn offset", "results.py",
     "(-error if through else error)", "(0 * error)", "watertight"),
    ("projection's slack", "query/raster/spans.py",
     "slack = (16 * DOT_ERROR) *", "slack = 0 *", "raster"),
]  # fmt: skip


def is_noticed(file: str, rule: str, broken: str, tests: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        core = Path(shutil.copytree(CHECKOUT / "core", Path(folder, "raylens", "core")))
        shutil.copy(CHECKOUT / "__init__.py", core.parent)
        shutil.copytree(CHECKOUT / "tests", Path(folder, "tests"))
        source = (core / file).read_text()
        if source.count(rule) != 1:
            sys.exit(f"core/{file} no longer has exactly one `{rule}`")
        (core / file).write_text(source.replace(rule, broken))
        command = [sys.executable, "-m", "pytest", "-qx", f"tests/core/test_{tests}.py"]
        path = {"PYTHONPATH": os.pathsep.join([folder, f"{folder}/tests"])}
        run = subprocess.run(command, cwd=folder, env=os.environ | path, capture_output=True)
    return run.returncode == 1  # a test failed, rather than pytest itself


def main() -> int:
    if is_noticed("geometry/slab.py", "def overlap(", "def overlap(", "slab"):
        sys.exit("the tests fail on an unbroken copy")
    unnoticed = 0
    for name, *breakage in BREAKAGES:
        noticed = is_noticed(*breakage)
        unnoticed += not noticed
        print(f"{'noticed  ' if noticed else 'UNNOTICED'} {name}", flush=True)
    return unnoticed


if __name__ == "__main__":
    sys.exit(main())
