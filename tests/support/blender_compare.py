"""RayScene against Blender's own `Scene.ray_cast`."""

import bpy
import numpy as np


def rays_at_surfaces(rs, count, seed=0):
    """Rays from all around at points inside random triangles, and as many at random points."""
    generator, core = np.random.default_rng(seed), rs.core
    low, high = core.bounds or (-np.ones(3), np.ones(3))
    targets = generator.uniform(low, high, (count, 3))
    for row in range(count // 2 if len(core.mesh_index) else 0):
        instance = generator.integers(len(core.mesh_index))
        mesh, matrix = core.meshes[core.mesh_index[instance]], core.transforms[instance]
        corners = mesh.vertices[generator.choice(mesh.triangles)]
        targets[row] = matrix[:3, :3] @ (generator.dirichlet((3, 3, 3)) @ corners) + matrix[:3, 3]
    directions = generator.normal(size=(count, 3))
    directions /= np.linalg.norm(directions, axis=1)[:, None]
    origins = targets - directions * np.linalg.norm(high - low)
    return origins.astype(np.float32), directions.astype(np.float32)


def compare_with_blender(rs, count):
    """How many rays hit, and a description of each on which the two differ."""
    origins, directions = rays_at_surfaces(rs, count)
    scene, depsgraph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    hits, disagreements = rs.cast(origins, directions), []
    for row, ray in enumerate(zip(origins, directions, strict=True)):
        theirs = scene.ray_cast(depsgraph, *ray)
        if not _same(rs, hits, row, ray, theirs):
            disagreements.append(f"{ray}: {rs.ray_cast(*ray)[:5]} against {theirs[:5]}")
    return int(hits.hit.sum()), disagreements


def _same(rs, hits, row, ray, theirs):
    hit, location, normal, face, obj, matrix = theirs
    u, v = hits.barycentric[row]
    if min(u, v, 1 - u - v) < 1e-4:  # on an edge, Blender may name either face, or leak
        return True
    if not (hit and hits.hit[row]):
        return hit == hits.hit[row]
    slant = abs(hits.normal[row] @ ray[1])
    tolerance = 1e-5 * (hits.t[row] + np.abs(ray[0]).max()) / slant  # Blender works in float32
    if np.linalg.norm(hits.position[row] - location) > tolerance:
        return False
    # Of coincident surfaces either may be named.
    near = rs.cast_all(*ray, t_max=hits.t[row] + tolerance)
    # Before 5.2 Blender's normals are wrong under non-uniform scale.
    stretched = np.ptp(np.linalg.svd(np.array(matrix)[:3, :3])[1]) > 1e-4 * matrix.median_scale
    return any(
        near.source(each).object == obj
        and np.allclose(near.source(each).matrix, matrix)
        and near.face[each] == face
        and (near.normal[each] @ normal > 0.999 or (stretched and bpy.app.version < (5, 2)))
        for each in range(len(near))
    )
