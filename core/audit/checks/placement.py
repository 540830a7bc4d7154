"""Checks of how instances stand to each other and to the rays."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...arrays import Array, begins_run, rows_by_key
from ...geometry.bounds import box_area
from ...mesh import Mesh
from ...text import counted, size_text
from .. import rules
from ..study import what_if
from ..study.shot import mesh_bytes
from .evidence import Evidence, Suspect

_PILED = 0.2  # two boxes' common part over the larger, by area
_MOST_JOINED_TRIANGLES = 2_000_000  # in one frame's trial
_HELD = 0.9  # the share of the other instances that lie within a shell's box
_SHELL_HITS = 0.1  # of the rays that enter; fewer means scattered pieces, and no shell


def duplicate_meshes(evidence: Evidence) -> Iterator[Suspect]:
    layout = evidence.layout
    copies: defaultdict[Mesh, list[int]] = defaultdict(list)
    for index, mesh in enumerate(layout.meshes):
        if len(evidence.of_mesh[index]):
            copies[mesh].append(index)
    for mesh, indices in copies.items():
        wasted = mesh_bytes(mesh) * (len(indices) - 1)
        if wasted < rules.DUPLICATE_MESH.threshold:
            continue
        instances = np.concatenate([evidence.of_mesh[index] for index in indices])
        names = evidence.objects(instances)
        if len(names) > 1:  # copies within one node tree are not the user's to link
            triangles = counted(len(mesh.triangles), "triangle")
            detail = f"{len(indices):,} copies of {triangles} waste {size_text(wasted)}"
            edit = what_if.link(layout, instances, indices[0])
            yield Suspect(names, instances, wasted, detail, edit)


def coincident(evidence: Evidence) -> Iterator[Suspect]:
    """A suspect for each set of objects that double each other. The first by name is kept."""
    shot = evidence.shot
    original = evidence.originals
    extras = np.flatnonzero(original != np.arange(len(original)))
    copies = np.bincount(original, minlength=len(original))
    kept_owner = shot.owner_index[original[extras]]
    for owner in np.unique(kept_owner):
        instances = extras[kept_owner == owner]
        names = list(dict.fromkeys([shot.owners[owner], *evidence.owners(instances)]))
        detail = counted(len(instances), "extra copy", "extra copies")
        most = copies[original[instances]].max()
        yield Suspect(names, instances, most, detail, what_if.Edit(instances))


def overlap(evidence: Evidence) -> Iterator[Suspect]:
    """Piles are whole objects, linked where a ray went from one box into another much like it."""
    shot, work, layout = evidence.shot, evidence.work, evidence.layout
    usable = evidence.heeded & (evidence.originals == np.arange(len(layout)))
    seen = usable[work.visits.instance]
    ray, instance = work.visits.ray[seen], work.visits.instance[seen]
    follows = np.flatnonzero(~begins_run(ray))
    a, b = instance[follows - 1], instance[follows]
    low, high = evidence.bounds
    common_high: Array = np.minimum(high[a], high[b])
    common_low: Array = np.maximum(low[a], low[b])
    common = (common_high - common_low).clip(0)
    areas = box_area((high - low).T)
    piled = common.all(axis=1) & (box_area(common.T) >= _PILED * np.maximum(areas[a], areas[b]))
    count = len(shot.owners)
    pile = _components(count, shot.owner_index[a[piled]], shot.owner_index[b[piled]])
    pile = np.where(usable, pile[shot.owner_index], count)

    rays = work.rays_entering(pile, count + 1)[:count]
    entered = np.bincount(pile, work.entries, count + 1)[:count] / np.maximum(rays, 1)
    cost, members = np.bincount(pile, work.cost, count + 1), rows_by_key(pile, count)
    room = _MOST_JOINED_TRIANGLES
    for index in sorted(np.flatnonzero(entered >= rules.OVERLAP.threshold), key=lambda i: -cost[i]):
        instances = members[index]
        triangles = layout.placed_triangles(instances)
        if triangles <= room:
            room -= triangles
            detail = f"a ray that enters one of these {len(instances):,} boxes "
            detail += f"enters {entered[index]:.1f}"
            edit = what_if.join(layout, instances)
            yield Suspect(evidence.owners(instances), instances, entered[index], detail, edit)


def unreached(evidence: Evidence) -> Iterator[Suspect]:
    """Those of this frame. The finding keeps only the ones that no other frame reached."""
    shot, layout = evidence.shot, evidence.layout
    if shot.view is None:  # a stand-in says nothing of what the final camera will see
        return
    struck = evidence.work.struck + np.bincount(evidence.glimpsed, minlength=len(layout))
    # Of two surfaces in one place only one is ever hit, though rays reach both.
    original = evidence.originals
    struck = np.bincount(original, struck, len(layout))[original]
    for owner in np.flatnonzero(np.bincount(shot.owner_index, struck, len(shot.owners)) == 0):
        instances = evidence.of_owner[owner]
        if not evidence.collapsed[instances].all():
            detail = counted(layout.placed_triangles(instances), "triangle")
            yield Suspect([shot.owners[owner]], instances, 1, detail, what_if.Edit(instances))


def enclosing(evidence: Evidence) -> Iterator[Suspect]:
    work, (low, high) = evidence.work, evidence.bounds
    share = work.entries / len(work.ray_cost)
    eye = work.traced[0].batch.rays.origins[0]
    areas, centres = box_area((high - low).T), (low + high) / 2
    shells = (share >= rules.ENCLOSING.threshold) & (work.struck >= _SHELL_HITS * work.entries)
    shells &= ((low < eye) & (eye < high)).all(axis=1)
    for index in np.flatnonzero(shells & evidence.heeded):
        within = ((low[index] < centres) & (centres < high[index])).all(axis=1)
        held = np.count_nonzero(within & (areas < areas[index] / 2))
        if held >= max(_HELD * (len(areas) - np.count_nonzero(shells)), 1):
            instances = np.array([index])
            detail = f"{share[index]:.0%} of rays enter it"
            names = evidence.owners(instances)
            yield Suspect(names, instances, share[index], detail, cost=work.wasted[index])


def _components(count: int, a: Array, b: Array) -> Array:
    """(count,) the lowest node that each is joined to, by the edges from `a` to `b`."""
    label = np.arange(count)
    while (apart := label[a] != label[b]).any():
        a, b = a[apart], b[apart]
        label[np.maximum(label[a], label[b])] = np.minimum(label[a], label[b])
        while ((above := label[label]) != label).any():
            label = above
    return label
