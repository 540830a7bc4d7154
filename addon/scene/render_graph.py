"""The depsgraph that a render would use, which Blender hands only to a render engine."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import bpy

Result = TypeVar("Result")

_ENGINE = "RAYLENS_READER"
_RENDER_HANDLERS = ("init", "pre", "post", "stats", "write", "complete", "cancel")


def read_render_graph(scene: Any, view_layer: Any, read: Callable[[Any], Result]) -> Result:
    """Call `read` with the render depsgraph, and leave the scene as it was, whatever happens."""
    if bpy.app.is_job_running("RENDER"):
        raise RuntimeError("render geometry cannot be read while Blender is rendering")
    results: list[Result] = []
    errors: list[BaseException] = []

    class Reader(bpy.types.RenderEngine):
        bl_idname = _ENGINE
        bl_label = "RayLens"
        bl_use_eevee_viewport = True

        def render(self, depsgraph: Any) -> None:
            try:
                results.append(read(depsgraph))
            except BaseException as error:  # Blender would print it and carry on
                errors.append(error)

    with ExitStack() as undo:
        bpy.utils.register_class(Reader)
        undo.callback(bpy.utils.unregister_class, Reader)
        undo.enter_context(_render_handlers_off())
        undo.enter_context(_spare_render_result())
        if scene.camera is None or scene.camera.type != "CAMERA":
            camera = bpy.data.cameras.new("RayLens")
            undo.callback(bpy.data.cameras.remove, camera)  # which removes its object too
            undo.enter_context(overridden(scene, camera=bpy.data.objects.new("RayLens", camera)))
        # Each of these would write files, do work of its own, or refuse to start the render.
        off = ("compositing", "sequencer", "border", "freestyle", "multiview")
        settings = {f"use_{name}": False for name in off}
        undo.enter_context(overridden(scene.render, engine=_ENGINE, **settings))
        undo.enter_context(overridden(view_layer, use=True))
        bpy.ops.render.render(scene=scene.name, layer=view_layer.name)
    if errors:
        raise errors[0]
    if not results:
        raise RuntimeError("Blender did not evaluate the scene for rendering")
    return results[0]


@contextmanager
def overridden(owner: Any, **values: Any) -> Iterator[None]:
    """Set properties for the length of the block."""
    with ExitStack() as undo:
        for name, value in values.items():
            if getattr(owner, name) != value:
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)
        yield


@contextmanager
def _render_handlers_off() -> Iterator[None]:
    """Nothing is rendered, so add-ons must not save images, send mail or shut down."""
    lists = [getattr(bpy.app.handlers, f"render_{event}") for event in _RENDER_HANDLERS]
    saved = [list(handlers) for handlers in lists]
    try:
        for handlers in lists:
            handlers.clear()
        yield
    finally:
        for handlers, functions in zip(lists, saved, strict=True):
            handlers[:] = functions


def _render_result() -> Any:
    return next((image for image in bpy.data.images if image.type == "RENDER_RESULT"), None)


@contextmanager
def _spare_render_result() -> Iterator[None]:
    """Render into a slot of our own, since the user's last render may be unsaved."""
    image = _render_result()
    if image is None:
        try:
            yield
        finally:
            if created := _render_result():
                bpy.data.images.remove(created)
        return
    slots = image.render_slots
    active = slots.active_index
    slots.active = slots.new(name="RayLens")
    try:
        yield
    finally:
        with bpy.context.temp_override(edit_image=image):
            bpy.ops.image.remove_render_slot()
        slots.active_index = active
