"""Copying what Blender has evaluated into arrays and plain values."""
