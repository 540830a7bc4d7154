"""The kinds of file that Blender imports, and checks for damage that it does not report."""

import os
import re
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


def _tail(file: BinaryIO) -> bytes:
    file.seek(max(file.seek(0, os.SEEK_END) - 4096, 0))
    return file.read()


def _whole_alembic(file: BinaryIO) -> bool:
    """Blender aborts if the root group, a count and as many offsets, lies past the file's end."""
    if file.read(5) != b"Ogawa":
        return True  # Blender says what it is instead
    root, size = _number_at(file, 8, 8), file.seek(0, os.SEEK_END)
    return 16 <= root < size and root + 8 * (1 + _number_at(file, root, 8)) <= size


def _whole_stl(file: BinaryIO) -> bool:
    """Blender reads what is there, or nothing. Binary STL has a count, and text a last word."""
    size = file.seek(0, os.SEEK_END)
    return size == 84 + 50 * _number_at(file, 80, 4) or b"endsolid" in _tail(file).lower()


def _whole_obj(file: BinaryIO) -> bool:
    """An OBJ states no length, so a cut shows only if it leaves half a vertex or half a face."""
    last_line = re.split(rb"[\r\n]", _tail(file))[-1]
    keyword, *values = last_line.partition(b"#")[0].split() or [b""]
    if keyword == b"f":
        forms = {re.sub(rb"-?\d+", b"0", corner) for corner in values}
        return len(values) >= 3 and len(forms) == 1
    return len(values) >= {b"v": 3, b"vn": 3, b"vt": 1}.get(keyword, 0)


def is_blend(path: Path) -> bool:
    return path.suffix.lower().rstrip("0123456789") == ".blend"  # backups are .blend1, .blend2


FORMATS = {
    ".abc": Format("wm.alembic_import", is_whole=_whole_alembic),
    # The add-on fails on any light in Blender 5.0, where a native importer has replaced it.
    ".fbx": Format("import_scene.fbx", "io_scene_fbx", from_blender_5=Format("wm.fbx_import")),
    **dict.fromkeys((".glb", ".gltf"), Format("import_scene.gltf", "io_scene_gltf2")),
    ".obj": Format("wm.obj_import", is_whole=_whole_obj),
    ".ply": Format("wm.ply_import"),
    ".stl": Format("wm.stl_import", is_whole=_whole_stl),
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), Format("wm.usd_import")),
}
