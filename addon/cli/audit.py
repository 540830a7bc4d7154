"""Find what is costly to ray trace, why, and what a fix would gain.

Casts a seeded sample of camera, shadow and bounce rays, charges their work to objects, and tries
each fix on a copy before advising it. The files are never changed.
"""

import hashlib
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ...core.audit import RULES, make_settings, merge
from ...core.audit.options import DEFAULT_RAYS
from ...core.audit.schema import Measured, Settings, Unreadable
from ...core.sampling.cameras import check_image_size
from ...core.steps import finish
from ...core.text import sentence
from . import arguments, loading
from .console import BAD_INPUT, Progress, describe, report_error
from .jobs import run_jobs
from .reporting import Reporter, add_report_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help=".blend files, or files to import"
    )
    arguments.add_frames(parser)
    arguments.add_camera_options(parser)
    parser.add_argument(
        "--rays",
        type=arguments.positive,
        default=DEFAULT_RAYS,
        metavar="N",
        help="camera rays a frame; each hit adds a shadow and a bounce ray (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    for option, metavar, about in (
        ("--ignore-rule", "RULE", f"one of: {', '.join(RULES)}"),
        ("--ignore-object", "NAME", "keep it out of findings; * and ? are wildcards"),
    ):
        parser.add_argument(
            option, action="append", default=[], metavar=metavar, help=f"{about}; repeatable"
        )
    parser.add_argument(
        "--no-heat-maps", action="store_true", help="leave the pictures out of the HTML and JSON"
    )
    parser.add_argument(
        "--jobs",
        type=arguments.positive,
        default=1,
        metavar="N",
        help="share files and frames among N processes (default: 1)",
    )
    add_report_options(parser)
    arguments.add_scene_options(parser, mode="render")


def run(args: Namespace) -> int:
    if args.size:
        check_image_size(*args.size)
    settings = make_settings(
        mode=args.mode,
        rays=args.rays,
        seed=args.seed,
        camera=args.camera,
        size=args.size,
        include=args.include or (),
        exclude=args.exclude or (),
        ignore_rules=args.ignore_rule,
        ignore_objects=args.ignore_object,
    )
    args.files = list(dict.fromkeys(args.files))
    args.no_heat_maps |= not (args.html or args.json)
    reporter = Reporter(args, args.files)
    loading.require_blender()
    measured: list[Measured] = []
    errors: list[Unreadable] = []
    for path, outcome in run_jobs(args) if args.jobs > 1 else _one_by_one(args, settings):
        if isinstance(outcome, Exception):
            message = describe(outcome)
            message = message if str(path) in message else f"{path}: {message}"
            report_error(ValueError(message))
            errors.append(Unreadable(file=str(path), error=message))
        else:
            measured += merge(outcome)
    return reporter.finish(measured, errors) if measured else BAD_INPUT


def _one_by_one(
    args: Namespace, settings: Settings
) -> Iterator[tuple[Path, list[Measured] | Exception]]:
    progress = Progress()

    def show(done: int, name: str, share: float) -> None:
        if share:  # a file that is refused at once leaves its one line of error and no more
            progress.show((done + share) / len(args.files), name)

    for done, path in enumerate(args.files):
        try:
            with progress:
                measured = _measure(path, args, settings, partial(show, done, path.name))
            yield path, [measured]
        except (ValueError, OSError, MemoryError, RuntimeError) as error:  # the last is Blender's
            yield path, error


def _measure(
    path: Path, args: Namespace, settings: Settings, on_progress: Callable[[float], None]
) -> Measured:
    from ..audit.run import measure_in_steps
    from ..scene.playback.frames import Playhead
    from ..scene.track.target import Target

    loading.load_file(path, run_scripts=args.run_scripts)
    if not args.frames:
        Playhead(Target(args.scene, args.view_layer).resolve()[0]).go_to(None)
    steps = measure_in_steps(
        args.scene, args.view_layer, settings, args.frames, heat_maps=not args.no_heat_maps
    )
    measured = finish(steps, on_progress)
    with path.open("rb") as file:
        measured["sha256"] = hashlib.file_digest(file, "sha256").hexdigest()
    measured["file"] = str(path)
    if warning := loading.script_warning():
        measured["notes"].append(f"{sentence(warning)}.")
    return measured
