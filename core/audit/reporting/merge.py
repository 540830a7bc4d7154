"""Joining audits of different files or frame ranges into what one run would have given."""

from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import Any

from ..schema import Measured
from .tally import sum_measured


def file_name(scene: Measured) -> str:
    """Without its folder, whichever system wrote the path."""
    return PureWindowsPath(scene["file"]).name


def merge(scenes: Iterable[Measured]) -> list[Measured]:
    """An entry for each file, in the order of their first mention."""
    groups: list[list[Measured]] = []
    by_name: dict[tuple[str, str, str], list[list[Measured]]] = {}
    for scene in scenes:
        alike = by_name.setdefault((file_name(scene), scene["scene"], scene["view_layer"]), [])
        group = next((group for group in alike if group[0]["file"] == scene["file"]), None)
        group = group or next((group for group in alike if _mounted_elsewhere(scene, group)), None)
        if group is None:
            groups.append([scene])
            alike.append(groups[-1])
        else:
            _check_fit(scene, group)
            group.append(scene)
    return [sum_measured(group) for group in groups]


def _frames(scenes: Iterable[Measured]) -> set[int]:
    return {row["frame"] for scene in scenes for row in scene["frames"]}


def _mounted_elsewhere(scene: Measured, group: list[Measured]) -> bool:
    """Farm nodes may see one file under different paths."""
    return scene["sha256"] == group[0]["sha256"] and _frames([scene]).isdisjoint(_frames(group))


def _check_fit(scene: Measured, group: list[Measured]) -> None:
    refusal = f"cannot merge the audits of {scene['file']}"
    if scene["sha256"] != group[0]["sha256"]:
        raise ValueError(f"{refusal}: the file changed between them")
    ours: Any = scene["settings"]
    for key, theirs in group[0]["settings"].items():
        if ours[key] != theirs:
            raise ValueError(f"{refusal}: one has {key} {theirs!r}, and another {ours[key]!r}")
    if twice := _frames([scene]) & _frames(group):
        raise ValueError(f"{refusal}: frame {min(twice)} is in more than one")
