"""Independent answers: brute force in world space, and exact rational arithmetic."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np


def brute_crossings(scene, origins, directions, t_min=0.0, t_max=np.inf, mask=-1, cull=False):
    """Every crossing by ray then t, from Moller-Trumbore on every placed triangle."""
    origins, directions = np.broadcast_arrays(np.atleast_2d(origins), np.atleast_2d(directions))
    o, d = origins[:, None].astype(float), directions[:, None].astype(float)
    low, high = np.reshape(t_min, (-1, 1)), np.reshape(t_max, (-1, 1))
    bits = np.reshape(mask, (-1, 1)).astype(np.uint64)
    rows = [np.zeros((0, 9))]
    for instance, matrix in enumerate(scene.transforms):
        mesh = scene.meshes[scene.mesh_index[instance]]
        with np.errstate(all="ignore"):
            world = mesh.vertices @ matrix[:3, :3].T + matrix[:3, 3]
            a, b, c = world[mesh.triangles].transpose(1, 0, 2)
            normal = np.cross(b - a, c - a)
            turn, facing = np.cross(o - a, d), -(d * normal).sum(-1)
            u, v = ((c - a) * turn).sum(-1) / facing, -((b - a) * turn).sum(-1) / facing
            t = ((o - a) * normal).sum(-1) / facing
            handed = -1 if np.linalg.det(matrix[:3, :3]) < 0 else 1
            normal *= handed / np.linalg.norm(normal, axis=1, keepdims=True)
            inside = (u >= 0) & (v >= 0) & (u + v <= 1) & (t > low) & (t <= high)
        inside &= (bits & scene.masks[instance] != 0) & ((facing * handed > 0) | (not cull))
        ray, triangle = inside.nonzero()
        columns = [ray, t[inside], np.full(len(ray), instance), triangle, u[inside], v[inside]]
        rows.append(np.column_stack([*columns, normal[triangle]]))
    table = np.concatenate(rows)
    table = table[np.lexsort(table.T[3::-1])]
    ray, instance, triangle = table.T[[0, 2, 3]].astype(int)
    return SimpleNamespace(
        ray=ray,
        t=table[:, 1],
        instance=instance,
        triangle=triangle,
        barycentric=table[:, 4:6],
        normal=table[:, 6:],
        position=origins[ray] + table[:, 1:2] * directions[ray],
    )


def assert_rows_match(hits, rows, expected, expected_rows=slice(None)):
    for name in "ray", "instance", "triangle":
        np.testing.assert_array_equal(
            getattr(hits, name)[rows], getattr(expected, name)[expected_rows]
        )
    for name in "t", "position", "normal", "barycentric":
        wanted = getattr(expected, name)[expected_rows]
        np.testing.assert_allclose(getattr(hits, name)[rows], wanted, rtol=1e-8, atol=1e-8)


def assert_matches_brute_force(scene, origins, directions, *limits, mask=-1, cull=False):
    """Hold the nearest, any and all-hit queries to brute force. Returns how many rays hit."""
    expected = brute_crossings(scene, origins, directions, *limits, mask=mask, cull=cull)
    rays, options = (origins, directions, *limits), {"mask": mask, "cull_backfaces": cull}
    assert_rows_match(scene.cast_all(*rays, **options), slice(None), expected)
    hits = scene.cast(*rays, **options)
    assert_rows_match(hits, hits.hit, expected, np.unique(expected.ray, return_index=True)[1])
    np.testing.assert_array_equal(scene.occluded(*rays, **options), hits.hit)
    return hits.hit.sum()


def exact_box(origin, direction, low, high, t_min, t_max):
    """The first and last of the face crossings and range ends that lie in the box."""
    candidates = [Fraction(t_min), Fraction(t_max)]
    for o, d, *planes in zip(origin, direction, low, high, strict=True):
        candidates += [Fraction(plane - o, d) for plane in planes if d]
    axes = list(zip(origin, direction, low, high, strict=True))
    inside = [
        t
        for t in candidates
        if t_min <= t <= t_max and all(a <= o + t * d <= b for o, d, a, b in axes)
    ]
    return (min(inside), max(inside)) if inside else None


def exact_triangle(origin, direction, corners):
    """(t, the least barycentric weight) where the line meets the plane; None if parallel."""
    o, d, a, b, c = (
        np.array([Fraction(x) for x in np.array(v, float)]) for v in (origin, direction, *corners)
    )

    def volume(p, q, r):
        return sum(p[i] * (q[i - 2] * r[i - 1] - q[i - 1] * r[i - 2]) for i in range(3))

    total = volume(d, b - a, c - a)
    if total == 0:
        return None
    weights = [volume(d, p - o, q - o) / total for p, q in ((b, c), (c, a), (a, b))]
    return volume(a - o, b - a, c - a) / total, min(weights)
