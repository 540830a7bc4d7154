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
    if not _needs_evaluating(obj):
        matrix = obj.matrix_basis
        if obj.parent:
            matrix = world_matrix(obj.parent, depsgraph) @ obj.matrix_parent_inverse @ matrix
        return read(obj, matrix)

    time = depsgraph.scene.frame_current_final
    with handlers_off():
        with scratch_scene() as scratch:
            scratch.camera = obj  # which is always evaluated, whatever its type
            scratch.frame_set(math.floor(time), subframe=time % 1)
            evaluated = obj.evaluated_get(scratch.view_layers[0].depsgraph)
            result = read(evaluated, evaluated.matrix_world)
        depsgraph.view_layer.update()  # takes in what came and went, unseen by any handler
    return result


def world_matrix(obj: Any, depsgraph: Any) -> Any:
    return read_placed(obj, depsgraph, lambda _, matrix: matrix.copy())


def _needs_evaluating(obj: Any) -> bool:
    """Something moves it besides its parent's matrix, such as a bone, a vertex or a path."""
    animated = obj.animation_data or getattr(obj.data, "animation_data", None)
    attached = obj.parent and (obj.parent_type != "OBJECT" or obj.parent.type == "CURVE")
    return bool(animated or attached or obj.constraints)
