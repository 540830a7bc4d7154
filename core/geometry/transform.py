"""Taking rays into an instance's space, and normals out of it.

A frame is twelve numbers: the inverse of the transform's 3x3, by rows, then its translation.
"""

import numpy as np

from ..arrays import Array, Vector
from .components import Arithmetic, cross, difference, dot

IDENTITY_FRAME = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0)

# An inverse loses as many bits as the axes are close to coplanar. `FLOAT64_SLACK` allows for 12.
_LEAST_VOLUME = 2.0**-12
# Unequal axes lose no bits, but past this ratio that slack would outgrow the mesh's own detail.
_LEAST_AXIS_RATIO = 2.0**-20
_LEAST_AXIS = 1e-30  # keeps the inverse's products within float64
_SHRINK_STEP = 16  # doublings, which leaves the axes within `_LEAST_AXIS_RATIO` of each other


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

    A flat transform has no inverse fit to use, and a collapsed one leaves only a line or a point.
    Their frames are those of the outer factor from `factor_flat`.
    """
    frames = np.empty((len(transforms), 12))
    normals, volume, unfit = _adjugate(transforms[:, :3, :3])
    collapsed = ~normals.any(axis=(0, 1))
    if unfit.any():
        outer = factor_flat(transforms[unfit, :3, :3])[0]
        normals[:, :, unfit], volume[unfit], _ = _adjugate(outer)
    frames[:, :9] = (normals.reshape(9, -1) / volume).T
    frames[:, 9:] = transforms[:, :3, 3]
    return frames, unfit & ~collapsed, collapsed


def factor_flat(linear: Array) -> tuple[Array, Array]:
    """Flat (n, 3, 3) as an outer factor with a good inverse, times an inner one to bake in a mesh.

    The usual cause is a scale of zero, or nearly, on one axis. The inner factor then only drops
    that axis or shrinks it by a round power of two, so one baked mesh serves all such instances
    however they are turned. Otherwise it is the whole matrix, less any mirroring.
    """
    sizes = abs(linear).max(axis=1, keepdims=True)
    kept, doublings = sizes > 0, np.frexp(sizes.max(axis=2, keepdims=True))[1] - np.frexp(sizes)[1]
    shrunk = kept * (doublings // _SHRINK_STEP * _SHRINK_STEP)
    evened = np.ldexp(linear, shrunk)
    normals, volume, _ = _adjugate(evened)
    normal = normals.sum(axis=0).T
    area = np.linalg.norm(normal, axis=1, keepdims=True)
    filled = np.where(kept, evened, (normal / np.sqrt(area + (area == 0)))[:, :, None])
    simple = ~_adjugate(filled)[2][:, None, None]
    sign = np.where(volume < 0, -1.0, 1.0)[:, None, None]
    outer = np.where(simple, filled, sign * np.eye(3))
    return outer, np.where(simple, np.ldexp(kept * np.eye(3), -shrunk), sign * linear)


def _adjugate(linear: Array) -> tuple[Array, Array, Array]:
    """(3, 3, n) adjugates, determinants, and where their quotient would be a poor inverse."""
    axes = np.ascontiguousarray(linear.T)
    normals = np.array([cross(axes[i], axes[j]) for i, j in ((1, 2), (2, 0), (0, 1))])
    volume = dot(axes[0], normals[0])
    lengths = np.sqrt((axes * axes).sum(axis=1))
    thin = lengths.min(axis=0) <= _LEAST_AXIS_RATIO * lengths.max(axis=0) + _LEAST_AXIS
    return normals, volume, thin | (abs(volume) <= _LEAST_VOLUME * lengths.prod(axis=0))
