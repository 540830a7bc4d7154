"""Long work as generators, which a caller may drop at any yield to cancel it."""

from collections.abc import Callable, Generator
from contextlib import closing
from itertools import count
from typing import Any, TypeAlias, TypeVar

Result = TypeVar("Result")
Steps: TypeAlias = Generator[None, None, Result]
Progress: TypeAlias = Generator[float, None, Result]  # yields the share that is done

_STEPS_A_STAGE = 24  # about; it only paces the progress bar


def finish(
    steps: Generator[Any, None, Result], on_progress: Callable[[float], None] | None = None
) -> Result:
    """Run to the end. Whatever interrupts it, the steps have cleaned up when this returns."""
    with closing(steps):
        while True:
            try:
                share = next(steps)
            except StopIteration as end:
                return end.value
            if on_progress:
                on_progress(share)


def paced(steps: Steps[Result], stage: int, stages: int) -> Progress[Result]:
    """The steps of one of several stages, each as a share of them all."""
    taken = count(1)
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value
        yield (stage + min(next(taken) / _STEPS_A_STAGE, 1.0)) / stages
