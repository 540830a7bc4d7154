"""Keeping hold of a scene through edits, undo and file loads, and hearing what has changed."""
