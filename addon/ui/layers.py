"""Remembering a view layer, which has no id of its own."""

from typing import Any

from ..scene.track.target import Target


class Layer:
    """Finds its view layer again after undo or renaming. Asking evaluates nothing."""

    def __init__(self, view_layer: Any) -> None:
        self._target = Target(None, view_layer)

    def get(self) -> Any:
        """Raises ValueError once it has been deleted."""
        return self._target.resolve()[1]

    def matches(self, view_layer: Any) -> bool:
        try:
            return self.get() == view_layer
        except ValueError:
            return False
