"""One frame's evidence, as the rows that a report stores."""

import numpy as np

from ..arrays import Array
from .checks import Evidence, Suspect
from .rules import Rule
from .schema import FrameRow, ObjectRow, Observation
from .study.what_if import Saving


def observation_of(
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


def frame_row(evidence: Evidence) -> FrameRow:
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


def object_rows(evidence: Evidence) -> list[ObjectRow]:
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
