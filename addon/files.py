"""Output that is either whole or absent. Needs no Blender."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def prepare_folder(folder: Path) -> None:
    """Make the folder and prove that it can be written, before any long work starts."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise OSError(f"cannot write to the folder {folder}: {cause}") from None


def prepare_output(path: Path, *inputs: Path) -> None:
    """Refuse a file that cannot be written, or that is one of the inputs."""
    if path.is_dir():
        raise OSError(f"cannot write {path}: it is a folder")
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise OSError(f"cannot write {path}: it is an input file")
    prepare_folder(path.parent)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """An absolute path to write, which takes the place of `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        raise OSError(f"cannot write {path}: it is not an ordinary file")
    path = path.resolve()
    temporary = path.with_name(f".raylens-{os.getpid()}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as temporary:
        # A path in the text can hold bytes that are no character.
        temporary.write_text(text, encoding="utf-8", errors="replace", newline="")
