"""Builders and leaf sizes, each tried on the same scene and the same rays."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...core import BUILDERS, Scene
from ...core.sampling import Rays

LEAF_SIZES = (1, 2, 4, 8)


@dataclass(frozen=True, kw_only=True)
class Trial:
    builder: str
    leaf_size: int
    seconds: float  # to build both levels
    sah_cost: float  # of the mesh level
    box_tests: float  # a ray, as are the triangle tests
    triangle_tests: float


def compare_builders(
    scene: Scene, rays: Rays, mask: int | None = None
) -> Iterator[tuple[Trial, float]]:
    """Each leaf size of the scene's builder, then the other builders, with the share done."""
    contents, masks = (scene.meshes, scene.mesh_index, scene.transforms), scene.masks
    choices = [(scene.builder, size) for size in sorted({*LEAF_SIZES, scene.leaf_size})]
    choices += [(builder, scene.leaf_size) for builder in BUILDERS if builder != scene.builder]
    for done, (builder, leaf_size) in enumerate(choices, 1):
        started = time.perf_counter()
        candidate = Scene(*contents, builder=builder, leaf_size=leaf_size, masks=masks)
        seconds = time.perf_counter() - started
        hits: Any = candidate.cast(*rays, mask=mask, count=True)
        trial = Trial(
            builder=builder,
            leaf_size=leaf_size,
            seconds=seconds,
            sah_cost=candidate.stats().mesh_level.sah_cost,
            box_tests=float(hits.box_tests.mean()),
            triangle_tests=float(hits.triangle_tests.mean()),
        )
        yield trial, done / len(choices)
