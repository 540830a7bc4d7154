"""A depsgraph copied into tables: all of it in one walk, or only the objects that changed."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import bpy
import numpy as np

from ....core.arrays import Array
from ....core.mesh import MAX_COORDINATE, MAX_INSTANCES
from ..track.changes import Watcher
from ..track.handles import Handle
from . import skipped
from .choice import Filter
from .lights import Light, read_light
from .materials import Material, read_material
from .meshes import MeshData, MeshReader
from .parts import Part, Skipped, ray_mask, traits

_NO_PART = -1
_AFFINE_ROW = (0.0, 0.0, 0.0, 1.0)  # Blender ignores the last row, and leaves rounding errors in it
_SHAPELESS = frozenset({"ARMATURE", "CAMERA", "EMPTY", "LATTICE", "LIGHT_PROBE", "SPEAKER"})
_GENERATORS = frozenset({"NODES", "PARTICLE_SYSTEM"})  # modifiers that can make more than a mesh


@dataclass(frozen=True, kw_only=True, eq=False)
class Reading:
    parts: tuple[Part, ...]
    part_index: Array  # (instances,)
    transforms: Array  # (instances, 4, 4)
    lights: tuple[Light, ...]
    skipped: tuple[Skipped, ...]
    plain_rows: dict[int, int]  # by session uid: the instance of an object that places itself
    entangled: dict[int, Any]  # the `traits` of objects that are part of instancing, or left out
    outline: list[Any]  # see `Reader._outline`


class Reader:
    """One look at a depsgraph. It copies what it needs and keeps no evaluated data."""

    def __init__(self, depsgraph: Any, meshes: MeshReader, wanted: Filter) -> None:
        self._depsgraph = depsgraph
        self._layer = depsgraph.view_layer
        self._meshes = meshes
        self._wanted = wanted
        self._materials: dict[Any, Material] = {}
        self._parts: list[Part] = []
        self._lights: list[Light] = []
        self._skipped: list[Skipped] = []
        self._entangled: dict[int, Any] = {}  # original objects by session uid
        self._faceless: dict[int, Any] = {}  # original objects by session uid
        self._accounted: set[int] = set()  # objects that gave triangles, or a reason for none

    def walk(self) -> Reading:
        """Read every instance. What instances share is read once, at the first of them.

        `instance.object` is often a temporary whose Python wrapper Blender never frees, so its
        members are reached by `path_resolve`, which makes no wrapper on the way.
        """
        known: dict[tuple[Any, Any, Any], int] = {}
        indices: list[int] = []
        matrices = bytearray()
        matrix = np.empty(16, np.float32).data
        resolve = bpy.types.bpy_struct.path_resolve
        instances = iter(self._depsgraph.object_instances)
        for instance in islice(instances, MAX_INSTANCES):
            source, data = instance.instance_object, resolve(instance, "object.data")
            key = (data, source or instance.object, instance.parent)
            index = known.get(key)
            if index is None:
                index = self._meet(instance, *key)
                if not isinstance(data, bpy.types.Light):  # which is read at every placement
                    known[key] = index
            if index != _NO_PART:
                indices.append(index)
                # As a raw array it is copied at twice the speed of a `Matrix`. The bulk
                # `object_instances.foreach_get` leaks the whole list before Blender 5.0.
                resolve(instance, "matrix_world", False).foreach_get(matrix)
                matrices += matrix
        if next(instances, None) is not None:
            raise ValueError(f"the scene is past the limit of {MAX_INSTANCES:,} instances")
        transforms = np.frombuffer(matrices, np.float32).reshape(-1, 4, 4).transpose(0, 2, 1)
        return self._finish(np.array(indices, np.int32), transforms)

    def patch(self, previous: Reading, changes: Watcher) -> Reading | None:
        """Read only the changed objects, or give None if their changes may reach further."""
        if changes.scene and self._outline() != previous.outline:
            return None
        parts, lights = {}, previous.lights
        rows, matrices = [], []
        for uid, original in changes.objects.items():
            obj = original.evaluated_get(self._depsgraph)
            # Any edit to a scene's settings lists all of its objects, with neither flag.
            touched = uid in changes.moved or uid in changes.reshaped or obj.type == "LIGHT"
            if not touched and previous.entangled.get(uid) == traits(obj):
                continue
            generates = uid in changes.reshaped and _has_generator(obj)
            if uid in previous.entangled or generates or _may_instance(obj):
                return None
            if obj.type in _SHAPELESS:
                continue
            if obj.hide_viewport or not self._wanted(original, original):
                # Unless it has just gone, or a keyframe may just have shown instances of it.
                if touched or uid in previous.plain_rows or original.animation_data:
                    return None
                continue
            if any(light.is_of(uid) for light in lights):
                fresh = read_light(obj, obj.matrix_world)
                lights = tuple(fresh if light.is_of(uid) else light for light in lights)
                continue
            row = previous.plain_rows.get(uid)
            if row is None or (mesh := self._meshes.read(obj.data, obj)) is None:
                return None
            part = self._part(obj, None, mesh, obj.material_slots)
            if part != previous.parts[index := previous.part_index[row]]:
                parts[index] = part
            rows.append(row)
            matrices.append([*(vector[:] for vector in obj.matrix_world[:3]), _AFFINE_ROW])

        reading = replace(previous, lights=lights)
        if parts:
            merged = tuple(parts.get(index, part) for index, part in enumerate(previous.parts))
            reading = replace(reading, parts=merged)
        if rows and not np.array_equal(previous.transforms[rows], matrices):
            if not _in_range(np.array(matrices)).all():
                return None
            reading = replace(reading, transforms=previous.transforms.copy())
            reading.transforms[rows] = matrices
        return reading

    def _meet(self, instance: Any, data: Any, obj: Any, parent: Any) -> int:
        """Look at the first instance of its kind, and return its part's index if it has one.

        `data` is the object's own, or whatever else Geometry Nodes have made in its name.
        """
        original = obj.original
        owner = parent.original if parent else original
        uids = (original.session_uid, owner.session_uid)
        if parent:
            self._entangled.update(zip(uids, (original, owner), strict=True))
        if not self._wanted(original, owner):
            if obj.type not in _SHAPELESS:
                self._entangled[uids[0]] = original
            return _NO_PART
        if obj.particle_systems and skipped.has_particle_hair(obj):
            self._skip(original, skipped.PARTICLE_HAIR)
        if not instance.show_self:
            return _NO_PART

        kind = instance.path_resolve("object.type")
        mesh = kind == "MESH" and self._meshes.read(data, data.is_editmode and instance.object)
        if mesh:
            slots = instance.path_resolve("object.material_slots")
            self._parts.append(self._part(obj, parent, mesh, slots))
            self._accounted.update(uids)
            return len(self._parts) - 1
        if kind == "LIGHT":
            light = read_light(obj, instance.matrix_world)
            self._lights.append(replace(light, instancer=Handle(owner)) if parent else light)
        elif skipped.lacks_linked_data(original):
            self._skip(original, skipped.MISSING_DATA)
        elif kind in skipped.UNSUPPORTED and not skipped.is_empty(kind, data):
            self._skip(original, skipped.UNSUPPORTED[kind])
        elif kind not in _SHAPELESS:
            # It may yet give triangles: a curve comes as itself, then as an instance of a mesh.
            self._faceless[uids[0]] = self._entangled[uids[0]] = original
        return _NO_PART

    def _part(self, obj: Any, parent: Any, mesh: MeshData, slots: Any) -> Part:
        materials = tuple(map(self._material, [slot.material for slot in slots] or [None]))
        instanced = parent and (parent != obj or _has_generator(obj))  # else a curve's own mesh
        instancer = Handle(parent.original) if instanced else None
        last = len(materials) - 1
        opacities = frozenset([materials[min(slot, last)].opacity for slot in mesh.used_slots])
        mask = ray_mask(obj, parent, opacities, self._layer)
        return Part(Handle(obj.original), instancer, mesh, materials, opacities, mask)

    def _material(self, material: Any) -> Material:
        if material not in self._materials:
            self._materials[material] = read_material(material, self._layer.material_override)
        return self._materials[material]

    def _skip(self, original: Any, reason: str) -> None:
        self._skipped.append(Skipped(original.name, reason))
        self._accounted.add(original.session_uid)
        self._entangled[original.session_uid] = original

    def _finish(self, part_index: Array, transforms: Array) -> Reading:
        parts = self._parts
        transforms[:, 3] = _AFFINE_ROW
        if not _in_range(transforms).all():
            finite = _in_range(transforms).all(axis=(1, 2))
            for index in np.unique(part_index[~finite]):
                self._skip(parts[index].object.get(), skipped.NON_FINITE_TRANSFORM)
            kept, part_index = np.unique(part_index[finite], return_inverse=True)
            parts, transforms = [parts[index] for index in kept], transforms[finite]
        self._skipped += skipped.without_faces(self._faceless, self._accounted)
        self._skipped += skipped.missing_libraries()

        last_row = np.zeros(len(parts), np.int64)
        last_row[part_index] = np.arange(len(part_index))
        placed = zip(parts, last_row.tolist(), strict=True)
        return Reading(
            parts=tuple(parts),
            part_index=part_index,
            transforms=transforms,
            lights=tuple(self._lights),
            skipped=tuple(dict.fromkeys(self._skipped)),
            plain_rows={part.object.uid: row for part, row in placed if not part.instancer},
            entangled={
                uid: traits(obj.evaluated_get(self._depsgraph))
                for uid, obj in self._entangled.items()
            },
            outline=self._outline(),
        )

    def _outline(self) -> list[Any]:
        """What the depsgraph holds, in order, which objects show, and what the layer overrides.

        Blender reports a change to these only as a change to the scene, as it does every click.
        """
        layer = self._layer
        shown = [obj.visible_get(view_layer=layer) for obj in layer.objects]
        overrides = hash(layer.material_override), _camera_flags(layer.layer_collection)
        return [list(map(hash, self._depsgraph.ids)), shown, overrides]


def _camera_flags(collection: Any) -> list[Any]:
    return [collection.indirect_only, collection.holdout, *map(_camera_flags, collection.children)]


def _in_range(values: Array) -> Array:
    return np.abs(values) <= MAX_COORDINATE


def _may_instance(obj: Any) -> bool:
    """It makes instances, or has an ancestor that may copy it to each vertex or face."""
    if obj.is_instancer or obj.particle_systems:
        return True
    while obj := obj.parent:
        if obj.instance_type in ("VERTS", "FACES"):
            return True
    return False


def _has_generator(obj: Any) -> bool:
    return any(modifier.type in _GENERATORS for modifier in obj.modifiers)
