"""Run the window tests: the built extension, in a real Blender, on a virtual screen.

    python3 tests/window/run.py [FILE[::CASE] ...] [--screenshots DIR]

With no FILE it runs everything in cases/. It needs Xvfb. BLENDER names the Blender to run, which
is tools/debian-blender by default.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
BLENDER = os.environ.get("BLENDER") or str(CHECKOUT / "tools" / "debian-blender")
WIDTH, HEIGHT = 1440, 900
TIMEOUT = "15m"  # for one file of cases


@contextmanager
def virtual_screen(folder):
    """Gives the display's name. Its pixels are in the file `Xvfb_screen0` of the folder."""
    screen = ["-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", folder]
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-nocursor", "-noreset", *screen]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def install(folder, environment):
    archive = f"{folder}/raylens.zip"
    for arguments in (
        ["build", "--source-dir", str(CHECKOUT), "--output-filepath", archive],
        ["install-file", "--repo", "user_default", "--enable", archive],
    ):
        command = [BLENDER, "--command", "extension", *arguments]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"extension {arguments[0]} failed:\n{result.stdout}{result.stderr}")


def run_cases(target, environment):
    """Blender prints an error in a panel, handler or timer and carries on, so its output counts."""
    path, _, case = target.partition("::")
    window = ["--enable-event-simulate", "-p", "0", "0", str(WIDTH), str(HEIGHT)]
    script = ["--python-exit-code", "1", "--python", str(HERE / "driver.py")]
    command = [BLENDER, *window, *script, "--", str(Path(path).resolve()), case]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    clean = True
    with subprocess.Popen(["timeout", TIMEOUT, *command], env=environment, **output) as blender:
        for line in blender.stdout:
            print(line, end="", flush=True)
            clean = clean and not re.search(r"Traceback|\wError:", line)
    return clean and blender.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("targets", nargs="*", metavar="FILE[::CASE]")
    parser.add_argument("--screenshots", type=Path, metavar="DIR", help="keep screenshots here")
    args = parser.parse_args()
    if not shutil.which("Xvfb"):
        parser.error("Xvfb is missing: apt-get install xvfb")
    targets = args.targets or sorted(map(str, (HERE / "cases").glob("*.py")))

    with tempfile.TemporaryDirectory(dir="/tmp") as folder, virtual_screen(folder) as display:
        environment = os.environ | {
            "DISPLAY": display,
            "WAYLAND_DISPLAY": "",
            "BLENDER_USER_RESOURCES": f"{folder}/user",
            "RAYLENS_SCRATCH": folder,
        }
        subprocess.run([BLENDER, "--version"], check=True, stdout=subprocess.DEVNULL)  # may set up
        Path(folder, "user").mkdir()
        install(folder, environment)
        failed = [target for target in targets if not run_cases(target, environment)]
        if args.screenshots:
            args.screenshots.mkdir(parents=True, exist_ok=True)
            for picture in Path(folder).glob("*.png"):
                shutil.copy(picture, args.screenshots)
    print(f"FAILED: {', '.join(failed)}" if failed else "All window tests passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
