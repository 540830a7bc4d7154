"""The operators. Each is thin, and also runs from a script."""

from . import heat, pick, rays, tool, trees

CLASSES = (*trees.CLASSES, *pick.CLASSES, *tool.CLASSES, *rays.CLASSES, *heat.CLASSES)
