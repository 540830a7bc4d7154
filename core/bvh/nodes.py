"""The packed node format.

An inner node is one 64-byte row of eight words. Each of the first six holds a float32 plane of the
left child and one of the right: low x, y, z, then high x, y, z. The last two link to the children.

A *slot*, `WORDS * row + side`, names one child. Traversal stacks slots, and `links[slot]` says what
the child is: a row, or, when negative, a leaf. Every tree starts with a header row, whose left slot
is the root; a child's row always comes after its parent's.
"""

import struct

from ..arrays import Array, Real

WORDS = 8
PLANE_WORDS = 6
ROW_BYTES = 64
ROW_PLANES = struct.Struct("12f")

COUNT_BITS = 16
COUNT_MASK = (1 << COUNT_BITS) - 1

# A leaf of no triangles sends the ray to another space: an instance, or one of these.
WORLD = -1
NOWHERE = -2

# Row 0 belongs to no tree. Its planes are NaN, and its slots stand for those two moves.
DONE_SLOT = 0
EXIT_SLOT = 1


def triangle_link(first: Real, count: Real) -> Real:
    return ~(first << COUNT_BITS | count)


def space_link(space: Real) -> Real:
    return triangle_link(space - NOWHERE, 0)


NO_CHILD = space_link(NOWHERE)  # every leaf's link is lower


def leaf_first(link: Real) -> Real:
    return ~link >> COUNT_BITS


def leaf_count(link: Real) -> Real:
    return ~link & COUNT_MASK


def leaf_space(link: Real) -> Real:
    return leaf_first(link) + NOWHERE


def links_of(rows: Array) -> Array:
    """A view that slots index."""
    return rows.reshape(-1)[PLANE_WORDS:]


def planes_of(rows: Array) -> Array:
    """A view indexed by row, plane and side."""
    return rows.view("float32").reshape(-1, WORDS, 2)[:, :PLANE_WORDS]
