"""Checks on callers' arguments. Each error names the argument and its first bad row."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array


def numbers(name: str, value: ArrayLike) -> Array:
    """`value` as an array of real numbers, with no copy when it is one already."""
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def integers(name: str, value: ArrayLike) -> Array:
    array = numbers(name, value)
    if array.size and array.dtype.kind == "f":
        raise ValueError(f"{name} must hold integers, not {array.dtype}")
    return array


def rows(name: str, array: Array, *row_shape: int) -> Array:
    """`array`, if its shape is (n, *row_shape). An empty list has no rows."""
    if array.shape == (0,):
        return array.reshape(0, *row_shape)
    if array.ndim == 0 or array.shape[1:] != row_shape:
        wanted = ", ".join(map(str, row_shape))
        raise ValueError(f"{name} must have shape (n, {wanted}), not {array.shape}")
    return array


def refuse(name: str, bad: Array, fault: str, values: Array, first_row: int = 0) -> None:
    """Raise for the first row that is `bad` anywhere."""
    if bad.any():
        row = int(np.unravel_index(bad.argmax(), bad.shape)[0])
        raise ValueError(f"{name} row {first_row + row} {fault}: {values[row].tolist()}")


def indices(name: str, array: Array, length: int, of: str) -> None:
    if array.size and (array.min() < 0 or array.max() >= length):
        refuse(name, (array < 0) | (array >= length), f"is out of range for {length} {of}", array)


def bit_masks(name: str, value: ArrayLike) -> Array:
    """`value` as uint64. Negative numbers keep their bits, so `~4` means all but one."""
    if isinstance(value, list | tuple) and all(isinstance(bits, int) for bits in value):
        # NumPy would make floats of a list that mixes small numbers with 2**63 and more.
        return np.array([bit_masks(name, bits) for bits in value], np.uint64)
    return integers(name, value).astype(np.uint64)


def within_limit(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise ValueError(f"{count:,} {what} is past the limit of {limit:,}")
