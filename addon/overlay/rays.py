"""A ray, its shadow rays and the tests of one trace, as a drawing."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core import Step, Trace
from ...core.arrays import Array
from ...core.geometry.bounds import box_corners
from ...core.geometry.vectors import lengths, transformed
from ..inspector import explain
from ..inspector.ray import RayReport, ShadowPath
from . import drawing, palette
from .drawing import Color, Drawing, Intervals, Legend, Marker, Shape, Swatches

_OUTCOME_NAMES = {"hit": "Hit", "entered": "Entered", "cut_off": "Cut off", "missed": "Missed"}
_LEVEL_NAMES = {"top": "Top level", "mesh": "Mesh level"}
_ALPHA = {"missed": 0.6, "cut_off": 0.8, "entered": 0.9, "hit": 1.0}  # in the order of drawing
_EARLIER = 0.45  # how much of its alpha a step keeps once the walk has passed it
_TOP_LEVEL = 0.7  # and a top-level box, whose long edges would else drown the mesh level
_FILL, _FILLED_SIZE = 0.35, 0.3  # a face's alpha, and its largest size over its distance
_ORDER_SHADES = 24
_NORMAL_LENGTH = 0.06  # of the ray's length


@dataclass(frozen=True, kw_only=True)
class Style:
    """Which tests to draw, and how to colour them."""

    color_by: str = "OUTCOME"  # or "DEPTH", "LEVEL", "ORDER"
    levels: frozenset[str] = frozenset(_LEVEL_NAMES)
    outcomes: frozenset[str] = frozenset(_OUTCOME_NAMES)
    depths: tuple[int, float] = (0, math.inf)
    triangles: bool = True

    def shows(self, step: Step) -> bool:
        if step.kind == "triangle":
            return self.triangles and step.outcome in self.outcomes
        in_range = self.depths[0] <= step.depth <= self.depths[1]
        return in_range and step.level in self.levels and step.outcome in self.outcomes


def ray_drawing(report: RayReport, trace: Trace | None, style: Style, step: int = 0) -> Drawing:
    """`trace` is the ray's own or a shadow ray's. A `step` from 1 stops the walk there."""
    result = Drawing()
    if trace is not None:
        _add_tests(result, trace, style, step)
    _add_ray(result, report)
    for path in report.shadows:
        _add_shadow(result, path)
    if report.shadows:
        result.legends.append(_shadow_legend(report.shadows))
    if trace is not None and step:
        _add_current(result, trace, step, report)
    return result


def world_corners(trace: Trace, steps: Sequence[Step]) -> Array:
    """(n, 8, 3) of boxes or (n, 3, 3) of triangles, each turned with its instance."""
    if steps[0].kind == "triangle":
        corners = np.array([step.corners for step in steps])
    else:
        corners = box_corners([s.box_min for s in steps], [s.box_max for s in steps])
    world = np.eye(4)
    matrices = np.array(
        [world if s.level == "top" else trace.transforms[s.instance] for s in steps]
    )
    return transformed(corners, matrices)


def _add_tests(result: Drawing, trace: Trace, style: Style, stop: int) -> None:
    colors, legend = _colors(trace, style, stop)
    groups: defaultdict[tuple[str, bool, str, Color], list[Step]] = defaultdict(list)
    for step, color in zip(trace.steps[: stop or None], colors, strict=False):
        if style.shows(step):
            groups[step.kind, step.level == "mesh", step.outcome, color].append(step)
    order = list(_ALPHA)
    for key in sorted(groups, key=lambda key: (*key[:2], order.index(key[2]))):
        _, in_mesh, outcome, color = key
        alpha = _ALPHA[outcome] * (_EARLIER if stop else 1.0) * (1.0 if in_mesh else _TOP_LEVEL)
        width = 1.5 if in_mesh and outcome != "missed" else 1.0
        corners = world_corners(trace, groups[key])
        if corners.shape[1] == 3:
            result.shapes += _fills(corners, trace, color, alpha)
        result.shapes.append(drawing.edges(corners, color, alpha, width))
    if trace.steps:
        result.legends.append(legend)


def _fills(corners: Array, trace: Trace, color: Color, alpha: float) -> list[Shape]:
    """A tint for what looks small from the ray's origin. Anything larger would flood the view."""
    sizes = np.ptp(corners, axis=1).max(axis=1)
    small = sizes < _FILLED_SIZE * lengths(corners.mean(axis=1) - trace.origin)
    return [drawing.faces(corners[small], color, _FILL * alpha)] if small.any() else []


