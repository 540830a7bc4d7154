"""The audit's settings, which are saved with the scene."""

from bpy.props import EnumProperty, IntProperty
from bpy.types import PropertyGroup

from ....core.audit.options import DEFAULT_RAYS, MAX_RAYS


class RayLensAuditSettings(PropertyGroup):
    frames: EnumProperty(
        name="Frames",
        items=(
            ("CURRENT", "Current", "The scene as it stands", 0),
            ("RANGE", "Range", "The scene's frame range, which also finds costly animation", 1),
        ),
        options=set(),
    )
    step: IntProperty(
        name="Step", description="Audit every so many frames", default=10, min=1, options=set()
    )
    rays: IntProperty(
        name="Rays",
        description="Camera rays for each frame. Each hit adds a shadow ray and a bounce ray",
        default=DEFAULT_RAYS,
        min=256,
        max=MAX_RAYS,
        options=set(),
    )
