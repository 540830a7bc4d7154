"""A report in a few lines for the terminal."""

import textwrap
from collections.abc import Iterator

from ...text import counted, listed, percent, size_text
from ..schema import Finding, Report, SceneReport
from ..wording import baseline_lines, findings_text, frames_text, gain_text, notes_of

_WIDTH = 100
_OBJECTS = 5
_CASES = 3
_SKIPPED = 5
_INDENT = " " * 11


def summary_lines(report: Report, *, compared: bool = False) -> Iterator[str]:
    """`compared` says that a baseline was given, so that a file which it lacks is pointed out."""
    for scene in report["scenes"]:
        yield from _scene(scene, compared)
        yield ""
    scenes, errors = report["scenes"], report["errors"]
    if len(scenes) + len(errors) > 1:
        failed = sum(not scene["passed"] for scene in scenes)
        unread = f", {len(errors):,} unreadable ({listed([e['file'] for e in errors])})"
        yield f"{len(scenes) - failed:,} passed, {failed:,} failed{unread if errors else ''}"


def _scene(scene: SceneReport, compared: bool) -> Iterator[str]:
    totals = scene["totals"]
    yield f"{scene['file']}, {frames_text(scene)}: {findings_text(scene['findings'])}"
    peak = f" (peak {totals['peak_cost_per_ray']:,.1f})" if totals["frames"] > 1 else ""
    yield f"  Cost per ray {totals['cost_per_ray']:,.1f}{peak}, over {totals['rays']:,} rays"
    meshes = counted(totals["meshes"], "mesh", "meshes")
    yield (
        f"  {counted(totals['instances'], 'instance')} of {meshes}; "
        f"{counted(totals['triangles'], 'triangle')} ({totals['placed_triangles']:,} placed); "
        f"{size_text(totals['bytes'])}"
    )
    yield from (f"  {note}" for note in notes_of(scene))
    yield from (
        f"  Skipped {each['name']}: {each['reason']}" for each in scene["skipped"][:_SKIPPED]
    )
    if len(scene["skipped"]) > _SKIPPED:
        yield f"  Skipped {len(scene['skipped']) - _SKIPPED:,} more"

    if scene["objects"]:
        yield ""
        yield f"  {'Cost':>7}  {'Entered':>10}  {'Hit':>10}  {'Triangles':>11}  Object"
    for row in scene["objects"][:_OBJECTS]:
        numbers = f"{row['rays_entered']:10,}  {row['rays_hit']:10,}  {row['triangles']:11,}"
        yield f"  {percent(row['cost_share']):>7}  {numbers}  {row['name']}"
    for finding in scene["findings"]:
        yield ""
        yield from _finding(finding)
    if changes := scene["baseline"]:
        yield ""
        yield from (f"  {label:<8} {text}" for label, text in baseline_lines(scene, changes))
    elif compared:
        yield "  The baseline does not hold this file."
    yield from (f"  FAILED   {failure}" for failure in scene["failures"])


def _finding(finding: Finding) -> Iterator[str]:
    yield f"  {finding['severity']:<8} {finding['title']} [{finding['rule']}]"
    for case in finding["cases"][:_CASES]:
        yield f"{_INDENT}{listed(case['objects'])}: {case['detail']}"
    if len(finding["cases"]) > _CASES:
        yield f"{_INDENT}and {len(finding['cases']) - _CASES:,} more"
    if gain := gain_text(finding):
        yield f"{_INDENT}Measured: {gain}."
    yield from textwrap.wrap(
        finding["advice"], _WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT
    )
