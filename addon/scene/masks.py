"""Which kinds of ray see an instance, as the bits that a query's `mask=` is tested against."""

CAMERA = 1
SHADOW = 2
BOUNCE = 4  # diffuse or glossy
PRESENT = 8  # every instance has it, so a query with no mask sees them all

# These are lent to lights with shadow linking, one to each set of blockers.
LINKING_BITS = tuple(1 << bit for bit in range(4, 31))

# An instance with an opaque material has its bits a second time, this much higher.
SOLID_SHIFT = 32
