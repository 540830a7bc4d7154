"""Fit the audit's cost score to Embree's time, and rank scenes that the fit never saw.

    python -m benchmarks.cost_score [FILE ...]

Embree traces the audit's own rays, arranged in two ways: as Cycles does on a CPU, with meshes that
have several users instanced and the rest in one tree, and with everything in one tree. FILEs are
held out as well. Needs bpy and embreex, on Linux.
"""

import ctypes
import itertools
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import embreex
import numpy as np

from raylens.addon import RayScene
from raylens.addon.audit.shots import ShotReader
from raylens.addon.cli.loading import load_file
from raylens.core import Scene
from raylens.core.arrays import Array
from raylens.core.audit import Layout, Shot, make_settings
from raylens.core.audit.study.cost import WEIGHTS, Tracer, Weights, Work
from raylens.core.audit.study.sample import follow, generator_for, through_cells, views_of
from raylens.core.steps import finish

from . import inputs
from .cost_scenes import generated
from .peers import Embree

FITTED, HELD_OUT = range(50), range(2000, 2040)
CAMERA_RAYS = 65_536
REPEATS = 5

_INSTANCE, _COLUMN_MAJOR_4X4 = 121, 0x9244  # RTC_GEOMETRY_TYPE_INSTANCE and its RTCFormat
_LIFT = 1e-5  # of the scene's size: float32 rays must start further from their surface


class Row(NamedTuple):
    name: str
    placed_triangles: int
    triangles: int
    counts: Array  # for each ray: box tests, triangle tests, and shared and single entries
    reached_bytes: int
    nanoseconds: dict[str, float]  # for each ray, by arrangement

    def score(self, weights: Weights) -> float:
        tests = self.counts @ (1, weights.triangle, weights.shared_entry, weights.single_entry)
        return tests * weights.slowdown(self.reached_bytes)


def flattened(layout: Layout, instances: Array) -> Embree:
    scene = Scene(layout.meshes, layout.mesh_index[instances], layout.transforms[instances])
    mesh = inputs.flatten(scene)
    return Embree(mesh.vertices, mesh.triangles)


def as_cycles(layout: Layout) -> tuple[Embree, list[Embree]]:
    """The top scene, and those that it instances. embreex cannot instance, but its library can."""
    library = ctypes.CDLL(
        str(next(Path(embreex.__path__[0]).parent.glob("embreex.libs/libembree*")))
    )
    library.rtcGetSceneDevice.restype = library.rtcNewGeometry.restype = ctypes.c_void_p

    def handle(peer: Embree) -> ctypes.c_void_p:  # `scene_i`, the first field in rtcore_scene.pxd
        return ctypes.c_void_p.from_address(id(peer.scene) + object.__basicsize__)

    single = layout.users[layout.mesh_index] == 1
    point = np.zeros((1, 3)), np.zeros((1, 3), int)
    top = flattened(layout, np.flatnonzero(single)) if single.any() else Embree(*point)
    device, below = ctypes.c_void_p(library.rtcGetSceneDevice(handle(top))), []
    for index in np.flatnonzero(layout.users > 1):
        below.append(Embree(layout.meshes[index].vertices, layout.meshes[index].triangles))
        for matrix in layout.transforms[layout.mesh_index == index]:
            geometry = ctypes.c_void_p(library.rtcNewGeometry(device, _INSTANCE))
            library.rtcSetGeometryInstancedScene(geometry, handle(below[-1]))
            columns = np.float32(matrix).T.tobytes()
            library.rtcSetGeometryTransform(geometry, 0, _COLUMN_MAJOR_4X4, columns)
            library.rtcCommitGeometry(geometry)
            library.rtcAttachGeometry(handle(top), geometry)
            library.rtcReleaseGeometry(geometry)
    library.rtcCommitScene(handle(top))
    return top, below


def time_embree(peer: Embree, work: Work, size: float) -> float:
    """Nanoseconds for each ray: the best of several runs, in this thread's CPU time."""
    seen, seconds = work.traced[0].hits, 0.0
    for (kind, rays, _, pixel), hits, _ in work.traced:
        lift = 0 if kind == "camera" else _LIFT * size * seen.facing_normal[pixel]
        batch = inputs.Rays.of(rays.origins + lift, rays.directions)
        runs = []
        for _ in range(REPEATS):
            started = time.thread_time()
            found = peer.scene.run(*batch, query="OCCLUDED" if kind == "shadow" else "INTERSECT")
            runs.append(time.thread_time() - started)
        assert np.count_nonzero((found >= 0) != hits.hit) <= 0.05 * len(found), "not the same scene"
        seconds += min(runs)
    return seconds / len(work.ray_cost) * 1e9


