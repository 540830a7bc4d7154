"""The status bar, which the pick tool and running jobs share. The latest to ask has it."""

from collections.abc import Callable
from typing import Any

import bpy

_drawers: list[Callable[[Any], None]] = []  # each fills a layout


def add(draw: Callable[[Any], None]) -> None:
    _drawers.append(draw)
    refresh()


def remove(draw: Callable[[Any], None]) -> None:
    _drawers.remove(draw)
    refresh()


def refresh() -> None:
    if bpy.context.workspace is not None:
        bpy.context.workspace.status_text_set(_draw if _drawers else None)


def _draw(bar: Any, _context: Any) -> None:
    _drawers[-1](bar.layout)
