"""Making Geometry Nodes let go of what has been deleted.

Before Blender 5.2, removing a datablock empties the sockets that held it, but leaves the update of
their node trees pending. The nodes' last result still points at it, and reading that crashes.
"""

from typing import Any

import bpy
import numpy as np

from ..track.events import handlers_off
from .meshes import values_of


class Deletions:
    def __init__(self) -> None:
        self._known: set[int] | None = None  # session uids; None before the first look

    def settle(self, view_layer: Any) -> None:
        """Run the pending updates, if anything that a result can point at may have gone."""
        if bpy.app.version >= (5, 2):
            return
        kinds = (bpy.data.objects, bpy.data.collections, bpy.data.materials)
        uids = {uid for kind in kinds for uid in values_of(kind, "session_uid", np.int32).tolist()}
        trees = [tree for tree in bpy.data.node_groups if tree.type == "GEOMETRY"]
        if trees and (self._known is None or not self._known <= uids):
            with handlers_off():
                for tree in trees:
                    # Unlike `update_tag`, this evaluates again only the trees that have changed.
                    tree.is_modifier = tree.is_modifier
                view_layer.update()
        self._known = uids
