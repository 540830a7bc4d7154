"""Small generated meshes, transforms and rays."""

import numpy as np

from raylens.core import Mesh, Scene

DOWN = (0.0, 0.0, -1.0)


def cube():
    """Blender's 2 m cube."""
    vertices = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return Mesh(vertices, [t for a, b, c, d in quads for t in ((a, b, c), (a, c, d))])


def grid(cells):
    """Unit squares on z = 0, from the origin, facing up."""
    x, y = np.meshgrid(np.arange(cells + 1.0), np.arange(cells + 1.0))
    a = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()
    triangles = np.stack([a, a + 1, a + cells + 2, a, a + cells + 2, a + cells + 1], axis=1)
    return Mesh(np.stack([x.ravel(), y.ravel(), 0 * x.ravel()], axis=1), triangles.reshape(-1, 3))


def sphere(rings, bumps=0.0, seed=0):
    """A closed surface around the origin, of radius about 1, with outward faces."""
    around = 2 * rings
    polar = np.repeat(np.arange(1, rings) * np.pi / rings, around)
    azimuth = np.tile(np.arange(around) * 2 * np.pi / around, rings - 1)
    band = [np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)]
    vertices = np.vstack([np.transpose(band), [(0, 0, 1), (0, 0, -1)]])
    vertices *= 1 + bumps * np.random.default_rng(seed).uniform(-1, 1, (len(vertices), 1))
    here = np.arange(len(polar))
    beside = here - here % around + (here + 1) % around
    a, b = here[:-around], beside[:-around]
    north, south = np.full((2, around), [[len(polar)], [len(polar) + 1]])
    triangles = [
        (a, a + around, b + around),
        (a, b + around, b),
        (north, here[:around], beside[:around]),
        (south, beside[-around:], here[-around:]),
    ]
    return Mesh(vertices, np.hstack(triangles).T)


def soup(rng, count, size=0.3):
    vertices = rng.uniform(-1, 1, (count, 1, 3)) + rng.normal(0, size, (count, 3, 3))
    return Mesh(vertices.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))


def placed(at=(0, 0, 0), scale=1.0, rotation=None):
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) if rotation is None else rotation) * scale
    matrix[:3, 3] = at
    return matrix


def rotation(rng):
    turn = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    return turn * np.sign(np.linalg.det(turn))


def random_transforms(rng, count, spread=3.0):
    """Rotated, mirrored, unevenly scaled, and one in three sheared."""
    matrices = []
    for index in range(count):
        scale = rng.uniform(0.4, 1.6, 3) * rng.choice([-1, 1], 3)
        matrix = placed(rng.uniform(-spread, spread, 3), scale, rotation(rng))
        if index % 3 == 2:
            matrix[:3, :3] = matrix[:3, :3] @ rotation(rng)
        matrices.append(matrix)
    return np.reshape(matrices, (count, 4, 4))


def random_scene(rng, instances=12, **options):
    meshes = [soup(rng, int(rng.integers(1, 60))), sphere(5, 0.2), cube(), grid(2)]
    index = rng.integers(0, len(meshes), instances)
    masks = rng.integers(1, 8, instances)
    return Scene(meshes, index, random_transforms(rng, instances), masks=masks, **options)


def random_rays(rng, count, spread=3.0):
    origins = rng.uniform(-2 * spread, 2 * spread, (count, 3))
    directions = rng.uniform(-spread, spread, (count, 3)) - origins
    return origins, directions * rng.uniform(0.1, 3, (count, 1))
