"""The sidebar. Operators and settings change the session; panels and the viewport only read it."""

import bpy

from . import display, operators, panels, session, settings, stepped

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        settings.RayLensSettings,
        *display.CLASSES,
        stepped.RAYLENS_OT_wait,
        *operators.CLASSES,
        *panels.CLASSES,
    )
)


def register() -> None:
    _register_classes()
    bpy.types.Scene.raylens = bpy.props.PointerProperty(type=settings.RayLensSettings)
    bpy.types.WindowManager.raylens = bpy.props.PointerProperty(type=display.RayLensDisplay)


def unregister() -> None:
    stepped.end_jobs()
    session.close()
    del bpy.types.WindowManager.raylens, bpy.types.Scene.raylens
    _unregister_classes()
