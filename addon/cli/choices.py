"""From a command's arguments to a `RayScene`, a view and lights."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.sampling import View
from .loading import load_file

if TYPE_CHECKING:
    from ..scene import Light, RayScene


def open_scene(path: Path, args: Namespace) -> "RayScene":
    """Load a file, as `arguments.add_scene_options` says. It is read at the first query."""
    load_file(path, run_scripts=args.run_scripts)
    from ..scene import RayScene

    return RayScene(
        args.scene,
        args.view_layer,
        mode=args.mode,
        include=args.include,
        exclude=args.exclude,
        lazy=True,
    )


def choose_view(rs: "RayScene", args: Namespace) -> View:
    from ..scene.read.cameras import has_camera

    size = args.size or (None, None)
    if args.camera is None and not has_camera(rs.scene):
        return rs.framing_view(*size)
    return rs.view(args.camera, *size)


def choose_lights(rs: "RayScene", args: Namespace) -> list["Light"]:
    return [rs.light(name) for name in args.light] if args.light else list(rs.lights)
