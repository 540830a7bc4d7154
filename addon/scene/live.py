"""A core scene that follows Blender: every change is read before the next answer."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from typing import Any

import bpy
import numpy as np

from ...core import DEFAULT_BUILDER, DEFAULT_LEAF_SIZE, Scene, Update
from ...core.bvh.plan import Policy
from .read import skipped
from .read.cameras import Camera, read_cameras
from .read.choice import Choice
from .read.deletions import Deletions
from .read.depsgraph import Reader, Reading
from .read.meshes import MeshReader
from .read.parts import Skipped
from .read.render_graph import read_render_graph
from .results import FrameRecord
from .snapshot import Snapshot
from .track.changes import Watcher
from .track.events import races_the_interface
from .track.target import Target
from .trees import Trees

HISTORY_LENGTH = 1000
_READING_SHARE = 0.25  # of a first read's time, roughly; the rest builds trees


class LiveScene:
    """The state behind `RayScene`, which adds the queries."""

    def __init__(
        self,
        scene: Any = None,
        view_layer: Any = None,
        *,
        mode: str = "viewport",
        include: Any = None,
        exclude: Any = None,
        shading: bool = False,
        builder: str = DEFAULT_BUILDER,
        leaf_size: int = DEFAULT_LEAF_SIZE,
        policy: Policy = "auto",
        lazy: bool = False,
    ) -> None:
        """Read a scene and a view layer; None follows whichever is active.

        mode: "viewport" for what the viewport shows, "render" for what a render would.
        include, exclude: objects, collections or their names. An instance counts as both its
            object and its instancer.
        shading: also read UVs and smooth normals.
        policy: "auto", "refit" or "rebuild", for meshes that deform. It may be set at any time.
        lazy: leave the first read to `read_in_steps` or to the first query.
        """
        if mode not in ("viewport", "render"):
            raise ValueError(f'mode must be "viewport" or "render", not {mode!r}')
        self.policy = policy
        self.history: deque[FrameRecord] = deque(maxlen=HISTORY_LENGTH)
        # Rises only when a query could answer differently. Reading it does not sync.
        self.revision = 0
        self._mode = mode
        self._target = Target(scene, view_layer)
        self._choice = Choice(include, exclude, in_viewport=mode == "viewport")
        self._meshes = MeshReader(shading=shading)
        self._deletions = Deletions()
        self._trees = Trees(builder, leaf_size)
        self._snapshot: Snapshot | None = None
        self._ahead: Reading | None = None  # read by `read_in_steps`, and not yet applied
        self._render_cameras: dict[int, Camera] = {}  # by session uid, in render mode
        self._watcher = Watcher(any_change=mode == "render")
        if not lazy:
            self.sync()

    @property
    def mode(self) -> str:
        return self._mode

    @property
    def scene(self) -> Any:
        """The Blender scene."""
        return self._evaluate()[0]

    @property
    def stale(self) -> bool:
        """Blender has reported changes since the last sync. Reading this does no work."""
        return self._watcher.changed or self._snapshot is None

    @property
    def core(self) -> Scene:
        """The `core.Scene`, as it is now."""
        self._refresh()
        return self._trees.core

    @property
    def snapshot(self) -> Snapshot:
        """Tables of every instance's object, instancer and mesh, as they are now."""
        self._refresh()
        assert self._snapshot is not None
        return self._snapshot

    @property
    def skipped(self) -> list[Skipped]:
        """What was left out, each with its `name` and `reason`."""
        snapshot, trees = self.snapshot, self._trees
        assert trees.reading is not None
        found = list(trees.reading.skipped)
        for part in snapshot.parts:
            if count := part.data.geometry.mesh.left_out:
                found.append(Skipped(part.object.name, skipped.non_finite_triangles(count)))
        collapsed = snapshot.object_names(np.flatnonzero(trees.core.collapsed))
        found += [Skipped(name, skipped.COLLAPSED) for name in collapsed]
        return list(dict.fromkeys(found))

    def sync(self) -> Update:
        """Catch up with the scene now, and say what that took. Every query does this itself."""
        return self._refresh() or Update()

    def read_in_steps(self) -> Iterator[float]:
        """Sync in steps that yield the share done. To cancel, stop iterating.

        The scene may change between steps. Only a first read has more than one.
        """
        yield 0.0
        seconds, started = 0.0, time.perf_counter()
        if self._snapshot is None:
            self._ahead = reading = self._read(*self._evaluate())
            for share in chain([0.0], self._trees.build_ahead(reading)):
                seconds += time.perf_counter() - started
                yield _READING_SHARE + share * (1 - _READING_SHARE)
                started = time.perf_counter()
                if self._ahead is not reading:  # a query between steps has done the rest
                    break
        self._refresh()
        self.history[-1].seconds += seconds
        yield 1.0

    def follow_view(self, space: Any) -> None:
        """Leave out what a 3D view's local view or local collections hide. None undoes that."""
        hidden: frozenset[int] = frozenset()
        if space is not None and (space.local_view or space.use_local_collections):
            layer = self._evaluate()[1]
            hidden = frozenset(
                obj.session_uid
                for obj in layer.objects
                if not obj.visible_get(view_layer=layer, viewport=space)
            )
        if hidden != self._choice.out_of_view:
            self._choice.out_of_view, self._watcher.everything = hidden, True

    def close(self) -> None:
        """Free the trees and stop watching. Results that were returned stay valid."""
        self._watcher.close()
        self._forget()

    def _forget(self) -> None:
        core = self._trees.core
        self._trees = Trees(core.builder, core.leaf_size)
        self._meshes.keep_only(set())
        self._snapshot = self._ahead = None
        self._watcher.everything = True

    def _evaluate(self) -> tuple[Any, Any]:
        """Have Blender evaluate what is pending, which tells the watcher."""
        if not self._watcher.close.alive:
            raise ValueError("this RayScene is closed")
        if races_the_interface():
            raise RuntimeError(
                "to cast rays from a render's handlers, turn on Render > Lock Interface"
            )
        if self._watcher.file_loaded:
            self._watcher.file_loaded = False
            self._target.enter_new_file()
        scene, view_layer = self._target.evaluate(thorough=self._mode == "render")
        self._watcher.follow(view_layer.depsgraph, scene.frame_current_final)
        return scene, view_layer

    def _refresh(self) -> Update | None:
        scene, view_layer = self._evaluate()
        frame, before = scene.frame_float, self._snapshot
        if before is not None and not self._watcher.changed and frame == before.frame:
            return None
        started = time.perf_counter()
        previous = self._trees.reading
        try:
            reading, self._ahead = self._ahead, None
            if reading is None or self._watcher.changed:
                reading = self._read(scene, view_layer)
            update = self._trees.apply(reading, self.policy)
        except BaseException:  # Ctrl-C included: half an update must not answer the next query
            self._forget()
            raise
        if previous is None or reading.parts is not previous.parts:
            self._meshes.keep_only({part.data for part in reading.parts})
        self._snapshot = Snapshot.of(self._trees.core, reading, self._mode, frame)
        self._note(update, before, self._snapshot, started)
        return update

    def _note(self, update: Update, before: Snapshot | None, now: Snapshot, started: float) -> None:
        """Count a real change, and record it or a new frame."""
        worked = len(update.refit) + len(update.rebuilt)
        if worked or update.top_level != "kept" or not now.same_parts(before):
            self.revision += 1
        elif before is not None and now.frame == before.frame:
            return
        record = FrameRecord(
            frame=now.frame,
            update=update,
            kept=len(now.meshes) - worked,
            needless=now.evaluated_in_vain(before),
            seconds=time.perf_counter() - started,
        )
        self.history.append(record)

    def _read(self, scene: Any, view_layer: Any) -> Reading:
        watcher, previous = self._watcher, self._trees.reading
        wanted = self._choice.filter(scene, view_layer)
        reading = None
        if self._mode == "render":
            reading, self._render_cameras = read_render_graph(
                scene,
                view_layer,
                lambda graph: (Reader(graph, self._meshes, wanted).walk(), read_cameras(graph)),
            )
        else:
            # `visible_get` would apply the local view of whichever 3D view has the context.
            context = bpy.context
            with context.temp_override(area=None, region=None) if context.area else nullcontext():
                reader = Reader(view_layer.depsgraph, self._meshes, wanted)
                if previous is not None and not watcher.everything:
                    reading = reader.patch(previous, watcher)
                if reading is None:
                    self._deletions.settle(view_layer)
                    reading = reader.walk()
        watcher.clear()
        return reading
