"""The Audit panel: findings that select their objects, and fixes that show before and after."""

import bpy

from .. import session
from . import operators, panel, results, settings

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (settings.RayLensAuditSettings, *operators.CLASSES, panel.RAYLENS_PT_audit)
)


def register() -> None:
    _register_classes()
    bpy.types.Scene.raylens_audit = bpy.props.PointerProperty(type=settings.RayLensAuditSettings)
    session.on_clear.append(results.clear)


def unregister() -> None:
    session.on_clear.remove(results.clear)
    results.clear()
    del bpy.types.Scene.raylens_audit
    _unregister_classes()
