"""The cost of every pixel of a view, measured from coarse to fine in short steps."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.sampling import View
from ...core.steps import Progress
from ..scene import Light, RayScene
from .ray import Ray

# Each metric's name, and the rows of `HeatMap.counts` that it adds up.
METRICS = {
    "TOTAL": ("Box + triangle tests", (0, 1)),
    "BOXES": ("Box tests", (0,)),
    "TRIANGLES": ("Triangle tests", (1,)),
    "INSTANCES": ("Instances entered", (2,)),
}

_COARSEST = 16  # pixels a side of the first pass's blocks
_FIRST_BATCH = 1024
_LEAST_BATCH = 512  # a batch has a fixed cost, which fewer rays would only repeat
_TOP_PERCENTILE = 99.5  # the automatic range ignores the few rays above it
_RANGE_SAMPLES = 20_000
_WORST_RAYS = 50


class HeatMap:
    """Counts of camera rays or, given `lights`, of the shadow rays from each pixel's hit."""

    def __init__(
        self, view: View, mask: int | None = None, lights: Sequence[Light] | None = None
    ) -> None:
        self.view, self.mask, self.lights = view, mask, lights
        self.measured = 0  # pixels
        self.pace = 1.0  # seconds that one cast should take. Longer casts trace more rays a second
        padded = [-(-side // _COARSEST) * _COARSEST for side in (view.height, view.width)]
        self._blocks = np.zeros((3, *padded), np.int32)
        self._sums = np.zeros(3, np.int64)

    @property
    def counts(self) -> Array:
        """(3, height, width) box tests, triangle tests and instances entered, top row first.

        A pixel that is not yet measured repeats the corner of its block.
        """
        return self._blocks[:, : self.view.height, : self.view.width]

    @property
    def share(self) -> float:
        return self.measured / (self.view.width * self.view.height)

    @property
    def covered(self) -> bool:
        """The coarsest pass is done, so there is a picture to show."""
        return self.measured >= self._blocks[0].size // _COARSEST**2

    def refine(self, rs: RayScene) -> Progress[None]:
        """Measure every pixel once, yielding the share done after each cast."""
        size, quickest = _FIRST_BATCH, math.inf
        for stride, rows, columns in self._passes():
            while len(rows):
                y, x, rows, columns = rows[:size], columns[:size], rows[size:], columns[size:]
                slowest, started = 1e-6, time.perf_counter()
                for _ in self._measure(rs, stride, x, y):
                    slowest = max(slowest, time.perf_counter() - started)
                    yield self.share
                    started = time.perf_counter()
                if len(y) == size:
                    quickest = min(quickest, slowest)
                    growth = min(self._allowance(quickest) / slowest, 2.0)
                    size = max(int(size * growth), _LEAST_BATCH)

    def values(self, metric: str) -> Array:
        first, *others = (self.counts[row] for row in METRICS[metric][1])
        return sum(others, first)

    def mean(self, metric: str) -> float:
        return float(self._sums[list(METRICS[metric][1])].sum() / max(self.measured, 1))

    def automatic_top(self, metric: str) -> int:
        """A round number for the top of the colour range."""
        values = self.values(metric).ravel()
        values = values[:: len(values) // _RANGE_SAMPLES + 1]
        busy = values[values > values.min()]  # a wide sky should not set the range
        top = float(np.percentile(busy if len(busy) else values, _TOP_PERCENTILE))
        unit = 2 * 10 ** max(int(math.log10(max(top, 1))) - 1, 0)
        return max(math.ceil(top / unit), 1) * unit

    def worst(self, metric: str, within: Sequence[float] = (0, 0, 1, 1)) -> list[tuple[int, int]]:
        """(x, y) of the costliest pixels, one at most from each block, so that they differ.

        `within` is (left, bottom, right, top), where the image spans 0 to 1.
        """
        left, bottom, right, top = within
        height, width = self.view.height, self.view.width
        rows = slice(round((1 - top) * height), round((1 - bottom) * height))
        columns = slice(round(left * width), round(right * width))
        planes = np.zeros_like(self._blocks[0])
        planes[rows, columns] = self.values(metric)[rows, columns]
        across = planes.shape[1] // _COARSEST
        blocks = planes.reshape(-1, _COARSEST, across, _COARSEST).swapaxes(1, 2)
        blocks = blocks.reshape(-1, _COARSEST**2)
        peaks = blocks.max(axis=1)
        order = np.argsort(-peaks, kind="stable")[: min(np.count_nonzero(peaks), _WORST_RAYS)]
        corner, within = np.divmod(order, across), np.divmod(blocks[order].argmax(1), _COARSEST)
        y, x = (_COARSEST * np.array(corner) + within).tolist()
        return list(zip(x, y, strict=True))

    def ray(self, x: int, y: int) -> Ray:
        """The very camera ray that a pixel measured."""
        return Ray.first_of(self.view.rays_through(x + 0.5, y + 0.5), self.mask)

    def _allowance(self, quickest: float) -> float:
        """Seconds for a cast. Any cast lasts as long as its longest ray, however few it has.

        In a deep scene that alone would use up the pace, so the pace stretches to cover it.
        """
        return max(self.pace, quickest + min(3 * quickest, 2 * self.pace))

    def _passes(self) -> Iterator[tuple[int, Array, Array]]:
        """Each block size, with the rows and columns of the corners that no pass had before."""
        stride = _COARSEST
        while stride:
            new = np.ones(self.counts[0, ::stride, ::stride].shape, bool)
            new[::2, ::2] = stride == _COARSEST
            # Scattered rows give every batch a like mix of cheap and costly rays.
            scattered = np.random.default_rng(0).permutation(len(new))
            rows, columns = new[scattered].nonzero()
            yield stride, scattered[rows] * stride, columns * stride
            stride //= 2

    def _measure(self, rs: RayScene, stride: int, x: Array, y: Array) -> Iterator[None]:
        """Pauses after each cast."""
        rays = self.view.rays_through(x + 0.5, y + 0.5)
        hits = rs.cast(*rays, mask=self.mask, count=self.lights is None)
        counts = _counts(hits) if self.lights is None else np.zeros((3, len(hits)), np.int64)
        for light in self.lights or ():
            yield
            counts += _counts(rs.shadows(hits, light, count=True))
        self._store(stride, x, y, counts)
        yield

    def _store(self, stride: int, x: Array, y: Array, counts: Array) -> None:
        _, height, width = self._blocks.shape
        blocks = self._blocks.reshape(3, height // stride, stride, width // stride, stride)
        blocks[:, y // stride, :, x // stride] = counts.T[:, :, None, None]
        self._sums += counts.sum(axis=1)
        self.measured += len(y)


def _counts(result: Any) -> Array:
    return np.stack([result.box_tests, result.triangle_tests, result.instance_entries])
