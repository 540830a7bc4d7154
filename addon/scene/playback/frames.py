"""Stepping through frames, and back to where the user was."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from ...limits import LAST_FRAME
from .poses import pose_kept
from .simulations import find_unbaked, has_inexact_cache


class Playhead:
    """Sets a scene's frame, first playing unbaked simulations up to it."""

    def __init__(self, scene: Any) -> None:
        self._scene, self._unbaked = scene, find_unbaked(scene)
        self._next = self._unbaked.frames.start  # the frames before it have been played
        self._replayed = False

    @property
    def behind(self) -> bool:
        """A simulation may not have been played up to the scene's frame."""
        return self._next < min(self._scene.frame_float, self._unbaked.frames.stop)

    def go_to(self, frame: float | None) -> None:
        """The frame may be negative or fractional. None stays put, and keeps the pose."""
        if frame is None:
            if self.behind:
                with pose_kept():
                    self.go_to(self._scene.frame_float)
            return
        if not abs(frame) <= LAST_FRAME:
            raise ValueError(f"frame {frame} is outside Blender's range of +-{LAST_FRAME:,}")
        whole, unbaked = math.floor(frame), self._unbaked
        needed = unbaked.last_needed(frame)
        self._play_through(needed)
        if unbaked.frames and not self._replayed and has_inexact_cache(self._scene):
            self._replayed = True  # once is enough, or no use
            self._play_through(needed, afresh=True)
        if unbaked.forgetful and self._next > whole + 1:
            self._play_through(whole, afresh=True)
        self._jump_to(frame)
        if unbaked.forgetful and frame != whole:  # that was a step too many for later frames
            self._next = unbaked.frames.start

    def return_to(self, frame: float) -> None:
        """Like `go_to`, but a simulation that has a cache is left to that."""
        (self.go_to if self._unbaked.forgetful else self._jump_to)(frame)

    def _jump_to(self, frame: float) -> None:
        self._scene.frame_set(math.floor(frame), subframe=frame % 1)

    def _play_through(self, last: int, *, afresh: bool = False) -> None:
        frames = self._unbaked.frames
        first = frames.start if afresh else self._next
        for frame in range(first, min(last + 1, frames.stop)):
            self._scene.frame_set(frame)
        self._next = max(first, last + 1)


@contextmanager
def at_frames(frames: Iterable[float], scene: Any = None) -> Iterator[Iterator[float]]:
    """Gives an iterator that sets each frame in turn. Leaving the block restores the frame,
    and any pose that has no keyframe yet.

    with at_frames(range(1, 25)) as frames:
        for frame in frames: ...
    """
    scene = scene or bpy.context.scene
    frame_before = scene.frame_current + scene.frame_subframe
    with ExitStack() as restore:

        def steps() -> Iterator[float]:
            playhead, has_left = Playhead(scene), False
            for frame in frames:
                # Setting even the same frame would hide a pose that has no keyframe yet.
                stays = not has_left and frame == frame_before
                if not has_left and (playhead.behind or not stays):
                    has_left = True
                    restore.enter_context(pose_kept())
                    restore.callback(setattr, scene, "camera", scene.camera)  # markers switch it
                    restore.callback(playhead.return_to, frame_before)
                playhead.go_to(None if stays else frame)
                yield frame

        yield steps()
