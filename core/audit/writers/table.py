"""The objects of a report as CSV."""

import csv
import io
from collections import defaultdict
from typing import Any

from ..schema import ObjectRow, Report, SceneReport

_FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(report: Report) -> str:
    text = io.StringIO()
    text.write("\ufeff")  # by which Excel knows UTF-8
    writer = csv.writer(text)
    columns = list(ObjectRow.__annotations__)
    writer.writerow(["file", *columns, "findings"])
    for scene in report["scenes"]:
        rules = rules_by_object(scene)
        row: Any
        for row in scene["objects"]:
            cells = [scene["file"], *(row[key] for key in columns), " ".join(rules[row["name"]])]
            writer.writerow(map(_cell, cells))
    return text.getvalue()


def rules_by_object(scene: SceneReport) -> defaultdict[str, list[str]]:
    rules = defaultdict(list)
    for finding in scene["findings"]:
        for name in finding["objects"]:
            rules[name].append(finding["rule"])
    return rules


def _cell(value: str | float) -> str | float:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    if not isinstance(value, str):
        return round(value, 6)
    runs = value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))
    return f"'{value}" if runs else value
