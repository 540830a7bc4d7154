"""The page's charts over frames, as SVG."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from ...arrays import Array
from ..schema import FrameRow
from ..study.cost import KINDS
from .markup import Markup, tag

_WIDTH, _HEIGHT = 540, 210
_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 8, 10, 24
_MOST_BARS = 240
_WIDEST_BAR = 44


def frame_charts(frames: Sequence[FrameRow]) -> Iterator[Markup]:
    numbers = [row["frame"] for row in frames]
    cost = {
        f"{kind.capitalize()} rays": [
            row["cost_by_kind"].get(kind, 0) / row["rays"] for row in frames
        ]
        for kind in KINDS
    }
    yield _chart("Cost per ray", numbers, cost)
    tests = {
        "Box tests": [row["box_tests"] / row["rays"] for row in frames],
        "Triangle tests": [row["triangle_tests"] / row["rays"] for row in frames],
    }
    yield _chart("Tests per ray", numbers, tests)
    work = [row["tree_work"] for row in frames]
    triangles: dict[str, Sequence[float]] = {
        "Refitted": [each["refit_triangles"] if each else 0 for each in work],
        "Rebuilt": [each["rebuilt_triangles"] if each else 0 for each in work],
    }
    if any(map(any, triangles.values())):
        yield _chart("Triangles updated since the frame before", numbers, triangles)
    if any(moved := [each["moved_instances"] if each else 0 for each in work]):
        yield _chart("Instances moved since the frame before", numbers, {"Moved": moved})


def _chart(title: str, frames: list[int], series: Mapping[str, Sequence[float]]) -> Markup:
    """Stacked bars. Where frames outnumber them, a bar shows the highest frame of its run."""
    values = np.array(list(series.values()), float).T
    runs = np.array_split(np.arange(len(frames)), min(len(frames), _MOST_BARS))
    shown = [run[values[run].sum(axis=1).argmax()] for run in runs]
    step = _round_step(values.sum(axis=1).max() / 4)
    ticks = step * np.arange(max(math.ceil(values.sum(axis=1).max() / step), 1) + 1)
    pitch = (_WIDTH - _LEFT - _RIGHT) / len(shown)
    width = min(pitch * 0.8, _WIDEST_BAR) if pitch > 4 else pitch

    def height_of(value: Array) -> Array:
        return (_HEIGHT - _BOTTOM - value / ticks[-1] * (_HEIGHT - _BOTTOM - _TOP)).round(1)

    marks = []
    for tick, y in zip(ticks, height_of(ticks), strict=True):
        marks.append(tag("line", x1=_LEFT, x2=_WIDTH - _RIGHT, y1=y, y2=y))
        marks.append(tag("text", _short(tick), x=_LEFT - 8, y=y + 4, text_anchor="end"))
    for place, index in enumerate(shown):
        middle = _LEFT + (place + 0.5) * pitch
        edges = height_of(np.append(0, values[index].cumsum()))
        box = {"x": f"{middle - width / 2:.1f}", "width": f"{width:.1f}"}
        bars = [
            tag(f"rect.series{number}", y=top, height=f"{bottom - top:.1f}", **box)
            for number, (bottom, top) in enumerate(pairwise(edges))
        ]
        parts = (
            f"{name}: {round(value, 1):,.10g}"
            for name, value in zip(series, values[index], strict=True)
        )
        marks.append(tag("g", tag("title", "\n".join([f"Frame {frames[index]}", *parts])), bars))
        if place % math.ceil(len(shown) / 12) == 0:
            marks.append(
                tag(
                    "text",
                    str(frames[index]),
                    x=f"{middle:.1f}",
                    y=_HEIGHT - 6,
                    text_anchor="middle",
                )
            )
    legend = (tag("span.key", tag(f"i.series{n}"), name) for n, name in enumerate(series))
    return tag(
        "figure.card.chart",
        tag("figcaption", tag("b", title), tag("span", legend if len(series) > 1 else None)),
        tag("svg", marks, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=title),
    )


def _round_step(least: float) -> float:
    """1, 2 or 5 times a power of ten, and at least 1."""
    power = 10 ** math.floor(math.log10(max(least, 1)))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def _short(value: float) -> str:
    unit, factor = ("M", 1e6) if value >= 1e6 else ("k", 1e3) if value >= 1e3 else ("", 1)
    return f"{value / factor:g}{unit}"
