"""What `audit` and `merge` share: where reports go, what makes them fail, and the summary."""

import argparse
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.audit import Report, make_limits, make_report, read_report
from ...core.audit.schema import SEVERITIES, Limits, Measured, Unreadable
from ...core.audit.writers import WRITERS, summary_lines
from ..files import prepare_output, write_text
from .arguments import finite
from .console import BAD_INPUT, FAILED, printable
from .formats import FORMATS, is_blend


def add_report_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reports")
    group.add_argument("--html", type=Path, metavar="PATH", help="a page with heat maps")
    group.add_argument("--json", type=Path, metavar="PATH", help="everything; `merge` reads it")
    group.add_argument("--csv", type=Path, metavar="PATH", help="a row for each object")
    group.add_argument(
        "--baseline", type=Path, metavar="JSON", help="show what is new, fixed or costlier"
    )
    group = parser.add_argument_group("what fails the audit, with exit status 1")
    group.add_argument(
        "--fail-on",
        type=str.lower,
        choices=SEVERITIES,
        metavar="SEVERITY",
        help=f"a finding this grave or graver: {', '.join(SEVERITIES)}",
    )
    group.add_argument(
        "--only-new",
        action="store_true",
        help="--fail-on counts only findings that are new or costlier since --baseline",
    )
    for option, metavar, about in (
        ("--max-cost", "COST", "cost per ray"),
        ("--max-triangles", "N", "unique triangles"),
        ("--max-memory", "MB", "memory of geometry and trees"),
    ):
        group.add_argument(option, type=_budget, metavar=metavar, help=f"{about}, in any frame")


def _budget(text: str) -> float:
    if not 0 <= finite(text) <= 1e12:
        raise argparse.ArgumentTypeError(f"{text} is not a budget from 0 to 1e12")
    return float(text)


class Reporter:
    """Made before any long work, so that a bad baseline or folder is refused at once."""

    def __init__(self, args: Namespace, inputs: Sequence[Path]) -> None:
        if args.only_new and not args.baseline:
            raise ValueError("--only-new needs --baseline")
        self._args = args
        self._baseline = read_report(args.baseline) if args.baseline else None
        self._paths = {kind: path for kind in WRITERS if (path := getattr(args, kind))}
        if len({path.resolve() for path in self._paths.values()}) < len(self._paths):
            raise ValueError("--html, --json and --csv must be different files")
        for kind, path in self._paths.items():
            if is_blend(path) or path.suffix.lower() in FORMATS:  # as from `--json *.glb`
                raise ValueError(f"--{kind} needs the report's path, and {path} is a scene file")
            if str(path) == "-":
                raise ValueError(f"--{kind} needs a path: reports do not go to standard output")
            # New JSON may take the baseline's place, which is how a baseline is renewed.
            protected = [args.baseline] if args.baseline and kind != "json" else []
            prepare_output(path, *inputs, *protected)

    def finish(
        self,
        measured: Sequence[Measured],
        errors: Sequence[Unreadable],
        inherited: Limits | None = None,
    ) -> int:
        """Write the reports, print the summary and return the exit status."""
        report = make_report(measured, self._limits(inherited), self._baseline, errors)
        texts = {path: WRITERS[kind](report) for kind, path in self._paths.items()}
        for path, text in texts.items():
            write_text(path, text)
        print_summary(report, compared=self._baseline is not None)
        if texts:
            print(f"Wrote {', '.join(map(str, texts))}")
        return BAD_INPUT if errors else 0 if report["passed"] else FAILED

    def _limits(self, inherited: Limits | None) -> Limits:
        args = self._args
        given: Any = make_limits(
            fail_on=args.fail_on,
            only_new=args.only_new,
            max_cost=args.max_cost,
            max_triangles=None if args.max_triangles is None else int(args.max_triangles),
            max_bytes=None if args.max_memory is None else round(args.max_memory * 1e6),
        )
        return given | {
            key: value for key, value in (inherited or {}).items() if given[key] is None
        }


def print_summary(report: Report, *, compared: bool = False) -> None:
    for line in summary_lines(report, compared=compared):
        print(printable(line))
