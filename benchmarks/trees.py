"""Building and refitting, what the trees weigh, and how all of it grows."""

import itertools
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from raylens.core import BUILDERS, DEFAULT_BUILDER, DEFAULT_LEAF_SIZE, Mesh, Scene

from . import inputs, peers
from .race import duration, heading, race, require_agreement, row, target, target_heading, times


def build_and_refit(_: Path | None) -> None:
    peers.empty_file()
    mesh, props = inputs.scan(1_000_000), [inputs.scan(200, seed) for seed in range(5000)]
    obj = peers.add_object(peers.mesh_data(mesh))
    embree_arrays = mesh.vertices.astype(np.float32), mesh.triangles
    (ours, blender, embree, many), (scene, *theirs, _) = race(
        lambda: Scene([Mesh(mesh.vertices, mesh.triangles)]),
        lambda: peers.BlenderTree(obj),
        lambda: peers.Embree(*embree_arrays),
        lambda: Scene([Mesh(prop.vertices, prop.triangles) for prop in props], None, _spread(5000)),
    )
    rays = inputs.incoherent_rays(scene, 5000)
    require_agreement(scene.cast(*rays).t, *(peer.cast(rays) for peer in theirs))
    poses = itertools.cycle(
        [mesh.vertices + 0.05 * np.sin(k * mesh.vertices[:, ::-1]) for k in (2, 3)]
    )
    (refit,), (update,) = race(lambda: scene.update(meshes={0: Mesh(next(poses), mesh.triangles)}))
    assert update.refit == [0]

    target_heading()
    target("Build 1M triangles", ours, "`BVHTree.FromObject`", blender, 1)
    target("Build 1M triangles", ours, "Embree", embree, 2)
    target("Refit 1M triangles", refit, "a new `BVHTree`", blender, 5)
    target("Build 5,000 meshes of 200", many, "one mesh of 1M", ours, 1 / 1.5)


def settings(_: Path | None) -> None:
    """What the defaults were chosen from: build time, then tests and time for an incoherent ray."""
    meshes = {name: generate(100_000) for name, generate in inputs.GENERATORS.items()}
    choices = [(builder, DEFAULT_LEAF_SIZE) for builder in BUILDERS]
    choices += [(DEFAULT_BUILDER, size) for size in (1, 2, 4, 8)]
    heading("Builder", "Leaf size", "Build", *meshes)
    rays = {name: inputs.incoherent_rays(Scene([mesh]), 60_000) for name, mesh in meshes.items()}
    for builder, leaf_size in choices:
        builds, scenes = race(
            *(partial(Scene, [m], builder=builder, leaf_size=leaf_size) for m in meshes.values()),
            rounds=2,
        )
        cells = []
        for scene, batch in zip(scenes, rays.values(), strict=True):
            seconds = race(partial(scene.cast, *batch))[0][0]
            cells.append(f"{_tests(scene, batch):.1f}, {duration(seconds / len(batch.origins))}")
        row(builder, leaf_size, duration(np.mean(builds)), *cells)

    rest = meshes["foliage"]
    drift = np.repeat(np.random.default_rng(0).normal(size=(len(rest.vertices) // 4, 3)), 4, axis=0)
    heading("SAH decay of drifting foliage", "Tests a ray, over a fresh tree's")
    for amount in 0.01, 0.025, 0.04, 0.07:
        scene, moved = Scene([rest]), Mesh(rest.vertices + amount * drift, rest.triangles)
        decay = scene.update(meshes={0: moved}, policy="refit").decay
        row(
            f"{decay:.2f}",
            times(_tests(scene, rays["foliage"]) / _tests(Scene([moved]), rays["foliage"])),
        )


def growth(_: Path | None) -> None:
    """Time and memory at one size and at ten times that. "Kept" is what the result holds."""
    heading("Job", "Size", "Time", "Kept", "Peak beyond that")
    prop = inputs.scan(200)
    for count in 1_000_000, 10_000_000:
        mesh = inputs.scan(count)
        _weigh("Build triangles", count, lambda m=mesh: Scene([Mesh(m.vertices, m.triangles)]))
    del mesh
    for count in 100_000, 1_000_000:
        _weigh(
            "Build instances", count, partial(Scene, [prop], np.zeros(count, int), _spread(count))
        )
    scene = Scene([inputs.scan(63_000)])
    for count in 1_000_000, 10_000_000:
        _weigh("Cast rays", count, partial(scene.cast, *inputs.incoherent_rays(scene, count)))


def _weigh(job: str, count: int, make: Callable[[], Any]) -> None:
    seconds = race(make, rounds=1 if count > 1_000_000 else 2)[0][0]
    tracemalloc.start()
    result = make()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    row(
        job,
        f"{count:,}",
        duration(seconds),
        f"{kept / count:.0f} B each",
        f"{(peak - kept) / 1e6:,.0f} MB",
    )


def _tests(scene: Scene, rays: inputs.Rays) -> float:
    hits = scene.cast(*(array[:10_000] for array in rays), count=True)
    return float(np.mean(hits.box_tests + hits.triangle_tests))


def _spread(count: int) -> np.ndarray:
    transforms = np.tile(np.eye(4), (count, 1, 1))
    transforms[:, :2, 3] = np.random.default_rng(0).uniform(-2, 2, (count, 2)) * count**0.5
    return transforms
