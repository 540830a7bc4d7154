"""The watertight ray-triangle test of Woop, Benthin and Wald (2013), for floats and arrays alike.

Vertices are sheared so that the ray becomes a point in a plane, and three edge functions say
whether the triangle covers it. Triangles that share a vertex shear it to the same bits, and the
signs are exact for the sheared vertices, so no ray passes between them. Edges belong to both sides.

Vectors here are in the ray's own order of axes: a rotation of x, y, z that ends on the direction's
longest component.
"""

from ..arrays import Real, Vector
from .components import Arithmetic

RAY_AXES = ((1, 2, 0), (2, 0, 1), (0, 1, 2))  # by longest component

_SPLITTER = 2.0**27 + 1  # cuts a float64 into two halves whose products are exact
_CANCELLATION = 2.0**-12  # the most that the weights may lose before they are worked out exactly


def longest_axis(direction: Vector) -> Real:
    x, y, z = abs(direction[0]), abs(direction[1]), abs(direction[2])
    return 2 * ((z >= x) & (z >= y)) + ((y > z) & (y >= x))


def shear(vertex: Vector, direction: Vector) -> tuple[Real, Real]:
    """Where a vertex, given from the ray's origin, appears when looking along the ray.

    The paper divides by the longest component. Multiplying instead keeps short numbers exact.
    """
    x, y, z = vertex
    dx, dy, dz = direction
    return x * dz - z * dx, y * dz - z * dy


def edge_weights(x: Vector, y: Vector) -> Vector:
    """Each corner's unnormalised weight. Rounding is monotonic, so a sign is right or is lost."""
    (x0, x1, x2), (y0, y1, y2) = x, y
    return x1 * y2 - x2 * y1, x2 * y0 - x0 * y2, x0 * y1 - x1 * y0


def may_cover(weights: Vector) -> Real:
    """False where two weights have opposite signs, which settles most tests."""
    u, v, w = weights
    return (u * v >= 0) & (v * w >= 0) & (w * u >= 0)


def in_doubt(x: Vector, y: Vector, weights: Vector) -> Real:
    """Whether a sign may have been lost, or the triangle is so nearly edge-on that digits were."""
    u, v, w = weights
    products = abs(x[1] * y[2]) + abs(x[2] * y[0]) + abs(x[0] * y[1])
    return (abs(u + v + w) < _CANCELLATION * products) | (u * v * w == 0)


def exact_edge_weights(x: Vector, y: Vector) -> Vector:
    """`edge_weights` with exact signs and full precision, by Dekker's (1971) exact products."""
    weights = []
    for i, j in (1, 2), (2, 0), (0, 1):
        (ahead, ahead_error), (behind, behind_error) = _product(x[i], y[j]), _product(x[j], y[i])
        weights.append((ahead - behind) + (ahead_error - behind_error))
    return weights


def covers(weights: Vector) -> Real:
    """Whether the triangle, with its edges, covers the ray. An edge-on one covers nothing."""
    u, v, w = weights
    return ((u >= 0) & (v >= 0) & (w >= 0)) != ((u <= 0) & (v <= 0) & (w <= 0))


def distance(
    corners: Vector, direction: Vector, weights: Vector, arithmetic: Arithmetic
) -> tuple[Real, Real, Real]:
    """(t, the sum of the weights, whether it is a front face) for a triangle that covers the ray.

    `corners[axis]` holds the three vertices' coordinates, from the ray's origin.
    """
    u, v, w = weights
    z0, z1, z2 = corners[2]
    total = u + v + w
    along, per = u * z0 + v * z1 + w * z2, total * direction[2]
    front = per < 0
    # Floors and walls get the exact quotient. Coplanar faces then tie, and a ray that starts on
    # one has t = 0 rather than noise of either sign.
    for (a, b, c), step in zip(corners, direction, strict=True):
        flat = (a == b) & (a == c)
        along, per = arithmetic.select(flat, a, along), arithmetic.select(flat, step, per)
    return along / (per + (per == 0)), total, front


def _product(a: Real, b: Real) -> tuple[Real, Real]:
    """a * b as rounded, and what the rounding lost."""
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    product = a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _halves(value: Real) -> tuple[Real, Real]:
    scaled = _SPLITTER * value
    high = scaled - (scaled - value)
    return high, value - high
