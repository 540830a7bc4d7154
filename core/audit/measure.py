"""Measuring one frame: cast its rays, charge the work to objects, and run the checks."""

from itertools import zip_longest
from typing import NamedTuple

from ..mesh import Mesh
from ..steps import Steps
from .checks import CHECKS, Evidence
from .reporting.tally import sum_observations
from .rows import frame_row, object_rows, observation_of
from .schema import FrameRow, ObjectRow, Observation, Settings
from .study.changes import Changes
from .study.cost import Tracer
from .study.glimpses import glimpsed
from .study.sample import follow, generator_for, through_cells, views_of
from .study.shapes import Shape
from .study.shot import Shot
from .study.what_if import savings


class FrameMeasures(NamedTuple):
    row: FrameRow
    objects: list[ObjectRow]
    observations: list[Observation]


class Auditor:
    """Measures frames in any order. What it keeps between them saves time and changes no result."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.tracer = Tracer()
        self._shapes: dict[Mesh, Shape] = {}

    def measure(
        self, shot: Shot, previous: Shot | None = None, start: Shot | None = None
    ) -> Steps[FrameMeasures]:
        """`previous` is the frame before, and `start` the scene's first, to judge motion by."""
        evidence = yield from self._gather(shot, previous, start)
        observations = []
        for rule, check in CHECKS.items():
            if rule.id in self.settings["ignore_rules"]:
                continue
            suspects = list(check(evidence))
            yield
            edits = [suspect.edit for suspect in suspects if suspect.edit is not None]
            saved = (yield from savings(self.tracer, evidence.work, edits)) if edits else []
            observations += [
                observation_of(evidence, rule, *pair) for pair in zip_longest(suspects, saved)
            ]
        observations = sum_observations(observations)
        for observation in observations:  # one object can be suspect for several of its meshes
            observation["frames"] = 1
        return FrameMeasures(frame_row(evidence), object_rows(evidence), observations)

    def _gather(self, shot: Shot, previous: Shot | None, start: Shot | None) -> Steps[Evidence]:
        tracer, scene = self.tracer, self.tracer.scene
        tracer.load(shot.layout)
        yield
        generator = generator_for(self.settings["seed"], shot.frame)
        views = views_of(shot, scene)
        cells = max(self.settings["rays"] // len(views), 1)
        rays = [through_cells(view, cells, generator) for view in views]
        work = yield from follow(shot, tracer, rays, generator)
        self._shapes = {mesh: self._shapes.get(mesh) or Shape(mesh) for mesh in shot.layout.meshes}
        stats = scene.stats()
        return Evidence(
            shot=shot,
            work=work,
            glimpsed=glimpsed(shot, tracer, work),
            bounds=scene.instance_bounds(),
            collapsed=scene.collapsed,
            stats=stats,
            trees=dict(zip(scene.meshes, stats.meshes, strict=True)),
            shapes=self._shapes,
            since_previous=Changes(previous, shot) if previous else None,
            since_start=Changes(start, shot) if start else None,
            ignored=self.settings["ignore_objects"],
        )
