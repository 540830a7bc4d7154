"""Heat maps of one frame, from a denser and unjittered set of the same kinds of ray."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...colors import ramp
from ...geometry.vectors import dot
from ...results import Hits
from ...steps import Steps
from ..schema import Settings
from .cost import Tracer
from .sample import follow, generator_for, grid_size, through_cells, views_of
from .shot import Shot

_PIXELS_A_RAY = 10
_MOST_PIXELS = 960 * 540
_SHADES = 48  # few enough for a PNG to be small
_BACKDROP = (0.09, 0.10, 0.13)
_CLAY = (0.93, 0.91, 0.87)


class Image(NamedTuple):
    name: str
    pixels: Array  # (height, width, 3) sRGB in [0, 1], top row first
    top: float | None  # the value of the ramp's bright end


def draw(shot: Shot, tracer: Tracer, settings: Settings) -> Steps[list[Image]]:
    tracer.load(shot.layout)
    view = views_of(shot, tracer.scene)[0]
    cells = min(settings["rays"] * _PIXELS_A_RAY, _MOST_PIXELS)
    shape = grid_size(view, cells)[::-1]
    generator = generator_for(settings["seed"], shot.frame)
    work = yield from follow(shot, tracer, [through_cells(view, cells)], generator)

    costs, hits = work.by_kind(), work.traced[0].hits
    hit = hits.hit.reshape(shape)
    secondary = sum(
        np.bincount(each.batch.pixel, costs[each.batch.kind], len(hits)) for each in work.traced[1:]
    )
    light = _light(hits).reshape(*shape, 1)
    shares = np.bincount(shot.owner_index, work.cost, 1) / (work.total or 1.0)
    share = np.append(shares[shot.owner_index], 0.0)[hits.instance].reshape(shape)
    most = float(shares.max())

    def on_backdrop(colors: Array) -> Array:
        return np.where(hit[..., None], colors, _BACKDROP)

    camera = _heat("camera", costs["camera"].reshape(shape), np.ones(shape, bool))
    return [
        Image("view", on_backdrop(light * _CLAY), None),
        Image("objects", on_backdrop(ramp(share, 0, most) * (0.45 + 0.55 * light)), round(most, 4)),
        camera,
        _heat("secondary", _smoothed(np.reshape(secondary, shape), hit), hit),
    ]


def _light(hits: Hits) -> Array:
    """(pixels,) how bright clay would look, lit from the eye and a little from above."""
    facing = abs(dot(hits.normal, hits.direction))
    return np.nan_to_num(0.32 + 0.52 * facing + 0.16 * hits.facing_normal[:, 2])


def _heat(name: str, values: Array, shown: Array) -> Image:
    top = float(f"{np.percentile(values[shown], 99.5):.2g}") if shown.any() else 0.0
    colors = ramp(np.round(values / (top or 1.0) * _SHADES), 0, _SHADES)
    return Image(name, np.where(shown[..., None], colors, _BACKDROP), top)


def _smoothed(values: Array, shown: Array) -> Array:
    """The mean of the shown pixels within two of each, since one bounce ray a pixel is noisy."""
    sums = np.stack([values, shown])
    for axis in (1, 2):
        padded = np.pad(sums, [(2, 2) if each == axis else (0, 0) for each in range(3)])
        sums = np.lib.stride_tricks.sliding_window_view(padded, 5, axis) @ [1.0, 3, 4, 3, 1]
    return sums[0] / np.maximum(sums[1], 1)
