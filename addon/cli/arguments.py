"""Options and value types that several commands share."""

import argparse
import math
import re
from typing import Any, NoReturn

from ...core.sampling.shadows import MAX_SAMPLES
from ..limits import LAST_FRAME, MAX_FRAMES


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # argparse would take "-1e-3" and the frames "-5-10" for options.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see '{self.prog} --help')")


def finite(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise argparse.ArgumentTypeError(f"{text!r} is not a finite number")
    return value


def positive(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def sample_count(text: str) -> int:
    if positive(text) > MAX_SAMPLES:
        raise argparse.ArgumentTypeError(f"{text} is past the limit of {MAX_SAMPLES:,} samples")
    return int(text)


def frame_range(text: str) -> range:
    """Such as 7, 1-24, -5--1 or, for every tenth frame, 1-100x10."""
    match = re.fullmatch(r"\s*(-?\d+)(?:\s*-\s*(-?\d+)(?:x(0*[1-9]\d*))?)?\s*", text)
    if match is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not a frame range such as 1-24")
    first, last = int(match[1]), int(match[2] or match[1])
    if last < first:
        raise argparse.ArgumentTypeError(f"the frame range {text} ends before it starts")
    if max(-first, last) > LAST_FRAME:
        raise argparse.ArgumentTypeError(f"{text} is outside Blender's frames, +-{LAST_FRAME:,}")
    frames = range(first, last + 1, int(match[3] or 1))
    if len(frames) > MAX_FRAMES:
        raise argparse.ArgumentTypeError(f"{text} is past the limit of {MAX_FRAMES:,} frames")
    return frames


def add_frames(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--frames",
        type=frame_range,
        metavar="A-B",
        help="frames A to B, or A-BxSTEP (default: the file's current frame)",
    )


def add_scene_options(parser: argparse.ArgumentParser, *, mode: str) -> None:
    """What `choices.open_scene` reads."""
    group = parser.add_argument_group("what to read")
    group.add_argument(
        "--mode",
        choices=("viewport", "render"),
        default=mode,
        help="whose visibility and modifier levels to follow (default: %(default)s)",
    )
    group.add_argument("--scene", metavar="NAME", help="default: the file's active scene")
    group.add_argument("--view-layer", metavar="NAME", help="default: the active view layer")
    for option, about in (("--include", "read only this"), ("--exclude", "leave out this")):
        group.add_argument(
            option,
            action="append",
            metavar="NAME",
            help=f"{about} object or collection; repeatable",
        )
    group.add_argument(
        "--run-scripts",
        action="store_true",
        help="let a .blend that you trust run its scripts and Python drivers",
    )


def add_camera_options(parser: argparse.ArgumentParser) -> None:
    """What `choices.choose_view` reads."""
    parser.add_argument(
        "--camera", metavar="NAME", help="default: the scene's, or a view that frames the scene"
    )
    parser.add_argument(
        "--size", nargs=2, type=positive, metavar=("W", "H"), help="default: the scene's resolution"
    )


def add_light_options(parser: argparse.ArgumentParser) -> None:
    """What `choices.choose_lights` reads, and the samples to take."""
    parser.add_argument(
        "--light", action="append", metavar="NAME", help="repeatable (default: every light)"
    )
    parser.add_argument(
        "--samples",
        type=sample_count,
        default=1,
        metavar="N",
        help="shadow rays to each light; more than 1 gives soft shadows (default: 1)",
    )
