"""From measurements to a report: totals, findings, the baseline and the verdict."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...text import listed, size_text
from ..options import make_limits
from ..schema import (
    MISSING,
    SCHEMA_VERSION,
    SEVERITIES,
    Limits,
    Measured,
    Report,
    SceneReport,
    Sizes,
    Totals,
    Unreadable,
)
from ..wording import findings_text
from .baseline import compare, counterpart
from .findings import derive_findings
from .tally import costliest


def make_report(
    measured: Sequence[Measured],
    limits: Limits | None = None,
    baseline: Report | None = None,
    errors: Sequence[Unreadable] = (),
) -> Report:
    limits = limits or make_limits()
    scenes = [_scene_report(each) for each in measured]
    for scene in scenes:
        alone = len(scenes) + len(errors) == 1
        if baseline and (before := counterpart(scene, baseline["scenes"], alone=alone)):
            scene["baseline"] = compare(scene, before)
        scene["failures"] = list(_failures(scene, limits))
        scene["passed"] = not scene["failures"]
    return Report(
        schema_version=SCHEMA_VERSION,
        passed=not errors and all(scene["passed"] for scene in scenes),
        limits=limits,
        scenes=scenes,
        errors=list(errors),
    )


def _scene_report(measured: Measured) -> SceneReport:
    totals = _totals(measured)
    verdict: Any = {  # first in the file, where a reader looks
        "file": measured["file"],
        "passed": True,
        "failures": [],
        "totals": totals,
        "findings": derive_findings(measured, totals),
        "baseline": None,
    }
    return verdict | {key: value for key, value in measured.items() if key not in verdict}


def _totals(measured: Measured) -> Totals:
    frames: Any = measured["frames"]
    rays, cost = (sum(row[key] for row in frames) for key in ("rays", "cost"))
    sizes: Any = {key: max(row[key] for row in frames) for key in Sizes.__annotations__}
    return sizes | {
        "frames": len(frames),
        "rays": rays,
        "cost": cost,
        "cost_per_ray": round(cost / rays, 2),
        "peak_cost_per_ray": costliest(frames)["cost_per_ray"],
    }


def _failures(scene: SceneReport, limits: Limits) -> Iterator[str]:
    totals = scene["totals"]
    budgets: Any = (
        ("cost per ray", totals["peak_cost_per_ray"], limits["max_cost"], "{:,g}".format),
        ("triangles", totals["triangles"], limits["max_triangles"], "{:,}".format),
        ("memory", totals["bytes"], limits["max_bytes"], size_text),
    )
    for name, value, budget, text in budgets:
        if budget is not None and value > budget:
            yield f"{name}: {text(value)} is over the budget of {text(budget)}"
    # With geometry lost, as on a farm node with a broken mount, no limit can be said to hold.
    lost = [each["name"] for each in scene["skipped"] if each["reason"].endswith(MISSING)]
    if lost and (limits["fail_on"] or any(budget is not None for _, _, budget, _ in budgets)):
        yield f"linked data is missing: {listed(lost)}"
    if limits["fail_on"] is None:
        return
    grave = SEVERITIES[SEVERITIES.index(limits["fail_on"]) :]
    findings = [finding for finding in scene["findings"] if finding["severity"] in grave]
    if limits["only_new"] and (changes := scene["baseline"]):
        worse = {change["rule"] for change in changes["new"] + changes["costlier"]}
        findings = [finding for finding in findings if finding["rule"] in worse]
    if findings:
        yield f"{findings_text(findings)}: {', '.join(finding['rule'] for finding in findings)}"
