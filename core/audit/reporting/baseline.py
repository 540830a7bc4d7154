"""What is new, fixed or costlier since an earlier report."""

from collections.abc import Iterable, Sequence

from ..schema import SEVERITIES, Change, Comparison, Costlier, Finding, Outcome, SceneReport
from .merge import file_name

# Beyond the noise of the sample: a tenth more than before, and a fiftieth of the whole scene.
_GROWTH = 1.1
_OF_SCENE = 0.02


def counterpart(
    scene: SceneReport, earlier: Sequence[SceneReport], *, alone: bool
) -> SceneReport | None:
    """The same path, or else the only file of that name. One file always compares with one."""
    same_path = [each for each in earlier if each["file"] == scene["file"]]
    same_scene = [each for each in same_path if each["scene"] == scene["scene"]]
    same_name = [each for each in earlier if file_name(each) == file_name(scene)]
    choices = (same_scene, same_path, same_name, earlier if alone else [])
    return next((found[0] for found in choices if len(found) == 1), None)


def compare(scene: SceneReport, before: SceneReport) -> Comparison:
    ignored = scene["settings"]["ignore_rules"]
    now, then = ({each["rule"]: each for each in report["findings"]} for report in (scene, before))
    old, new = _object_costs(before), _object_costs(scene)
    least = _OF_SCENE * before["totals"]["cost_per_ray"]
    return Comparison(
        file=before["file"],
        before=Outcome(
            cost_per_ray=before["totals"]["cost_per_ray"], bytes=before["totals"]["bytes"]
        ),
        comparable=_method(scene) == _method(before),
        new=_only_in(now.values(), then),
        fixed=_only_in((each for rule, each in then.items() if rule not in ignored), now),
        costlier=[
            Change(rule=rule, objects=finding["objects"])
            for rule, finding in now.items()
            if rule in then and _worse(finding, scene, then[rule], before)
        ],
        costlier_objects=[
            Costlier(name=name, before=round(old.get(name, 0.0), 2), after=round(cost, 2))
            for name, cost in new.items()
            if cost > max(old.get(name, 0) * _GROWTH, old.get(name, 0) + least)
        ],
    )


def _method(scene: SceneReport) -> tuple[object, ...]:
    settings = scene["settings"]
    frames = [row["frame"] for row in scene["frames"]]
    return settings["cost_model"], settings["mode"], settings["camera"], frames


def _object_costs(scene: SceneReport) -> dict[str, float]:
    whole = scene["totals"]["cost_per_ray"]
    return {row["name"]: row["cost_share"] * whole for row in scene["objects"]}


def _only_in(findings: Iterable[Finding], others: dict[str, Finding]) -> list[Change]:
    changes = []
    for finding in findings:
        rule = finding["rule"]
        known = set(others[rule]["objects"]) if rule in others else set()
        if names := [name for name in finding["objects"] if name not in known]:
            changes.append(Change(rule=rule, objects=names))
    return changes


def _worse(now: Finding, scene: SceneReport, then: Finding, before: SceneReport) -> bool:
    if SEVERITIES.index(now["severity"]) > SEVERITIES.index(then["severity"]):
        return True
    old = then["cost_share"] * before["totals"]["cost_per_ray"]
    new = now["cost_share"] * scene["totals"]["cost_per_ray"]
    return new > max(old * _GROWTH, old + _OF_SCENE * before["totals"]["cost_per_ray"])
