"""Auditing a Blender scene: one implementation for the panel, scripts and the command line."""

from ..reports import save_report
from .run import audit, measure_in_steps

__all__ = ["audit", "measure_in_steps", "save_report"]
