"""Measuring one frame: cast its rays, charge the work to objects, and run the checks."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..mesh import Mesh
from .changes import Changes
from .checks import CHECKS, Evidence, Suspect
from .cost import COST_MODEL, Tracer
from .glimpses import glimpsed
from .rules import RULES, Rule
from .sample import follow, generator_for, through_cells, views_of
from .schema import FrameRow, ObjectRow, Observation, Settings
from .shapes import Shape
from .shot import Shot
from .steps import Steps
from .tally import sum_observations
from .what_if import Saving, savings

DEFAULT_RAYS = 16_384
MAX_RAYS = 1_048_576


def make_settings(
    *,
    mode: str = "render",
    rays: int = DEFAULT_RAYS,
    seed: int = 0,
    camera: str | None = None,
    size: Sequence[int] | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    ignore_rules: Sequence[str] = (),
    ignore_objects: Sequence[str] = (),
) -> Settings:
    """`rays` counts each frame's camera rays. Each hit adds a shadow ray and a bounce ray."""
    if not 1 <= rays <= MAX_RAYS:
        raise ValueError(f"rays must be from 1 to {MAX_RAYS:,}, not {rays:,}")
    if not 0 <= seed < 2**32:
        raise ValueError(f"seed must be from 0 to {2**32 - 1}, not {seed}")
    if size is not None and np.shape(size) != (2,):
        raise ValueError(f"size must be a width and a height, not {size!r}")
    if unknown := sorted(set(_names(ignore_rules)) - RULES.keys()):
        raise ValueError(f"there is no rule {unknown[0]!r}; the rules are {', '.join(RULES)}")
    return Settings(
        cost_model=COST_MODEL,
        mode=mode,
        rays=int(rays),
        seed=int(seed),
        camera=camera,
        size=None if size is None else list(size),
        include=_names(include),
        exclude=_names(exclude),
        ignore_rules=_names(ignore_rules),
        ignore_objects=_names(ignore_objects),
    )


def _names(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else sorted(set(names))


class FrameMeasures(NamedTuple):
    row: FrameRow
    objects: list[ObjectRow]
    observations: list[Observation]


class Auditor:
    """Measures frames in any order. What it keeps between them saves time and changes no result."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.tracer = Tracer()
        self._shapes: dict[Mesh, Shape] = {}

    def measure(
        self, shot: Shot, previous: Shot | None = None, start: Shot | None = None
    ) -> Steps[FrameMeasures]:
        """`previous` is the frame before, and `start` the scene's first, to judge motion by."""
        evidence = yield from self._gather(shot, previous, start)
        observations = []
        for rule, check in CHECKS.items():
            if rule.id in self.settings["ignore_rules"]:
                continue
            suspects = list(check(evidence))
            yield
            edits = [suspect.edit for suspect in suspects if suspect.edit is not None]
            saved = (yield from savings(self.tracer, evidence.work, edits)) if edits else []
            observations += [
                _observation(evidence, rule, *pair) for pair in zip_longest(suspects, saved)
            ]
        observations = sum_observations(observations)
        for observation in observations:  # one object can be suspect for several of its meshes
            observation["frames"] = 1
        return FrameMeasures(_frame_row(evidence), _object_rows(evidence), observations)

    def _gather(self, shot: Shot, previous: Shot | None, start: Shot | None) -> Steps[Evidence]:
        tracer, scene = self.tracer, self.tracer.scene
        tracer.load(shot.layout)
        yield
        generator = generator_for(self.settings["seed"], shot.frame)
        views = views_of(shot, scene)
        cells = max(self.settings["rays"] // len(views), 1)
        rays = [through_cells(view, cells, generator) for view in views]
        work = yield from follow(shot, tracer, rays, generator)
        self._shapes = {mesh: self._shapes.get(mesh) or Shape(mesh) for mesh in shot.layout.meshes}
        stats = scene.stats()
        return Evidence(
            shot=shot,
            work=work,
            glimpsed=glimpsed(shot, tracer, work),
            bounds=scene.instance_bounds(),
            collapsed=scene.collapsed,
            stats=stats,
            trees=dict(zip(scene.meshes, stats.meshes, strict=True)),
            shapes=self._shapes,
            since_previous=Changes(previous, shot) if previous else None,
            since_start=Changes(start, shot) if start else None,
            ignored=self.settings["ignore_objects"],
        )


def _observation(
    evidence: Evidence, rule: Rule, suspect: Suspect, saving: Saving | None
) -> Observation:
    layout, instances = evidence.layout, suspect.instances
    cost = evidence.work.cost[instances].sum() if suspect.cost is None else suspect.cost
    return Observation(
        rule=rule.id,
        objects=list(suspect.objects),
        frames=1,
        cost=round(cost),
        saved=None if saving is None else round(saving.cost),
        bytes=round(suspect.bytes if saving is None else saving.bytes),
        frame=evidence.shot.frame,
        value=round(float(suspect.value), 4),
        triangles=suspect.triangles,
        instanced=bool((layout.users[layout.mesh_index[instances]] > 1).any()),
        detail=suspect.detail,
    )


def _frame_row(evidence: Evidence) -> FrameRow:
    shot, layout, work = evidence.shot, evidence.layout, evidence.work
    by_kind = work.by_kind()
    costs: dict[str, int] = {kind: round(cost.sum()) for kind, cost in by_kind.items()}
    return FrameRow(
        instances=len(layout),
        meshes=len(layout.meshes),
        triangles=int(layout.triangles.sum()),
        placed_triangles=layout.placed_triangles(),
        bytes=layout.bytes,
        frame=shot.frame,
        rays=len(work.ray_cost),
        cost=sum(costs.values()),
        cost_per_ray=round(sum(costs.values()) / len(work.ray_cost), 2),
        rays_by_kind={kind: len(cost) for kind, cost in by_kind.items()},
        cost_by_kind=costs,
        box_tests=int(work.of_rays("box_tests").sum()),
        triangle_tests=int(work.of_rays("triangle_tests").sum()),
        instance_entries=int(work.of_rays("instance_entries").sum()),
        tree_work=evidence.since_previous.tree_work() if evidence.since_previous else None,
        stand_in_views=shot.view is None,
        stand_in_light=shot.lights is None,
    )


def _object_rows(evidence: Evidence) -> list[ObjectRow]:
    """Instances are rolled up under the object that places them."""
    shot, layout, work = evidence.shot, evidence.layout, evidence.work
    owner, count = shot.owner_index, len(shot.owners)

    def summed(values: Array | None) -> Array:
        return np.bincount(owner, values, count)

    uses = np.unique(layout.mesh_index * count + owner)
    mesh, user = np.divmod(uses, max(count, 1))
    columns = {
        "cost": summed(work.cost),
        "frames": np.ones(count),
        "rays_entered": work.rays_entering(owner, count),
        "rays_hit": summed(work.struck),
        "box_tests": summed(work.per_instance(work.visits.box_tests)),
        "triangle_tests": summed(work.per_instance(work.visits.triangle_tests)),
        "pixels": summed(evidence.pixels),
        "instances": summed(None),
        "triangles": np.bincount(user, layout.triangles[mesh], count),
        "placed_triangles": summed(layout.triangles[layout.mesh_index]),
        "bytes": summed(layout.instance_bytes),
    }
    rows = np.rint(list(columns.values())).astype(np.int64).T.tolist()
    return [
        {"name": name, "cost_share": 0.0, **dict(zip(columns, row, strict=True))}  # type: ignore[typeddict-item]
        for name, row in zip(shot.owners, rows, strict=True)
    ]
