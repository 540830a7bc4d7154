"""The core scene, brought level with each new reading by the least work."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core import Scene, Update
from ...core.arrays import Array
from ...core.bvh.plan import Policy
from ...core.sampling.rays import SHADOW
from .masks import LINKING_BITS, SOLID_SHIFT
from .read.depsgraph import Reading
from .read.lights import Linking
from .read.materials import Opacity
from .read.meshes import Geometry
from .read.parts import Part

_TRIANGLES_A_STEP = 200_000


class Trees:
    def __init__(self, builder: str, leaf_size: int) -> None:
        self.core = Scene([], builder=builder, leaf_size=leaf_size)
        self.reading: Reading | None = None
        self._geometries: list[Geometry] = []  # in the order of `core.meshes`
        self._linking_bits: dict[Linking, int] = {}  # oldest first

    def build_ahead(self, reading: Reading) -> Iterator[float]:
        """Build a first reading's mesh trees a few at a time, yielding the share that is done."""
        geometries = list(dict.fromkeys(part.data.geometry for part in reading.parts))
        ends = np.cumsum([len(geometry.mesh.triangles) for geometry in geometries])
        built = 0
        for count, end in enumerate(ends.tolist(), 1):
            # Each step also copies the trees so far, so steps grow to keep that work linear.
            if end - built >= max(_TRIANGLES_A_STEP, built // 4):
                self._geometries, built = geometries[:count], end
                meshes = [geometry.mesh for geometry in self._geometries]
                self.core.update(meshes=meshes, mesh_index=[], transforms=np.empty((0, 4, 4)))
                yield built / ends[-1]

    def apply(self, reading: Reading, policy: Policy) -> Update:
        previous, core = self.reading, self.core
        if previous is None or reading.parts is not previous.parts:
            update = self._rearrange(reading, policy)
        elif reading.transforms is not previous.transforms:
            update = core.update(transforms=reading.transforms, policy=policy)
        else:
            update = Update()
        if previous is None:
            everything = range(len(core.meshes))
            reasons = dict.fromkeys([*everything, "top_level"], "first read")
            update = Update(rebuilt=list(everything), top_level="rebuilt", reasons=reasons)
        self.reading = replace(reading, transforms=core.transforms)
        return update

    def shadow_mask(self, blockers: Linking | None) -> int:
        """The mask of shadow rays to a light with these linked blockers."""
        if blockers is None:
            return SHADOW
        bits = self._linking_bits
        if blockers not in bits and self.reading is not None:
            full = len(bits) == len(LINKING_BITS)
            bits[blockers] = bits.pop(next(iter(bits))) if full else LINKING_BITS[len(bits)]
            self.core.update(masks=self._masks(self.reading))
        return bits[blockers]

    def _masks(self, reading: Reading) -> Array:
        masks = np.array([part.mask for part in reading.parts], np.uint64)
        casts = (masks & np.uint64(SHADOW)) != 0
        for blockers, bit in self._linking_bits.items():
            masks[casts & blockers.admits(reading.parts)] |= np.uint64(bit)
        solid = np.array([Opacity.OPAQUE in part.opacities for part in reading.parts], np.uint64)
        return (masks | (masks * solid) << np.uint64(SOLID_SHIFT))[reading.part_index]

    def _rearrange(self, reading: Reading, policy: Policy) -> Update:
        wanted = dict.fromkeys(part.data.geometry for part in reading.parts)
        successors = self._successors(reading.parts, wanted)
        held = [successors.get(index, old) for index, old in enumerate(self._geometries)]
        geometries = list(dict.fromkeys([each for each in held if each in wanted]) | wanted)
        index_of = {geometry: index for index, geometry in enumerate(geometries)}
        part_mesh = np.array([index_of[part.data.geometry] for part in reading.parts], np.int32)

        placements: dict[str, Any] = {
            "mesh_index": part_mesh[reading.part_index],
            "transforms": reading.transforms,
            "masks": self._masks(reading),
        }
        replacements: dict[str, Any] = {
            "meshes": {index: geometry.mesh for index, geometry in successors.items()},
            "retriangulated": [
                index
                for index, geometry in successors.items()
                if geometry.topology == self._geometries[index].topology
            ],
        }
        self._geometries = geometries
        if geometries == held:
            return self.core.update(**replacements, **placements, policy=policy)

        # Meshes came or went as well, which renumbers those that were replaced in place.
        first = self.core.update(**replacements, policy=policy) if successors else Update()
        meshes = [geometry.mesh for geometry in geometries]
        second = self.core.update(meshes=meshes, **placements, policy=policy)
        moved: dict[Any, int] = {
            index: index_of[geometry] for index, geometry in successors.items()
        }
        reasons = {moved.get(key, key): reason for key, reason in first.reasons.items()}
        return Update(
            refit=sorted(moved[index] for index in first.refit),
            rebuilt=sorted(second.rebuilt + [moved[index] for index in first.rebuilt]),
            top_level=first.top_level if second.top_level == "kept" else second.top_level,
            reasons=reasons | second.reasons,
            decay=second.decay,
        )

    def _successors(
        self, parts: Sequence[Part], wanted: dict[Geometry, None]
    ) -> dict[int, Geometry]:
        """By mesh index, the new geometry of objects whose old geometry nothing needs any more."""
        free = {old: index for index, old in enumerate(self._geometries) if old not in wanted}
        if not free or self.reading is None:
            return {}
        new = wanted.keys() - self._geometries
        before = _by_identity(self.reading.parts)
        successors = {}
        for identity, geometry in _by_identity(parts).items():
            if geometry in new and (old := before.get(identity)) in free:
                successors[free.pop(old)] = geometry
                new.remove(geometry)
        return successors


def _by_identity(parts: Sequence[Part]) -> dict[tuple[int, int, int], Geometry]:
    """One object can give several meshes, which only their order tells apart."""
    seen: Counter[tuple[int, int]] = Counter()
    geometries = {}
    for part in parts:
        objects = (part.object.uid, part.owner.uid)
        seen[objects] += 1
        geometries[(*objects, seen[objects])] = part.data.geometry
    return geometries
