"""What a search is asked for, and what it has found so far. Both traversals keep these."""

from dataclasses import dataclass, field
from math import inf
from typing import Literal, NamedTuple

import numpy as np

from ..arrays import Array, Real

NO_KEY = 2**63 - 1
TRIANGLE_BITS = 32


@dataclass(slots=True)
class Goal:
    kind: Literal["nearest", "any", "all"] = "nearest"
    cull_backfaces: bool = False
    count: bool = False
    visits: bool = False
    yes_or_no: bool = False  # only whether there is a hit is wanted

    @property
    def path_is_free(self) -> bool:
        """The answer is the same whatever order the triangles are found in."""
        return not self.count and (self.kind != "any" or self.yes_or_no)


class Crossings(NamedTuple):
    """Where rays meet triangles: one as floats, or many as arrays."""

    t: Real
    key: Real  # instance, then triangle: the lowest wins a tie
    corner_row: Real
    second: Real  # barycentric weights
    third: Real

    def select(self, rows: Array | slice) -> "Crossings":
        return Crossings(*(column[rows] for column in self))


def key_of(instance: Real, triangle: Real) -> Real:
    return instance << TRIANGLE_BITS | triangle


def split_key(key: Real) -> tuple[Real, Real]:
    return key >> TRIANGLE_BITS, key & (1 << TRIANGLE_BITS) - 1


def in_front(t: Real, t_min: Real) -> Real:
    return (t > t_min) & (t < inf)


def beats(t: Real, key: Real, best_t: Real, best_key: Real) -> Real:
    return (t < best_t) | ((t == best_t) & (key < best_key))


@dataclass
class Found:
    """The state of a block of rays. `best.t` starts as `t_max`, and shrinks at each hit."""

    best: Crossings
    counts: Array  # (3, n) box tests, triangle tests and instance entries, when counting
    crossings: list[tuple[Array, Crossings]] = field(default_factory=list)  # of "all", with rays
    visits: list[Array] = field(default_factory=list)  # each (4, m), as `Visits` has them

    @classmethod
    def nothing(cls, t_max: Array, goal: Goal) -> "Found":
        count = len(t_max)
        key, row = np.full(count, NO_KEY), np.zeros(count, np.int64)
        best = Crossings(t_max.copy(), key, row, np.zeros(count), np.zeros(count))
        return cls(best, np.zeros((3, count * goal.count), np.int64))

    def offer(self, goal: Goal, ray: Array, crossings: Crossings, t_min: Array) -> Array:
        """Keep the rays' crossings that the goal wants. Returns the rows that qualified."""
        best, t, key = self.best, crossings.t, crossings.key
        qualified = (beats(t, key, best.t[ray], best.key[ray]) & in_front(t, t_min)).nonzero()[0]
        if goal.kind == "all":
            self.crossings.append((ray[qualified], crossings.select(qualified)))
            return qualified
        # Of a ray's several crossings the last written stays: the first listed, to begin with.
        rows = qualified[::-1].copy()
        while len(rows):
            rays = ray[rows]
            for column, values in zip(best, crossings, strict=True):
                column[rays] = values[rows]
            if goal.kind == "any":
                break
            rows = rows[beats(t[rows], key[rows], best.t[rays], best.key[rays])]
        return qualified

    def charge(self, goal: Goal, ray: Array, space: Array, boxes: Array, triangles: Array) -> None:
        """Add the work that rays, each named once, did during one stay in a space."""
        inside = space >= 0
        for total, tests in zip(self.counts, (boxes, triangles, inside), strict=True):
            total[ray] += tests
        if goal.visits:
            self.visits.append(np.array([ray, space, boxes, triangles])[:, inside])
