"""Colours for numbers and for things, which read the same to colour-blind viewers and in grey."""

import colorsys

import numpy as np
from numpy.typing import ArrayLike

from .arrays import GOLDEN, Array

# Nine even samples of viridis (van der Walt and Smith, CC0), in sRGB.
_RAMP = np.array(
    [
        (68, 1, 84),
        (71, 45, 123),
        (59, 82, 139),
        (44, 114, 142),
        (33, 145, 140),
        (40, 174, 128),
        (94, 201, 98),
        (173, 220, 48),
        (253, 231, 37),
    ]
)


def ramp(values: ArrayLike, low: float = 0.0, high: float = 1.0) -> Array:
    """(..., 3) float32 sRGB in [0, 1]: from dark violet at `low` to yellow at `high`, clamped."""
    shares = np.nan_to_num((np.asarray(values, float) - low) / ((high - low) or 1.0))
    stops = np.linspace(0.0, 1.0, len(_RAMP))
    channels = [np.interp(shares, stops, channel / 255) for channel in _RAMP.T]
    return np.stack(channels, axis=-1).astype(np.float32)


def distinct_colors(count: int) -> Array:
    """Hues a golden turn apart, whose lightness also steps, so that hue is not the only cue."""
    colors = [colorsys.hls_to_rgb(i * GOLDEN % 1, 0.35 + i % 3 / 5, 0.6) for i in range(count)]
    return np.array(colors, np.float32)
