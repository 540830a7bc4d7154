"""The last audit, which the panel shows. It has handlers only while it exists."""

from dataclasses import dataclass, field
from typing import Any

import bpy

from ....core.audit.schema import Finding, SceneReport, Totals
from ..layers import Layer
from ..regions import redraw


@dataclass
class Results:
    layer: Layer
    report: SceneReport
    before: Totals | None = None  # the scene just before the fix that led to this report
    refusals: dict[str, list[str]] = field(default_factory=dict)  # by rule
    undone: bool = False  # undo or redo has changed the scene since

    def finding(self, rule: str) -> Finding:
        for finding in self.report["findings"]:
            if finding["rule"] == rule:
                return finding
        raise ValueError(f"the last audit has no finding of the rule {rule!r}")


latest: Results | None = None


def current(context: Any) -> Results | None:
    return latest if latest and latest.layer.matches(context.view_layer) else None


def keep(results: Results) -> None:
    global latest
    clear()
    latest = results
    for handlers, handler in _HANDLERS:
        handlers.append(handler)


def clear() -> None:
    global latest
    latest = None
    for handlers, handler in _HANDLERS:
        if handler in handlers:
            handlers.remove(handler)
    redraw("UI")


def _on_load(*_: Any) -> None:
    """Loading removes the handlers. Doing so here would make Blender skip the next in the list."""
    global latest
    latest = None


def _on_undo(*_: Any) -> None:
    if latest is not None:
        latest.undone, latest.before = True, None


_HANDLERS = (
    (bpy.app.handlers.load_pre, _on_load),
    (bpy.app.handlers.undo_post, _on_undo),
    (bpy.app.handlers.redo_post, _on_undo),
)
