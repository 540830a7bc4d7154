"""Hours of direct sun on a grid over a scene, on one day at one latitude.

    python sun_hours.py scene.blend hours.npy

North is +Y, and row 0 of the result is the northern edge. Each cell is the highest surface there;
cells with no surface are nan.
"""

import sys

import bpy
import numpy as np

from raylens.addon import RayScene
from raylens.core.sampling import Emitter

LATITUDE = np.radians(48.0)
DECLINATION = np.radians(0.0)  # 0 at the equinoxes, 23.44 in June, -23.44 in December
STEP = 0.25  # hours
CELLS = 64


def toward_sun(hour: float) -> np.ndarray:
    """(east, north, up) at this solar time."""
    angle = np.radians(15 * (hour - 12))
    polar, equatorial = np.sin(DECLINATION), np.cos(DECLINATION) * np.cos(angle)
    north = np.cos(LATITUDE) * polar - np.sin(LATITUDE) * equatorial
    up = np.sin(LATITUDE) * polar + np.cos(LATITUDE) * equatorial
    return np.array([-np.cos(DECLINATION) * np.sin(angle), north, up])


if len(sys.argv) != 3:
    sys.exit(__doc__)
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
with RayScene() as rs:
    low, high = rs.core.bounds
    centres = (np.arange(CELLS) + 0.5) / CELLS
    x, y = np.meshgrid(low[0] + centres * (high - low)[0], high[1] - centres * (high - low)[1])
    ground = rs.cast(
        np.column_stack([x.ravel(), y.ravel(), np.full(x.size, high[2] + 1)]), (0, 0, -1)
    )

    hours = np.where(ground.hit, 0.0, np.nan)
    for hour in np.arange(STEP / 2, 24, STEP):
        if (sun := toward_sun(hour))[2] > 0:
            hours += STEP * rs.shadows(ground, Emitter.sun(sun)).lit

np.save(sys.argv[2], hours.reshape(CELLS, CELLS))
print(f"{np.nanmin(hours):.2f} to {np.nanmax(hours):.2f} hours, mean {np.nanmean(hours):.2f}")
