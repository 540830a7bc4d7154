"""Drawing into an array, with or without a window."""

import ctypes.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ...core.arrays import Array
from ..scene.read.scratch import scratch_scene
from .painter import texture


@contextmanager
def drawing_on(colors: Array, depth: Array) -> Iterator[Array]:
    """Draw in pixels over an image. The array that it gives is filled as the block ends."""
    _start_gpu()
    height, width = depth.shape
    if max(width, height) > (limit := gpu.capabilities.max_texture_size_get()):
        raise ValueError(f"a picture of {width} x {height} is past the GPU's limit of {limit:,}")
    picture = np.empty((height, width, 3), np.uint8)
    slots = {
        "color_slots": texture(np.insert(colors[::-1], 3, 1, axis=2).astype("f4"), "RGBA8"),
        "depth_slot": texture(depth[::-1].astype("f4"), "DEPTH_COMPONENT32F"),
    }
    frame = gpu.types.GPUFrameBuffer(**slots)
    to_clip = Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal((2 / width, 2 / height, 1, 1))
    with frame.bind(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(to_clip)
        yield picture
        pixels = frame.read_color(0, 0, width, height, 4, 0, "UBYTE")
    pixels.dimensions = width * height * 4  # with more dimensions its strides are wrong
    picture[:] = np.asarray(pixels).reshape(height, width, 4)[::-1, :, :3]


@cache
def _start_gpu() -> None:
    """With no window there is no GPU context until something asks for one."""
    if not bpy.app.background:
        return
    if sys.platform == "linux" and not ctypes.util.find_library("EGL"):  # Blender would abort
        raise OSError("pictures need OpenGL: install EGL and Mesa (libegl1, libgl1-mesa-dri)")
    if hasattr(gpu, "init"):
        try:
            gpu.init()
        except SystemError as error:
            raise OSError(f"pictures need OpenGL, which did not start: {error}") from None
        return
    # Before Blender 5.2 only a render does.
    with scratch_scene() as scene:
        scene.render.engine, scene.display.render_aa = "BLENDER_WORKBENCH", "OFF"
        scene.render.resolution_x = scene.render.resolution_y = 8
        bpy.ops.render.render(scene=scene.name)
