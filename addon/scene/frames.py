"""Stepping through frames, and back to where the user was."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from ..limits import LAST_FRAME
from .poses import pose_kept


def set_frame(scene: Any, frame: float) -> None:
    """Go to a frame, which may be negative or fractional."""
    if not abs(frame) <= LAST_FRAME:
        raise ValueError(f"frame {frame} is outside Blender's range of +-{LAST_FRAME:,}")
    whole = math.floor(frame)
    scene.frame_set(whole, subframe=frame - whole)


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
            moved = False
            for frame in frames:
                # Setting even the same frame would hide a pose that has no keyframe yet.
                if not moved and frame != frame_before + subframe_before:
                    moved = True
                    restore.enter_context(pose_kept())
                    restore.callback(scene.frame_set, frame_before, subframe=subframe_before)
                if moved:
                    set_frame(scene, frame)
                yield frame

        yield steps()
