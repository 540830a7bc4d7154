"""What the user reads: results on standard output, and progress and errors on standard error."""

import ctypes
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

_LOG_INTERVAL = 5.0  # seconds between lines of progress, when they cannot be redrawn


def describe(error: BaseException) -> str:
    """An error's cause, on one line."""
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())


def report_error(error: BaseException) -> None:
    print(f"raylens: error: {describe(error)}", file=sys.stderr)


def warn(message: str) -> None:
    print(f"raylens: warning: {message}", file=sys.stderr)


def printable(name: str) -> str:
    """A name from a file, with any control characters spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in name)


class Progress:
    """One line that is redrawn on a terminal; in a log, a line every few seconds."""

    def __init__(self) -> None:
        self._redraws = sys.stderr.isatty()
        self._shown = -_LOG_INTERVAL

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._redraws:
            print("\r\033[K", end="", file=sys.stderr, flush=True)

    def show(self, share: float, text: str) -> None:
        line = f"{share:4.0%} {text}"
        if self._redraws:
            print(f"\r{line}\033[K", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._shown >= _LOG_INTERVAL:
            self._shown = time.monotonic()
            print(line, file=sys.stderr, flush=True)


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
