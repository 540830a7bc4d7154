"""What the user reads: results on standard output, and progress and errors on standard error."""

import sys
import time

FAILED, BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141  # exit statuses
ERROR, WARNING = "raylens: error: ", "raylens: warning: "

_LOG_INTERVAL = 5.0  # seconds between lines of progress, when they cannot be redrawn


def describe(error: BaseException) -> str:
    """An error's cause, on one line."""
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())


def report_error(error: BaseException) -> None:
    print(ERROR + printable(describe(error)), file=sys.stderr)


def warn(message: str) -> None:
    print(WARNING + printable(message), file=sys.stderr)


def printable(text: str) -> str:
    """With control characters spelled out, so that no name from a file can work the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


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
        line = f"{share:4.0%} {printable(text)}"
        if self._redraws:
            print(f"\r{line}\033[K", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._shown >= _LOG_INTERVAL:
            self._shown = time.monotonic()
            print(line, file=sys.stderr, flush=True)
