"""Finding simulations that are not baked, and so reach a frame only by playing up to it."""

from collections.abc import Iterator
from typing import Any

import bpy


def unbaked_range(scene: Any) -> range:
    """The frames over which any such simulation runs; empty when there is none."""
    spans = [(c.frame_start, c.frame_end) for c in _point_caches(scene) if c and not c.is_baked]
    for modifier in _modifiers():
        # Blender does not say whether a zone is baked. Playing a baked one only costs time.
        for bake in modifier.bakes if modifier.type == "NODES" else ():
            if bake.node and bake.node.bl_idname == "GeometryNodeSimulationOutput":
                source = bake if bake.use_custom_simulation_frame_range else scene
                spans.append((source.frame_start, source.frame_end))
    starts, ends = zip(*spans, strict=True) if spans else ((0,), (-1,))
    return range(min(starts), max(ends) + 1)


def _point_caches(scene: Any) -> Iterator[Any]:
    world = scene.rigidbody_world
    if world and world.enabled and world.collection and world.collection.all_objects:
        yield world.point_cache
    for modifier in _modifiers():
        yield getattr(modifier, "point_cache", None)  # cloth and soft bodies
        system = getattr(modifier, "particle_system", None)
        if system and (system.use_hair_dynamics or _has_physics(system.settings)):
            yield system.point_cache
        if canvas := getattr(modifier, "canvas_settings", None):
            yield from (surface.point_cache for surface in canvas.canvas_surfaces)


def _has_physics(particles: Any) -> bool:
    return particles.type == "EMITTER" and particles.physics_type not in ("NO", "KEYED")


def _modifiers() -> Iterator[Any]:
    """Of every object, since any may be instanced in the scene."""
    return (modifier for obj in bpy.data.objects for modifier in obj.modifiers)
