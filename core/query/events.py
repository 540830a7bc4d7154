"""What a walk writes in its log, for a trace to be made from."""

from typing import NamedTuple


class BoxTest(NamedTuple):
    space: int
    slot: int
    entered: bool
    t_max: float


class Dropped(NamedTuple):
    """A stacked box, which a later hit has put out of reach."""

    space: int
    slot: int
    t_max: float


class TriangleTest(NamedTuple):
    space: int
    slot: int  # of its leaf
    corner_row: int
    t: float | None  # where the ray crosses it, if that is past `t_min` and not culled
    accepted: bool
    t_max: float
