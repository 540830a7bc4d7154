"""A heat map as pixels and a legend."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.colors import ramp
from ..inspector.heat import METRICS, HeatMap
from .drawing import Scale

COLORS = ramp(np.linspace(0, 1, 256))


class HeatImage(NamedTuple):
    shades: Array  # (height, width) uint8 rows of `COLORS`, top row first
    legend: Scale


def heat_image(heat: HeatMap, metric: str, limits: tuple[int, int] | None = None) -> HeatImage:
    """`limits` are the counts at the two ends of the ramp; None chooses them."""
    low, high = limits or (0, heat.automatic_top(metric))
    high = max(high, low + 1)
    levels: Array = heat.values(metric).astype(np.float32)
    levels -= low
    levels *= 255 / (high - low)
    shades = levels.clip(0, 255).round().astype(np.uint8)
    rays = "camera rays" if heat.lights is None else "shadow rays"
    note = f"Mean {heat.mean(metric):,.1f} a pixel, {rays}"
    labels = [f"{low:,}", f"{(low + high) / 2:,.10g}", f"{high:,}+"]
    return HeatImage(shades, Scale(METRICS[metric][0], COLORS[::4], labels, note))
