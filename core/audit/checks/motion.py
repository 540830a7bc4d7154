"""Checks of what changes between frames."""

from collections.abc import Iterator

import numpy as np

from ...scene import Scene
from ...text import counted
from .. import rules
from ..study.changes import Changes
from .evidence import Evidence, Suspect

_FEWEST_TO_DECAY = 64  # triangles or instances; a smaller tree is quick however it is arranged


def refit_decay(evidence: Evidence) -> Iterator[Suspect]:
    """The trees of the scene's first frame, refitted to this one, against fresh ones."""
    if changes := evidence.since_start:
        yield from _decayed_meshes(evidence, changes)
        yield from _decayed_top_level(evidence, changes)


def topology_churn(evidence: Evidence) -> Iterator[Suspect]:
    for index in sorted(evidence.since_previous.remade) if evidence.since_previous else ():
        if len(instances := evidence.of_mesh[index]):
            triangles = int(evidence.layout.triangles[index])
            detail = f"{counted(triangles, 'triangle')} rebuilt"
            yield Suspect(evidence.objects(instances), instances, 1, detail, triangles=triangles)


def needless_update(evidence: Evidence) -> Iterator[Suspect]:
    changes, shot, layout = evidence.since_previous, evidence.shot, evidence.layout
    if changes is None:
        return
    reshaped = np.isin(layout.mesh_index, [*changes.deformed, *changes.remade])
    reshaped |= changes.earlier_instance < 0
    for name, instances in zip(shot.owners, evidence.of_owner, strict=True):
        if name not in shot.reevaluated or not len(instances) or reshaped[instances].any():
            continue
        # An instancer may be evaluated to move its instances. A plain object moves without.
        if len(instances) == 1 or not changes.moved[instances].any():
            triangles = int(layout.triangles[np.unique(layout.mesh_index[instances])].sum())
            detail = f"{counted(triangles, 'triangle')} evaluated again"
            yield Suspect([name], instances, 1, detail, triangles=triangles)


def _decayed_meshes(evidence: Evidence, changes: Changes) -> Iterator[Suspect]:
    layout = evidence.layout
    indices = [
        index
        for index in changes.deformed
        if len(evidence.of_mesh[index]) and layout.triangles[index] >= _FEWEST_TO_DECAY
    ]
    if not indices:
        return
    refitted = Scene([changes.deformed[index] for index in indices])
    now = {number: layout.meshes[index] for number, index in enumerate(indices)}
    refitted.update(meshes=now, retriangulated=now.keys(), policy="refit")
    for index, tree in zip(indices, refitted.stats().meshes, strict=True):
        decay = tree.sah_cost / (evidence.trees[layout.meshes[index]].sah_cost or np.inf)
        if decay >= rules.REFIT_DECAY.threshold:
            instances = evidence.of_mesh[index]
            cost = evidence.work.cost[instances].sum() * (1 - 1 / decay)
            detail = f"its first frame's tree costs {decay:.1f} times a fresh one"
            yield Suspect(evidence.objects(instances), instances, decay, detail, cost=cost)


def _decayed_top_level(evidence: Evidence, changes: Changes) -> Iterator[Suspect]:
    earlier, layout = changes.earlier_instance, evidence.layout
    moved = np.flatnonzero(changes.moved & evidence.heeded)
    if len(layout) < _FEWEST_TO_DECAY or not len(moved) or (earlier < 0).any():
        return
    # Only the boxes matter, so one triangle across each mesh's box stands for it.
    proxies = [evidence.shapes[mesh].diagonal for mesh in layout.meshes]
    refitted = Scene(proxies, layout.mesh_index, changes.before.layout.transforms[earlier])
    refitted.update(transforms=layout.transforms, policy="refit")
    decay = refitted.stats().top_level.sah_cost / (evidence.stats.top_level.sah_cost or np.inf)
    if decay >= rules.REFIT_DECAY.threshold:
        work = evidence.work
        cost = (work.total - work.visit_cost.sum()) * (1 - 1 / decay)
        detail = f"the first frame's tree over the instances costs {decay:.1f} times a fresh one"
        yield Suspect(evidence.owners(moved), moved, decay, detail, cost=cost)
