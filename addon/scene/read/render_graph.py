"""The depsgraph that a render would use, which Blender hands only to a render engine."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

import bpy

from ..track.events import handlers_off, is_rendering
from .cameras import has_camera
from .scratch import scratch_scene

Result = TypeVar("Result")

_ENGINE = "RAYLENS_READER"
# Each of these would write files, do work of its own, outlive the copy, or stop the render.
_FEATURES = (
    "border",
    "compositing",
    "freestyle",
    "multiview",
    "persistent_data",
    "render_cache",
    "sequencer",
    "single_layer",
)


def read_render_graph(scene: Any, view_layer: Any, read: Callable[[Any], Result]) -> Result:
    """Call `read` with the render depsgraph. A copy is rendered, so the scene is never touched."""
    if is_rendering():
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
        undo.enter_context(handlers_off())
        undo.callback(view_layer.update)  # takes in what came and went, unseen by any handler
        bpy.utils.register_class(Reader)
        undo.callback(bpy.utils.unregister_class, Reader)
        # Afterwards Blender sets the frame of the context's scene again, which would throw away
        # every pose that has no keyframe yet. The scratch scene takes that instead.
        scratch = undo.enter_context(scratch_scene())
        scratch.frame_set(scene.frame_current)  # the render takes its frame from the context
        copy = scene.copy()  # which shares the objects and collections
        undo.callback(bpy.data.scenes.remove, copy)
        _set_up(copy, view_layer.name, scratch.camera)
        bpy.ops.render.render(scene=copy.name)
    if errors:
        raise errors[0]
    if not results:
        raise RuntimeError("Blender did not evaluate the scene for rendering")
    return results[0]


def _set_up(copy: Any, layer_name: str, spare_camera: Any) -> None:
    render = copy.render
    render.engine = _ENGINE
    for name in _FEATURES:
        setattr(render, f"use_{name}", False)
    if min(render.resolution_x, render.resolution_y) * render.resolution_percentage < 100:
        render.resolution_percentage = 100  # Blender refuses an image with no pixels
    if not has_camera(copy):
        copy.camera = spare_camera
    for layer in copy.view_layers:
        layer.use = layer.name == layer_name
    if copy.rigidbody_world:
        _replay_only(copy.rigidbody_world.point_cache, copy.frame_current_final)


def _replay_only(cache: Any, frame: float) -> None:
    """The copy has the rigid bodies' cache but not their solver, so it reads only a baked one."""
    with bpy.context.temp_override(point_cache=cache):
        bpy.ops.ptcache.bake_from_cache()
    # On its second frame it would start a solver of its own, and take the bodies from the scene's.
    if frame > cache.frame_start:
        cache.frame_start -= 1
