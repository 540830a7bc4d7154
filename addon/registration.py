"""Everything that the extension adds to Blender, and takes away again."""

from . import cli, ui
from .scene import release_handlers
from .ui import audit

MODULES = (cli, ui, audit)


def register() -> None:
    for module in MODULES:
        module.register()


def unregister() -> None:
    for module in reversed(MODULES):
        module.unregister()
    release_handlers()
