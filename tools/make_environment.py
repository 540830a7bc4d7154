"""Make a virtual environment with this checkout, `bpy` and the test tools.

    make_environment.py FOLDER [BLENDER_VERSION]

Any Python 3 can run this, so that the wrong one gets an explanation.
"""

import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]

# Each bpy wheel is built for one Python. 4.2 gets the NumPy that Blender 4.2 ships, our oldest.
BLENDERS = {
    "4.2": ("3.11", ["bpy==4.2.*", "numpy==1.24.*"]),
    "4.5": ("3.11", ["bpy==4.5.*"]),
    "5.0": ("3.11", ["bpy==5.0.*"]),
    "5.2": ("3.13", ["bpy==5.2.*"]),
}
DEBIAN_LIBRARIES = (
    "libx11-6 libxrender1 libxxf86vm1 libxfixes3 libxi6 libxkbcommon0 libsm6 libgl1 libgomp1 "
    "libegl1 libgl1-mesa-dri"
)


def main(folder: str, version: str = "") -> None:
    running = f"{sys.version_info.major}.{sys.version_info.minor}"
    if not version:
        fitting = [name for name, (python, _) in BLENDERS.items() if python == running]
        if not fitting:
            sys.exit(
                f"Python {running} has no bpy wheel for Blender 4.2 to 5.2. "
                "Use Python 3.11 or 3.13, as in: make PYTHON=python3.13 demo"
            )
        version = fitting[-1]
    if version not in BLENDERS:
        sys.exit(f"BLENDER_VERSION must be one of {', '.join(BLENDERS)}, not {version}")
    wanted, requirements = BLENDERS[version]
    python = sys.executable if wanted == running else shutil.which(f"python{wanted}")
    if not python:
        sys.exit(f"bpy {version} needs Python {wanted}, and python{wanted} is not on PATH")

    print(f"Setting up {folder} with bpy {version} (about 1 GB)", flush=True)
    inside = str(Path(folder, "bin", "python"))
    install = [inside, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    install += [*requirements, "--editable", f"{CHECKOUT}[blender,test,lint]"]
    for command, advice in (
        ([python, "-m", "venv", folder], f"Python {wanted} could not make an environment."),
        (install, f"pip could not install bpy {version}; it may have no wheel for this platform."),
        (
            [
                inside,
                "-c",
                "import bpy, ctypes, sys; sys.platform != 'linux' or ctypes.CDLL('libEGL.so.1')",
            ],
            f"Blender is missing a system library. On Debian: apt-get install {DEBIAN_LIBRARIES}",
        ),
    ):
        if subprocess.run(command).returncode:
            sys.exit(advice)


if __name__ == "__main__":
    main(*sys.argv[1:])
