"""Keeping Blender's own messages out of what the user reads."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path


@contextmanager
def blender_silenced(*, verbose: bool) -> Iterator[None]:
    """Divert what Blender's C code prints. Python's own streams still reach the user."""
    with ExitStack() as undo:
        sink = undo.enter_context(Path(os.devnull).open("wb")).fileno()
        # C's buffer is not flushed here, so that Blender's banner, if it is still in it, goes too.
        sys.stdout.flush()
        streams = (
            (1, sys.stdout, sys.__stdout__, redirect_stdout),
            (2, sys.stderr, sys.__stderr__, redirect_stderr),
        )
        for descriptor, stream, original, redirect in streams:
            saved = undo.enter_context(
                os.fdopen(os.dup(descriptor), "w", 1, stream.encoding, "backslashreplace")
            )
            if stream is original:
                undo.enter_context(redirect(saved))
            undo.callback(os.dup2, saved.fileno(), descriptor)
        if verbose:
            os.dup2(2, 1)
        else:
            os.dup2(sink, 1)
            os.dup2(sink, 2)
        undo.callback(_flush)
        yield


@contextmanager
def python_silenced() -> Iterator[None]:
    """Send what operators and importers print from Python where Blender's own text goes."""
    with redirect_stdout(sys.__stdout__), redirect_stderr(sys.__stderr__):
        yield


def _flush() -> None:
    for stream in (sys.__stdout__, sys.__stderr__):
        if stream is not None:
            stream.flush()
    ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
