"""Sharing Blender's handler lists with scripts and other add-ons.

Blender works through a list by index. An insertion before the running handler calls that one
again, and a removal there skips the next.
"""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

_RENDER_EVENTS = tuple(
    f"render_{name}" for name in ("init", "pre", "post", "stats", "write", "complete", "cancel")
)
_FRAME_EVENTS = ("frame_change_pre", "frame_change_post")
_UPDATE_EVENTS = ("depsgraph_update_pre", "depsgraph_update_post")


def is_running(installed: list[Any]) -> bool:
    """Whether the caller was called, at any depth, by a handler in this list."""
    functions = (getattr(handler, "func", handler) for handler in installed)  # a `partial`'s own
    bodies = (each if hasattr(each, "__code__") else type(each).__call__ for each in functions)
    codes = {getattr(body, "__code__", None) for body in bodies}
    return any(frame.f_code in codes for frame, _ in traceback.walk_stack(None))


def leading(installed: list[Any], function: Callable[..., None]) -> tuple[list[Any], Any]:
    """The list, and a handler for it that keeps to the front, since others may cast rays."""

    @bpy.app.handlers.persistent
    def handler(*arguments: Any) -> None:
        if installed[0] is not handler:  # those that are still to be called keep their places
            installed.insert(0, installed.pop(installed.index(handler)))
        function(*arguments)

    return installed, handler


@contextmanager
def handlers_off() -> Iterator[None]:
    """Nothing is really rendered or changed, so add-ons must not save images or react at all."""
    events = (*_RENDER_EVENTS, *_FRAME_EVENTS, *_UPDATE_EVENTS)
    lists = [getattr(bpy.app.handlers, event) for event in events]
    saved = [list(handlers) for handlers in lists]
    try:
        for handlers in lists:
            handlers.clear()
        yield
    finally:
        for handlers, functions in zip(lists, saved, strict=True):
            handlers[:] = functions


def has_render_job() -> bool:
    """A render or a bake is reading the scene from a thread of its own."""
    return any(map(bpy.app.is_job_running, ("RENDER", "OBJECT_BAKE")))


def is_rendering() -> bool:
    """As a job, or within a script's own call, where a second render would crash the first."""
    if has_render_job():
        return True
    # Only an operator's poll shows the latter. This one needs a window, and no render.
    return (
        bool(bpy.context.window and bpy.context.screen) and not bpy.ops.screen.frame_offset.poll()
    )


def races_the_interface() -> bool:
    """The caller is a handler on a render job's thread, and the main thread is not held back."""
    if not bpy.app.is_job_running("RENDER") or bpy.context.window_manager.is_interface_locked:
        return False
    events = (*_RENDER_EVENTS, *_FRAME_EVENTS)
    return any(is_running(getattr(bpy.app.handlers, event)) for event in events)
