"""Opening a file in Blender, and saying what was lost on the way."""

import atexit
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .console import printable, warn
from .formats import FORMATS, Format, is_blend
from .silence import python_silenced

if TYPE_CHECKING:
    from ..scene import Skipped


def require_blender() -> Any:
    """The `bpy` module, or an error that says how to get it."""
    try:
        import bpy
    except ModuleNotFoundError:
        raise OSError(
            "this command needs Blender: in a clone of RayLens, run pip install '.[blender]' "
            "under Python 3.11 or 3.13; or install the extension and run 'blender -b -c raylens'"
        ) from None
    except ImportError as error:
        raise OSError(
            f"Blender's module needs a system library ({error}). On Debian or Ubuntu: apt install "
            "libx11-6 libxrender1 libxxf86vm1 libxfixes3 libxi6 libxkbcommon0 libsm6 libgl1 "
            "libgomp1 libegl1"
        ) from None
    return bpy


def new_file() -> None:
    """Start from an empty scene. Preferences stay, and with them this extension."""
    require_blender().ops.wm.read_homefile(use_empty=True, use_factory_startup=True, load_ui=False)


def load_file(path: Path, *, run_scripts: bool = False) -> None:
    """Open a .blend, or import anything else into an empty scene."""
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        if not file.read(1):
            raise ValueError(f"{path} is empty")
    if not is_blend(path) and suffix not in FORMATS:
        raise ValueError(f"{path} is not a known kind of file: .blend {' '.join(FORMATS)}")
    bpy = require_blender()
    if bpy.app.version < (5, 0) and not bpy.app.binary_path:
        atexit.unregister(_release_drivers)
        atexit.register(_release_drivers)
    try:
        with python_silenced():
            if is_blend(path):
                filepath = str(path.absolute())
                bpy.ops.wm.open_mainfile(filepath=filepath, load_ui=False, use_scripts=run_scripts)
            else:
                _import(path, FORMATS[suffix])
    except RuntimeError as error:
        raise ValueError(f"cannot read {path}: {_cause(error)}") from None
    if is_blend(path) and bpy.data.version[:2] > bpy.app.version[:2]:
        saved_by = ".".join(map(str, bpy.data.version[:2]))
        warn(f"{path} was saved by the newer Blender {saved_by}, so parts of it may be lost here")


def _release_drivers() -> None:
    """Once it has met a Python driver, the `bpy` module crashes (4.2) or hangs (4.5) at exit."""
    require_blender().app.driver_namespace.clear()


def _import(path: Path, kind: Format) -> None:
    import bpy

    operator, add_on, is_whole, _ = (bpy.app.version >= (5, 0) and kind.from_blender_5) or kind
    with path.open("rb") as file:
        if is_whole and not is_whole(file):
            raise RuntimeError("it is damaged or cut short")
    new_file()
    if add_on is not None and add_on not in bpy.context.preferences.addons:
        bpy.ops.preferences.addon_enable(module=add_on)
    group, name = operator.split(".")
    if name not in dir(getattr(bpy.ops, group)):
        raise RuntimeError(f"this build of Blender cannot import {path.suffix} files")
    getattr(getattr(bpy.ops, group), name)(filepath=str(path.absolute()))
    if not bpy.data.objects:
        raise RuntimeError("Blender found no objects in it; it may be damaged or cut short")


def _cause(error: RuntimeError) -> str:
    """Blender's report, which for an importer written in Python ends a whole traceback."""
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ") if lines else "Blender gave no reason"


def script_warning() -> str | None:
    """Call it once the scene is evaluated, which is when Blender finds that a driver cannot run."""
    app = require_blender().app
    if not app.autoexec_fail:
        return None
    return (
        f"scripts are off, so this did not run, and the scene may differ: "
        f"{printable(app.autoexec_fail_message)}. If you trust the file, pass --run-scripts"
    )


def report_omissions(skipped: list["Skipped"], limit: int = 10) -> None:
    """Warn of everything that makes the answer differ from the scene as its author saw it."""
    for name, reason in skipped[:limit]:
        warn(f"skipped {name}: {reason}")
    if len(skipped) > limit:
        warn(f"skipped {len(skipped) - limit:,} more")
    if message := script_warning():
        warn(message)
