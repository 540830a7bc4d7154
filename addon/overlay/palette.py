"""The overlay's colours: Okabe and Ito's set, which colour-blind viewers tell apart."""

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Array
from ...core.colors import ramp
from .drawing import Color, Scale


def _color(code: str) -> Color:
    red, green, blue = (byte / 255 for byte in bytes.fromhex(code))
    return red, green, blue


BLACK, WHITE, GREY = map(_color, ("000000", "ffffff", "a6a6a6"))
SKY, ORANGE, YELLOW = map(_color, ("56b4e9", "e69f00", "f0e442"))
GREEN, VERMILION, PURPLE = map(_color, ("009e73", "d55e00", "cc79a7"))

OUTCOMES = {"missed": PURPLE, "cut_off": ORANGE, "entered": SKY, "hit": YELLOW}
LEVELS = {"top": ORANGE, "mesh": SKY}
AXES = (VERMILION, GREEN, SKY)

_DARKEST = 0.25  # below this the ramp is too dark for a thin line on a dark theme


def line_ramp(shares: ArrayLike) -> Array:
    return ramp(_DARKEST + (1 - _DARKEST) * np.asarray(shares, float))


def line_scale(title: str, first: int, last: int, note: str = "") -> Scale:
    """The legend of `line_ramp` over a range of whole numbers."""
    colors = line_ramp(np.linspace(0, 1, min(last - first + 1, 64)))
    return Scale(title, colors, [f"{first:,}", f"{last:,}"], note)
