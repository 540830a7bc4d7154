"""How much of each object in the camera's view is hidden behind others.

    python occluded_fraction.py scene.blend

One `cast_all` finds every object under every pixel, so nothing has to be hidden or rendered twice.
"""

import sys
from collections import Counter

import bpy

from raylens.addon import CAMERA, RayScene

if len(sys.argv) != 2:
    sys.exit(__doc__)
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
with RayScene(mode="render") as rs:
    view = rs.view(width=320) if rs.scene.camera else rs.framing_view(width=320)
    crossings = rs.cast_all(*view.rays(), mask=CAMERA)

# Crossings come by pixel and then by distance, so a pixel's first is the one that is seen.
pairs = list(zip(crossings.ray.tolist(), crossings.object_name, strict=True))
covered = Counter(name for _, name in set(pairs))
seen = Counter(dict(reversed(pairs)).values())

print("hidden  pixels  object")
for name, pixels in covered.most_common():
    print(f"{1 - seen[name] / pixels:6.1%}  {pixels:6}  {name}")
