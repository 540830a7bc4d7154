"""Varied generated scenes for the cost score, each drawn from a seed with a view of its own."""

from collections.abc import Callable

import numpy as np

from raylens.core import Mesh
from raylens.core.arrays import Array
from raylens.core.audit import Layout, Part, Shot
from raylens.core.sampling import View

from . import inputs

Placed = list[tuple[Mesh, Array]]  # each mesh, with the (n, 4, 4) transforms of its instances
Generator = np.random.Generator

SIZE = (1920, 1080)


def _between(rng: Generator, low: float, high: float) -> int:
    """Even in the logarithm."""
    return round(np.exp(rng.uniform(np.log(low), np.log(high))))


def _scattered(rng: Generator, count: int, reach: tuple[float, ...], tumbled: bool) -> Array:
    turn = rng.uniform(0, 2 * np.pi, count)
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :2, :2] = np.moveaxis(
        [[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]], 2, 0
    )
    if tumbled:
        matrices[:, :3, :3] = np.linalg.qr(rng.normal(size=(count, 3, 3)))[0]
    matrices[:, :3, :3] *= rng.uniform(0.6, 1.4, (count, 1, 1))
    matrices[:, :3, 3] = rng.uniform(-1, 1, (count, 3)) * reach
    return matrices


def _once(mesh: Mesh) -> Placed:
    return [(mesh, np.eye(4)[None])]


def _ground(reach: float, cells: int = 1, hills: float = 0.0) -> Placed:
    u, v, faces = inputs.sheet(cells, cells)
    height = hills * np.sin(17 * u) * np.cos(23 * v + 5 * u) - 1
    return _once(Mesh(np.stack([(2 * u - 1) * reach, (2 * v - 1) * reach, height], 1), faces))


def _one_mesh(kind: str) -> Callable[[Generator], Placed]:
    return lambda rng: _once(inputs.GENERATORS[kind](_between(rng, 2e3, 1.5e6), rng.integers(99)))


def terrain(rng: Generator) -> Placed:
    return _ground(20, _between(rng, 20, 800), rng.uniform(0.2, 3))


def forest(rng: Generator) -> Placed:
    count = _between(rng, 20, 600)
    reach = count**0.5 * rng.uniform(0.7, 3)
    trees = [inputs.foliage(_between(rng, 300, 3900), seed) for seed in range(3)]
    return _ground(reach) + [
        (t, _scattered(rng, count // 3, (reach, reach, 0), False)) for t in trees
    ]


def gravel(rng: Generator) -> Placed:
    """Many instances of small meshes."""
    count = _between(rng, 300, 20_000)
    reach = count**0.5 * rng.uniform(0.5, 2)
    stones = [inputs.scan(_between(rng, 16, 120), seed) for seed in range(4)]
    return _ground(reach) + [
        (s, _scattered(rng, count // 4, (reach, reach, 1), True)) for s in stones
    ]


def props(rng: Generator) -> Placed:
    """Every object has a mesh of its own."""
    count = _between(rng, 5, 400)
    reach = count**0.5 * rng.uniform(0.8, 2.5)
    places = _scattered(rng, count, (reach, reach, 0.5), True)
    detail = _between(rng, 100, 600_000 / count)
    return _ground(reach) + [(inputs.scan(detail, i), places[i : i + 1]) for i in range(count)]


def scaffold(rng: Generator) -> Placed:
    """Instanced bundles of rods, whose boxes overlap."""
    count = _between(rng, 5, 300)
    reach = count ** (1 / 3) * rng.uniform(0.8, 3)
    return [(inputs.cad(_between(rng, 64, 3000)), _scattered(rng, count, (reach,) * 3, True))]


def belt(rng: Generator) -> Placed:
    """A few detailed meshes, instanced through empty space."""
    count = _between(rng, 4, 60)
    reach = count ** (1 / 3) * rng.uniform(1, 3)
    rocks = [inputs.scan(_between(rng, 1000, 20_000), seed) for seed in range(2)]
    return [(rock, _scattered(rng, count, (reach,) * 3, True)) for rock in rocks]


FAMILIES: dict[str, Callable[[Generator], Placed]] = {
    **{kind: _one_mesh(kind) for kind in inputs.GENERATORS},
    **{family.__name__: family for family in (terrain, forest, gravel, props, scaffold, belt)},
}


def generated(seed: int) -> tuple[str, Shot]:
    """The families take turns. The camera may be far off, close by, or among the objects."""
    name = list(FAMILIES)[seed % len(FAMILIES)]
    rng = np.random.default_rng(seed)
    meshes, transforms = zip(*FAMILIES[name](rng), strict=True)
    mesh_index = np.repeat(np.arange(len(meshes)), [len(each) for each in transforms])
    masks = np.full(len(mesh_index), 7, np.uint64)
    layout = Layout(meshes, mesh_index, np.concatenate(transforms), masks)

    points = np.concatenate([layout.world_vertices(i) for i in range(min(len(layout), 50))])
    low, high = points.min(axis=0), points.max(axis=0)
    half, turn = (high - low) / 2 * rng.uniform(0.2, 0.9), rng.uniform(0, 2 * np.pi)
    side = (np.cos(turn), np.sin(turn), rng.uniform(0.25, 1.2))
    view = View.framing(((low + high) / 2 - half, (low + high) / 2 + half), *SIZE, side)
    parts = tuple(Part(str(index), str(index)) for index in range(len(meshes)))
    shot = Shot(frame=1, layout=layout, parts=parts, part_index=mesh_index, size=SIZE, view=view)
    return f"{name} {seed}", shot
