"""A spinning lidar, one turn a frame, through a scene's animation.

    python lidar_sweep.py scene.blend points.npz

Each column of a turn is fired at its own sub-frame, so moving things smear as they do in a real
scan. The sensor rides on an object named "Lidar", or else on the camera, and stays level.
"""

import sys

import bpy
import numpy as np

from raylens.addon import RayScene, at_frames

ELEVATIONS = np.radians(np.linspace(-30, 10, 32))
AZIMUTHS = np.radians(np.arange(0, 360, 0.5))
SECTORS = 4  # sub-frames in a turn
RANGE = 100.0


def beams(azimuths: np.ndarray) -> np.ndarray:
    a, e = (angles.ravel() for angles in np.meshgrid(azimuths, ELEVATIONS))
    return np.column_stack([np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)])


if len(sys.argv) != 3:
    sys.exit(__doc__)
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
scene = bpy.context.scene
sensor = bpy.data.objects.get("Lidar") or scene.camera
if sensor is None:
    sys.exit('The scene needs a camera, or an object named "Lidar".')
sectors = [beams(azimuths) for azimuths in np.array_split(AZIMUTHS, SECTORS)]
times = np.arange(scene.frame_start, scene.frame_end + 1, 1 / SECTORS)

points, frames, names = [], [], []
with RayScene(exclude=sensor) as rs, at_frames(times) as steps:
    for step, frame in enumerate(steps):
        hits = rs.cast(sensor.matrix_world.translation, sectors[step % SECTORS], t_max=RANGE)
        points.append(hits.position[hits.hit].astype(np.float32))
        frames.append(np.full(hits.hit.sum(), frame))
        names.append(hits.object_name[hits.hit].astype(str))

cloud = {"position": points, "frame": frames, "object": names}
np.savez(sys.argv[2], **{key: np.concatenate(parts) for key, parts in cloud.items()})
print(f"{sum(map(len, points)):,} points in {len(times) // SECTORS} turns")
