"""Keeping what the user has posed and not yet keyed, which any change of frame overwrites."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy

_LAST_STEP = re.compile(r'(\w+|\["(?:[^"\\]|\\.)*"\])$')  # `.name`, or a custom `["name"]`


@contextmanager
def pose_kept() -> Iterator[None]:
    """After the block, every animated property has the value that it had before."""
    before = []
    for block, path in _animated_paths():
        with suppress(ValueError, TypeError):  # an action may animate what this block does not have
            before.append((block, path, _value(block, path)))
    try:
        yield
    finally:
        for block, path, value in before:
            with suppress(ValueError, ReferenceError):  # the caller has deleted it since
                if _value(block, path) != value and (step := _LAST_STEP.search(path)):
                    setattr(block.path_resolve(path, False).data, step[0], value)
                    block.update_tag()


def _animated_paths() -> Iterator[tuple[Any, str]]:
    listed = list(bpy.data.user_map())
    embedded = [getattr(block, "node_tree", None) for block in listed]
    for block in listed + embedded:
        if animation := getattr(block, "animation_data", None):
            strips = [strip for track in animation.nla_tracks for strip in track.strips]
            actions = {animation.action, *(strip.action for strip in strips)} - {None}
            for path in {curve.data_path for action in actions for curve in _curves(action)}:
                yield block, path


def _curves(action: Any) -> list[Any]:
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    strips = [strip for layer in action.layers for strip in layer.strips]
    return [curve for strip in strips for bag in strip.channelbags for curve in bag.fcurves]


def _value(block: Any, path: str) -> Any:
    value = block.path_resolve(path)
    return value if isinstance(value, int | float | str | set) else tuple(value)
