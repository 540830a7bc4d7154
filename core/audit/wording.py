"""A report's parts in words, the same in the terminal, the page and the panel."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..text import counted, listed, percent, size_text
from .rules import LEAST_GAIN, RULES
from .schema import SEVERITIES, Comparison, Finding, SceneReport

_COSTLIER_OBJECTS = 3


def frames_text(scene: SceneReport) -> str:
    frames = [row["frame"] for row in scene["frames"]]
    if len(frames) == 1:
        return f"frame {frames[0]}"
    span = f"{frames[0]} to {frames[-1]}"
    gapless = all(b - a == 1 for a, b in pairwise(frames))
    return f"frames {span}" if gapless else f"{len(frames):,} frames from {span}"


def findings_text(findings: Sequence[Finding]) -> str:
    """Such as "1 error, 2 notes"."""
    severities = [finding["severity"] for finding in findings]
    counts = [
        counted(severities.count(each), "note" if each == "info" else each)
        for each in reversed(SEVERITIES)
        if each in severities
    ]
    return ", ".join(counts) or "no findings"


def gain_text(finding: Finding) -> str:
    """What the fix was measured to save, and any memory that it takes; "" if none was tried."""
    if "gain" not in finding:
        return ""
    grown = finding["after"]["bytes"] - finding["before"]["bytes"]
    doing = RULES[finding["rule"]].tried
    if finding["gain_of"] == "memory":
        slower = finding["after"]["cost_per_ray"] / (finding["before"]["cost_per_ray"] or 1) - 1
        price = f", for {percent(slower)} more ray cost" if slower >= LEAST_GAIN else ""
        return f"{doing} saves {percent(finding['gain'])} of memory ({size_text(-grown)}){price}"
    price = f", for {size_text(grown)} more memory" if grown >= 1e5 else ""
    return f"{doing} saves {percent(finding['gain'])} of ray cost{price}"


def value_text(finding: Finding) -> str:
    """Such as "6.2 entered per ray; reported from 4"."""
    unit, numbers = finding["unit"], (finding["value"], finding["threshold"])
    if finding["threshold"] == 1:
        return f"{unit}: {finding['value']:,.0f}"
    if unit.startswith("share "):
        value, threshold = map(percent, numbers)
    elif unit.startswith("bytes "):
        value, threshold = map(size_text, numbers)
    else:
        value, threshold = (f"{round(number, 1):,.10g}" for number in numbers)
    return (
        f"{value} {unit.removeprefix('share ').removeprefix('bytes ')}; reported from {threshold}"
    )


def notes_of(scene: SceneReport) -> list[str]:
    """What a reader must know to trust the numbers."""
    notes = list(scene["notes"])
    if any(row["stand_in_views"] and row["instances"] for row in scene["frames"]):
        notes.append(
            "With no camera, three stand-in views look at the scene from around and above."
        )
    if any(row["stand_in_light"] and row["instances"] for row in scene["frames"]):
        notes.append("With no light, shadow rays go to a stand-in sun.")
    return notes


def baseline_lines(scene: SceneReport, changes: Comparison) -> Iterator[tuple[str, str]]:
    """A label and a text for each change."""
    before, totals = changes["before"], scene["totals"]
    text = f"cost per ray {before['cost_per_ray']:,.1f} to {totals['cost_per_ray']:,.1f}, "
    text += f"memory {size_text(before['bytes'])} to {size_text(totals['bytes'])}"
    unlike = " (measured with other frames, camera, mode or cost model)"
    yield "Baseline", text + ("" if changes["comparable"] else unlike)
    kinds = ("New", changes["new"]), ("Costlier", changes["costlier"]), ("Fixed", changes["fixed"])
    for label, entries in kinds:
        yield from ((label, f"{each['rule']}: {listed(each['objects'])}") for each in entries)
    objects = sorted(changes["costlier_objects"], key=lambda each: each["before"] - each["after"])
    for each in objects[:_COSTLIER_OBJECTS]:
        yield "Costlier", f"{each['name']}: {each['before']:,.1f} to {each['after']:,.1f} per ray"
    if len(objects) > _COSTLIER_OBJECTS:
        yield "Costlier", listed([each["name"] for each in objects[_COSTLIER_OBJECTS:]])
