"""Write depth, normal, object, cost and shadow passes.

Each pass of each frame becomes a PNG to look at and a NumPy .npy array to compute with.
passes.json holds the objects' numbers and the range of each picture's colours.
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.sampling import Emitter
from ...core.sampling.cameras import check_image_size
from ..files import atomic_path, prepare_folder, write_text
from . import arguments, choices, loading
from .console import Progress, warn
from .passes import PASSES, PassRenderer

if TYPE_CHECKING:
    from ..scene import RayScene


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a .blend, or a file to import")
    parser.add_argument(
        "--pass",
        dest="passes",
        nargs="+",
        action="extend",
        choices=PASSES,
        metavar="PASS",
        help=f"any of: {' '.join(PASSES)} (default: all)",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    arguments.add_frames(parser)
    arguments.add_camera_options(parser)
    arguments.add_light_options(parser)
    arguments.add_scene_options(parser, mode="render")


def run(args: Namespace) -> int:
    if args.size:
        check_image_size(*args.size)
    names = list(dict.fromkeys(args.passes or PASSES))
    with choices.open_scene(args.file, args) as rs:
        frames = args.frames or [rs.scene.frame_current]
        record = _render_frames(rs, args, names, frames)
    write_text(args.output / "passes.json", json.dumps(record, indent=2) + "\n")
    span = f"frame {frames[0]}" if len(frames) == 1 else f"frames {frames[0]} to {frames[-1]}"
    size = "{} x {}".format(*record["size"])
    print(f"Wrote {', '.join(names)} for {span} at {size} to {args.output}")
    return 0


def _render_frames(
    rs: "RayScene", args: Namespace, names: list[str], frames: Any
) -> dict[str, Any]:
    from ..images import write_png
    from ..scene.playback.frames import Playhead
    from ..scene.read.cameras import has_camera

    renderer = PassRenderer(rs, names, args.samples)
    playhead = Playhead(rs.scene)
    view, lights, skipped = None, [], {}
    with Progress() as progress:
        for done, frame in enumerate(frames):
            playhead.go_to(frame if args.frames else None)
            # A stand-in view stays where it first was, like a camera on a tripod.
            if view is None or args.camera or has_camera(rs.scene):
                view = choices.choose_view(rs, args)
            lights = choices.choose_lights(rs, args)
            if not done:
                prepare_folder(args.output)  # only now, when every name is known to be good
            for share in renderer.render(view, lights or [Emitter.stand_in()]):
                text = f"frame {frame} ({done + 1} of {len(frames)})"
                progress.show((done + share) / len(frames), text)
            skipped.update(dict.fromkeys(rs.skipped))  # now, as saving a picture makes `rs` stale
            for name, array in renderer.arrays.items():
                stem = f"{name}_{frame:04d}"
                with atomic_path(args.output / f"{stem}.npy") as temporary:
                    np.save(temporary, array)
                write_png(args.output / f"{stem}.png", renderer.picture(name))
    assert view is not None
    if "shadow" in names and not lights:
        warn("the scene has no lights, so the shadow pass uses a stand-in sun")
    loading.report_omissions(list(skipped))
    return {
        "file": str(args.file),
        "mode": rs.mode,
        "frames": list(frames),
        "size": [view.width, view.height],
        "passes": names,
        "objects": list(renderer.objects),
        "lights": [light.name for light in lights if "shadow" in names],
        "ranges": renderer.ranges,
        "skipped": [entry._asdict() for entry in skipped],
    }
