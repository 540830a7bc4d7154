"""Times of the sidebar's operators, on the demo scene and on any files given.

    python -m benchmarks.sidebar [FILE...]

Each figure is the processor time of one run. The heat map is of 960 x 540 camera rays.
"""

import contextlib
import io
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from time import process_time

import bpy
import numpy as np

import raylens
from raylens.addon.cli import demo_scene
from raylens.addon.cli.loading import load_file, new_file
from raylens.addon.overlay.offscreen import drawing_on
from raylens.addon.overlay.painter import Painter
from raylens.addon.overlay.trees import tree_drawing
from raylens.addon.ui import session


def seconds(job: Callable[[], object]) -> float:
    with contextlib.redirect_stdout(io.StringIO()):
        started = process_time()
        job()
        return process_time() - started


def timings() -> Iterator[tuple[str, float]]:
    ops, scene = bpy.ops.raylens, bpy.context.scene
    scene.camera = None  # so that the view frames the whole scene
    render = scene.render
    render.resolution_x, render.resolution_y, render.resolution_percentage = 1920, 1080, 100
    yield "build", seconds(ops.build)
    state = session.require(bpy.context)
    ray = state.rs.framing_view().rays_through(960, 540)
    yield "pick", seconds(partial(ops.pick, origin=ray.origins[0], direction=ray.directions[0]))
    yield "shadow", seconds(ops.shadow)
    yield "step", seconds(ops.step)
    scene.frame_set(scene.frame_current + 1)
    yield "follow a new frame", seconds(state.refresh)

    state.heat.on = True
    state.refresh()
    moments = [process_time()]
    while state.heat.advance(state.rs, scene.raylens, None):
        moments.append(process_time())
    slices = [end - start for start, end in pairwise(moments)]
    yield "heat map, in slices", sum(slices)
    yield "  its median slice", float(np.median(slices))
    yield "  its longest slice", max(slices)
    ops.heatmap(show=False)
    yield "heat map, from a script", seconds(ops.heatmap)
    yield "compare builders", seconds(ops.compare)

    tree = state.rs.core.boxes()
    with drawing_on(np.zeros((8, 8, 3)), np.ones((8, 8))):
        Painter(tree_drawing(tree, "", (0, 0))).draw(x_ray=True)  # compiles the shaders
        painter = Painter(tree_drawing(tree, "", (0, 99)))
        yield (
            f"lines of {len(tree.depth):,} boxes",
            seconds(partial(tree_drawing, tree, "", (0, 99))),
        )
        for label in ("  their first draw", "  each later draw"):
            yield label, seconds(partial(painter.draw, x_ray=True))


if __name__ == "__main__":
    raylens.register()
    for path in (None, *map(Path, sys.argv[1:])):
        if path is None:
            new_file()
            demo_scene.build()
        else:
            load_file(path)
        print(f"\n{path.name if path else 'demo'}")
        for label, taken in timings():
            print(f"  {label:28}{taken * 1e3:10,.1f} ms")
    raylens.unregister()
