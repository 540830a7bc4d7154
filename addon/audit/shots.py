"""From a `RayScene` to the audit's `Shot` of each frame."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ...core.audit import Layout, Part, Shot
from ...core.audit.schema import Settings
from ...core.sampling import View
from ..limits import LAST_FRAME
from ..scene import RayScene, Skipped, at_frames
from ..scene.read.cameras import has_camera, image_size
from ..scene.read.skipped import NON_FINITE_TRANSFORM
from .names import names_by_uid


class Take(NamedTuple):
    """A frame to measure, with the two that its motion is judged against."""

    shot: Shot
    previous: Shot | None
    start: Shot | None
    skipped: list[Skipped]
    notes: list[str]


class ShotReader:
    def __init__(self, rs: RayScene, view_layer: Any, settings: Settings) -> None:
        self._rs, self._view_layer, self._settings = rs, view_layer, settings

    @contextmanager
    def takes(self, frames: Sequence[int] | None) -> Iterator[Iterator[Take]]:
        """These frames, or with None the scene as it stands. Leaving restores the frame.

        Each frame is compared with the one before it and with the scene's first, whatever the
        range, so that ranges can be audited apart and merged.
        """
        scene = self._rs.scene
        if frames is None:
            yield iter([self._read(scene.frame_current)])
            return
        stops = [scene.frame_start]
        for frame in frames:
            opens = frame in (scene.frame_start, -LAST_FRAME)
            for stop in [frame] if opens else [frame - 1, frame]:
                stops += [stop] if stop != stops[-1] else []
        with at_frames(stops, scene) as visited:
            yield self._along(visited, deque(frames))

    def _along(self, visited: Iterator[float], wanted: deque[int]) -> Iterator[Take]:
        start: Shot | None = None
        previous: Shot | None = None
        evaluated: dict[str, int] = {}
        for frame in map(int, visited):
            now = self._evaluated_meshes()
            again = frozenset(name for name, uid in now.items() if evaluated.get(name, uid) != uid)
            take = self._read(frame, again)
            start = start or take.shot
            if frame == wanted[0]:
                wanted.popleft()
                follows = previous and previous.frame == frame - 1 and frame != start.frame
                yield take._replace(previous=previous, start=start) if follows else take
            previous, evaluated = take.shot, self._evaluated_meshes()

    def _evaluated_meshes(self) -> dict[str, int]:
        """An evaluated mesh keeps its uid until it is evaluated again.

        The viewport's graph is asked, since a render's is made afresh for every frame.
        """
        self._view_layer.update()
        names = names_by_uid()
        return {
            names[obj.original.session_uid]: obj.data.session_uid
            for obj in self._view_layer.depsgraph.objects
            if obj.type == "MESH"
        }

    def _read(self, frame: int, reevaluated: frozenset[str] = frozenset()) -> Take:
        rs = self._rs
        snapshot, skipped, names, notes = rs.snapshot, rs.skipped, names_by_uid(), list[str]()
        # The snapshot shares all meshes that are equal. Here they are as Blender stores them.
        stored = {data: index for index, data in enumerate({p.data: 0 for p in snapshot.parts})}
        part_mesh = np.array([stored[part.data] for part in snapshot.parts], np.int64)
        part_mask = np.array([part.mask for part in snapshot.parts], np.uint64)
        size = image_size(rs.scene, *(self._settings["size"] or (None, None)))
        shot = Shot(
            frame=frame,
            layout=Layout(
                tuple(data.geometry.mesh for data in stored),
                part_mesh[snapshot.part_index],
                snapshot.transforms,
                part_mask[snapshot.part_index],
            ),
            parts=tuple(
                Part(names[part.object.uid], names[part.owner.uid], part.data.geometry.topology)
                for part in snapshot.parts
            ),
            part_index=snapshot.part_index,
            size=size,
            view=self._view(size, notes),
            lights=tuple(light.emitter for light in snapshot.lights if light.casts_shadows)
            if snapshot.lights
            else None,
            unplaceable=tuple(name for name, reason in skipped if reason == NON_FINITE_TRANSFORM),
            reevaluated=reevaluated,
        )
        return Take(shot, None, None, skipped, notes)

    def _view(self, size: tuple[int, int], notes: list[str]) -> View | None:
        rs, named = self._rs, self._settings["camera"]
        if named is None and not has_camera(rs.scene):
            return None
        try:
            return rs.view(named, *size)
        except ValueError as error:
            if named is not None:
                raise
            notes.append(f"The scene's camera was not used: {error}.")
            return None
