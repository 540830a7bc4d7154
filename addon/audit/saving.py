"""Saving audit reports from a script or the sidebar."""

import os
from pathlib import Path

import bpy

from ...core.audit import Report
from ...core.audit.writers import WRITERS
from ..files import prepare_output, write_text


def kind_of(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in WRITERS:
        raise ValueError(f"a report's name must end in .html, .json or .csv, unlike {path.name}")
    return kind


def save_report(report: Report, path: str | os.PathLike[str]) -> None:
    """Write a .html, .json or .csv file, whole or not at all. `//` is beside the open file."""
    path = Path(bpy.path.abspath(os.fspath(path)))
    kind = kind_of(path)
    prepare_output(path)
    write_text(path, WRITERS[kind](report))
