"""Runs inside Blender: each `case_*` of a file is a generator, stepped once for each redraw."""

import os
import runpy
import sys
import time
import traceback
from pathlib import Path

import bpy

sys.dont_write_bytecode = True
sys.path[:0] = [str(Path(__file__).parent), str(Path(__file__).parents[1])]

from user import User  # noqa: E402


def run(path, wanted):
    cases = {n: f for n, f in runpy.run_path(path).items() if n.startswith(f"case_{wanted}")}
    failures = 0 if cases else 1
    for name, case in cases.items():
        user, started, verdict = User(), time.monotonic(), "ok"
        try:
            yield from case(user)
        except Exception:
            traceback.print_exc()
            user.screenshot(f"failed_{name}")
            failures, verdict = failures + 1, "FAILED"
        print(f"{verdict:7}{Path(path).stem}: {name} ({time.monotonic() - started:.0f} s)")
    return failures


def step():
    """A timer would swallow an exception, and leave the window open."""
    status = 1
    try:
        next(steps)
        return 0.001
    except StopIteration as end:
        status = int(end.value > 0)
    except BaseException:
        traceback.print_exc()
    sys.stdout.flush()
    os._exit(status)


sys.stdout.reconfigure(line_buffering=True)
bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.show_tooltips = False
bpy.context.preferences.view.smooth_view = 0
bpy.context.preferences.system.viewport_aa = "OFF"  # it would draw each view eight times
steps = run(*sys.argv[sys.argv.index("--") + 1 :])
bpy.app.timers.register(step, first_interval=0.2, persistent=True)
