"""Shapes and images on the GPU.

Only built-in shaders are used, and no line width or point size, which Metal and Vulkan ignore.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...core.arrays import Array
from . import palette
from .drawing import Color, Drawing, Shape
from .heat import COLORS, HeatImage

_HIDDEN = 0.45  # how much of its alpha a shape keeps behind a surface, with X-ray on
_MANY_LINES = 30_000  # from here on plain lines, as a smooth one costs two triangles
_NEARER = 1e-3  # the share of its depth by which a shape moves up, to win over its own surface


@contextmanager
def blending() -> Iterator[None]:
    """Alpha blending with no depth, and Blender's own state again afterwards."""
    state = gpu.state
    blend, test, mask = state.blend_get(), state.depth_test_get(), state.depth_mask_get()
    state.blend_set("ALPHA")
    state.depth_test_set("NONE")
    state.depth_mask_set(False)
    try:
        yield
    finally:
        state.blend_set(blend)
        state.depth_test_set(test)
        state.depth_mask_set(mask)


class Painter:
    """Draws one `Drawing`'s shapes. They are uploaded once, at the first draw."""

    def __init__(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self._batches: list[tuple[Shape, Any, Any]] | None = None
        lines = sum(len(shape.indices) for shape in drawing.shapes)
        self._smooth = lines < _MANY_LINES

    def draw(self, *, x_ray: bool, scale: float = 1.0, matrix: Array | None = None) -> None:
        """With the current view and projection. `scale` multiplies the widths of lines."""
        if self._batches is None:
            self._batches = [self._upload(shape) for shape in self.drawing.shapes]
        with blending(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
            gpu.matrix.load_projection_matrix(_pulled_nearer(gpu.matrix.get_projection_matrix()))
            if matrix is not None:
                gpu.matrix.multiply_matrix(Matrix(matrix.tolist()))
            passes = [("LESS_EQUAL", 1.0)]
            if x_ray:
                passes = [("GREATER", _HIDDEN), *passes] if self._smooth else [("NONE", 1.0)]
            for test, strength in passes:
                gpu.state.depth_test_set(test)
                for shape, shader, batch in self._batches:
                    self._draw(shape, shader, batch, strength, scale)

    def _upload(self, shape: Shape) -> tuple[Shape, Any, Any]:
        name = "POLYLINE_UNIFORM_COLOR" if self._is_smooth(shape) else "UNIFORM_COLOR"
        shader = gpu.shader.from_builtin(name)
        kind = "LINES" if shape.indices.shape[1] == 2 else "TRIS"
        batch = batch_for_shader(shader, kind, {"pos": shape.points}, indices=shape.indices)
        return shape, shader, batch

    def _is_smooth(self, shape: Shape) -> bool:
        return self._smooth and shape.indices.shape[1] == 2

    def _draw(self, shape: Shape, shader: Any, batch: Any, strength: float, scale: float) -> None:
        coats: list[tuple[Color, float, float]] = [(shape.color, shape.alpha, shape.width)]
        if shape.outlined and self._is_smooth(shape):
            coats.insert(0, (palette.BLACK, 0.5 * shape.alpha * strength, shape.width + 2))
        shader.bind()
        for color, alpha, width in coats:
            shader.uniform_float("color", (*color, alpha * strength))
            if self._is_smooth(shape):
                shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
                shader.uniform_float("lineWidth", width * scale)
            batch.draw(shader)


def _pulled_nearer(projection: Any) -> Any:
    if projection[3][3] == 0:
        projection[2][3] *= 1 + _NEARER
    else:
        projection[2][3] -= _NEARER / 100  # of the clipping range, which is far wider than a scene
    return projection


def texture(pixels: Array, texture_format: str) -> Any:
    """From (height, width, ...) float32, bottom row first. Python can upload only floats."""
    height, width = pixels.shape[:2]
    data = gpu.types.Buffer("FLOAT", pixels.size, np.ascontiguousarray(pixels).reshape(-1))
    return gpu.types.GPUTexture((width, height), format=texture_format, data=data)


def _for_image_shader(srgb: Array) -> Array:
    """A viewport encodes to sRGB whatever is drawn. Only from 5.0 does that shader decode first."""
    if bpy.app.version >= (5, 0):
        return srgb
    return np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


class HeatPainter:
    """Draws a heat map over a viewport. It is uploaded at the first draw with each opacity."""

    def __init__(self, image: HeatImage) -> None:
        self.image = image
        self._uploaded: tuple[float, Any] | None = None

    def draw(self, frame: tuple[float, ...], opacity: float) -> None:
        """`frame` is (left, bottom, right, top), where the viewport spans 0 to 1."""
        if self._uploaded is None or self._uploaded[0] != opacity:
            table = np.insert(_for_image_shader(COLORS), 3, opacity, axis=1).astype(np.float32)
            self._uploaded = opacity, texture(table.take(self.image.shades[::-1], 0), "RGBA16F")
        left, bottom, right, top = (2 * side - 1 for side in frame)
        corners = {
            "pos": [(left, bottom), (right, bottom), (left, top), (right, top)],
            "texCoord": [(0, 0), (1, 0), (0, 1), (1, 1)],
        }
        shader = gpu.shader.from_builtin("IMAGE")
        with blending(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
            gpu.matrix.load_identity()
            gpu.matrix.load_projection_matrix(Matrix())
            shader.bind()
            shader.uniform_sampler("image", self._uploaded[1])
            batch_for_shader(shader, "TRI_STRIP", corners).draw(shader)
