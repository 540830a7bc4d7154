"""What is drawn flat on the screen: markers with their names, and legends."""

import math
from collections.abc import Sequence

import numpy as np

from ...core.arrays import Array
from ..inspector.explain import number
from . import palette
from .canvas import Canvas
from .drawing import Intervals, Legend, Marker, Scale, Swatches
from .painter import blending

_LINE, _PAD, _CARD_WIDTH = 17, 9, 216
_CARD, _FAINT = (0.09, 0.09, 0.09), (0.72, 0.72, 0.72)
_MAX_MARKERS = 200


def draw_markers(
    markers: Sequence[Marker], to_clip: Array, size: Sequence[int], scale: float
) -> None:
    """`to_clip` is the 4x4 from the world. A label that would cover an earlier one is dropped."""
    canvas, shown = Canvas(scale), []
    for marker in markers[:_MAX_MARKERS]:
        *clip, w = to_clip @ (*marker.position, 1.0)
        if w > 0 and max(abs(clip[0]), abs(clip[1])) < w:
            x, y = (np.array(clip[:2]) / w + 1) / 2 * size / scale
            shown.append((marker, x, y))
    taken: list[tuple[float, float, float]] = []
    with blending():
        for marker, x, y in reversed(shown):
            canvas.disc(x, y, 5.5, palette.BLACK, 0.75)
            canvas.disc(x, y, 4, marker.color)
            if marker.hollow:
                canvas.disc(x, y, 2.3, _CARD)
        for marker, x, y in shown:
            label = canvas.fit(marker.label, _CARD_WIDTH)
            left, right = x + 9, x + 19 + canvas.measure(label)
            if label and not any(
                left < b and a < right and abs(y - c) < _LINE for a, b, c in taken
            ):
                taken.append((left, right, y))
                canvas.box(left, y + 4, (right - left, _LINE), _CARD, 0.85, 4)
                canvas.text(left + 5, y + 4, label)


def draw_legends(legends: Sequence[Legend], x: float, y: float, scale: float) -> None:
    """Cards stacked upwards from a corner. Their own dark ground suits any theme."""
    canvas, width = Canvas(scale), _CARD_WIDTH - 2 * _PAD
    x, y = x / scale + _PAD, y / scale + _PAD
    with blending():
        for legend in legends:
            note = "" if isinstance(legend, Swatches) else legend.note
            height = _LINE * (1 + _rows(legend) + bool(note)) + _PAD
            canvas.box(x, y, (_CARD_WIDTH, height), _CARD, 0.92, 5)
            left, line = x + _PAD, y + height - _PAD / 2 - _LINE
            canvas.text(left, line, canvas.fit(legend.title, width))
            if isinstance(legend, Swatches):
                _draw_swatches(canvas, legend, left, line - _LINE, width)
            elif isinstance(legend, Scale):
                _draw_scale(canvas, legend, left, line - _LINE, width)
            elif legend.bars:
                _draw_intervals(canvas, legend, left, line - _LINE, width)
            canvas.text(left, y + _PAD / 2, canvas.fit(note, width), _FAINT)
            y += height + _PAD / 2


def _rows(legend: Legend) -> int:
    if isinstance(legend, Swatches):
        return (len(legend.entries) + 1) // 2
    return 2 if isinstance(legend, Scale) else len(legend.bars) + bool(legend.bars)


def _draw_swatches(canvas: Canvas, legend: Swatches, x: float, y: float, width: float) -> None:
    for index, (color, name) in enumerate(legend.entries):
        left, line = x + index % 2 * width / 2, y - index // 2 * _LINE
        canvas.box(left, line + 4, (9, 9), color, r=2)
        canvas.text(left + 14, line, name, _FAINT)


def _draw_scale(canvas: Canvas, legend: Scale, x: float, y: float, width: float) -> None:
    step = width / len(legend.colors)
    for index, color in enumerate(legend.colors.tolist()):
        canvas.box(x + index * step, y + 2, (step, 11), color)
    for share, label in zip(np.linspace(0, 1, len(legend.labels)), legend.labels, strict=True):
        canvas.text(x + share * width, y - _LINE, label, _FAINT, share)


def _draw_intervals(canvas: Canvas, legend: Intervals, x: float, y: float, width: float) -> None:
    """The axis spans the two ends that decide the test: the last entry and the first exit."""
    _, _, enters, leaves = zip(*legend.bars, strict=True)
    deciding = [t for t in (max(enters), min(leaves)) if math.isfinite(t)] or [0.0]
    margin = 1.5 * (max(deciding) - min(deciding)) or 1.0
    first, last = min(deciding) - margin, max(deciding) + margin
    x, width = x + 28, width - 28

    def place(t: float) -> float:
        return x + width * min(max((t - first) / (last - first), 0.0), 1.0)

    bottom = y - _LINE * (len(legend.bars) - 1)
    for row, (name, color, enter, leave) in enumerate(legend.bars):
        line = y - row * _LINE
        canvas.text(x - 28, line, name, _FAINT)
        canvas.box(x, line + 8, (width, 1), palette.GREY, 0.3)
        if enter <= leave:
            canvas.box(place(enter), line + 5, (max(place(leave) - place(enter), 1), 7), color)
    for t, align in zip(sorted(deciding), (1, 0), strict=False):
        canvas.box(place(t), bottom - 2, (1, y + _LINE - bottom), palette.WHITE, 0.7)
        canvas.text(place(t), bottom - _LINE, number(t), _FAINT, align)
