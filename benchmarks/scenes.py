"""Whole Blender scenes through `RayScene`, with the reading of the scene counted."""

import itertools
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from raylens.addon import RayScene
from raylens.addon.cli.loading import load_file
from raylens.core import Mesh
from raylens.core.arrays import Array

from . import inputs, peers
from .inputs import Rays
from .race import race, require_agreement, target, target_heading


def in_blender(scenes: Path | None) -> None:
    target_heading()
    _forest(scenes)
    _scatter(1000)
    with RayScene() as ray_scene:
        _one_at_a_time("One ray, 1,000 instances", ray_scene, 300, 1)
    _first_hit()
    _move_one()


def _forest(scenes: Path | None) -> None:
    if scenes:
        load_file(scenes / "gn_forest.blend")
    else:
        _scatter(45_000)
    with RayScene() as ray_scene:
        camera = inputs.camera_rays(ray_scene.core, 512)
        for kind, rays in (
            ("camera", camera),
            ("incoherent", inputs.incoherent_rays(ray_scene.core, 512**2)),
        ):
            few = _some(rays, 40)
            (ours, theirs), (_, answer) = race(
                partial(ray_scene.cast, *rays), partial(peers.scene_ray_cast, few)
            )
            require_agreement(ray_scene.cast(*few).t, answer)
            target(
                f"Forest, {kind} batch, a ray", ours / 512**2, "`scene.ray_cast`", theirs / 40, 2000
            )
        _one_at_a_time("Forest, one ray", ray_scene, 60, 50)

        instancers = [i.parent.original for i in _depsgraph().object_instances if i.is_instance]
        mover, frames = max(set(instancers), key=instancers.count), itertools.count(1)
        for frame, step in (1, 0), (20, 1):
            mover.location.x += step
            mover.keyframe_insert("location", frame=frame)
        rays, flattener = inputs.camera_rays(ray_scene.core, 256), peers.Flattener()

        def next_frame(cast: Any) -> Array:
            bpy.context.scene.frame_set(next(frames))
            return cast()

        (ours, theirs), (_, answer) = race(
            partial(next_frame, lambda: ray_scene.cast(*rays).t),
            partial(next_frame, lambda: flattener.embree().cast(rays)),
        )
        require_agreement(ray_scene.cast(*rays).t, answer)
        target("Forest in motion, a 256x256 frame", ours, "flattening into Embree", theirs, 2)


def _one_at_a_time(job: str, ray_scene: RayScene, count: int, wanted: float) -> None:
    """Picks that hit something, which cost the most."""
    camera = inputs.camera_rays(ray_scene.core, 128)
    hit = ray_scene.cast(*camera).hit
    rays = _some(Rays(camera.origins[hit], camera.directions[hit]), count)
    listed = list(zip(rays.origins.tolist(), rays.directions.tolist(), strict=True))
    casts = ray_scene.ray_cast, partial(bpy.context.scene.ray_cast, _depsgraph())
    seconds, results = race(
        *(lambda cast=cast: list(itertools.starmap(cast, listed)) for cast in casts)
    )
    require_agreement(*(peers.distances_of(result, rays) for result in results))
    target(job, seconds[0] / count, "`scene.ray_cast`", seconds[1] / count, wanted)


def _first_hit() -> None:
    above = _scatter(100_000)[0] + (0, 0, 9)

    def first_hit() -> None:
        with RayScene() as ray_scene:
            assert ray_scene.ray_cast(above, (0.001, 0.02, -1))[0]

    depsgraph = _depsgraph()
    ours, theirs = race(
        first_hit, lambda: [i.matrix_world.copy() for i in depsgraph.object_instances]
    )[0]
    target("100,000 instances to the first hit", ours, "copying their matrices", theirs, 1 / 4)


def _move_one() -> None:
    peers.empty_file()
    for seed, place in enumerate(_places(5000)):
        obj = peers.add_object(peers.mesh_data(inputs.scan(200, seed)))
        obj.location = place
    _depsgraph()

    def pick(ray_scene: RayScene) -> RayScene:
        assert ray_scene.ray_cast((obj.location.x + 0.3, obj.location.y, 99), (0, 0, -1))[0]
        return ray_scene

    def move_and_pick() -> None:
        obj.location.z += 0.5
        pick(ray_scene)

    (first,), (ray_scene,) = race(lambda: pick(RayScene()), rounds=2)
    with ray_scene:
        target(
            "Move one of 5,000, then pick", race(move_and_pick)[0][0], "the first pick", first, 20
        )


def _scatter(count: int) -> Array:
    """A new file with a small mesh instanced on `count` vertices. Returns their places."""
    peers.empty_file()
    ground = peers.add_object(peers.mesh_data(Mesh(_places(count), [])))
    ground.instance_type = "VERTS"
    peers.add_object(peers.mesh_data(inputs.scan(200))).parent = ground
    return _places(count)


def _places(count: int) -> Array:
    return np.random.default_rng(0).uniform(-1.5, 1.5, (count, 3)) * (count**0.5, count**0.5, 1)


def _some(rays: Rays, count: int) -> Rays:
    chosen = np.random.default_rng(0).choice(len(rays.origins), count, replace=False)
    return Rays(rays.origins[chosen], rays.directions[chosen])


def _depsgraph() -> Any:
    return bpy.context.evaluated_depsgraph_get()
