"""Pictures, written by Blender."""

from pathlib import Path

import bpy
import numpy as np

from ..core.arrays import Array
from .files import atomic_path


def write_png(path: Path, pixels: Array) -> None:
    """Save (height, width, 3 or 4) sRGB values, top row first: floats in [0, 1], or uint8."""
    height, width, channels = pixels.shape
    rgba = np.ones((height, width, 4), np.float32)
    rgba[::-1, :, :channels] = pixels / np.float32(255) if pixels.dtype == np.uint8 else pixels
    image = bpy.data.images.new("RayLens", width, height, alpha=channels == 4)
    try:
        image.pixels.foreach_set(rgba.ravel())
        image.file_format = "PNG"
        with atomic_path(path) as temporary:
            image.save(filepath=str(temporary))
    finally:
        bpy.data.images.remove(image)
