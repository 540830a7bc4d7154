"""The operators. Each is thin, and also runs from a script."""

from . import heat, pick, rays, trees

CLASSES = (*trees.CLASSES, *pick.CLASSES, *rays.CLASSES, *heat.CLASSES)
