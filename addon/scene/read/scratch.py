"""Renders that leave no trace: not on a scene, not on the Render Result, not in a handler."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from ..track.events import handlers_off


@contextmanager
def scratch_scene() -> Iterator[Any]:
    """An empty scene with a camera, as the context's scene."""
    with ExitStack() as undo:
        undo.enter_context(handlers_off())
        undo.enter_context(_spare_render_result())
        camera = bpy.data.cameras.new("RayLens")
        undo.callback(bpy.data.cameras.remove, camera)  # which removes its object too
        scene = bpy.data.scenes.new("RayLens")
        undo.callback(bpy.data.scenes.remove, scene)
        scene.camera = bpy.data.objects.new("RayLens", camera)
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            yield scene


@contextmanager
def _spare_render_result() -> Iterator[None]:
    """The user's Render Result may hold unsaved renders, and Blender takes the first by name."""
    if theirs := _render_result():
        theirs.copy().name = "\x01"
    try:
        yield
    finally:
        if (spare := _render_result()) != theirs:
            bpy.data.images.remove(spare)


def _render_result() -> Any:
    return next((image for image in bpy.data.images if image.type == "RENDER_RESULT"), None)
