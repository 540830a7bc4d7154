"""Cast one ray and say what it hit.

Prints the object, face and distance, the tests that finding them took and, with --shadows, which
lights reach the spot.
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.sampling import Rays
from ..files import prepare_output
from . import arguments, choices, loading
from .one_ray import as_text, describe_ray, draw_ray

if TYPE_CHECKING:
    from ..scene import RayScene


def add_arguments(parser: ArgumentParser) -> None:
    xyz: dict[str, Any] = {"nargs": 3, "type": arguments.finite, "metavar": ("X", "Y", "Z")}
    parser.add_argument("file", type=Path, metavar="FILE", help="a .blend, or a file to import")
    ray = parser.add_mutually_exclusive_group(required=True)
    ray.add_argument("--origin", **xyz, help="where the ray starts, in world space")
    ray.add_argument(
        "--pixel", nargs=2, type=int, metavar=("X", "Y"), help="a camera pixel; 0 0 is top left"
    )
    parser.add_argument("--direction", **xyz, help="with --origin; of any length")
    parser.add_argument("--shadows", action="store_true", help="cast shadow rays from the hit")
    parser.add_argument("--frame", type=arguments.finite, metavar="N", help="may be fractional")
    parser.add_argument("--json", action="store_true", help="print JSON and nothing else")
    parser.add_argument("--image", type=Path, metavar="PNG", help="draw the ray and its tests")
    arguments.add_camera_options(parser)
    arguments.add_light_options(parser)
    arguments.add_scene_options(parser, mode="viewport")


def run(args: Namespace) -> int:
    if (args.origin is None) != (args.direction is None):
        raise ValueError("give both --origin and --direction, or --pixel alone")
    if args.direction is not None and not any(args.direction):
        raise ValueError("--direction must not be zero")
    if args.image is not None:
        if args.image.suffix.lower() != ".png":
            raise ValueError(f"--image must name a .png file, not {args.image}")
        prepare_output(args.image, args.file)
    with choices.open_scene(args.file, args) as rs:
        from ..scene import CAMERA
        from ..scene.playback.frames import Playhead

        Playhead(rs.scene).go_to(args.frame)
        ray, mask = (_pixel_ray(rs, args), CAMERA) if args.pixel else (_given_ray(args), None)
        lights = choices.choose_lights(rs, args) if args.shadows or args.light else None
        report = {"file": str(args.file), **describe_ray(rs, ray, mask, lights, args.samples)}
        loading.report_omissions(rs.skipped)
        if args.image is not None:
            draw_ray(args.image, rs, ray, mask, lights or [])
    print(json.dumps(report, indent=2, allow_nan=False) if args.json else as_text(report))
    return 0


def _given_ray(args: Namespace) -> Rays:
    direction = np.array([args.direction])
    return Rays(np.array([args.origin]), direction, np.zeros(1), np.full(1, np.inf))


def _pixel_ray(rs: "RayScene", args: Namespace) -> Rays:
    view, (x, y) = choices.choose_view(rs, args), args.pixel
    if not (0 <= x < view.width and 0 <= y < view.height):
        raise ValueError(f"pixel {x} {y} is outside the {view.width} x {view.height} image")
    return view.rays_through(x + 0.5, y + 0.5)
