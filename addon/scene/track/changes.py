"""What Blender has re-evaluated since the last look. The handlers only take note."""

import atexit
import weakref
from functools import partial
from typing import Any

from bpy.app import handlers

from .events import is_running, leading
from .unreported import Unreported

# A change to one of these reaches the scene only through objects, which Blender lists as well.
_SEEN_THROUGH_OBJECTS = frozenset(
    {"ACTION", "ARMATURE", "CAMERA", "CURVE", "KEY", "LATTICE", "LIGHT", "MESH", "OBJECT", "WORLD"}
)


class Watcher:
    """Collects the changes to one depsgraph. Handlers are installed only while a watcher lives."""

    def __init__(self, *, any_change: bool) -> None:
        # A render also holds objects that the viewport's depsgraph never lists.
        self.any_change = any_change
        self.everything = True  # more has changed than `objects` tells
        self.scene = False  # the scene itself: a selection, a setting, or what is hidden
        self.objects: dict[int, Any] = {}  # original objects by session uid
        self.moved: set[int] = set()  # those whose transform was evaluated again
        self.reshaped: set[int] = set()  # those whose geometry was evaluated again
        self.file_loaded = False
        self._depsgraph = 0  # its address, which is only ever compared
        self._scene_copy: Any = None  # likewise; it tells apart two depsgraphs at one address
        self._frame: float | None = None
        self._listed: list[tuple[int, bool, bool]] = []  # the updates before other handlers ran
        self._unreported: Unreported | None = None
        _watchers.add(self)
        self.close = weakref.finalize(self, _forget, weakref.ref(self))

    @property
    def changed(self) -> bool:
        return self.everything or self.scene or bool(self.objects)

    def follow(self, depsgraph: Any, frame: float) -> None:
        """Before a query: distrust the notes unless the handlers can have seen everything."""
        for installed, handler in _HANDLERS:
            if handler not in installed:  # scripts often clear these lists
                # Going first in a list that Blender is working through would repeat a handler.
                installed.insert(len(installed) if is_running(installed) else 0, handler)
                _distrust()
        for installed in _UPDATE_LISTS:
            # Blender skips `_after_others` if the handler before it removes itself.
            while len(installed) > 1 and _trailing(installed) and not is_running(installed):
                installed.remove(_trailing(installed)[0])
                _distrust()
        if depsgraph.scene_eval is not self._scene_copy or frame != self._frame:
            self._depsgraph, self._scene_copy = depsgraph.as_pointer(), depsgraph.scene_eval
            self._frame, self.everything = frame, True
        if self._unreported and not self.everything:
            self.everything = self._unreported.changed

    def clear(self) -> None:
        self._unreported = Unreported() if self.any_change else None
        self.everything = self.scene = False
        self.objects = {}
        self.moved, self.reshaped = set(), set()

    def _note(self, depsgraph: Any, *, again: bool) -> None:
        """`again` follows the other handlers, whose edits Blender evaluates without a word."""
        if depsgraph.as_pointer() != self._depsgraph:
            return
        self._frame = depsgraph.scene.frame_current_final
        # The depsgraph has no copy of these, so it may still list one that a handler has freed.
        if self.any_change or (again and any(map(depsgraph.id_type_updated, ("IMAGE", "FONT")))):
            self.everything = True
            return
        updates = [
            (update.id, update.is_updated_transform, update.is_updated_geometry)
            for update in depsgraph.updates
        ]
        listed = [(hash(block), moved, reshaped) for block, moved, reshaped in updates]
        # What a handler has edited is listed at once, but not yet what depends on that.
        self.everything |= again and bool(listed) and listed != self._listed
        self._listed = [] if again else listed
        scene = depsgraph.scene_eval
        if self.everything or any(_reaches_far(block, scene) for block, _, _ in updates):
            self.everything = True
            return
        for block, moved, reshaped in updates:
            if block.id_type == "OBJECT":
                original = block.original
                self.objects[original.session_uid] = original
                if moved:
                    self.moved.add(original.session_uid)
                if reshaped:
                    self.reshaped.add(original.session_uid)
            elif block == scene:
                self.scene = True


def _reaches_far(block: Any, scene: Any) -> bool:
    if block.id_type == "NODETREE":
        return block.type != "SHADER"  # those are listed with their light, world or material
    return block.id_type not in _SEEN_THROUGH_OBJECTS and block != scene


_watchers: weakref.WeakSet[Watcher] = weakref.WeakSet()


def _on_update(installed: list[Any], _scene: Any, depsgraph: Any) -> None:
    if _note_all(depsgraph, again=False) and len(installed) > 1:
        installed.append(partial(_after_others, installed))  # not for good: scripts `pop` theirs


def _after_others(installed: list[Any], _scene: Any, depsgraph: Any) -> None:
    if _note_all(depsgraph, again=True):
        installed.remove(_trailing(installed)[-1])  # a nested update has added one of its own


def _trailing(installed: list[Any]) -> list[Any]:
    return [handler for handler in installed if getattr(handler, "func", None) is _after_others]


def _note_all(depsgraph: Any, *, again: bool) -> bool:
    if depsgraph is None or depsgraph.mode != "VIEWPORT":  # renders call from their own thread
        return False
    for watcher in list(_watchers):
        watcher._note(depsgraph, again=again)
    return True


def _distrust(*_: Any) -> None:
    for watcher in list(_watchers):
        watcher.everything = True


def _on_load(*_: Any) -> None:
    for watcher in list(_watchers):
        watcher.everything = watcher.file_loaded = True


_UPDATE_LISTS = (handlers.depsgraph_update_post, handlers.frame_change_post)
_HANDLERS = (
    *(leading(installed, partial(_on_update, installed)) for installed in _UPDATE_LISTS),
    leading(handlers.undo_post, _distrust),
    leading(handlers.redo_post, _distrust),
    leading(handlers.load_post, _on_load),
)


def _forget(reference: weakref.ref[Watcher]) -> None:
    if (watcher := reference()) is not None:
        _watchers.discard(watcher)
    if not list(_watchers):
        release_handlers()


@atexit.register  # a handler left behind would crash Blender 4.2 and hang 4.5
def release_handlers() -> None:
    """Remove every handler. A `RayScene` that is used again puts them back and reads afresh.

    One whose list Blender is working through stays, idle, until the next call.
    """
    for installed, handler in _HANDLERS:
        if handler in installed and not is_running(installed):
            ours = (handler, *_trailing(installed))
            installed[:] = [other for other in installed if other not in ours]
