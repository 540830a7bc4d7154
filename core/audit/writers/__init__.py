"""A report as text: JSON, CSV, an HTML page, and a summary for the terminal."""

import json
from collections.abc import Callable

from ..schema import Report
from .page import to_html
from .summary import summary_lines
from .table import to_csv


def to_json(report: Report) -> str:
    return json.dumps(report, indent=1, allow_nan=False) + "\n"


WRITERS: dict[str, Callable[[Report], str]] = {"html": to_html, "json": to_json, "csv": to_csv}

__all__ = ["WRITERS", "summary_lines", "to_csv", "to_html", "to_json"]
