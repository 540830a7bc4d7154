"""A saved report, checked against the schema."""

import json
import types
from functools import cache
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from ..schema import SCHEMA_VERSION, Report

_LARGEST = 1e18  # of any number in a report


def read_report(path: Path) -> Report:
    """A saved report. Keys that this release does not know are ignored."""
    try:
        data = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(data, dict) or "schema_version" not in data:
        raise ValueError(f"{path} is not an audit report: it has no schema_version")
    if data["schema_version"] != SCHEMA_VERSION:
        raise ValueError(
            f"{path} has schema_version {data['schema_version']!r}, "
            f"and this RayLens reads {SCHEMA_VERSION}"
        )
    report: Report = _checked(data, Report, f"{path} is a damaged report: ", "")
    for scene in report["scenes"]:
        if not scene["frames"] or min(frame["rays"] for frame in scene["frames"]) < 1:
            raise ValueError(f"{path} is a damaged report: {scene['file']} has no rays")
    return report


_fields = cache(get_type_hints)


def _checked(value: Any, kind: Any, fault: str, where: str) -> Any:
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):  # always with None
        return None if value is None else _checked(value, inner[0], fault, where)
    if origin is list and isinstance(value, list):
        return [_checked(each, inner[0], fault, f"{where}[{i}]") for i, each in enumerate(value)]
    if origin is dict and isinstance(value, dict):
        return {key: _checked(value[key], inner[1], fault, f"{where}.{key}") for key in value}
    if hasattr(kind, "__required_keys__") and isinstance(value, dict):
        if missing := kind.__required_keys__ - value.keys():
            raise ValueError(f"{fault}{where}.{min(missing)} is missing")
        known = ((key, each) for key, each in _fields(kind).items() if key in value)
        return {key: _checked(value[key], each, fault, f"{where}.{key}") for key, each in known}
    if kind in (int, float) and type(value) in (int, float) and abs(value) <= _LARGEST:
        if kind(value) == value:  # JSON has one kind of number, and tools rewrite 2.0 as 2
            return kind(value)
    elif (kind in (str, bool) and type(value) is kind) or (origin is Literal and value in inner):
        return value
    raise ValueError(f"{fault}{where} cannot be {value!r:.40}")
