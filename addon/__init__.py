"""RayLens inside Blender. Scripts need only `RayScene`, and the add-on need not be enabled.

Names load on first use, so that the command line can explain a missing `bpy`, and so that an
enabled add-on costs nothing until it is used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .scene import BOUNCE, CAMERA, SHADOW, RayScene, at_frames

__all__ = ["BOUNCE", "CAMERA", "SHADOW", "RayScene", "at_frames"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(".scene", __package__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
