"""The kinds of file that Blender imports, and checks for damage that it does not report."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple


class Format(NamedTuple):
    operator: str
    add_on: str | None = None  # the bundled add-on that has the operator
    is_whole: Callable[[BinaryIO], bool] | None = None
    from_blender_5: "Format | None" = None


def _number_at(file: BinaryIO, offset: int, size: int) -> int:
    file.seek(offset)
    return int.from_bytes(file.read(size), "little")


def _whole_alembic(file: BinaryIO) -> bool:
    """Blender aborts if the root group, a count and as many offsets, lies past the file's end."""
    if file.read(5) != b"Ogawa":
        return True  # Blender says what it is instead
    root, size = _number_at(file, 8, 8), file.seek(0, os.SEEK_END)
    return 16 <= root < size and root + 8 * (1 + _number_at(file, root, 8)) <= size


def _whole_stl(file: BinaryIO) -> bool:
    """Blender reads what is there, or nothing. Binary STL has a count, and text a last word."""
    size = file.seek(0, os.SEEK_END)
    if size == 84 + 50 * _number_at(file, 80, 4):
        return True
    file.seek(max(size - 4096, 0))
    return b"endsolid" in file.read().lower()


def is_blend(path: Path) -> bool:
    return path.suffix.lower().rstrip("0123456789") == ".blend"  # backups are .blend1, .blend2


FORMATS = {
    ".abc": Format("wm.alembic_import", is_whole=_whole_alembic),
    # The add-on fails on any light in Blender 5.0, where a native importer has replaced it.
    ".fbx": Format("import_scene.fbx", "io_scene_fbx", from_blender_5=Format("wm.fbx_import")),
    **dict.fromkeys((".glb", ".gltf"), Format("import_scene.gltf", "io_scene_gltf2")),
    ".obj": Format("wm.obj_import"),
    ".ply": Format("wm.ply_import"),
    ".stl": Format("wm.stl_import", is_whole=_whole_stl),
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), Format("wm.usd_import")),
}