def measure(name: str, shot: Shot) -> Row:
    layout, tracer, generator = shot.layout, Tracer(), generator_for(0, 1)
    tracer.load(layout)
    views = views_of(shot, tracer.scene)
    rays = [through_cells(view, CAMERA_RAYS // len(views), generator) for view in views]
    work = finish(follow(shot, tracer, rays, generator))
    size = np.abs(tracer.scene.bounds).max()
    top, _kept_alive = as_cycles(layout)
    nanoseconds = {"as Cycles": time_embree(top, work, size)}
    nanoseconds["flat"] = nanoseconds["as Cycles"]
    if (layout.users > 1).any():
        nanoseconds["flat"] = time_embree(flattened(layout, np.arange(len(layout))), work, size)
    tests = work.of_rays("box_tests"), work.of_rays("triangle_tests")
    totals = [each.sum() for each in (*tests, work.into_shared, ~work.into_shared)]
    counts = np.array(totals) / len(work.ray_cost)
    sizes = layout.placed_triangles(), int(layout.triangles.sum())
    row = Row(name, *sizes, counts, work.reached_bytes, nanoseconds)
    times = "".join(f"{value:8.0f} ns" for value in nanoseconds.values())
    print(f"{name:32.32}{row.placed_triangles:11,}{row.score(WEIGHTS):8.1f}{times}", flush=True)
    return row


def from_files(paths: Sequence[str]) -> Iterator[tuple[str, Shot]]:
    """Under a stand-in sun and with no clipping, since embreex's rays have no range."""
    for path in map(Path, paths):
        load_file(path)
        with (
            RayScene(mode="render") as rs,
            ShotReader(rs, bpy.context.view_layer, make_settings()).takes(None) as takes,
        ):
            shot = next(takes).shot
        if len(shot.layout):
            view = shot.view and replace(shot.view, clip_start=0.0, clip_end=np.inf)
            yield path.name, replace(shot, lights=None, view=view)


def spearman(a: Any, b: Any) -> float:
    def ranks(values: Any) -> Array:  # ties share the mean of their ranks
        ordered = np.sort(values)
        return np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")

    return float(np.corrcoef(ranks(a), ranks(b))[0, 1])


def fit(rows: Sequence[Row]) -> Weights:
    """The weights under which time is nearest a straight line in the score, in relative error."""
    times = np.array([list(row.nanoseconds.values()) for row in rows]).T

    def error(weights: Weights) -> float:
        terms = np.array([(1.0, row.score(weights)) for row in rows])
        return sum(np.linalg.lstsq(terms / t[:, None], t / t, rcond=None)[1].sum() for t in times)

    grid = itertools.product(
        np.arange(0.25, 2.1, 0.25), range(2, 21, 2), range(1, 7), np.arange(0, 0.31, 0.02)
    )
    return min((Weights(*np.round(each, 2).tolist()) for each in grid), key=error)


def print_ranks(title: str, rows: Sequence[Row]) -> None:
    predictors = {
        "cost score": [row.score(WEIGHTS) for row in rows],
        "box and triangle tests": [row.counts[:2].sum() for row in rows],
        "placed triangles": [row.placed_triangles for row in rows],
        "unique triangles": [row.triangles for row in rows],
    }
    print(f"\n{f'{title} ({len(rows)} scenes)':40}{'as Cycles':>10}{'flat':>10}")
    times = np.array([list(row.nanoseconds.values()) for row in rows]).T
    for name, values in predictors.items():
        print(f"  {name:38}" + "".join(f"{spearman(values, each):10.3f}" for each in times))


def main() -> None:
    print(f"{'Scene':32}{'Triangles':>11}{'Score':>8}{'as Cycles':>11}{'flat':>11}")
    fitted, held_out = ([measure(*generated(s)) for s in seeds] for seeds in (FITTED, HELD_OUT))
    files = [measure(*each) for each in from_files(sys.argv[1:])]
    print(f"\nIn use: {WEIGHTS}\nBest fit now: {fit(fitted)}")
    print("\nSpearman's rank correlation with Embree's time")
    print_ranks("Fitted", fitted)
    print_ranks("Held out, generated", held_out)
    if files:
        print_ranks("Held out, files", files)
        print_ranks("Held out, all", held_out + files)


if __name__ == "__main__":
    main()
