"""`audit --jobs`: files and frames shared among processes, each an audit of its own."""

import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core.audit import read_report
from ...core.audit.schema import Measured
from .console import ERROR, WARNING, Progress
from .loading import require_blender

_POLL_SECONDS = 0.05
_PASSED_ON = ("mode", "scene", "view_layer", "camera", "rays", "seed")
_REPEATED = ("include", "exclude", "ignore_rule", "ignore_object")
_SWITCHES = ("run_scripts", "no_heat_maps")


@dataclass
class _Job:
    path: Path
    frames: range | None
    stem: Path  # of its report and its log
    process: subprocess.Popen[bytes] | None = None

    def start(self, args: Namespace) -> None:
        command = [*_raylens(), "audit", *_options(args), f"--json={self.stem}.json"]
        if frames := self.frames:
            command.append(f"--frames={frames[0]}-{frames[-1]}x{frames.step}")
        with self.stem.with_suffix(".log").open("wb") as log:
            self.process = subprocess.Popen(
                [*command, "--", str(self.path)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
            )

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def log(self, prefix: str) -> list[str]:
        lines = self.stem.with_suffix(".log").read_text(errors="replace").splitlines()
        return [line for line in lines if line.startswith(prefix)]

    def result(self) -> Measured:
        report = self.stem.with_suffix(".json")
        if report.exists():
            return read_report(report)["scenes"][0]
        assert self.process is not None
        causes = self.log(ERROR) or [f"Blender stopped with status {self.process.returncode}"]
        raise ValueError(causes[0].removeprefix(ERROR))


def run_jobs(args: Namespace) -> Iterator[tuple[Path, list[Measured] | Exception]]:
    """Each file, with the audits of its frame ranges or the reason that it has none."""
    with tempfile.TemporaryDirectory() as folder:
        ranges = _shares(args.frames, -(-args.jobs // len(args.files)))
        by_file = {
            path: [_Job(path, each, Path(folder, f"{i}-{j}")) for j, each in enumerate(ranges)]
            for i, path in enumerate(args.files)
        }
        _run([job for jobs in by_file.values() for job in jobs], args)
        for path, jobs in by_file.items():
            for warning in jobs[0].log(WARNING):
                print(warning, file=sys.stderr)
            try:
                yield path, [job.result() for job in jobs]
            except ValueError as error:
                yield path, error


def _run(jobs: list[_Job], args: Namespace) -> None:
    waiting, running = deque(jobs), list[_Job]()
    try:
        with Progress() as progress:
            while waiting or running:
                while waiting and len(running) < args.jobs:
                    running.append(waiting.popleft())
                    running[-1].start(args)
                time.sleep(_POLL_SECONDS)
                running = [job for job in running if job.running]
                if done := len(jobs) - len(waiting) - len(running):
                    progress.show(done / len(jobs), f"{done} of {len(jobs)} jobs")
    finally:
        for job in running:
            if job.process is not None:
                job.process.kill()
                job.process.wait()


def _shares(frames: range | None, most: int) -> list[range | None]:
    if frames is None:
        return [None]
    length = -(-len(frames) // most)
    return [frames[start : start + length] for start in range(0, len(frames), length)]


def _raylens() -> list[str]:
    """The command that started this process."""
    package = __name__.removesuffix(".addon.cli.jobs")
    blender = require_blender().app.binary_path
    if blender and package.startswith("bl_ext."):
        return [blender, "-b", "--addons", package, "-c", "raylens"]
    start = f"import sys, bpy; from {package}.addon.cli import main; sys.exit(main())"
    return [sys.executable, "-P", "-c", start]


def _options(args: Namespace) -> list[str]:
    def option(name: str) -> str:
        return "--" + name.replace("_", "-")

    values = [(name, getattr(args, name)) for name in _PASSED_ON]
    values += [(name, value) for name in _REPEATED for value in getattr(args, name) or ()]
    options = [f"{option(name)}={value}" for name, value in values if value is not None]
    options += [option(name) for name in _SWITCHES if getattr(args, name)]
    return options + (["--size", *map(str, args.size)] if args.size else [])
