"""Adding up measurements. One run adds its frames this way, and so a merge gives the same."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..rules import RULES
from ..schema import FrameRow, Measured, ObjectRow, Observation, Skipped

_SUMMED = ("cost", "frames", "rays_entered", "rays_hit", "box_tests", "triangle_tests")
_GREATEST = ("pixels", "instances", "triangles", "placed_triangles", "bytes")


def sum_objects(rows: Iterable[ObjectRow]) -> list[ObjectRow]:
    """A row for each name, costliest first."""
    by_name: dict[str, Any] = {}
    row: Any
    for row in rows:
        if (total := by_name.get(row["name"])) is None:
            by_name[row["name"]] = dict(row)
            continue
        for key in _SUMMED:
            total[key] += row[key]
        for key in _GREATEST:
            total[key] = max(total[key], row[key])
    cost = sum(row["cost"] for row in by_name.values())
    for row in by_name.values():
        row["cost_share"] = row["cost"] / cost if cost else 0.0
    return sorted(by_name.values(), key=lambda row: (-row["cost"], row["name"]))


def sum_observations(observations: Iterable[Observation]) -> list[Observation]:
    """One for each rule and set of objects, described by its most telling frame."""
    by_key: dict[tuple[str, ...], Observation] = {}
    for new in observations:
        key = (new["rule"], *new["objects"])
        if (old := by_key.get(key)) is None:
            by_key[key] = new
            continue
        total = by_key[key] = min(old, new, key=_less_telling).copy()
        total["frames"] = old["frames"] + new["frames"]
        total["cost"] = old["cost"] + new["cost"]
        total["bytes"] = old["bytes"] + new["bytes"]
        if old["saved"] is not None and new["saved"] is not None:
            total["saved"] = old["saved"] + new["saved"]
    return [by_key[key] for key in sorted(by_key)]


def _less_telling(observation: Observation) -> tuple[float, int]:
    lowest = observation["rule"] in RULES and RULES[observation["rule"]].lowest
    return observation["value"] * (1 if lowest else -1), observation["frame"]


def sum_skipped(entries: Iterable[Skipped]) -> list[Skipped]:
    pairs = sorted({(entry["name"], entry["reason"]) for entry in entries})
    return [Skipped(name=name, reason=reason) for name, reason in pairs]


def costliest(frames: Iterable[FrameRow]) -> FrameRow:
    return min(frames, key=lambda row: (-row["cost_per_ray"], row["frame"]))


def sum_measured(parts: Sequence[Measured]) -> Measured:
    """Different frames of one file, as one."""
    first = parts[0]
    frames = sorted((row for part in parts for row in part["frames"]), key=lambda row: row["frame"])
    pictures = {part["pictures"]["frame"]: part["pictures"] for part in parts if part["pictures"]}
    pictured = [row for row in frames if row["frame"] in pictures]
    return Measured(
        file=first["file"],
        sha256=first["sha256"],
        scene=first["scene"],
        view_layer=first["view_layer"],
        settings=first["settings"],
        objects=sum_objects(row for part in parts for row in part["objects"]),
        frames=frames,
        skipped=sum_skipped(entry for part in parts for entry in part["skipped"]),
        notes=sorted({note for part in parts for note in part["notes"]}),
        observations=sum_observations(each for part in parts for each in part["observations"]),
        pictures=pictures[costliest(pictured)["frame"]] if pictured else None,
        timings={"seconds": round(sum(part["timings"].get("seconds", 0) for part in parts), 3)},
    )
