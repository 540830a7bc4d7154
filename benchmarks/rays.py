"""Batches of rays at single meshes, and how the cost of a ray depends on its batch."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from raylens.addon import RayScene
from raylens.addon.cli.loading import load_file
from raylens.core import Mesh, Scene

from . import inputs, peers
from .race import duration, heading, race, require_agreement, row, times

SIDE = 512
GENERATED = [
    ("scan", 1000), ("scan", 63_000), ("scan", 1_000_000), ("scan", 10_000_000),
    ("cad", 100_000), ("interior", 200_000), ("foliage", 400_000),
]  # fmt: skip
REAL = ["spot.obj", "town/town_model.gltf", "zdm2_level.blend", "gn_forest.blend"]
TARGETED_FROM = 40_000  # triangles


def against_peers(scenes: Path | None) -> None:
    """Camera, incoherent and shadow rays: our time a ray, and our speed over each peer's."""
    kinds = "Camera", "Incoherent", "Shadow"
    heading("Mesh", "Triangles", *(c for kind in kinds for c in (kind, "`BVHTree`", "Embree")))
    targeted = []
    for name, mesh in _meshes(scenes):
        peers.empty_file()
        scene, embree = Scene([mesh]), peers.Embree(mesh.vertices, mesh.triangles)
        tree = peers.BlenderTree(peers.add_object(peers.mesh_data(mesh)))
        cells, ratios = [], []
        for query, rays in (
            ("cast", inputs.camera_rays(scene, SIDE)),
            ("cast", inputs.incoherent_rays(scene, SIDE * SIDE)),
            ("occluded", inputs.shadow_rays(scene, SIDE)),
        ):
            (ours, *theirs), (answer, *answers) = race(
                partial(getattr(scene, query), *rays),
                *(partial(getattr(peer, query), rays) for peer in (tree, embree)),
            )
            require_agreement(getattr(answer, "t", answer), *answers)
            ratios.append(np.divide(theirs, ours))
            cells += [duration(ours / len(answer)), *map(times, ratios[-1])]
        row(name, f"{len(mesh.triangles):,}", *cells)
        targeted += [ratios] * (len(mesh.triangles) >= TARGETED_FROM)
    means = np.exp(np.log(targeted).mean(axis=0))
    row(
        "Geometric mean",
        f"from {TARGETED_FROM:,}",
        *(c for m in means for c in ("", *map(times, m))),
    )
    row("Target", "", "", "2x", "", "", "3x", "0.20x", "", "4x", "")


def batch_sizes(_: Path | None) -> None:
    """The time for a whole batch of incoherent rays, on either side of the change of traversal."""
    scene, sizes = Scene([inputs.scan(63_000)]), (1, 10, 30, 100, 300, 1000, 10_000)
    origins, directions = inputs.incoherent_rays(scene, 30_000)
    heading("Rays in the batch", *(f"{size:,}" for size in sizes))

    def cast_each(batches: list[slice]) -> None:
        for batch in batches:
            scene.cast(origins[batch], directions[batch])

    each = []
    for size in sizes:
        batches = [slice(at, at + size) for at in range(0, max(600, 3 * size), size)]
        each.append(race(partial(cast_each, batches))[0][0] / len(batches))
    row("Time for the batch", *map(duration, each))
    row("Time a ray", *map(duration, np.divide(each, sizes)))


def query_kinds(_: Path | None) -> None:
    """Each query, and awkward rays, as a multiple of the time of a plain incoherent `cast`."""
    scene = Scene([inputs.interior(200_000)])
    origins, directions = rays = inputs.incoherent_rays(scene, 100_000)
    parallel = np.eye(3)[abs(directions).argmax(axis=1)] * np.sign(directions)
    # A tube of slivers, and five rays along its axis, each of which tests every one of them.
    u, v, faces = inputs.sheet(1, 5000)
    tube = np.stack([u + np.cos(6.28 * v) / 99, u + np.sin(6.28 * v) / 99, u + 9], axis=1)
    with_tube = Scene([*scene.meshes, Mesh(tube, faces)])
    long_origins, long_directions = origins.copy(), directions.copy()
    long_origins[::20_000], long_directions[::20_000] = (-0.1, -0.1, 8.9), (1, 1, 1)
    jobs = {
        "`cast`": partial(scene.cast, *rays),
        "`count=True`": partial(scene.cast, *rays, count=True),
        "`occluded`": partial(scene.occluded, *rays),
        "`cast_all`": partial(scene.cast_all, *rays),
        "Axis-parallel": partial(scene.cast, origins, parallel),
        "5 rays of 10,000 tests added": partial(with_tube.cast, long_origins, long_directions),
    }
    seconds = race(*jobs.values())[0]
    heading(*jobs)
    row(duration(seconds[0] / len(origins)), *(times(each / seconds[0]) for each in seconds[1:]))


def _meshes(scenes: Path | None) -> Iterator[tuple[str, Mesh]]:
    for name, triangles in GENERATED:
        yield name, inputs.GENERATORS[name](triangles)
    if scenes is None:
        return
    for name in REAL:
        load_file(scenes / name)
        with RayScene() as ray_scene:
            mesh = inputs.flatten(ray_scene.core)
        yield f"`{Path(name).name}`", mesh
