"""From Blender's evaluated scene to the core's arrays, kept current, and back to named results."""

from ...core.sampling.rays import BOUNCE, CAMERA, SHADOW
from .changes import release_handlers
from .frames import at_frames
from .lights import Light
from .parts import Part, Skipped
from .ray_scene import RayScene
from .results import FrameRecord, SceneHit, SceneHits, Source
from .shadows import Shadows
from .snapshot import Snapshot

__all__ = [
    "BOUNCE",
    "CAMERA",
    "SHADOW",
    "FrameRecord",
    "Light",
    "Part",
    "RayScene",
    "SceneHit",
    "SceneHits",
    "Shadows",
    "Skipped",
    "Snapshot",
    "Source",
    "at_frames",
    "release_handlers",
]
