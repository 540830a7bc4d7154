"""One audit of one scene, from reading its frames to its report."""

import base64
import tempfile
import time
from collections.abc import Iterable
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any

import bpy

from ...core.audit import Auditor, Report, Shot, make_report, make_settings, read_report
from ...core.audit.reporting.tally import costliest, sum_measured
from ...core.audit.schema import FrameRow, Limits, Measured, Picture, Pictures, Settings, Skipped
from ...core.audit.study import pictures
from ...core.steps import Progress, Steps, finish, paced
from ..images import write_png
from ..limits import LAST_FRAME, MAX_FRAMES
from ..scene import RayScene
from ..scene.track.target import Target
from .shots import ShotReader

_PARTS_HELD = 32  # frames' measurements, before they are added up


def audit(
    scene: Any = None,
    view_layer: Any = None,
    *,
    frames: Iterable[int] | None = None,
    limits: Limits | None = None,
    baseline: Report | str | Path | None = None,
    heat_maps: bool = True,
    **settings: Any,
) -> Report:
    """The report that `raylens audit --json` writes, of the current frame or of `frames`.

    `settings` are the arguments of `core.audit.make_settings`. The scene is left as it was.
    """
    if isinstance(baseline, str | Path):
        baseline = read_report(Path(baseline))
    steps = measure_in_steps(scene, view_layer, make_settings(**settings), frames, heat_maps)
    return make_report([finish(steps)], limits, baseline)


def measure_in_steps(
    scene: Any,
    view_layer: Any,
    settings: Settings,
    frames: Iterable[int] | None = None,
    heat_maps: bool = True,
) -> Progress[Measured]:
    """Closing the generator stops the audit and restores the scene's frame."""
    started = time.perf_counter()
    frames = None if frames is None else _in_order(frames)
    scene, view_layer = Target(scene, view_layer).resolve()
    auditor, count = Auditor(settings), len(frames or [0]) + heat_maps
    parts: list[Measured] = []
    peak: tuple[FrameRow, Shot] | None = None
    yield 0.0
    with (
        RayScene(
            scene,
            view_layer,
            mode=settings["mode"],
            include=settings["include"] or None,
            exclude=settings["exclude"],
            policy="refit",  # the cheapest: the audit casts at fresh trees of its own
            lazy=True,
        ) as rs,
        ShotReader(rs, view_layer, settings).takes(frames) as takes,
    ):
        for done, (shot, previous, start, skipped, notes) in enumerate(takes):
            found = yield from paced(auditor.measure(shot, previous, start), done, count)
            part = Measured(
                file=bpy.data.filepath or "Untitled",
                sha256=None,
                scene=scene.name,
                view_layer=view_layer.name,
                settings=settings,
                objects=found.objects,
                frames=[found.row],
                skipped=[Skipped(name=name, reason=reason) for name, reason in skipped],
                notes=notes,
                observations=found.observations,
                pictures=None,
                timings={},
            )
            parts = [sum_measured([*parts, part])] if len(parts) >= _PARTS_HELD else [*parts, part]
            if peak is None or costliest([peak[0], found.row]) is found.row:
                peak = found.row, shot
    total = sum_measured(parts)
    if heat_maps and peak and len(peak[1].layout):
        total["pictures"] = yield from paced(_pictures(peak[1], auditor), count - 1, count)
    total["timings"] = {"seconds": round(time.perf_counter() - started, 3)}
    return total


def _in_order(frames: Iterable[int]) -> list[int]:
    if isinstance(frames, str) or not isinstance(frames, Iterable):
        raise ValueError(f"frames must be a list or range of frames, not {frames!r}")
    listed = list(islice(frames, MAX_FRAMES + 1))
    if not 0 < len(listed) <= MAX_FRAMES:
        raise ValueError(f"frames must hold from 1 to {MAX_FRAMES:,} frames")
    for frame in listed:
        if not (isinstance(frame, Integral) and abs(frame) <= LAST_FRAME):
            raise ValueError(f"frames must be whole numbers within +-{LAST_FRAME:,}, not {frame}")
    return sorted(set(map(int, listed)))


def _pictures(shot: Shot, auditor: Auditor) -> Steps[Pictures]:
    drawn = yield from pictures.draw(shot, auditor.tracer, auditor.settings)
    images = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "picture.png")
        for name, pixels, top in drawn:
            write_png(path, pixels)
            images.append(
                Picture(name=name, png=base64.b64encode(path.read_bytes()).decode(), top=top)
            )
    return Pictures(frame=shot.frame, images=images)
