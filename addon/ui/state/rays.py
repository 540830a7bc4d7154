"""The ray that is being inspected, its shadow rays, and the place in a walk through its tests."""

import time
from typing import Any

from ....core import Trace
from ....core.text import sentence
from ...inspector.ray import Ray, RayReport, inspect_ray
from ...overlay.painter import Painter
from ...overlay.rays import Style, ray_drawing
from ...scene import Light, RayScene
from ...scene.read.placing import world_matrix
from .shared import Inputs, chosen_lights, lighting, resize


class RayState:
    def __init__(self) -> None:
        self.picked: Ray | None = None
        self.with_shadows = False
        self.report: RayReport | None = None
        self.problem = ""  # why there is no report
        self.light_problem = ""  # why it has no shadows
        self.trace: Trace | None = None  # the one shown: the ray's or a shadow ray's
        self.step = 0  # from 1; 0 shows the whole trace
        self.painter: Painter | None = None
        self.view_to_restore: tuple[int, dict[str, Any]] | None = None  # after a side view
        self._played: float | None = None  # when `step` was reached, while playing
        self._traced, self._drawn = Inputs(), Inputs()

    @property
    def step_count(self) -> int:
        return len(self.trace.steps) if self.trace else 0

    @property
    def playing(self) -> bool:
        return self._played is not None

    def pick(self, ray: Ray) -> None:
        self.picked, self.view_to_restore = ray, None
        self.show_all()

    def go_to(self, step: int) -> None:
        self.step, self._played = min(max(step, 1), self.step_count), None

    def show_all(self) -> None:
        self.step, self._played = 0, None

    def play(self) -> None:
        self.go_to(self.step if self.step < self.step_count else 1)
        self._played = time.monotonic()

    def moved(self, speed: int) -> bool:
        """While playing, take the steps that are due, and say whether there were any."""
        if self._played is None or not (due := int((time.monotonic() - self._played) * speed)):
            return False
        played = self._played + due / speed
        self.go_to(self.step + due)
        self._played = played if self.step < self.step_count else None
        return True

    def refresh(self, rs: RayScene, view_layer: Any, display: Any) -> None:
        ray, lights = self._read_settings(rs, view_layer)
        if self._traced.differ(rs, rs.revision, ray, lighting(lights), display.crossings):
            self.report = inspect_ray(rs, ray, lights, crossings=display.crossings) if ray else None
        report = self.report
        shadows = report.shadows if report else []
        resize(display.shadow_rows, len(shadows))
        resize(display.crossing_rows, len(report.crossings or ()) if report else 0)

        self.trace = report.trace if report else None
        if shadows and display.trace == "SHADOW":
            self.trace = shadows[min(display.shadow_row, len(shadows) - 1)].trace
        self.step = min(self.step, self.step_count)
        style = Style(
            color_by=display.color_by,
            levels=frozenset(display.levels),
            outcomes=frozenset(display.outcomes),
            depths=(display.depth_min, display.depth_max),
            triangles=display.triangles,
        )
        if self._drawn.differ(report, id(self.trace), style, self.step):
            drawing = ray_drawing(report, self.trace, style, self.step) if report else None
            self.painter = Painter(drawing) if drawing else None

    def _read_settings(self, rs: RayScene, layer: Any) -> tuple[Ray | None, tuple[Light, ...]]:
        settings = rs.scene.raylens
        self.problem = self.light_problem = ""
        try:
            ray = self._ray(settings, layer)
        except ValueError as error:
            self.problem = sentence(error)
            return None, ()
        try:
            return ray, chosen_lights(rs, settings) if self.with_shadows else ()
        except ValueError as error:
            self.light_problem = sentence(error)
            return ray, ()

    def _ray(self, settings: Any, view_layer: Any) -> Ray | None:
        if settings.source == "PICKED":
            return self.picked
        if settings.source == "TYPED":
            return Ray.along(settings.origin, settings.direction)
        probe, scene = settings.probe, settings.id_data
        if probe is None or scene not in probe.users_scene:
            raise ValueError("choose an object of this scene for the ray to follow")
        matrix = world_matrix(probe, view_layer.depsgraph)
        return Ray.along(matrix.translation, -matrix.col[2].xyz)
