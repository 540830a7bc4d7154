"""The heat map on show: started again whenever its view or its scene changes."""

import time
from typing import Any

from ....core.sampling import View
from ....core.steps import Progress, finish
from ....core.text import sentence
from ...inspector.heat import HeatMap
from ...inspector.ray import Ray
from ...inspector.views import frame_within, scaled
from ...overlay.heat import heat_image
from ...overlay.painter import HeatPainter
from ...scene import CAMERA, RayScene
from ...scene.read.cameras import has_camera
from ..regions import Viewport, region_view, uncovered
from ..stepped import SLICE
from .shared import Inputs, chosen_lights, current_view, lighting

_SETTLE = 0.15  # seconds for which a view must rest, so that navigation keeps its frame rate
_CAST = 0.7 * SLICE  # the rest of a slice colours the picture
_REPAINT = 0.5  # seconds of measuring after which a new picture is due


class HeatState:
    def __init__(self) -> None:
        self.on = False
        self.map: HeatMap | None = None
        self.problem = ""  # why there is no map
        self.painter: HeatPainter | None = None
        self.rank = 0  # of the worst ray on show, from 1
        self._work: Progress[None] | None = None
        self._eye: Any = None  # of the viewport that the map covers; None over the camera
        self._moved = 0.0  # when the view last changed
        self._painted, self._unpainted = 0, 0.0  # pixels in the picture; seconds of work since
        self._measured, self._colored = Inputs(), Inputs()

    @property
    def refining(self) -> bool:
        return self._work is not None

    def follow(self, rs: RayScene, settings: Any, viewport: Viewport | None) -> None:
        """Start again if the map no longer matches, and colour it as the settings say."""
        self.problem = ""
        try:
            inputs, fresh = self._plan(rs, settings, viewport) if self.on else ((), None)
        except ValueError as error:
            self.problem, inputs, fresh = sentence(error), (), None
        if self._measured.differ(*inputs):
            self.map, self.rank = fresh, 0
            self._work = fresh.refine(rs) if fresh else None
        self._paint(settings)

    def advance(self, rs: RayScene, settings: Any, viewport: Viewport | None) -> bool:
        """Measure for one slice, if there is anything to measure."""
        now = time.monotonic()
        over_view = self.on and settings.heat_area == "VIEW"
        if over_view and viewport is not None and _eye(viewport) != self._eye:
            self._moved = now
            self.follow(rs, settings, viewport)
            return True
        if self._work is None or self.map is None or now < self._moved + _SETTLE:
            return False
        self.map.pace = _CAST
        for _ in self._work:
            # During playback a map gets one slice, in which it should become a picture.
            if time.monotonic() >= now + (_CAST / 2 if self.map.covered else SLICE):
                break
        else:
            self._work = None
        # A heavy scene takes longer to redraw than a slice lasts, so show only real progress.
        self._unpainted += time.monotonic() - now
        finer = self.painter is None or self.map.measured >= 4 * self._painted
        if self._work is None or finer or self._unpainted >= _REPAINT:
            self._paint(settings)
        return True

    def finish(self, settings: Any) -> None:
        if self.map is not None:
            self.map.pace = 1.0
        if self._work is not None:
            finish(self._work)
        self._work = None
        self._paint(settings)

    def frame_in(self, viewport: Viewport) -> tuple[float, float, float, float] | None:
        """Where the map lies in a viewport, or None if that shows something else."""
        if self.map is None:
            return None
        if self._eye is not None:
            return (0.0, 0.0, 1.0, 1.0) if _eye(viewport) == self._eye else None
        if viewport.region.data.view_perspective != "CAMERA":
            return None
        return frame_within(self.map.view, region_view(viewport.region))

    def worst(self, metric: str, viewport: Viewport | None) -> list[Ray]:
        """The costliest rays, leaving out those that a sidebar or a header hides."""
        if self.map is None:
            return []
        within = [0.0, 0.0, 1.0, 1.0]
        if viewport is not None and self._eye is not None:
            region = viewport.region
            sides = zip(
                uncovered(viewport.area, region), (region.width, region.height) * 2, strict=True
            )
            within = [side / size for side, size in sides]
        return [self.map.ray(x, y) for x, y in self.map.worst(metric, within)]

    def ray_at(self, viewport: Viewport, x: int, y: int) -> Ray | None:
        """The measured ray under a pixel of the region, if the map is there."""
        if self.map is None or (frame := self.frame_in(viewport)) is None:
            return None
        left, bottom, right, top = frame
        across = ((x + 0.5) / viewport.region.width - left) / (right - left)
        down = (top - (y + 0.5) / viewport.region.height) / (top - bottom)
        if not (0 <= across < 1 and 0 <= down < 1):
            return None
        return self.map.ray(int(across * self.map.view.width), int(down * self.map.view.height))

    def _plan(
        self, rs: RayScene, settings: Any, viewport: Viewport | None
    ) -> tuple[tuple[Any, ...], HeatMap]:
        """What a map for these settings depends on, and a new one with nothing measured."""
        self._eye = None
        if settings.heat_area == "VIEW":
            self._eye = _eye(viewport)
            view, mask = current_view(rs, viewport)
        elif not has_camera(rs.scene):
            raise ValueError("the scene has no camera")
        else:
            view, mask = rs.view(), CAMERA
        view = scaled(view, 1 / settings.heat_pixel_size)
        lights = chosen_lights(rs, settings) if settings.heat_rays == "SHADOW" else None
        inputs = rs, rs.revision, _values(view), mask, lights and lighting(lights)
        return inputs, HeatMap(view, mask, lights)

    def _paint(self, settings: Any) -> None:
        heat, metric = self.map, settings.heat_metric
        limits = None if settings.heat_auto_range else (settings.heat_min, settings.heat_max)
        if heat is None or not heat.covered:
            self.painter = None
        elif self._colored.differ(heat, heat.measured, metric, limits):
            self.painter = HeatPainter(heat_image(heat, metric, limits))
            self._painted, self._unpainted = heat.measured, 0.0


def _eye(viewport: Viewport | None) -> Any:
    if viewport is None:
        return None
    region = viewport.region
    matrix = tuple(row[:] for row in region.data.perspective_matrix)
    return viewport.address, region.width, region.height, matrix


def _values(view: View) -> tuple[Any, ...]:
    return tuple((vars(view) | {"matrix": view.matrix.tobytes()}).values())
