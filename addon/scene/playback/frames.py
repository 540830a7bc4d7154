"""Stepping through frames, and back to where the user was."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from ...limits import LAST_FRAME
from .poses import pose_kept
from .simulations import unbaked_range


class Playhead:
    """Sets a scene's frame, first playing unbaked simulations up to it as a render would."""

    def __init__(self, scene: Any) -> None:
        self._scene, self._unplayed = scene, unbaked_range(scene)

    def go_to(self, frame: float) -> None:
        """The frame may be negative or fractional."""
        if not abs(frame) <= LAST_FRAME:
            raise ValueError(f"frame {frame} is outside Blender's range of +-{LAST_FRAME:,}")
        # Blender caches the frames that it has played, so each is played only once.
        due = max(math.ceil(frame) + 1 - self._unplayed.start, 0)
        for earlier in self._unplayed[:due]:
            self._scene.frame_set(earlier)
        self._unplayed = self._unplayed[due:]
        whole = math.floor(frame)
        self._scene.frame_set(whole, subframe=frame - whole)


@contextmanager
def at_frames(frames: Iterable[float], scene: Any = None) -> Iterator[Iterator[float]]:
    """Gives an iterator that sets each frame in turn. Leaving the block restores the frame,
    and any pose that has no keyframe yet.

    with at_frames(range(1, 25)) as frames:
        for frame in frames: ...
    """
    scene = scene or bpy.context.scene
    frame_before, subframe_before = scene.frame_current, scene.frame_subframe
    with ExitStack() as restore:

        def steps() -> Iterator[float]:
            playhead = None
            for frame in frames:
                # Setting even the same frame would hide a pose that has no keyframe yet.
                if playhead is None and frame != frame_before + subframe_before:
                    playhead = Playhead(scene)
                    restore.enter_context(pose_kept())
                    restore.callback(setattr, scene, "camera", scene.camera)  # markers switch it
                    restore.callback(scene.frame_set, frame_before, subframe=subframe_before)
                if playhead:
                    playhead.go_to(frame)
                yield frame

        yield steps()
