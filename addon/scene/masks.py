"""An instance's mask bits, above the three that say which kinds of ray see it."""

PRESENT = 8  # every instance has it, so a query with no mask sees them all

# These are lent to lights with shadow linking, one to each set of blockers.
LINKING_BITS = tuple(1 << bit for bit in range(4, 31))

# An instance with an opaque material has its bits a second time, this much higher.
SOLID_SHIFT = 32
