"""From Blender's evaluated scene to the core's arrays, kept current, and back to named results.

`track` says what has changed, `read` copies that, and `trees` hands it to the core. `live` runs the
three before each query of a `ray_scene`, whose `results` take their names from a `snapshot`.
"""

from ...core.sampling.rays import BOUNCE, CAMERA, SHADOW
from .playback.frames import at_frames
from .ray_scene import RayScene
from .read.lights import Light
from .read.parts import Part, Skipped
from .results import FrameRecord, SceneHit, SceneHits, Source
from .shadows import Shadows
from .snapshot import Snapshot
from .track.changes import release_handlers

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
