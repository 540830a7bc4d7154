"""Pieces of layout that every panel shares."""

from collections.abc import Iterator, Sequence
from typing import Any

import blf
import bpy

_MARGINS = 62  # of a label in a box in a panel, and of the sidebar's tabs, at a UI scale of 1
_ICON_WIDTH = 22


def facts(layout: Any) -> Any:
    """A box to hold `fact` rows."""
    column = layout.box().column(align=True)
    column.scale_y = 0.85
    return column


def fact(layout: Any, name: str, value: str, icon: str = "NONE") -> None:
    """A read-only value, aligned as Blender aligns a property."""
    split = layout.split(factor=0.44)
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=name)
    split.label(text=value, icon=icon, translate=False)


def hint(layout: Any, icon: str, text: str) -> None:
    """A key and what it does, for the status bar."""
    row = layout.row(align=True)
    row.label(text="", icon=icon)
    row.separator(factor=1.4 if icon == "EVENT_ESC" else 0.2)  # that icon overflows its place
    row.label(text=text)
    row.separator(factor=2)


def cells(layout: Any, texts: Sequence[str]) -> None:
    """Right-aligned columns of equal width."""
    row = layout.split(align=True)
    for text in texts:
        cell = row.row(align=True)
        cell.alignment = "RIGHT"
        cell.label(text=text, translate=False)


def paragraph(layout: Any, text: str, icon: str = "NONE") -> None:
    """Text wrapped to the sidebar's width."""
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(_wrap(text, indent=_ICON_WIDTH * (icon != "NONE"))):
        shown = icon if number == 0 or icon == "NONE" else "BLANK1"
        column.label(text=line, icon=shown, translate=False)


def _wrap(text: str, indent: int) -> Iterator[str]:
    preferences = bpy.context.preferences
    scale = preferences.system.ui_scale
    width = bpy.context.region.width - (_MARGINS + indent) * scale
    blf.size(0, preferences.ui_styles[0].widget.points * scale)
    line = ""
    for word in text.split():
        if line and blf.dimensions(0, f"{line} {word}")[0] > width:
            yield line
            line = ""
        line = f"{line} {word}".lstrip()
    yield line
