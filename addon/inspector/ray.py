"""One ray in full: its trace, its crossings, and the trace of each shadow ray from its hit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...core import Trace
from ...core.arrays import Array
from ...core.sampling import Rays
from ..scene import Light, RayScene, SceneHit, SceneHits, Snapshot


class Ray(NamedTuple):
    """Its direction has length 1, so t is a distance."""

    origin: tuple[float, ...]
    direction: tuple[float, ...]
    t_min: float = 0.0
    t_max: float = math.inf
    mask: int | None = None

    @classmethod
    def along(cls, origin: Sequence[float], direction: Sequence[float]) -> "Ray":
        length = math.hypot(*direction)
        if not all(map(math.isfinite, (*origin, length))):
            raise ValueError("the ray's origin or direction is not finite")
        if not length:
            raise ValueError("the ray's direction is zero")
        return cls(tuple(origin), tuple(step / length for step in direction))

    @classmethod
    def first_of(cls, rays: Rays, mask: int | None = None) -> "Ray":
        origin, direction, t_min, t_max = (column[0].tolist() for column in rays)
        ray, length = cls.along(origin, direction), math.hypot(*direction)
        # Normalising again would change the last bits of a direction, and with them a few counts.
        if math.isclose(length, 1.0):
            ray, length = ray._replace(direction=tuple(direction)), 1.0
        return ray._replace(t_min=t_min * length, t_max=t_max * length, mask=mask)

    def at(self, t: float) -> Array:
        return np.add(self.origin, np.multiply(self.direction, t))


@dataclass(frozen=True, kw_only=True, eq=False)
class ShadowPath:
    """From the hit to the centre of one light."""

    light: Light
    state: str  # one of `shadows.STATES`
    blocker: str  # an object's name, or ""
    may_pass: bool  # the blocker is glass or has textured alpha
    trace: Trace | None  # None where no ray was needed
    start: Array
    blocked_at: Array | None
    end: Array  # the light, or a point towards a sun

    @property
    def verdict(self) -> str:
        if self.state != "blocked":
            return self.state.replace("_", " ")
        return f"{'filtered' if self.may_pass else 'blocked'} by {self.blocker}"


@dataclass(frozen=True, kw_only=True, eq=False)
class RayReport:
    ray: Ray
    trace: Trace
    crossings: SceneHits | None  # every surface along the ray, if they were asked for
    shadows: list[ShadowPath]
    end: Array  # the last point of interest: a hit, or where a miss leaves the scene
    brute_force_tests: int
    snapshot: Snapshot

    @property
    def hit(self) -> SceneHit | None:
        hit: Any = self.trace.hit
        return hit


def inspect_ray(
    rs: RayScene, ray: Ray, lights: Sequence[Light] = (), *, crossings: bool = False
) -> RayReport:
    trace = rs.trace(*ray[:4], mask=ray.mask)
    every = rs.cast_all(*ray[:4], mask=ray.mask) if crossings else None
    shadows = []
    if trace.hit is None:
        last = _leaves_scene(trace)
    else:
        last = trace.hit.t if every is None else every.t.max()
        if lights:
            hits = rs.cast(*ray[:4], mask=ray.mask)
            shadows = [_shadow_path(rs, hits, light) for light in lights]
    snapshot = rs.snapshot
    triangles = np.array([len(mesh.triangles) for mesh in snapshot.meshes], np.int64)
    return RayReport(
        ray=ray,
        trace=trace,
        crossings=every,
        shadows=shadows,
        end=ray.at(last),
        brute_force_tests=int(triangles[snapshot.mesh_index].sum()),
        snapshot=snapshot,
    )


def _shadow_path(rs: RayScene, hits: SceneHits, light: Light) -> ShadowPath:
    shadows, batch = rs.shadows(hits, light), rs.shadow_rays(hits, light)
    start, emitter = hits.position[0], light.emitter
    trace = blocked_at = None
    if shadows.rays:
        ray = Ray.first_of(batch.rays, batch.mask)
        trace = rs.trace(*ray[:4], mask=ray.mask, any_hit=True)
        if (blocker := shadows.blocker[0]) >= 0:
            # The search stops at any surface, which may be a clear one or the blocker's far side.
            crossed = rs.cast_all(*ray[:4], mask=ray.mask)
            blocked_at = crossed.position[np.argmax(crossed.instance == blocker)]
    end = emitter.position
    if emitter.kind == "sun":
        past = 0.0 if blocked_at is None else math.dist(start, blocked_at)
        end = start + emitter.backward * (past + hits.t[0] / 3)
    return ShadowPath(
        light=light,
        state=shadows.state[0],
        blocker=shadows.blocker_name[0],
        may_pass=bool(shadows.may_pass[0]),
        trace=trace,
        start=start,
        blocked_at=blocked_at,
        end=end,
    )


def _leaves_scene(trace: Trace) -> float:
    """A t just past the scene's root box."""
    if not trace.steps:
        return min(trace.t_min + 10.0, trace.t_max)
    root = trace.steps[0]
    if root.outcome == "entered":
        return min(1.1 * root.exit, trace.t_max)
    reach = max(math.dist(trace.origin, corner) for corner in (root.box_min, root.box_max))
    return min(max(reach, trace.t_min), trace.t_max)
