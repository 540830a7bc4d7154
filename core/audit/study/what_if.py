"""Trying a fix on a copy of the arrays, with the very rays that measured the scene."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Array, run_starts
from ...geometry.vectors import transformed
from ...mesh import Mesh
from ...steps import Steps
from .cost import Tracer, Work
from .shapes import Shape
from .shot import INSTANCE_BYTES, Layout, mesh_bytes


class Placement(NamedTuple):
    mesh: Mesh | int  # a new mesh, or one of the layout's
    instances: Array  # those that it stands in for
    transforms: Array


class Edit(NamedTuple):
    removed: Array
    added: Sequence[Placement] = ()


class Saving(NamedTuple):
    cost: float
    bytes: float


def link(layout: Layout, instances: Array, mesh: int) -> Edit:
    return Edit(instances, [Placement(mesh, instances, layout.transforms[instances])])


def split(layout: Layout, instances: Array, shape: Shape) -> Edit:
    transforms = layout.transforms[instances]
    return Edit(instances, [Placement(piece, instances, transforms) for piece in shape.pieces])


def realign(layout: Layout, instances: Array, shape: Shape) -> Edit:
    transforms = layout.transforms[instances]
    transforms[:, :3, :3] = transforms[:, :3, :3] @ shape.axes.rotation
    return Edit(instances, [Placement(shape.realigned, instances, transforms)])


def join(layout: Layout, instances: Array) -> Edit:
    """One mesh in the world's axes for each kind of ray visibility among the instances."""
    added = []
    for mask in np.unique(layout.masks[instances]):
        members = instances[layout.masks[instances] == mask]
        vertices, triangles, count = [], [], 0
        for index in np.unique(layout.mesh_index[members]):
            mesh = layout.meshes[index]
            matrices = layout.transforms[members[layout.mesh_index[members] == index]]
            vertices.append(transformed(mesh.vertices, matrices).reshape(-1, 3))
            firsts = count + run_starts(np.full(len(matrices), len(mesh.vertices)))
            triangles.append((mesh.triangles + firsts[:, None, None]).reshape(-1, 3))
            count += len(vertices[-1])
        joined = Mesh(np.concatenate(vertices), np.concatenate(triangles))
        added.append(Placement(joined, members[:1], np.eye(4)[None]))
    return Edit(instances, added)


def savings(tracer: Tracer, work: Work, edits: Sequence[Edit]) -> Steps[list[Saving]]:
    """What each edit saves. No two may remove the same instance.

    All are tried at once, and each is judged by its own instances' cost. Those that lose are left
    out of a second trial, and the winners share what the whole scene then saves.
    """
    own, total, freed = yield from _trial(tracer, work, edits)
    winners = np.flatnonzero(own >= 0)
    if 0 < len(winners) < len(edits):
        again, total, freed[winners] = yield from _trial(
            tracer, work, [edits[i] for i in winners.tolist()]
        )
        own[winners] = np.maximum(again, 0)
    shares = own[winners] if own[winners].any() else np.ones(len(winners))
    own[winners] = total * shares / (shares.sum() or 1)
    return [Saving(*pair) for pair in zip(own.tolist(), freed.tolist(), strict=True)]


def _trial(tracer: Tracer, work: Work, edits: Sequence[Edit]) -> Steps[tuple[Array, float, Array]]:
    """The cost saved on each edit's own instances and in all, and the bytes that each frees."""
    before = work.layout
    edit_of = np.full(len(before), len(edits))
    for number, edit in enumerate(edits):
        edit_of[edit.removed] = number
    after, source = _edited(before, edits, np.flatnonzero(edit_of == len(edits)))
    traced = list(work.traced)
    # Linking leaves every tree as it was, and so every ray's tests. Only their price changes.
    if not all(_only_links(edit) for edit in edits):
        tracer.load(after, keep=before.meshes)
        for number, each in enumerate(work.traced):
            yield
            traced[number] = tracer.trace(each.batch)
    tried = Work(after, traced)

    def by_edit(values: Array, instances: Array | slice) -> Array:
        return np.bincount(edit_of[instances], values, len(edits) + 1)[:-1].astype(float)

    unused = after.users[before.mesh_index] == 0
    freed = by_edit(np.where(unused, before.instance_bytes, INSTANCE_BYTES), slice(None))
    freed -= [sum(map(_added_bytes, edit.added)) for edit in edits]
    own = by_edit(work.cost, slice(None)) - by_edit(tried.cost, source)
    return own, work.total - tried.total, freed


def _only_links(edit: Edit) -> bool:
    return bool(edit.added) and all(isinstance(each.mesh, int) for each in edit.added)


def _added_bytes(placement: Placement) -> int:
    new = mesh_bytes(placement.mesh) if isinstance(placement.mesh, Mesh) else 0
    return new + INSTANCE_BYTES * len(placement.instances)


def _edited(layout: Layout, edits: Sequence[Edit], kept: Array) -> tuple[Layout, Array]:
    """The new layout, and the old instance that each of its own stands in for."""
    meshes = list(layout.meshes)
    columns = [(kept, layout.mesh_index[kept], layout.transforms[kept])]
    for mesh, instances, transforms in (each for edit in edits for each in edit.added):
        if isinstance(mesh, Mesh):
            meshes.append(mesh)
        index = len(meshes) - 1 if isinstance(mesh, Mesh) else mesh
        columns.append((instances, np.full(len(instances), index), transforms))
    source, mesh_index, transforms = map(np.concatenate, zip(*columns, strict=True))
    order = np.argsort(source, kind="stable")  # the old order, so that ties fall as they did
    source = source[order]
    return Layout(tuple(meshes), mesh_index[order], transforms[order], layout.masks[source]), source
