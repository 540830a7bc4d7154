"""Join audits of different files or frame ranges into one report.

The result is what one run would have given. It needs no Blender.
Budgets and --fail-on are those of the first report, unless they are given here.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...core.audit import merge, read_report
from .reporting import Reporter, add_report_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "reports", type=Path, nargs="+", metavar="JSON", help="from `raylens audit --json`"
    )
    add_report_options(parser)


def run(args: Namespace) -> int:
    reports = [read_report(path) for path in args.reports]
    scenes = merge(scene for report in reports for scene in report["scenes"])
    errors = {tuple(error.values()): error for report in reports for error in report["errors"]}
    return Reporter(args, args.reports).finish(scenes, list(errors.values()), reports[0]["limits"])