def _colors(trace: Trace, style: Style, stop: int) -> tuple[list[Color], Legend]:
    """Each step's colour, which stays the same however far the walk has come."""
    steps = trace.steps
    if style.color_by in ("OUTCOME", "LEVEL"):
        by_level = style.color_by == "LEVEL"
        names: dict[str, str] = _LEVEL_NAMES if by_level else _OUTCOME_NAMES
        table = palette.LEVELS if by_level else palette.OUTCOMES
        keys: list[str] = [step.level if by_level else step.outcome for step in steps]
        tally = Counter(keys[: stop or None])
        entries = [(table[key], f"{name}  {tally[key]:,}") for key, name in names.items()]
        return [table[key] for key in keys], Swatches(f"Tests by {style.color_by.lower()}", entries)
    if style.color_by == "DEPTH":
        deepest = max((step.depth for step in steps), default=0)
        shares = np.array([step.depth for step in steps]) / max(deepest, 1)
        legend = palette.line_scale("Depth in its own tree", 0, deepest)
    else:
        shares = np.linspace(0, _ORDER_SHADES, len(steps)).round() / _ORDER_SHADES
        legend = palette.line_scale("Visit order", 1, len(steps))
    return list(map(tuple, palette.line_ramp(shares).tolist())), legend


def _add_ray(result: Drawing, report: RayReport) -> None:
    ray, hit = report.ray, report.hit
    start = ray.at(ray.t_min)
    if hit is None:
        result.shapes.append(drawing.segments([start, report.end], palette.WHITE, width=2))
        result.markers.append(Marker(report.end, palette.WHITE, "No hit", hollow=True))
    else:
        position = np.array(hit.position)
        tip = position + np.multiply(hit.normal, _NORMAL_LENGTH * hit.t)
        result.shapes.append(drawing.segments([start, position], palette.WHITE, width=2))
        result.shapes.append(drawing.segments([position, tip], palette.GREEN, width=2.5))
        result.markers.append(Marker(position, palette.YELLOW, hit.object_name))
        if report.crossings is not None and len(further := report.crossings.position[1:]):
            result.shapes.append(drawing.dashes(position, report.end, palette.WHITE, width=1.5))
            result.markers += [Marker(at, palette.WHITE, str(n)) for n, at in enumerate(further, 2)]
    result.markers.append(Marker(start, palette.WHITE, hollow=True))


def _add_shadow(result: Drawing, path: ShadowPath) -> None:
    """Solid as far as light gets, and dashed where it does not."""
    name = path.light.name
    if path.blocked_at is not None:
        result.shapes.append(drawing.dashes(path.start, path.blocked_at, palette.VERMILION, 1, 2))
        result.shapes.append(drawing.segments([path.blocked_at, path.end], palette.YELLOW, 0.6))
        result.markers.append(
            Marker(path.blocked_at, palette.VERMILION, f"Blocker: {path.blocker}")
        )
    elif path.state == "lit":
        result.shapes.append(drawing.segments([path.start, path.end], palette.YELLOW, width=2))
    else:
        result.shapes.append(drawing.dashes(path.start, path.end, palette.GREY, width=1.5))
    result.markers.append(Marker(path.end, palette.YELLOW, name, hollow=True))


def _shadow_legend(paths: Sequence[ShadowPath]) -> Swatches:
    tally = Counter(path.state for path in paths)
    entries = [
        (palette.YELLOW, "Lit", tally["lit"]),
        (palette.VERMILION, "Blocked", tally["blocked"]),
        (palette.GREY, "Facing away", tally["facing_away"]),
        (palette.GREY, "Out of reach", tally["out_of_reach"]),
    ]
    return Swatches("Shadow rays", [(color, f"{name}  {n:,}") for color, name, n in entries if n])


def _add_current(result: Drawing, trace: Trace, number: int, report: RayReport) -> None:
    """The current step, whatever the filters say, and the stretch of the ray that it concerns."""
    step = trace.steps[number - 1]
    color = palette.OUTCOMES[step.outcome]
    corners = world_corners(trace, [step])
    result.shapes += _fills(corners, trace, color, 0.4 if step.kind == "box" else 1.0)
    result.shapes.append(drawing.edges(corners, color, width=3)._replace(outlined=True))
    if step.outcome != "missed":
        ends = np.add(trace.origin, np.outer([step.enter, step.exit], trace.direction))
        result.shapes.append(drawing.segments(ends, color, width=4))
        result.markers += [Marker(end, color) for end in ends]
    bars = [
        (axis, tint, *slab)
        for axis, tint, slab in zip("XYZ", palette.AXES, step.slabs, strict=False)
    ]
    title = f"Step {number:,} of {len(trace.steps):,}: {_OUTCOME_NAMES[step.outcome].lower()}"
    bars += [("Ray", palette.WHITE, trace.t_min, step.t_max)] if bars else []
    result.legends.append(Intervals(title, bars, explain.subject(step, report.snapshot)))
