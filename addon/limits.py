"""Limits on frames. The core states those on triangles, instances, pixels and samples."""

LAST_FRAME = 1_048_574  # Blender clamps to this, on either side of zero
MAX_FRAMES = 100_000  # in one command
