"""Shadow rays from hits to a light."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from ..arrays import GOLDEN, Array
from ..geometry.vectors import dot
from ..results import Hits
from .lights import Emitter
from .rays import Rays

MAX_SAMPLES = 65_536

# A light's place is known to float32, so a ray stops 16 such roundings short of it: the ceiling
# that a lamp lies in does not block that lamp.
_STOP_SHORT = 1.0 - 2.0**-20


@dataclass(frozen=True, kw_only=True, eq=False)
class ShadowRays:
    """A ray for each sample that the light sends to the seen side of a hit."""

    rays: Rays
    row: Array  # (m,) the hit that each ray leaves, in rising order
    sent: Array  # the hit of every sample that the light sends, whichever side it arrives on
    mask: Any = None  # for the query: `scene.occluded(*batch.rays, mask=batch.mask)`


def shadow_batches(
    hits: Hits,
    light: Emitter,
    samples: int = 1,
    seed: int = 0,
    *,
    receives: Array | None = None,
    mask: Any = None,
    max_rays: int | None = None,
) -> Iterator[ShadowRays]:
    """Every hit's shadow rays, in one batch or in several of about `max_rays`.

    One sample aims at the light's centre. `receives` says which hits the light may reach.
    """
    if not isinstance(samples, Integral) or not 1 <= samples <= MAX_SAMPLES:
        raise ValueError(f"samples must be a whole number from 1 to {MAX_SAMPLES}, not {samples}")
    rows = np.flatnonzero(hits.hit if receives is None else hits.hit & receives)
    all_origins, normals = hits.spawn_origins(), hits.facing_normal
    generator = np.random.default_rng(seed)
    total = max(len(rows), 1)
    step = max(max_rays // samples, 1) if max_rays else total
    for start in range(0, total, step):
        batch = rows[start : start + step]
        row = np.repeat(batch, samples)
        origins = all_origins.take(row, axis=0)
        directions, distances, sent = light.aim(origins, _lattices(len(batch), samples, generator))
        cast = sent & (dot(directions, normals.take(row, axis=0)) > 0)
        rays = Rays(origins, directions, np.zeros(len(row)), distances * _STOP_SHORT)
        yield ShadowRays(rays=rays.take(cast), row=row[cast], sent=row[sent], mask=mask)


def _lattices(count: int, samples: int, generator: np.random.Generator) -> Array:
    """A Fibonacci lattice for each of `count` hits, shifted at random around the unit square."""
    if samples == 1:
        return np.full((count, 2), 0.5)
    lattice = np.arange(samples)[:, None] * (1 / samples, GOLDEN)
    shifted = (lattice + generator.random((count, 1, 2))).reshape(-1, 2)
    return shifted - np.floor(shifted)
