"""Image passes: a frame's hits as arrays to compute with, and those arrays as pictures."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.arrays import Array
from ...core.colors import distinct_colors, ramp
from ...core.sampling import View

if TYPE_CHECKING:
    from ..scene import RayScene, SceneHits

# Each pass's element type, and the shape of one pixel.
PASSES: dict[str, tuple[type, tuple[int, ...]]] = {
    "depth": (np.float32, ()),
    "normal": (np.float32, (3,)),
    "object": (np.int32, ()),
    "cost": (np.int32, ()),
    "shadow": (np.float32, ()),
}

_PIXELS_A_BAND = 2**18


class PassRenderer:
    """Object numbers and colour ranges stay the same from frame to frame, so nothing flickers."""

    def __init__(self, rs: "RayScene", names: Sequence[str], samples: int = 1) -> None:
        self._rs, self._names, self._samples = rs, names, samples
        self.arrays: dict[str, Array] = {}  # of the last frame, (height, width) and top row first
        self.objects: dict[str, int] = {}  # each name's number in the object pass
        self.ranges: dict[str, tuple[float, float]] = {}  # what the ends of the ramp stand for

    def render(self, view: View, lights: Sequence[Any]) -> Iterator[float]:
        """Fill `arrays` band by band, yielding the share that is done."""
        from ..scene import CAMERA

        self.arrays = {
            name: np.empty((view.height, view.width, *PASSES[name][1]), PASSES[name][0])
            for name in self._names
        }
        band = max(_PIXELS_A_BAND // view.width, 1)
        for top in range(0, view.height, band):
            yield top / view.height
            rays = view.rays(range(top, min(top + band, view.height)))
            hits = self._rs.cast(*rays, mask=CAMERA, count="cost" in self._names)
            for name, array in self.arrays.items():
                values = self._values(name, hits, view, lights)
                array[top : top + band] = values.reshape(-1, *array.shape[1:])

    def _values(self, name: str, hits: Any, view: View, lights: Sequence[Any]) -> Array:
        if name == "depth":
            return np.where(hits.hit, view.depth(hits.position), np.inf)
        if name == "normal":
            return hits.normal
        if name == "object":
            return self._object_numbers(hits)
        if name == "cost":
            return hits.box_tests + hits.triangle_tests
        lit = sum(self._rs.shadows(hits, light, self._samples).lit for light in lights)
        return np.where(hits.hit, lit / len(lights), np.nan)

    def _object_numbers(self, hits: "SceneHits") -> Array:
        names = [part.object.name for part in hits.snapshot.parts]
        for name in sorted(set(names) - self.objects.keys()):
            self.objects[name] = len(self.objects)
        numbers = np.array([*(self.objects[name] for name in names), -1])
        return numbers[hits.snapshot.parts_of(hits.instance)]

    def picture(self, name: str) -> Array:
        """(height, width, 4) sRGB of one pass. Misses are transparent, except in the cost."""
        values = self.arrays[name]
        if name == "normal":
            shown, colors = np.isfinite(values[..., 0]), values / 2 + 0.5
        elif name == "object":
            shown, colors = values >= 0, distinct_colors(len(self.objects) + 1)[values]
        elif name == "shadow":
            shown, colors = np.isfinite(values), np.repeat(values[..., None], 3, axis=2)
        else:
            shown = np.isfinite(values)
            if name not in self.ranges and shown.any():
                low, high = np.percentile(values[shown], (0.0, 99.5)).tolist()
                self.ranges[name] = (0.0 if name == "cost" else low, high)
            low, high = self.ranges.get(name, (0.0, 1.0))
            colors = ramp(values, low, high) if name == "cost" else ramp(values, high, low)
        picture = np.zeros((*shown.shape, 4), np.float32)
        np.copyto(picture[..., :3], colors, where=shown[..., None])
        picture[..., 3] = shown
        return picture
