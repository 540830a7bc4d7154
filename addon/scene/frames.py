"""Stepping through frames, and back to where the user was."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..limits import LAST_FRAME


def set_frame(scene: Any, frame: float) -> None:
    """Go to a frame, which may be negative or fractional."""
    if not abs(frame) <= LAST_FRAME:
        raise ValueError(f"frame {frame} is outside Blender's range of +-{LAST_FRAME:,}")
    whole = math.floor(frame)
    scene.frame_set(whole, subframe=frame - whole)


@contextmanager
def at_frames(frames: Iterable[float], scene: Any = None) -> Iterator[Iterator[float]]:
    """Gives an iterator that sets each frame in turn. Leaving the block restores the frame.

    with at_frames(range(1, 25)) as frames:
        for frame in frames: ...
    """
    scene = scene or bpy.context.scene
    start = (scene.frame_current, scene.frame_subframe)
    moved = False

    def steps() -> Iterator[float]:
        nonlocal moved
        for frame in frames:
            # Setting even the same frame would throw away a pose that has no keyframe yet.
            if moved or frame != sum(start):
                moved = True
                set_frame(scene, frame)
            yield frame

    try:
        yield steps()
    finally:
        if moved:
            scene.frame_set(start[0], subframe=start[1])
