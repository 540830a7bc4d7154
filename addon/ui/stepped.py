"""Operators whose work may take a while: they show progress and stop on Esc."""

import time
from collections.abc import Generator
from typing import Any, TypeAlias

import bpy

from .regions import redraw
from .widgets import hint

Steps: TypeAlias = Generator[float, None, None]  # yields the share of the work that is done

SLICE = 0.05  # seconds of work between two turns of the interface

# Any other event could edit the scene under the work.
_NAVIGATION = ("MOUSEMOVE", "MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "TIMER")


class Job:
    """The state of one running operator. It outlives an operator whose class is unregistered."""

    def __init__(self, label: str, steps: Steps) -> None:
        self.label, self.share = label, 0.0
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
        context.workspace.status_text_set(_draw_status)
        redraw("UI")

    def end(self) -> None:
        self._steps.close()
        if self in jobs:
            jobs.remove(self)
            bpy.context.window_manager.event_timer_remove(self._timer)
            clear_status()
            redraw("UI")


jobs: list[Job] = []


def scene_in_use() -> bool:
    """A job is stepping through the scene, or a render's or a bake's thread is reading it."""
    in_thread = any(map(bpy.app.is_job_running, ("RENDER", "OBJECT_BAKE")))
    return bool(jobs) or in_thread or bpy.context.window_manager.is_interface_locked


class Stepped:
    """Mixed into an operator, which supplies `steps`. From a script the steps run at one go."""

    bl_label: str
    report: Any

    def steps(self, context: Any) -> Steps:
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
        if event.type == "ESC" and event.value == "PRESS":
            self._job.end()
            self.report({"INFO"}, f"{self.bl_label}: stopped")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}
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


def sentence(error: Exception) -> str:
    text = str(error)
    return text[:1].upper() + text[1:]


def draw_progress(layout: Any) -> None:
    for job in jobs:
        layout.progress(factor=job.share, text=f"{job.label}  {job.share:.0%}")


def _draw_status(header: Any, _context: Any) -> None:
    row = header.layout.row()
    row.ui_units_x = 12
    draw_progress(row)
    hint(header.layout, "EVENT_ESC", "Stop")


def clear_status() -> None:
    if bpy.context.workspace is not None:
        bpy.context.workspace.status_text_set(None)


def end_jobs() -> None:
    while jobs:
        jobs[-1].end()
