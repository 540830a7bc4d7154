"""Timing jobs side by side, and printing each ratio beside its target."""

import gc
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from raylens.core.arrays import Array

ROUNDS = 3
_DISAGREEING = 2e-3  # of the rays: the peers work in float32, and leak at edges


def race(*jobs: Callable[[], Any], rounds: int = ROUNDS) -> tuple[list[float], list[Any]]:
    """Each job's best time in seconds, and its last result. The jobs take turns."""
    best, results = [np.inf] * len(jobs), [None] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            results[index] = None
            gc.collect()
            start = time.perf_counter()
            results[index] = job()
            best[index] = min(best[index], time.perf_counter() - start)
    return best, results


def require_agreement(ours: Array, *theirs: Array) -> None:
    """No time counts unless the distances, or the yes-or-no answers, are the same."""
    size = np.median(ours[np.isfinite(ours)] * 1.0) if np.isfinite(ours).any() else 0
    for answer in theirs:
        differing = np.count_nonzero(~np.isclose(ours[: len(answer)], answer, 1e-3, 1e-3 * size))
        if differing > max(_DISAGREEING * len(answer), 1):
            raise SystemExit(f"{differing} of {len(answer)} answers differ from a peer's")


def heading(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.1f}x" if ratio >= 10 else f"{ratio:.2f}x"


def duration(seconds: float) -> str:
    unit, name = (1, "s") if seconds >= 1 else (1e-3, "ms") if seconds >= 1e-3 else (1e-6, "µs")
    return f"{float(f'{seconds / unit:.3g}'):g} {name}"


def target(job: str, ours: float, peer: str, theirs: float, wanted: float) -> None:
    """A row of the table of targets, whose ratio is the peer's time over ours."""
    verdict = "met" if theirs / ours >= wanted else "short"
    row(job, duration(ours), peer, duration(theirs), times(theirs / ours), times(wanted), verdict)


def target_heading() -> None:
    heading("Job", "RayLens", "Against", "Its time", "Speed ratio", "Target", "")
