"""The RayLens tab: common controls first, and the rest in closed panels."""

from . import heat, main, rays, trees

CLASSES = (*main.CLASSES, *rays.CLASSES, *heat.CLASSES, *trees.CLASSES)
