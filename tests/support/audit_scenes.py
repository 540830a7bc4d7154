"""Blender scenes for the audit. Each triggers one rule or, with `near_miss`, just fails to."""

import bpy
import numpy as np
from mathutils import Euler, Matrix

from support.blender import add, camera, cube, grid, keyframes, light, mesh_of, primitive, sphere

DIAGONAL = Euler((0.2, -0.6, 0.8)).to_matrix().to_4x4()
LONG = Matrix.Diagonal((0.3, 0.3, 9, 1))


def stage(location=(9, -9, 7)):
    camera(location)
    light("SUN", (3, -5, 9), energy=3)


def _ball(radius=1.0, subdivisions=2):
    mesh = primitive("icosphere", radius=radius, subdivisions=subdivisions)
    return np.array([v.co for v in mesh.vertices]), np.array([p.vertices for p in mesh.polygons])


def balls(places, radius):
    """One mesh with a ball at each place."""
    points, faces = _ball(radius)
    offsets = np.arange(len(places))[:, None, None] * len(points)
    vertices = points + np.asarray(places)[:, None]
    return mesh_of(vertices.reshape(-1, 3), (faces + offsets).reshape(-1, 3).tolist())


def clean():
    stage()
    grid("Ground", size=8)
    ball = sphere("Ball", (0, 0, 1), subdivisions=3)
    for x in (-3, 3):
        add("Ball", ball.data, (x, 1, 1))
    cube("Crate", (1, -3, 1))


def duplicate_mesh(near_miss=False, subdivisions=5):
    stage()
    first = sphere("Rock", (-3, -3, 0), subdivisions=subdivisions)
    for index in range(1, 9):
        place = (index % 3 * 3 - 3, index // 3 * 3 - 3, 0)
        add("Rock", first.data if near_miss else first.data.copy(), place)


def coincident(near_miss=False):
    stage()
    statue = sphere("Statue", radius=4, subdivisions=4)
    for _ in range(2):
        add("Statue", statue.data, (0, 0, 0.02 * near_miss * len(bpy.data.objects)))


def sparse_bounds(near_miss=False, instanced=True):
    """Each object is four pebbles: across the whole scene, or side by side."""
    stage()
    rng = np.random.default_rng(1)
    corners = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]) * (
        0.25 if near_miss else 2.5
    )
    mesh = balls(corners, 0.22)
    for index in range(60):
        data = mesh if instanced else balls(corners + rng.uniform(-0.1, 0.1, (4, 3)), 0.22)
        add(f"Pebbles {index}", data, rng.uniform(-1.5, 1.5, 3) * (3 if near_miss else 1))


def rotated_bounds(near_miss=False, instanced=True):
    """Pipes whose rotation has been applied to the mesh, or has not."""
    stage()
    for index in range(9):
        if index == 0 or not instanced:
            shape = {"radius1": 0.3, "radius2": 0.3, "depth": 9 + index / 100, "segments": 24}
            mesh = primitive("cone", matrix=Matrix() if near_miss else DIAGONAL, **shape)
        pipe = add("Pipe", mesh, (index % 3 * 2 - 2, index // 3 * 2 - 2, 0))
        pipe.rotation_euler = (DIAGONAL if near_miss else Matrix()).to_euler()


def overlap(near_miss=False, instanced=True):
    """Clouds of leaves, all in one place or each in its own."""
    stage((5, -5, 4))
    rng = np.random.default_rng(2)
    for index in range(27):
        if index == 0 or not instanced:
            leaves = rng.uniform(-2, 2, (300, 1, 3)) + rng.normal(0, 0.08, (300, 3, 3))
            mesh = mesh_of(leaves.reshape(-1, 3), np.arange(900).reshape(-1, 3).tolist())
        apart = (np.array(np.unravel_index(index, (3, 3, 3))) - 1) * 7
        add("Bush", mesh, apart if near_miss else rng.uniform(-0.4, 0.4, 3))


def slivers(near_miss=False):
    """A disc: a fan of a thousand triangles, or of sixteen."""
    stage()
    segments = 16 if near_miss else 1000
    add("Disc", primitive("circle", cap_ends=True, cap_tris=True, radius=5, segments=segments))


def over_detailed(near_miss=False, subdivided=False):
    stage()
    grid("Ground", (0, 0, -4), size=20)
    pea = sphere("Pea", radius=3 if near_miss else 0.15, subdivisions=2 if subdivided else 7)
    if subdivided:
        pea.modifiers.new("Subdivision", "SUBSURF").render_levels = 5


def unreached(near_miss=False):
    """A coin in a closed chest, or on its lid."""
    stage()
    cube("Chest", size=4)
    sphere("Coin", (0, 0, 2.4 * near_miss), radius=0.4)


def enclosing(near_miss=False):
    clean()
    sphere("Dome", (-60 * near_miss, 60 * near_miss, 0), radius=40, subdivisions=4)


def degenerate(near_miss=False):
    stage()
    lift = 1e-3 if near_miss else 0
    add("Sheet", mesh_of([(0, 0, 0), (4, 0, 0), (0, 4, 0), (2, -lift, 0)], [(0, 1, 2), (0, 3, 1)]))


def refit_decay(near_miss=False):
    """Pieces that swap places, or drift together."""
    stage()
    rng = np.random.default_rng(3)
    places = rng.uniform(-3, 3, (40, 3))
    debris = add("Debris", balls(places, 0.4))
    debris.shape_key_add(name="Basis")
    key = debris.shape_key_add(name="Scattered")
    ends = balls(places * 1.1 if near_miss else rng.permutation(places), 0.4)
    key.data.foreach_set("co", np.ravel([vertex.co for vertex in ends.vertices]))
    keyframes(key, "value", {1: 0, 4: 1})


def topology_churn(near_miss=False):
    stage()
    sheet = grid("Sheet", size=4, cuts=20)
    modifier = sheet.modifiers.new("Motion", "WAVE" if near_miss else "BUILD")
    if not near_miss:
        modifier.frame_start, modifier.frame_duration = 0, 6


def needless_update(near_miss=False):
    stage()
    modifier = sphere("Boulder", radius=3).modifiers.new("Displace", "DISPLACE")
    keyframes(modifier, "strength", {1: 0.5, 4: 1.5 if near_miss else 0.5})


def tree_health(near_miss=False):
    """Copies of one face, stacked in one place or laid out as tiles."""
    stage()
    face = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)]) * (0.3 if near_miss else 8)
    places = np.array([(x, y, 0) for x in range(20) for y in range(20)]) * 0.3 * near_miss - 3
    vertices = (face + places[:, None]).reshape(-1, 3)
    add("Tiles", mesh_of(vertices, np.arange(len(vertices)).reshape(-1, 3).tolist()))
