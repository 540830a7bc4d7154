"""Shadow rays cast, and summed up for each hit."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...core import Hits, Scene
from ...core.arrays import Array, begins_run
from ...core.sampling import ShadowRays
from .masks import SOLID_SHIFT
from .read.lights import Light
from .read.materials import Opacity
from .snapshot import Snapshot

STATES = ("miss", "out_of_reach", "facing_away", "lit", "blocked")


@dataclass(frozen=True, kw_only=True, eq=False)
class Shadows:
    """One light, and a row per hit."""

    lit: Array  # (n,) the share of the light's samples that arrive, from 0 to 1
    blocker: Array  # (n,) an instance that stops a sample, or -1
    may_pass: Array  # (n,) bool: only glass or textured alpha blocks, so a render may show light
    state_index: Array  # (n,) into STATES
    box_tests: Array | None  # (n,) over the hit's samples, with count=True, as are the next two
    triangle_tests: Array | None
    instance_entries: Array | None
    rays: int  # how many were cast
    light: Light
    snapshot: Snapshot = field(repr=False)

    def __len__(self) -> int:
        return len(self.lit)

    @property
    def mode(self) -> str:
        return self.snapshot.mode

    @cached_property
    def state(self) -> Array:
        """(n,) one of STATES. In a penumbra it is "blocked", with `lit` above 0."""
        return np.array(STATES, object)[self.state_index]

    @cached_property
    def blocker_name(self) -> Array:
        return self.snapshot.object_names(self.blocker)


def cast_shadows(
    core: Scene,
    snapshot: Snapshot,
    light: Light,
    hit: Array,
    batches: Iterable[ShadowRays],
    count: bool,
) -> Shadows:
    size = len(hit)
    sent, cast, blocked, solid = np.zeros((4, size), np.int32)
    tests = np.zeros((3, size), np.int64)
    blocker = np.full(size, -1)
    for batch in batches:
        sent += np.bincount(batch.sent, minlength=size)
        cast += np.bincount(batch.row, minlength=size)
        if not light.casts_shadows:
            continue
        # The nearest blocker is the same for every tree, and for a hard shadow is found sooner, by
        # projection. Counts are those of a renderer's shadow ray, which stops at any hit.
        first = core.cast(*batch.rays, mask=batch.mask, any_hit=count, count=count)
        instances, opacity = _blockers(core, snapshot, batch, first)
        for stopped, tally in ((instances >= 0, blocked), (opacity == Opacity.OPAQUE, solid)):
            tally += np.bincount(batch.row[stopped], minlength=size)
            blocker[batch.row[stopped]] = instances[stopped]
        if count:
            counts = (first.box_tests, first.triangle_tests, first.instance_entries)
            for total, of_rays in zip(tests, counts, strict=True):
                total += np.bincount(batch.row, of_rays, size).astype(np.int64)

    box_tests, triangle_tests, instance_entries = tests if count else (None, None, None)
    return Shadows(
        lit=(cast - blocked) / np.maximum(sent, 1),
        blocker=blocker,
        may_pass=(blocked > 0) & (solid == 0),
        # Each condition implies the one before it, in the order of STATES.
        state_index=hit.astype(np.int8) + (sent > 0) + (cast > 0) + (blocked > 0),
        box_tests=box_tests,
        triangle_tests=triangle_tests,
        instance_entries=instance_entries,
        rays=int(cast.sum()) if light.casts_shadows else 0,
        light=light,
        snapshot=snapshot,
    )


def _blockers(
    core: Scene, snapshot: Snapshot, batch: ShadowRays, first: Hits
) -> tuple[Array, Array]:
    """Each ray's most opaque blocker and that opacity, from the first that it came upon."""
    if snapshot.all_opaque:
        return first.instance, np.where(first.hit, Opacity.OPAQUE, Opacity.CLEAR)

    def opacity_of(hits: Hits) -> Array:
        return snapshot.materials(hits.instance, hits.triangle, "opacity", Opacity.CLEAR)

    def keep_denser(rays: Array, hits: Hits) -> None:
        found, rows = opacity_of(hits), rays[hits.ray]
        for level in (Opacity.PARTIAL, Opacity.OPAQUE):
            denser = np.flatnonzero((found == level) & (opacity[rows] < level))
            denser = denser[begins_run(rows[denser])]
            instances[rows[denser]], opacity[rows[denser]] = hits.instance[denser], level

    instances, opacity = first.instance.copy(), opacity_of(first)
    # Behind a leaf or a pane there may be a wall. One more ray nearly always settles it.
    doubtful = np.flatnonzero(first.hit & (opacity != Opacity.OPAQUE))
    solid = batch.mask << SOLID_SHIFT
    second = core.cast(*batch.rays.take(doubtful), mask=solid)
    keep_denser(doubtful, second)
    # What remains met the see-through faces of a mesh that has denser ones too.
    unsettled = np.where(second.hit, Opacity.OPAQUE, Opacity.PARTIAL) > opacity[doubtful]
    doubtful = doubtful[unsettled]
    masks = np.where(opacity[doubtful] == Opacity.CLEAR, np.int64(batch.mask), np.int64(solid))
    keep_denser(doubtful, core.cast_all(*batch.rays.take(doubtful), mask=masks))
    return np.where(opacity == Opacity.CLEAR, -1, instances), opacity
