"""The other ray casters that a Blender user has, each at its best: arrays in, and an array out.

Each returns only the distances, inf on a miss, which is less than RayLens works out.
"""

from itertools import chain
from operator import itemgetter
from typing import Any

import bpy
import numpy as np
from embreex import mesh_construction, rtcore_scene
from mathutils.bvhtree import BVHTree

from raylens.core import Mesh
from raylens.core.arrays import Array

from .inputs import Rays, copies


class Embree:
    def __init__(self, vertices: Array, triangles: Array) -> None:
        self.scene = rtcore_scene.EmbreeScene()
        mesh_construction.TriangleMesh(
            self.scene, np.asarray(vertices, np.float32), np.asarray(triangles, np.int32)
        )
        self.scene.run(*np.ones((2, 1, 3), np.float32))  # it builds on first use

    def cast(self, rays: Rays) -> Array:
        distances = self.scene.run(*rays, query="DISTANCE")
        return np.where(distances < 1e36, distances, np.inf)

    def occluded(self, rays: Rays) -> Array:
        return self.scene.run(*rays, query="OCCLUDED") >= 0


class BlenderTree:
    """`mathutils.bvhtree.BVHTree`, in the tightest loop that Python has."""

    def __init__(self, obj: Any) -> None:
        self.tree = BVHTree.FromObject(obj, bpy.context.evaluated_depsgraph_get())

    def cast(self, rays: Rays) -> Array:
        results = map(self.tree.ray_cast, _tuples(rays.origins), _tuples(rays.directions))
        distances = np.array(list(map(itemgetter(3), results)), float)
        return np.where(np.isnan(distances), np.inf, distances)

    def occluded(self, rays: Rays) -> Array:
        return self.cast(rays) < np.inf


class Flattener:
    """Embree on a Blender scene: every placed triangle anew, from meshes read only once."""

    def __init__(self) -> None:
        self.meshes: dict[int, tuple[Array, Array]] = {}

    def embree(self) -> Embree:
        matrices: dict[int, list[Any]] = {}
        for instance in bpy.context.evaluated_depsgraph_get().object_instances:
            obj = instance.object
            if obj.type == "MESH":
                key = obj.data.session_uid
                if key not in self.meshes:
                    self.meshes[key] = _arrays(obj.data)
                matrices.setdefault(key, []).append(instance.matrix_world.copy())
        vertices, triangles, used = [], [], 0
        for key, placed in matrices.items():
            numbers = chain.from_iterable(chain.from_iterable(placed))
            moves = np.fromiter(numbers, np.float32, 16 * len(placed)).reshape(-1, 4, 4)
            points, corners = copies(*self.meshes[key], moves[:, :3, :3], moves[:, :3, 3])
            vertices.append(points)
            triangles.append(corners + used)
            used += len(points)
        return Embree(np.concatenate(vertices), np.concatenate(triangles))


def _arrays(data: Any) -> tuple[Array, Array]:
    points = np.empty(3 * len(data.vertices), np.float32)
    corners = np.empty(3 * len(data.loop_triangles), np.uint32)
    data.vertices.foreach_get("co", points)
    data.loop_triangles.foreach_get("vertices", corners)
    return points.reshape(-1, 3), corners.view(np.int32).reshape(-1, 3)


def scene_ray_cast(rays: Rays) -> Array:
    cast, depsgraph = bpy.context.scene.ray_cast, bpy.context.evaluated_depsgraph_get()
    results = [cast(depsgraph, *ray) for ray in zip(*map(_tuples, rays), strict=True)]
    return distances_of(results, rays)


def distances_of(results: list[Any], rays: Rays) -> Array:
    """From the six-tuples of `Scene.ray_cast`."""
    places = np.array([place[:] if hit else (np.inf,) * 3 for hit, place, *_ in results])
    return np.linalg.norm(places - rays.origins, axis=1)


def mesh_data(mesh: Mesh) -> Any:
    data = bpy.data.meshes.new("Benchmark")
    data.vertices.add(len(mesh.vertices))
    data.loops.add(mesh.triangles.size)
    data.polygons.add(len(mesh.triangles))
    data.attributes["position"].data.foreach_set("vector", mesh.vertices.astype(np.float32).ravel())
    data.loops.foreach_set("vertex_index", mesh.triangles.ravel())
    data.polygons.foreach_set("loop_start", np.arange(0, mesh.triangles.size, 3, dtype=np.int32))
    data.update(calc_edges=True)
    return data


def add_object(data: Any) -> Any:
    obj = bpy.data.objects.new("Benchmark", data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def empty_file() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)


def _tuples(vectors: Array) -> Any:
    """Quicker than `tolist`, whose many small lists keep the garbage collector busy."""
    return zip(*vectors.T.tolist(), strict=True)
