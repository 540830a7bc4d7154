"""Time Cycles on a CPU before and after each of the audit's fixes, on the tests' own scenes.

PYTHONPATH=tests python -m benchmarks.fix_gains
"""

import time
from collections.abc import Callable
from functools import partial

import bpy

from raylens.addon.audit import audit
from raylens.addon.fixes import apply_fix
from support import audit_scenes as scenes
from support.blender import assign

SIZE, SAMPLES, REPEATS = (320, 180), 16, 3

CASES: list[tuple[str, str, Callable[[], None]]] = [
    ("duplicate-mesh", "9 copies", partial(scenes.duplicate_mesh, subdivisions=7)),
    ("coincident", "3 copies", scenes.coincident),
    *(
        (rule, "instanced" if instanced else "single-user", partial(build, instanced=instanced))
        for rule, build in (
            ("sparse-bounds", scenes.sparse_bounds),
            ("rotated-bounds", scenes.rotated_bounds),
            ("overlap", scenes.overlap),
        )
        for instanced in (True, False)
    ),
    ("over-detailed", "subdivision", partial(scenes.over_detailed, subdivided=True)),
    ("over-detailed", "Decimate", scenes.over_detailed),
]


def render_seconds(samples: int) -> float:
    """The best of several whole renders on one thread, in CPU time, loading included."""
    scene = bpy.context.scene
    assign(scene.render, engine="CYCLES", threads_mode="FIXED", threads=1)
    assign(scene.render, resolution_x=SIZE[0], resolution_y=SIZE[1])
    assign(scene.cycles, samples=samples, use_adaptive_sampling=False, use_denoising=False)
    runs = []
    for _ in range(REPEATS):
        started = time.process_time()
        bpy.ops.render.render()
        runs.append(time.process_time() - started)
    return min(runs)


def main() -> None:
    print(f"Blender {bpy.app.version_string}, {SIZE[0]} x {SIZE[1]}, {SAMPLES} samples\n")
    print("| Rule | Scene | Cost per ray | Memory | Cycles | Cycles at 1 sample |")
    for rule, form, build in CASES:
        bpy.ops.wm.read_homefile(use_empty=True)
        build()
        rows = []
        for fixed in (False, True):
            report = audit(heat_maps=False, size=(1920, 1080))["scenes"][0]
            totals = report["totals"]
            rows.append(
                (
                    totals["cost_per_ray"],
                    totals["bytes"] / 1e6,
                    render_seconds(SAMPLES),
                    render_seconds(1),
                )
            )
            if not fixed:
                outcome = apply_fix(
                    next(each for each in report["findings"] if each["rule"] == rule)
                )
                assert outcome.fixed, outcome.refusals
        forms = (
            "{:.0f} to {:.0f}",
            "{:.2f} to {:.2f} MB",
            "{:.2f} to {:.2f} s",
            "{:.2f} to {:.2f} s",
        )
        cells = (text.format(*pair) for text, *pair in zip(forms, *rows, strict=True))
        print(f"| `{rule}` | {form} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
