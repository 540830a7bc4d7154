"""Where an object is, also one that Blender leaves unevaluated as it is disabled or excluded."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from ..track.events import handlers_off
from .scratch import scratch_scene

Result = TypeVar("Result")


def read_placed(obj: Any, depsgraph: Any, read: Callable[[Any, Any], Result]) -> Result:
    """Call `read` with the object and its world matrix, as they are at the depsgraph's frame."""
    evaluated = obj.evaluated_get(depsgraph)
    if evaluated.is_evaluated:
        return read(evaluated, evaluated.matrix_world)
    animated = obj.animation_data or getattr(obj.data, "animation_data", None)
    if not (animated or obj.parent or obj.constraints):
        return read(obj, obj.matrix_basis)

    time = depsgraph.scene.frame_current_final
    with handlers_off():
        with scratch_scene() as scratch:
            scratch.camera = obj  # which is always evaluated, whatever its type
            scratch.frame_set(math.floor(time), subframe=time % 1)
            evaluated = obj.evaluated_get(scratch.view_layers[0].depsgraph)
            result = read(evaluated, evaluated.matrix_world)
        depsgraph.view_layer.update()  # takes in what came and went, unseen by any handler
    return result
