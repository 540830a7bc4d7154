"""What Blender has re-evaluated since the last look. The handlers only take note."""

import weakref
from typing import Any

from bpy.app import handlers

# A change to one of these reaches the scene only through objects, which Blender lists as well.
_SEEN_THROUGH_OBJECTS = frozenset(
    {"ACTION", "ARMATURE", "CAMERA", "CURVE", "KEY", "LATTICE", "LIGHT", "MESH", "WORLD"}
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
        self._frame: float | None = None
        _watchers.add(self)
        # Also runs at exit, where a handler left behind would crash Blender 4.2 and hang 4.5.
        self.close = weakref.finalize(self, _forget, weakref.ref(self))

    @property
    def changed(self) -> bool:
        return self.everything or self.scene or bool(self.objects)

    def follow(self, depsgraph: Any, frame: float) -> None:
        """Before a query: distrust the notes unless the handlers can have seen everything."""
        for installed, handler in _HANDLERS:
            if handler not in installed:  # scripts often clear these lists
                installed.insert(0, handler)  # first, since other handlers may cast rays
                _distrust()
        address = depsgraph.as_pointer()
        if address != self._depsgraph or frame != self._frame:
            self._depsgraph, self._frame, self.everything = address, frame, True

    def clear(self) -> None:
        self.everything = self.scene = False
        self.objects = {}
        self.moved, self.reshaped = set(), set()

    def _note(self, depsgraph: Any) -> None:
        if depsgraph.as_pointer() != self._depsgraph:
            return
        self._frame = depsgraph.scene.frame_current_final
        self.everything |= self.any_change
        if self.everything:
            return
        for update in depsgraph.updates:
            block = update.id
            if block.id_type == "OBJECT":
                original = block.original
                self.objects[original.session_uid] = original
                if update.is_updated_transform:
                    self.moved.add(original.session_uid)
                if update.is_updated_geometry:
                    self.reshaped.add(original.session_uid)
            elif block.original == depsgraph.scene:
                self.scene = True
            elif block.id_type not in _SEEN_THROUGH_OBJECTS and not _is_shader_tree(block):
                self.everything = True


def _is_shader_tree(block: Any) -> bool:
    """Shader trees are listed with their light, world or material, and that one decides."""
    return block.id_type == "NODETREE" and block.type == "SHADER"


_watchers: weakref.WeakSet[Watcher] = weakref.WeakSet()


@handlers.persistent
def _on_update(_scene: Any, depsgraph: Any) -> None:
    if depsgraph is not None and depsgraph.mode == "VIEWPORT":  # renders call from their own thread
        for watcher in list(_watchers):
            watcher._note(depsgraph)


@handlers.persistent
def _distrust(*_: Any) -> None:
    for watcher in list(_watchers):
        watcher.everything = True


@handlers.persistent
def _on_load(*_: Any) -> None:
    for watcher in list(_watchers):
        watcher.everything = watcher.file_loaded = True


_HANDLERS = (
    (handlers.depsgraph_update_post, _on_update),
    (handlers.frame_change_post, _on_update),
    (handlers.undo_post, _distrust),
    (handlers.redo_post, _distrust),
    (handlers.load_post, _on_load),
)


def _forget(reference: weakref.ref[Watcher]) -> None:
    if (watcher := reference()) is not None:
        _watchers.discard(watcher)
    if not list(_watchers):
        release_handlers()


def release_handlers() -> None:
    """Remove every handler. A `RayScene` that is used again puts them back and reads afresh."""
    for installed, handler in _HANDLERS:
        if handler in installed:
            installed.remove(handler)
