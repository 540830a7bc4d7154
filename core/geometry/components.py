"""Vectors as three components, each a float or an array, so that one formula serves both."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Real, Vector


class Arithmetic(NamedTuple):
    """The few operations that floats and arrays spell differently."""

    select: Callable[[Real, Real, Real], Real]
    sqrt: Callable[[Real], Real]


FLOATS = Arithmetic(lambda condition, yes, no: yes if condition else no, math.sqrt)
ARRAYS = Arithmetic(np.where, np.sqrt)


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def dot(a: Vector, b: Vector) -> Real:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def difference(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def taxicab_length(vector: Vector) -> Real:
    x, y, z = vector
    return abs(x) + abs(y) + abs(z)
