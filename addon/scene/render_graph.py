"""The depsgraph that a render would use, which Blender hands only to a render engine."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import bpy

from .events import handlers_off, is_rendering

Result = TypeVar("Result")

_ENGINE = "RAYLENS_READER"
# Each of these would write files, do work of its own, or refuse to start the render.
_FEATURES = (
    "border",
    "compositing",
    "freestyle",
    "multiview",
    "render_cache",
    "sequencer",
    "single_layer",
)


def read_render_graph(scene: Any, view_layer: Any, read: Callable[[Any], Result]) -> Result:
    """Call `read` with the render depsgraph, and leave the scene as it was, whatever happens."""
    if is_rendering():
        raise RuntimeError("render geometry cannot be read while Blender is rendering")
    if bpy.data.scenes[scene.name] != scene:  # the operator takes only a name
        raise ValueError(f"render mode cannot read {scene.name_full!r}: another scene has its name")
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
        undo.enter_context(handlers_off())
        undo.callback(view_layer.update)  # settles these edits while no handler can take notice
        undo.callback(_revive_compositor_links)
        bpy.utils.register_class(Reader)
        undo.callback(bpy.utils.unregister_class, Reader)
        # Afterwards Blender sets the frame of the context's scene again, which would throw away
        # every pose that has no keyframe yet. The scratch scene takes that instead.
        scratch = undo.enter_context(scratch_scene())
        scratch.frame_set(scene.frame_current)  # the render takes its frame from the context
        undo.callback(setattr, scene, "camera", scene.camera)  # the render follows markers
        if scene.camera is None or scene.camera.type != "CAMERA":
            scene.camera = scratch.camera
        render = scene.render
        features = {f"use_{name}": False for name in _FEATURES}
        undo.enter_context(_overridden(render, engine=_ENGINE, **features))
        if min(render.resolution_x, render.resolution_y) * render.resolution_percentage < 100:
            # Blender refuses an image with no pixels.
            undo.enter_context(_overridden(render, resolution_percentage=100))
        for layer in scene.view_layers:
            undo.enter_context(_overridden(layer, use=layer == view_layer))
        bpy.ops.render.render(scene=scene.name)
    if errors:
        raise errors[0]
    if not results:
        raise RuntimeError("Blender did not evaluate the scene for rendering")
    return results[0]


@contextmanager
def scratch_scene() -> Iterator[Any]:
    """An empty scene with a camera, as the context's scene, for a render that leaves no trace."""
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
def _overridden(owner: Any, **values: Any) -> Iterator[None]:
    """Set properties for the length of the block."""
    with ExitStack() as undo:
        for name, value in values.items():
            if getattr(owner, name) != value:
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)
        yield


def _revive_compositor_links() -> None:
    """Before Blender 4.5, links from passes that our engine lacks stay invalid once it has gone."""
    for scene in bpy.data.scenes if bpy.app.version < (4, 5) else ():
        if scene.node_tree:
            scene.node_tree.interface_update(bpy.context)


def _render_result() -> Any:
    return next((image for image in bpy.data.images if image.type == "RENDER_RESULT"), None)


@contextmanager
def _spare_render_result() -> Iterator[None]:
    """Render into a slot of our own, since the user's last render may be unsaved.

    The slot stays, because only an image editor can remove the one that was last rendered to.
    """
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
    ours = next((slot for slot in slots if slot.name == "RayLens"), None)
    slots.active = ours or slots.new(name="RayLens")
    try:
        yield
    finally:
        slots.active_index = active
