"""Flat shapes and text on the GPU. Lengths are in pixels at a UI scale of 1."""

import math
from collections.abc import Sequence

import blf
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from . import palette
from .drawing import Color

_FONT, _FONT_SIZE = 0, 11
_CORNER = np.linspace(0, math.pi / 2, 7)


class Canvas:
    """Draws into the current framebuffer."""

    def __init__(self, scale: float) -> None:
        self.scale = scale
        self._shader = gpu.shader.from_builtin("UNIFORM_COLOR")
        blf.size(_FONT, _FONT_SIZE * scale)

    def box(
        self,
        x: float,
        y: float,
        size: Sequence[float],
        color: Color,
        alpha: float = 1,
        r: float = 0,
    ) -> None:
        """A rectangle from its bottom left, with corners of radius `r`."""
        right, top = x + size[0] - r, y + size[1] - r
        centres = [(right, top), (x + r, top), (x + r, y + r), (right, y + r)]
        outline = [
            (cx + r * math.cos(angle), cy + r * math.sin(angle))
            for quarter, (cx, cy) in enumerate(centres)
            for angle in (_CORNER if r else _CORNER[:1]) + quarter * math.pi / 2
        ]
        points = (np.array(outline) * self.scale).astype(np.float32)
        fan = [(0, corner, corner + 1) for corner in range(1, len(points) - 1)]
        gpu.state.blend_set("ALPHA")  # drawing text switches it off
        self._shader.bind()
        self._shader.uniform_float("color", (*color, alpha))
        batch_for_shader(self._shader, "TRIS", {"pos": points}, indices=fan).draw(self._shader)

    def disc(self, x: float, y: float, radius: float, color: Color, alpha: float = 1) -> None:
        self.box(x - radius, y - radius, (2 * radius, 2 * radius), color, alpha, radius)

    def measure(self, text: str) -> float:
        return blf.dimensions(_FONT, text)[0] / self.scale

    def fit(self, text: str, width: float) -> str:
        text = " ".join(text.splitlines())
        while len(text) > 1 and self.measure(text) > width:
            text = text[:-2] + "…"
        return text

    def text(
        self, x: float, y: float, text: str, color: Color = palette.WHITE, align: float = 0
    ) -> None:
        """On a line whose bottom is `y`. `align` runs from 0 for left to 1 for right."""
        left = (x - align * self.measure(text)) * self.scale
        blf.color(_FONT, *color, 1)
        blf.position(_FONT, round(left), round((y + 4.5) * self.scale), 0)
        blf.draw(_FONT, text)
