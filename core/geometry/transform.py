"""Taking rays into an instance's space, and normals out of it.

A frame is twelve numbers: the inverse of the transform's 3x3, by rows, then its translation.
"""

import numpy as np

from ..arrays import Arithmetic, Array, Real, Vector

IDENTITY_FRAME = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0)

# An inverse loses as many bits as the axes are close to coplanar. `FLOAT64_SLACK` allows for 12.
_LEAST_VOLUME = 2.0**-12
# Unequal axes lose no bits, but past this ratio that slack would outgrow the mesh's own detail.
_LEAST_AXIS_RATIO = 2.0**-20
_LEAST_AXIS = 1e-30  # keeps the inverse's products within float64


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def dot(a: Vector, b: Vector) -> Real:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def difference(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def to_local(frame: Vector, origin: Vector, direction: Vector) -> tuple[Vector, Vector]:
    """The same ray in the frame's space. Its direction is not normalised, so t carries over."""
    a, b, c, d, e, f, g, h, i, tx, ty, tz = frame
    # Translating first keeps a scene far from the world's origin as accurate as one near it.
    x, y, z = origin[0] - tx, origin[1] - ty, origin[2] - tz
    u, v, w = direction
    return (
        (a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z),
        (a * u + b * v + c * w, d * u + e * v + f * w, g * u + h * v + i * w),
    )


def world_normal(
    frame: Vector | None, corners: Vector, direction: Vector, arithmetic: Arithmetic
) -> Vector:
    """The unit normal of the triangle `corners`. The inverse transpose keeps it outward.

    A triangle with no area can still close a crack between two others. It faces the ray.
    """
    first, second, third = corners
    local = cross(difference(second, first), difference(third, first))
    normal: Vector = local if frame is None else [dot(frame[i:9:3], local) for i in range(3)]
    no_area = dot(normal, normal) == 0
    normal = [part - no_area * step for part, step in zip(normal, direction, strict=True)]
    length = arithmetic.sqrt(dot(normal, normal))
    return normal[0] / length, normal[1] / length, normal[2] / length


def invert(transforms: Array) -> tuple[Array, Array, Array]:
    """The (n, 12) frames of (n, 4, 4) transforms, which of them are flat, and which collapsed.

    A flat transform has no inverse fit to use, so its mesh must be baked. A collapsed one leaves
    only a line or a point. Both get the frame of their translation, negated where they mirror.
    """
    axes = np.ascontiguousarray(transforms[:, :3, :3].T)
    normals = np.array([cross(axes[i], axes[j]) for i, j in ((1, 2), (2, 0), (0, 1))])
    volume = dot(axes[0], normals[0])
    lengths = np.sqrt((axes * axes).sum(axis=1))
    shortest, longest = lengths.min(axis=0), lengths.max(axis=0)
    collapsed = ~normals.any(axis=(0, 1))
    unfit = (
        collapsed
        | (abs(volume) <= _LEAST_VOLUME * lengths.prod(axis=0))
        | (shortest <= _LEAST_AXIS_RATIO * longest + _LEAST_AXIS)
    )
    frames = np.empty((len(transforms), 12))
    frames[:, :9] = (normals.reshape(9, -1) / np.where(unfit, 1.0, volume)).T
    frames[unfit, :9] = np.where(volume[unfit, None] < 0, -1.0, 1.0) * IDENTITY_FRAME[:9]
    frames[:, 9:] = transforms[:, :3, 3]
    return frames, unfit & ~collapsed, collapsed
