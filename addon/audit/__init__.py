"""Auditing a Blender scene: one implementation for the panel, scripts and the command line."""

from .run import audit, measure_in_steps
from .saving import save_report

__all__ = ["audit", "measure_in_steps", "save_report"]
