"""Operators whose work may take a while: they show progress and stop on Esc."""

import time
from typing import Any

import bpy

from ...core.steps import Progress
from ...core.text import sentence
from ..scene.track.events import has_render_job
from . import status
from .regions import redraw
from .widgets import hint

SLICE = 0.05  # seconds of work between two turns of the interface

# Any other event could edit the scene under the work.
_NAVIGATION = ("MOUSEMOVE", "MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "TIMER")


class Job:
    """The state of one running operator. It outlives an operator whose class is unregistered."""

    def __init__(self, label: str, steps: Progress[None]) -> None:
        self.label, self.share, self.stopped = label, 0.0, False
        self._steps = steps
        self._timer: Any = None

    def advance(self) -> bool:
        """Work for one slice, and say whether there is more to do."""
        deadline = time.perf_counter() + SLICE
        for share in self._steps:
            self.share = share
            if time.perf_counter() >= deadline:
                return True
        return False

    def show(self, context: Any) -> None:
        if self._timer is None:
            self._timer = context.window_manager.event_timer_add(0.001, window=context.window)
            jobs.append(self)
            status.add(_draw_status)
            for window in context.window_manager.windows:
                if window != context.window:
                    with context.temp_override(window=window):
                        bpy.ops.raylens.wait("INVOKE_DEFAULT")
        status.refresh()
        redraw("UI")

    def end(self) -> None:
        self._steps.close()
        if self in jobs:
            jobs.remove(self)
            bpy.context.window_manager.event_timer_remove(self._timer)
            status.remove(_draw_status)
            redraw("UI")


jobs: list[Job] = []
_wait_timers: list[Any] = []


def scene_in_use() -> bool:
    """A job is stepping through the scene, or a render's or a bake's thread is reading it."""
    return bool(jobs) or has_render_job() or bpy.context.window_manager.is_interface_locked


class Stepped:
    """Mixed into an operator, which supplies `steps`. From a script the steps run at one go."""

    bl_label: str
    report: Any

    def steps(self, context: Any) -> Progress[None]:
        """Do the work. Esc closes the generator, and ValueError or OSError is reported."""
        raise NotImplementedError

    def execute(self, context: Any) -> set[str]:
        self._job = Job(self.bl_label, self.steps(context))
        while "RUNNING_MODAL" in (state := self._advance()):
            pass
        return state

    def invoke(self, context: Any, _event: Any) -> set[str]:
        self._job = Job(self.bl_label, self.steps(context))
        if "RUNNING_MODAL" in (state := self._advance()):
            self._job.show(context)
            context.window_manager.modal_handler_add(self)
        return state

    def modal(self, context: Any, event: Any) -> set[str]:
        verdict = _withhold(event)
        if self._job.stopped:
            self._job.end()
            self.report({"INFO"}, f"{self.bl_label}: stopped")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return verdict
        if "RUNNING_MODAL" in (state := self._advance()):
            self._job.show(context)
        return state

    def cancel(self, _context: Any) -> None:
        self._job.end()

    def _advance(self) -> set[str]:
        more = False
        try:
            more = self._job.advance()
        except (ValueError, OSError) as error:
            self.report({"ERROR"}, sentence(error))
            return {"CANCELLED"}
        finally:
            if not more:
                self._job.end()
        return {"RUNNING_MODAL" if more else "FINISHED"}


class RAYLENS_OT_wait(bpy.types.Operator):
    """Keep another window from editing the scene, or undoing, while a job runs"""

    bl_idname = "raylens.wait"
    bl_label = "Wait"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Any, _event: Any) -> set[str]:
        # An operator can end only at an event, and an idle window gets none.
        self._timer = context.window_manager.event_timer_add(SLICE, window=context.window)
        _wait_timers.append(self._timer)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if jobs:
            return _withhold(event)
        self.cancel(context)
        return {"FINISHED", "PASS_THROUGH"}

    def cancel(self, context: Any) -> None:
        _wait_timers.remove(self._timer)
        context.window_manager.event_timer_remove(self._timer)


def draw_progress(layout: Any) -> None:
    for job in jobs:
        layout.progress(factor=job.share, text=f"{job.label}  {job.share:.0%}")


def _draw_status(layout: Any) -> None:
    row = layout.row()
    row.ui_units_x = 12
    draw_progress(row)
    hint(layout, "EVENT_ESC", "Stop")


def _withhold(event: Any) -> set[str]:
    """What becomes of an event in any window while a job runs."""
    if event.type == "ESC" and event.value == "PRESS":
        for job in jobs:
            job.stopped = True
    return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}


def end_jobs() -> None:
    """Blender drops the operators of an unregistered class without calling their `cancel`."""
    while jobs:
        jobs[-1].end()
    while _wait_timers:
        bpy.context.window_manager.event_timer_remove(_wait_timers.pop())
