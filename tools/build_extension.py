"""Build and validate the extension zip with the packer inside `bpy`: build_extension.py FOLDER"""

import subprocess
import sys
import tomllib
from pathlib import Path

import bpy

CHECKOUT = Path(__file__).resolve().parents[1]


def build(folder: Path) -> Path:
    packer = next(Path(bpy.utils.resource_path("LOCAL")).rglob("blender_ext.py"))
    manifest = tomllib.loads((CHECKOUT / "blender_manifest.toml").read_text(encoding="utf-8"))
    archive = folder / f"{manifest['id']}-{manifest['version']}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    for arguments in (
        ["build", "--source-dir", str(CHECKOUT), "--output-filepath", str(archive)],
        ["validate", str(archive)],
    ):
        subprocess.run([sys.executable, str(packer), *arguments], check=True)
    return archive


if __name__ == "__main__":
    print(build(Path(sys.argv[1])))
