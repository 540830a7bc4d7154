"""Checks of each mesh by itself."""

import math
from collections.abc import Iterator

import numpy as np

from ...arrays import Array
from ...text import counted
from .. import rules
from ..schema import NON_FINITE
from ..study import what_if
from ..study.shapes import Shape
from ..study.shot import mesh_bytes
from .evidence import Evidence, Suspect

_COSTLIEST_MESHES = 500  # whose shapes are studied
_FEWEST_ENTRIES = 16  # for a mean over them to be trusted
_MOST_NEW_INSTANCES = 1_000_000
_FEWEST_DETAILED_TRIANGLES = 5000
_SLIVER_TESTS = 6  # triangle tests for each ray that enters; a sound mesh needs 1 to 3
_TESTS_A_LEVEL = 4  # a ray tests two boxes at each level, and takes about as many wrong turns


def sparse_bounds(evidence: Evidence) -> Iterator[Suspect]:
    for shape, instances in _costliest(evidence):
        _, count, emptiness = shape.clusters
        affordable = count * len(instances) <= _MOST_NEW_INSTANCES
        if emptiness >= rules.SPARSE_BOUNDS.threshold and affordable:
            detail = f"{count} clusters, in a box that is {min(emptiness, 0.99):.0%} empty"
            edit = what_if.split(evidence.layout, instances, shape)
            yield Suspect(evidence.objects(instances), instances, emptiness, detail, edit)


def rotated_bounds(evidence: Evidence) -> Iterator[Suspect]:
    threshold = rules.ROTATED_BOUNDS.threshold
    for shape, instances in _costliest(evidence):
        looseness = shape.axes.looseness
        # Far-apart pieces always line up somehow, but splitting them is the cure.
        if looseness >= threshold and shape.clusters.emptiness < rules.SPARSE_BOUNDS.threshold:
            detail = f"its box has {looseness:.1f} times the area that it needs"
            edit = what_if.realign(evidence.layout, instances, shape)
            yield Suspect(evidence.objects(instances), instances, looseness, detail, edit)


def slivers(evidence: Evidence) -> Iterator[Suspect]:
    work = evidence.work
    tests = work.per_instance(work.visits.triangle_tests)
    for shape, instances in _costliest(evidence):
        a_ray = tests[instances].sum() / work.entries[instances].sum()
        if a_ray >= _SLIVER_TESTS and _has_slivers(shape):
            rows, share = shape.slivers
            detail = (
                f"{counted(len(rows), 'sliver')}; a ray that enters tests {a_ray:.0f} triangles"
            )
            turned = shape.axes.looseness >= rules.ROTATED_BOUNDS.threshold
            if turned and not _has_slivers(Shape(shape.realigned)):
                detail += "; realigning its axes is enough"
            cost = work.cost[instances].sum() * share
            yield Suspect(evidence.objects(instances), instances, share, detail, cost=cost)


def over_detailed(evidence: Evidence) -> Iterator[Suspect]:
    """Every dense mesh, since one frame that shows it close up clears it for all."""
    if evidence.shot.view is None:  # a stand-in says nothing of the size that it will have
        return
    for shape, instances in evidence.meshes():
        triangles = len(shape.mesh.triangles)
        if triangles >= _FEWEST_DETAILED_TRIANGLES:
            covered = evidence.pixels[np.unique(evidence.originals[instances])].sum()
            pixels = covered + evidence.pixels_a_ray  # the sample may just have missed it
            seen = f"about {pixels:,.0f}" if covered else f"under {math.ceil(pixels):,}"
            yield Suspect(
                evidence.objects(instances),
                instances,
                triangles / pixels,
                f"{triangles:,} triangles cover {seen} pixels",
                triangles=triangles,
                bytes=mesh_bytes(shape.mesh) * max(1 - pixels / triangles, 0),
            )


def degenerate(evidence: Evidence) -> Iterator[Suspect]:
    for shape, instances in evidence.meshes():
        if count := len(shape.degenerate):
            broken = shape.mesh.left_out
            kinds = ((broken, NON_FINITE), (count - broken, "zero-area"))
            detail = ", ".join(counted(some, f"{kind} triangle") for some, kind in kinds if some)
            names = evidence.objects(instances)
            yield Suspect(names, instances, count, detail, cost=0, triangles=count)
    for owner in np.unique(evidence.shot.owner_index[evidence.collapsed & evidence.heeded]):
        instances = evidence.of_owner[owner]
        instances = instances[evidence.collapsed[instances]]
        count = evidence.layout.placed_triangles(instances)
        detail = f"{counted(len(instances), 'placement')} scaled to a line or a point"
        yield Suspect(evidence.owners(instances), instances, count, detail)
    for name in filter(evidence.heeds, evidence.shot.unplaceable):
        yield Suspect([name], np.zeros(0, np.int64), 1, f"a {NON_FINITE} transform")


def tree_health(evidence: Evidence) -> Iterator[Suspect]:
    work = evidence.work
    tests = work.per_instance(work.visits.box_tests + work.visits.triangle_tests)
    for shape, instances in _costliest(evidence):
        tree = evidence.trees[shape.mesh]
        levels = math.log2(max(tree.primitives, 1)) + 1
        a_ray = tests[instances].sum() / work.entries[instances].sum()
        value, detail = max(
            (tree.max_depth / levels, f"{tree.max_depth} levels deep"),
            (a_ray / (_TESTS_A_LEVEL * levels), f"a ray that enters takes {a_ray:,.0f} tests"),
        )
        if value >= rules.TREE_HEALTH.threshold and not _has_slivers(shape):
            detail += f", for {tree.primitives:,} triangles"
            cost = work.cost[instances].sum() * (1 - 1 / value)
            yield Suspect(evidence.objects(instances), instances, value, detail, cost=cost)


def _has_slivers(shape: Shape) -> bool:
    return shape.slivers[1] >= rules.SLIVERS.threshold


def _costliest(evidence: Evidence) -> list[tuple[Shape, Array]]:
    work, layout = evidence.work, evidence.layout
    cost, entries = (
        np.bincount(layout.mesh_index, values * evidence.heeded, len(layout.meshes))
        for values in (work.cost, work.entries)
    )
    order = np.argsort(-cost, kind="stable")
    chosen = order[entries[order] >= _FEWEST_ENTRIES][:_COSTLIEST_MESHES]
    return [(evidence.shapes[layout.meshes[index]], evidence.of_mesh[index]) for index in chosen]
