"""Finding simulations that are not baked, and so reach a frame only by playing up to it."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy

from ...limits import LAST_FRAME


class Unbaked(NamedTuple):
    frames: range  # of the timeline, over which any of them runs; empty when there is none
    stretch: float  # timeline frames to one of a simulation's, by Time Stretching
    forgetful: bool  # one has its cache off, so it holds only the frame that was played last

    def last_needed(self, frame: float) -> int:
        """Between two of its frames a simulation is blended, which takes the later one too."""
        return math.ceil(math.ceil(frame / self.stretch) * self.stretch)


def find_unbaked(scene: Any) -> Unbaked:
    stretch = scene.render.frame_map_new / scene.render.frame_map_old
    spans = [(cache.frame_start, cache.frame_end) for cache in _unbaked_caches(scene)]
    # Blender does not say whether a zone is baked. Playing a baked one only costs time.
    zones = list(_zones())
    spans += [_zone_span(zone, scene) for zone in zones if zone.id_data.use_simulation_cache]
    spans = [(math.floor(start * stretch), math.ceil(end * stretch)) for start, end in spans]
    if forgetful := not all(zone.id_data.use_simulation_cache for zone in zones):
        spans.append((scene.frame_start, LAST_FRAME))  # it heeds no range
    starts, ends = zip(*spans, strict=True) if spans else ((0,), (-1,))
    return Unbaked(range(min(starts), max(ends) + 1), stretch, forgetful)


def has_inexact_cache(scene: Any) -> bool:
    """One that came from the file and has grown since. Blender drops it on any step back."""
    return any(cache.is_frame_skip for cache in _unbaked_caches(scene))


def _zones() -> Iterator[Any]:
    for modifier in _modifiers():
        for bake in modifier.bakes if modifier.type == "NODES" else ():
            if bake.node and bake.node.bl_idname == "GeometryNodeSimulationOutput":
                yield bake


def _zone_span(zone: Any, scene: Any) -> tuple[int, int]:
    if zone.use_custom_simulation_frame_range:
        return zone.frame_start, zone.frame_end
    if scene.use_custom_simulation_range:
        return scene.simulation_frame_start, scene.simulation_frame_end
    return scene.frame_start, scene.frame_end


def _unbaked_caches(scene: Any) -> Iterator[Any]:
    return (cache for cache in _point_caches(scene) if cache and not cache.is_baked)


def _point_caches(scene: Any) -> Iterator[Any]:
    while scene:
        world = scene.rigidbody_world
        if world and world.enabled and world.collection and world.collection.all_objects:
            yield world.point_cache
        scene = scene.background_set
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
