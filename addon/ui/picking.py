"""Making a ray the picked one, whichever way it was chosen."""

from typing import Any

from ..inspector.ray import Ray
from .session import Session


def pick(state: Session, context: Any, ray: Ray) -> None:
    state.rays.pick(ray)
    settings, display = context.scene.raylens, context.window_manager.raylens
    if settings.source != "PICKED":  # even the same value would make Blender evaluate the scene
        settings.source = "PICKED"
    if display.trace != "RAY":
        display.trace = "RAY"
    state.touched = True


def pick_measured(state: Session, context: Any, ray: Ray) -> None:
    """Pick a ray of the heat map, with its shadow rays if those are what the map shows."""
    pick(state, context, ray)
    if context.scene.raylens.heat_rays == "SHADOW":
        state.rays.with_shadows = True
        state.refresh()
        paths = state.rays.report.shadows if state.rays.report else []
        costs = [len(path.trace.steps) if path.trace else 0 for path in paths]
        if costs:
            context.window_manager.raylens.shadow_row = costs.index(max(costs))
