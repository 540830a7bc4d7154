"""Times of shadows, render mode and each command, on the demo scene and on any files given.

    python -m benchmarks.commands [FILE...]

Each figure is the processor time of the best of three runs in one process, so it leaves out the
second or so that Python takes to import Blender.
"""

import contextlib
import io
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import process_time

from raylens.addon import RayScene
from raylens.addon.cli import main
from raylens.addon.cli.loading import load_file
from raylens.core.sampling import Emitter

SIZE = (640, 360)


def run(*arguments: object) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        status = main([str(argument) for argument in arguments])
    if status:
        raise SystemExit(f"raylens {arguments} ended with status {status}")


def jobs(path: Path, folder: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    yield "open the file", partial(load_file, path)
    yield "first read, viewport mode", RayScene
    yield "first read, render mode", partial(RayScene, mode="render")
    with RayScene() as rs:
        view = rs.view(None, *SIZE) if rs.scene.camera else rs.framing_view(*SIZE)
        hits = rs.cast_camera(view)
        light = rs.lights[0] if rs.lights else Emitter.stand_in()
        batch = rs.shadow_rays(hits, light)
        yield "camera rays", partial(rs.cast_camera, view)
        yield "shadows", partial(rs.shadows, hits, light)
        yield "the same rays through occluded", partial(rs.occluded, *batch.rays, mask=batch.mask)
    yield "raylens cast", partial(run, "cast", path, "--pixel", 0, 0, "--shadows")
    render = partial(run, "render", path, "-o", folder, "--size", *SIZE)
    yield "raylens render, depth", partial(render, "--pass", "depth")
    yield "raylens render, all passes", render


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run("demo", "-o", folder)
        for path in [folder / "demo.blend", *map(Path, sys.argv[1:])]:
            print(f"\n{path.name}, {SIZE[0]} x {SIZE[1]}")
            for label, job in jobs(path, folder):
                seconds = min(timeit.repeat(job, timer=process_time, number=1, repeat=3))
                print(f"  {label:<32}{seconds:7.3f} s", flush=True)
