"""One step of a trace, in words."""

import math

from ...core import Step
from ..scene import Snapshot


def number(value: float) -> str:
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value + 0.0:.4g}"


def interval(enter: float, leave: float) -> str:
    if enter > leave:
        return "never"
    return "always" if leave - enter == math.inf else f"{number(enter)} to {number(leave)}"


def subject(step: Step, snapshot: Snapshot) -> str:
    """What was tested."""
    name = snapshot.part(step.instance).object.name if step.instance >= 0 else ""
    if step.kind == "triangle":
        return f"Triangle {step.triangle} of {name}"
    if step.level == "mesh":
        return f"{'Leaf' if step.leaf else 'Box'} at depth {step.depth} of {name}"
    if name:
        return f"World box of {name}"
    return f"Top-level box at depth {step.depth}" if step.depth else "Box of the whole scene"


def reason(step: Step, t_min: float) -> str:
    """Why the test came out as it did."""
    if step.kind == "triangle":
        return _triangle_reason(step)
    if step.outcome == "entered":
        return f"Entered: the ray is inside all three slabs from {interval(step.enter, step.exit)}."
    if step.outcome == "cut_off":
        return (
            f"Cut off: the box starts at {number(step.enter)}, "
            f"behind the hit found at {number(step.t_max)}."
        )
    for axis, (enter, leave) in zip("XYZ", step.slabs, strict=True):
        if enter > leave:
            return f"Missed: the ray runs parallel to the {axis} slab, outside it."
    enters, leaves = zip(*step.slabs, strict=True)
    last_in, first_out = max(enters), min(leaves)
    if first_out < last_in:
        return (
            f"Missed: the ray leaves the {'XYZ'[leaves.index(first_out)]} slab at "
            f"{number(first_out)}, before it enters the {'XYZ'[enters.index(last_in)]} slab at "
            f"{number(last_in)}."
        )
    if first_out < t_min:
        return "Missed: the box lies behind the start of the ray."
    return f"Missed: the box starts at {number(last_in)}, past the end of the ray."


def _triangle_reason(step: Step) -> str:
    if step.outcome == "hit":
        return f"Hit at {number(step.enter)}, the nearest so far."
    if step.outcome == "cut_off":
        return (
            f"Cut off: crossed at {number(step.enter)}, "
            f"no nearer than the hit found at {number(step.t_max)}."
        )
    return "Missed: the ray does not cross it within its range."
