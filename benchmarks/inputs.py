"""Generated meshes of four characters, and the three kinds of ray that are cast at them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from raylens.core import Mesh, Scene
from raylens.core.arrays import Array

SUN = np.array([0.35, -0.45, 0.82]) / np.linalg.norm([0.35, -0.45, 0.82])


class Rays(NamedTuple):
    """(n, 3) origins and unit directions. They are float32, so that every peer gets the same."""

    origins: Array
    directions: Array

    @classmethod
    def of(cls, origins: Array, directions: Array) -> "Rays":
        directions = directions / np.linalg.norm(directions, axis=-1, keepdims=True)
        arrays = np.broadcast_arrays(origins, directions)
        return cls(*(np.ascontiguousarray(array, np.float32) for array in arrays))


def sheet(rows: int, columns: int) -> tuple[Array, Array, Array]:
    """The (u, v) in 0 to 1 of a grid's vertices, and its triangles."""
    v, u = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    a = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).ravel()
    b = a + columns + 1
    return u.ravel(), v.ravel(), np.stack([a, b, b + 1, a, b + 1, a + 1], axis=1).reshape(-1, 3)


def scan(triangles: int, seed: int = 0) -> Mesh:
    """One smooth, lumpy surface of even triangles."""
    rng = np.random.default_rng(seed)
    rows = max(round((triangles / 4) ** 0.5), 2)
    u, v, faces = sheet(rows, 2 * rows)
    polar, azimuth = np.pi * (0.02 + 0.96 * u), 2 * np.pi * v
    ring = np.sin(polar)
    points = np.stack([ring * np.cos(azimuth), ring * np.sin(azimuth), np.cos(polar)], axis=1)
    waves = (np.sin(points @ rng.normal(0, rate, 3)) * 0.25 / rate for rate in (2, 3, 5, 9, 17, 33))
    return Mesh((points * (1 + sum(waves))[:, None]).astype(np.float32), faces)


def cad(triangles: int, seed: int = 0) -> Mesh:
    """Rods of long thin triangles, one in five of them off the axes."""
    rng = np.random.default_rng(seed)
    u, v, faces = sheet(1, 32)
    rod = np.stack([0.06 * np.cos(2 * np.pi * v), 0.06 * np.sin(2 * np.pi * v), 2 * u - 1], axis=1)
    count = max(triangles // len(faces), 1)
    turns = np.eye(3)[(rng.integers(0, 3, (count, 1)) + np.arange(3)) % 3]
    turns[::5] = _turns(rng, len(turns[::5]))
    linear = turns * rng.uniform(0.3, 1.2, (count, 1, 1))
    return _copies(rod, faces, linear, rng.uniform(-0.5, 0.5, (count, 3)) * count ** (1 / 3))


def interior(triangles: int, seed: int = 0) -> Mesh:
    """Detailed props on the floor of a room of a few huge triangles, open above and in front."""
    rng = np.random.default_rng(seed)
    prop = scan(triangles // 60, seed)
    sizes = rng.uniform(0.2, 0.9, (60, 1, 1))
    places = np.column_stack([rng.uniform(-7, 7, (60, 2)), sizes.ravel()])
    props = _copies(prop.vertices, prop.triangles, _turns(rng, 60) * sizes, places)
    room = [(x, y, z) for z in (0, 4) for y in (-8, 8) for x in (-8, 8)]
    walls = np.array([(0, 1, 3), (0, 3, 2), (0, 2, 6), (0, 6, 4), (2, 3, 7), (2, 7, 6)])
    faces = np.vstack([props.triangles, walls + len(props.vertices)])
    return Mesh(np.vstack([props.vertices, room]), faces)


def foliage(triangles: int, seed: int = 0) -> Mesh:
    """Clumps of separate leaves, turned every way."""
    rng = np.random.default_rng(seed)
    u, v, faces = sheet(1, 1)
    count, clumps = triangles // 2, max(triangles // 2000, 1)
    centres = rng.uniform(-1, 1, (clumps, 3)) * (clumps**0.5, clumps**0.5, 1)
    places = np.repeat(centres, -(-count // clumps), axis=0)[:count] + rng.normal(
        0, 0.35, (count, 3)
    )
    return _copies(np.stack([u, v, 0 * u], axis=1), faces, 0.08 * _turns(rng, count), places)


GENERATORS: dict[str, Callable[[int], Mesh]] = {
    generator.__name__: generator for generator in (scan, cad, interior, foliage)
}


def flatten(scene: Scene) -> Mesh:
    """Every placed triangle in one float32 mesh, as a peer without instancing needs them."""
    vertices, triangles, used = [], [], 0
    order = np.argsort(scene.mesh_index, kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(scene.mesh_index))[:-1])
    for mesh, group in zip(scene.meshes, groups, strict=False):
        matrices = scene.transforms[group]
        part = _copies(mesh.vertices, mesh.triangles, matrices[:, :3, :3], matrices[:, :3, 3])
        vertices.append(part.vertices)
        triangles.append(part.triangles + used)
        used += len(part.vertices)
    return Mesh(np.concatenate(vertices), np.concatenate(triangles))


def camera_rays(scene: Scene, side: int) -> Rays:
    """A square picture from above one corner, which the scene mostly fills."""
    low, high = _bounds(scene)
    eye = (low + high) / 2 + np.linalg.norm(high - low) * np.array([0.35, -0.5, 0.35])
    forward = (low + high) / 2 - eye
    forward /= np.linalg.norm(forward)
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    x, y = np.meshgrid(*2 * [((np.arange(side) + 0.5) / side - 0.5) * 0.72])
    return Rays.of(
        eye, forward + x.reshape(-1, 1) * right + y.reshape(-1, 1) * np.cross(forward, right)
    )


def incoherent_rays(scene: Scene, count: int, seed: int = 1) -> Rays:
    """From anywhere in the scene's box, in any direction."""
    rng = np.random.default_rng(seed)
    return Rays.of(rng.uniform(*_bounds(scene), (count, 3)), rng.normal(size=(count, 3)))


def shadow_rays(scene: Scene, side: int) -> Rays:
    """Towards a sun, from each point that the camera sees. The peers need the bias."""
    low, high = _bounds(scene)
    hits = scene.cast(*camera_rays(scene, side))
    lifted = hits.position + 1e-5 * np.linalg.norm(high - low) * hits.facing_normal
    return Rays.of(lifted[hits.hit], SUN)


def _bounds(scene: Scene) -> tuple[Array, Array]:
    assert scene.bounds is not None
    return scene.bounds


def _turns(rng: np.random.Generator, count: int) -> Array:
    a, b = rng.normal(size=(2, count, 3))
    axes = np.stack([a, np.cross(a, b), np.cross(a, np.cross(a, b))], axis=2)
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


def copies(vertices: Array, triangles: Array, linear: Array, places: Array) -> tuple[Array, Array]:
    """The float32 vertices and the triangles of a mesh placed many times."""
    placed = vertices @ linear.transpose(0, 2, 1) + places[:, None]
    offsets = np.arange(len(places))[:, None, None] * len(vertices)
    return np.asarray(placed.reshape(-1, 3), np.float32), (triangles + offsets).reshape(-1, 3)


def _copies(vertices: Array, triangles: Array, linear: Array, places: Array) -> Mesh:
    return Mesh(*copies(vertices, triangles, linear, places))
