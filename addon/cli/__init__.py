"""The command line, as `raylens ...` and as `blender -b -c raylens ...`.

A command is a module with `add_arguments(parser)` and `run(args) -> int`, whose docstring is its
help. It imports whatever needs Blender inside `run`, so that help is quick and needs no `bpy`.
To refuse bad input it raises `ValueError` or `OSError`.
"""

import signal
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from ... import __version__
from . import audit, cast, demo, merge, render
from .arguments import Parser
from .console import BAD_INPUT, BROKEN_PIPE, INTERRUPTED, report_error
from .silence import blender_silenced

COMMANDS: tuple[ModuleType, ...] = (demo, cast, render, audit, merge)

_registered: list[Any] = []


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        args = _parser().parse_args(argv)
        with blender_silenced(verbose=args.verbose):
            return args.run(args)
    except SystemExit as stop:  # after --help
        return int(stop.code or 0)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return BROKEN_PIPE
    except (ValueError, OSError, MemoryError) as error:
        report_error(error)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("raylens: interrupted", file=sys.stderr)
        return INTERRUPTED


def _parser() -> Parser:
    parser = Parser(prog="raylens", description="Cast and inspect rays in Blender scenes.")
    parser.add_argument("--version", action="version", version=f"raylens {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in COMMANDS:
        name, about = module.__name__.rpartition(".")[2], module.__doc__ or ""
        command = commands.add_parser(name, help=about.partition("\n")[0], description=about)
        module.add_arguments(command)
        command.add_argument("--verbose", action="store_true", help="show Blender's own messages")
        command.set_defaults(run=module.run)
    return parser


def _main_in_blender(argv: list[str]) -> int:
    # Blender's own handler only sets a flag, and kills the process at the second Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return main(argv)


def register() -> None:
    import bpy

    _registered.append(bpy.utils.register_cli_command("raylens", _main_in_blender))


def unregister() -> None:
    import bpy

    while _registered:
        bpy.utils.unregister_cli_command(_registered.pop())
