"""Selecting the objects that a result names."""

from collections.abc import Iterable
from typing import Any


def select_objects(context: Any, objects: Iterable[Any]) -> list[Any]:
    """Select just these, make the first active, and return those that could be selected."""
    layer = context.view_layer
    chosen = [obj for obj in objects if obj and obj.visible_get() and not obj.hide_select]
    if chosen:
        for obj in list(layer.objects.selected):
            obj.select_set(False)
        for obj in chosen:
            obj.select_set(True)
        layer.objects.active = chosen[0]
    return chosen
