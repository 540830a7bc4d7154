"""The one inspection in progress, from Build to Clear.

Outside a session the add-on has no handler, timer or drawing. Within one, a single timer on the
main thread brings results up to date, so neither drawing nor a render's thread ever does that.
"""

from collections.abc import Callable
from typing import Any

import bpy

from ...core.steps import Progress
from ...core.text import sentence
from ..scene import RayScene
from . import regions, stepped
from .layers import Layer
from .state.heat import HeatState
from .state.rays import RayState
from .state.trees import TreeState
from .viewport import Overlay

CATEGORY = "RayLens"

_IDLE = 1 / 60  # seconds between looks at a scene in which nothing is happening

active: "Session | None" = None
failure = ""  # why the last session ended by itself
on_clear: list[Callable[[], None]] = []


class Session:
    def __init__(self, rs: RayScene, view_layer: Any) -> None:
        self.rs, self.snapshot, self.skipped = rs, rs.snapshot, rs.skipped
        self.built_with = rs.core.builder, rs.core.leaf_size
        self.rays, self.trees, self.heat = RayState(), TreeState(), HeatState()
        self.address = 0  # of the viewport that was last used
        self.touched = True
        self.stop_tool: Callable[[], None] | None = None  # set while the pick tool runs
        self._layer = Layer(view_layer)
        self._local = False

    @property
    def scene(self) -> Any:
        """Unlike `rs.scene` this evaluates nothing, so it is safe while drawing."""
        return self._layer.get().id_data

    def shows(self, view_layer: Any) -> bool:
        return self._layer.matches(view_layer)

    def viewport(self, area: Any = None) -> regions.Viewport | None:
        return regions.choose_viewport(self.shows, self.address, area)

    @property
    def behind(self) -> bool:
        """The scene has changed since the results were made. Asking does no work."""
        return self.rs.stale or self.scene.frame_float != self.snapshot.frame

    def sync(self) -> None:
        view = self.viewport()
        self._local = _is_local(view)
        self.rs.policy = self.scene.raylens.policy
        self.rs.follow_view(view and view.space)
        if (snapshot := self.rs.snapshot) is not self.snapshot:
            self.snapshot, self.skipped, self.touched = snapshot, self.rs.skipped, True

    def refresh(self) -> None:
        """Bring every result up to date. What has not changed costs nothing."""
        self.sync()
        settings, display = self.scene.raylens, bpy.context.window_manager.raylens
        layer = self._layer.get()
        self.rays.refresh(self.rs, layer, display)
        self.trees.refresh(self.rs, layer.objects.active, display, self.rays.report)
        self.heat.follow(self.rs, settings, self.viewport())
        self.touched = False
        regions.redraw("WINDOW", "UI")

    def tick(self) -> float:
        """Do what is due, and return the seconds until the next look."""
        view = self.viewport()
        if self.heat.refining:  # whose next cast would take in a pending edit unnoticed
            self.sync()
        wanted = self.touched or self.rays.moved(bpy.context.window_manager.raylens.speed)
        if wanted or self.trees.asked or _is_local(view) != self._local:
            self.refresh()
        elif self.behind:
            if not self._is_watched():
                return _IDLE
            self.refresh()
        picture = self.heat.painter
        if self.heat.advance(self.rs, self.scene.raylens, view):
            if self.heat.painter is not picture or not self.heat.refining:
                regions.redraw("WINDOW", "UI")
            return 0.0
        playing = any(w.screen.is_animation_playing for w in bpy.context.window_manager.windows)
        return 0.0 if playing else _IDLE

    def _is_watched(self) -> bool:
        if self.rays.report or self.rays.problem or self.trees.shown or self.heat.on:
            return True
        return any(
            region.type == "UI" and region.width > 1 and region.active_panel_category == CATEGORY
            for view in regions.viewports()
            for region in view.area.regions
        )


def current(context: Any) -> Session | None:
    """The session, if it is about this context's scene and view layer."""
    return active if active is not None and active.shows(context.view_layer) else None


def require(context: Any) -> Session:
    state = current(context)
    if state is None:
        raise ValueError("the scene was switched or cleared")
    return state


def prepare(
    context: Any, *, rebuild: bool = False, built_with: tuple[str, int] | None = None
) -> Progress[None]:
    """Make sure of a session, by default with the scene's builder. Stopping early is harmless."""
    settings, layer, state = context.scene.raylens, context.view_layer, current(context)
    wanted = built_with or (settings.builder, settings.leaf_size)
    if rebuild or state is None or state.built_with != wanted:
        rs = RayScene(view_layer=layer, builder=wanted[0], leaf_size=wanted[1], lazy=True)
        try:
            yield from rs.read_in_steps()
        except BaseException:
            rs.close()
            raise
        if state is not None and state is active:
            state.rs.close()
            state.rs, state.built_with = rs, wanted
        else:
            _open(Session(rs, layer))
    state = require(context)
    if view := state.viewport(context.area):
        state.address = view.address
    state.sync()


def touch() -> None:
    """A setting has changed."""
    if active is not None:
        active.touched = True


def close() -> None:
    _end()
    if _on_load in bpy.app.handlers.load_pre:
        bpy.app.handlers.load_pre.remove(_on_load)


def _end() -> None:
    global active, failure
    state, active, failure = active, None, ""
    if state is None:
        return
    if state.stop_tool:
        state.stop_tool()
    state.rs.close()
    _overlay.hide()
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    regions.redraw("WINDOW", "UI")


def _open(state: Session) -> None:
    global active
    close()
    active = state
    bpy.app.handlers.load_pre.append(_on_load)
    if not bpy.app.background:
        bpy.app.timers.register(_tick)
        _overlay.show()


def _tick() -> float | None:
    global failure
    manager = bpy.context.window_manager
    if stepped.scene_in_use():
        return _IDLE
    if active is None or not any(active.shows(window.view_layer) for window in manager.windows):
        close()
        return None
    try:
        return active.tick()
    except (ValueError, MemoryError) as error:  # the scene has grown past a limit
        close()
        failure = sentence(error) or "Out of memory"
        return None


def _on_load(*_: Any) -> None:
    """Loading removes this handler. If it removed itself, Blender would skip the next one."""
    _end()


def _is_local(view: regions.Viewport | None) -> bool:
    return view is not None and bool(view.space.local_view or view.space.use_local_collections)


_overlay = Overlay(current)
