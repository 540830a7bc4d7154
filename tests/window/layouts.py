"""Lay out every panel with no window, so that each version of `bpy` can check them.

It runs in a process of its own, as a popover that is never shown cannot be freed.
"""

from functools import partial
from types import SimpleNamespace

import bpy

import raylens
from raylens.addon.cli import demo_scene
from raylens.addon.ui import panels, session, status, stepped
from raylens.addon.ui.audit.panel import RAYLENS_PT_audit
from raylens.addon.ui.operators.tool import Tool
from support import audit_scenes
from support.blender import DOWN, add


class Popover:
    """A real layout that needs no window. Only its sections, which would fold, are plain."""

    def __init__(self):
        self._layout = bpy.context.window_manager.popover_begin__internal().layout

    def __getattr__(self, name):
        return getattr(self._layout, name)

    def panel(self, _name, **options):
        assert set(options) <= set(self._layout.bl_rna.functions["panel"].parameters.keys())
        return self.row(), self.column()


def draw_everything():
    context, state = bpy.context, session.active
    area = next(area for area in context.screen.areas if area.type == "VIEW_3D")
    with context.temp_override(area=area, region=area.regions[-1]):
        for kind in (*panels.CLASSES, RAYLENS_PT_audit):
            own = SimpleNamespace(layout=Popover())
            if issubclass(kind, bpy.types.UIList):
                for index in range(2) if state else ():
                    kind.draw_row(own, own.layout, state, context.window_manager.raylens, index)
            elif not hasattr(kind, "poll") or kind.poll(context):
                if hasattr(kind, "lay_out"):
                    own.lay_out = partial(kind.lay_out, own)
                kind.draw(own, context)


bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
raylens.register()
ops, display = bpy.ops.raylens, bpy.context.window_manager.raylens
chosen = bpy.context.scene.raylens
for chosen.source in ("PROBE", "TYPED", "PICKED"):
    draw_everything()
demo_scene.build()
audit_scenes.coincident()
add("Smoke", bpy.data.volumes.new("Smoke"))
bpy.context.scene.raylens_audit.rays = 256
chosen.heat_rays, chosen.heat_auto_range, chosen.heat_pixel_size = "SHADOW", False, 16
display.crossings, display.tree = True, "TOP"
ops.pick(origin=(0, 0, 10), direction=DOWN)
for run in (ops.shadow, ops.step, ops.heatmap, ops.compare, ops.audit):
    run()
draw_everything()  # which asks for the statistics
session.active.refresh()
draw_everything()
Tool(session.active)
status._draw(SimpleNamespace(layout=Popover()), bpy.context)
stepped._draw_status(Popover())
raylens.unregister()
