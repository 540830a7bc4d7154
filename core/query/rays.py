"""Rays as callers give them, checked and put in the form that traversal takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Array, Real, Vector, chunks
from ..geometry.components import taxicab_length

ALL_BITS = 2**64 - 1

# The triangle test takes the third power of a direction. Any longer or shorter is rescaled.
_SHORTEST, _LONGEST = 2.0**-64, 2.0**64


class Rays(NamedTuple):
    """One ray as floats, or n rays as (3, n) and (n,) arrays."""

    origin: Vector
    direction: Vector
    t_min: Real
    t_max: Real
    mask: Real
    exponent: Real = None  # where set, the caller's direction is 2**exponent times this one

    def one(self, row: int) -> "Rays":
        return Rays(*(None if field is None else field[..., row].tolist() for field in self))

    def caller_t(self, t: Real, rows: Any = ...) -> Real:
        return t if self.exponent is None else np.ldexp(t, -np.asarray(self.exponent)[rows])


@dataclass(frozen=True)
class RayBatch:
    """A query's arguments, broadcast to n rows. Nothing is copied until a block is asked for."""

    origins: Array
    directions: Array
    t_min: Array
    t_max: Array
    mask: Array

    @classmethod
    def of(
        cls,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike,
        t_max: ArrayLike,
        mask: ArrayLike | None,
    ) -> "RayBatch":
        arguments = {
            "origins": _vectors("origins", origins),
            "directions": _vectors("directions", directions),
            "t_min": _per_ray("t_min", checks.numbers("t_min", t_min)),
            "t_max": _per_ray("t_max", checks.numbers("t_max", t_max)),
            "mask": _per_ray("mask", checks.bit_masks("mask", ALL_BITS if mask is None else mask)),
        }
        lengths = {name: len(array) for name, array in arguments.items() if len(array) != 1}
        first, count = next(iter(lengths.items()), ("", 1))
        for name, length in lengths.items():
            if length != count:
                raise ValueError(f"{name} has {length} rows, but {first} has {count}")
        return cls(
            *(
                array if len(array) == count else np.broadcast_to(array, (count, *array.shape[1:]))
                for array in arguments.values()
            )
        )

    def __len__(self) -> int:
        return len(self.origins)

    def blocks(self, size: int) -> Iterator[tuple[slice, Rays]]:
        for part in chunks(len(self), size):
            yield part, self._block(part)

    def _block(self, part: slice) -> Rays:
        origins, directions, t_min, t_max = (
            np.asarray(array[part], np.float64)
            for array in (self.origins, self.directions, self.t_min, self.t_max)
        )
        ordinary = True
        for piece in chunks(len(origins)):
            length = taxicab_length(directions[piece].T)
            in_range = (length >= _SHORTEST) & (length <= _LONGEST) & (t_min[piece] <= t_max[piece])
            ordinary &= bool(in_range.all() and np.isfinite(_unrepeated(origins[piece])).all())
        if ordinary:
            return Rays(origins.T, directions.T, t_min, t_max, self.mask[part])

        longest = abs(directions).max(axis=1)
        for name, bad, fault, values in (
            ("origins", ~np.isfinite(origins), "is not finite", origins),
            ("directions", ~np.isfinite(longest), "is not finite", directions),
            ("directions", longest == 0, "is zero", directions),
            ("t_min", np.isnan(t_min), "is not a number", t_min),
            ("t_max", np.isnan(t_max), "is not a number", t_max),
            ("t_min", t_min > t_max, "is above t_max", t_min),
        ):
            checks.refuse(name, bad, fault, values, part.start)
        exponent = np.frexp(longest)[1]
        t_min, t_max = np.ldexp([t_min, t_max], exponent)
        scaled = np.ldexp(directions.T, -exponent)
        return Rays(origins.T, scaled, t_min, t_max, self.mask[part], exponent)


def one_ray(origin: Any, direction: Any, t_min: Any, t_max: Any, mask: Any) -> Rays:
    """A single ray as floats. An ordinary one never touches NumPy, which would double its cost."""
    try:
        (x, y, z), (u, v, w) = origin, direction
        if isinstance(x, int | float | np.number) and isinstance(u, int | float | np.number):
            start, heading = (float(x), float(y), float(z)), (float(u), float(v), float(w))
            if (
                _SHORTEST <= taxicab_length(heading) <= _LONGEST
                and taxicab_length(start) < inf
                and t_min <= t_max
            ):
                bits = ALL_BITS if mask is None else mask.__index__() & ALL_BITS
                return Rays(start, heading, float(t_min), float(t_max), bits)
    except (TypeError, ValueError, AttributeError):
        pass  # the batch's checks name the fault
    batch = RayBatch.of(origin, direction, t_min, t_max, mask)
    if len(batch) != 1:
        raise ValueError(f"origin and direction must have shape (3,): got {len(batch)} rays")
    with np.errstate(all="ignore"):
        return next(batch.blocks(1))[1].one(0)


def _vectors(name: str, value: ArrayLike) -> Array:
    array = checks.numbers(name, value)
    return array[None] if array.shape == (3,) else checks.rows(name, array, 3)


def _per_ray(name: str, array: Array) -> Array:
    if array.ndim > 1:
        raise ValueError(f"{name} must be one number or have shape (n,), not {array.shape}")
    return array.reshape(-1)


def _unrepeated(array: Array) -> Array:
    return array if array.strides[0] else array[:1]
