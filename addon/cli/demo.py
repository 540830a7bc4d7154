"""Build a small animated scene and cast rays through it.

Prints each frame's hit, shadows, test counts and tree work, and saves the scene to open in Blender.
Ends with an audit of the animation, as an HTML report.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.steps import finish
from ..files import atomic_path, prepare_folder
from . import loading
from .console import describe, warn
from .one_ray import describe_ray, draw_ray, shadow_text, tests_text
from .reporting import print_summary
from .silence import python_silenced

if TYPE_CHECKING:
    from ..scene import RayScene

_FRAMES = (1, 12, 24, 36, 48)
_AUDITED_FRAMES = range(1, 49, 4)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("raylens-demo"),
        metavar="DIR",
        help="default: %(default)s",
    )


def run(args: Namespace) -> int:
    bpy = loading.require_blender()
    from ..scene import RayScene, at_frames
    from . import demo_scene

    prepare_folder(args.output)
    loading.new_file()
    demo_scene.build()
    blend = args.output / "demo.blend"
    with atomic_path(blend) as temporary, python_silenced():
        bpy.ops.wm.save_as_mainfile(filepath=str(temporary), copy=True, compress=True)

    with RayScene() as rs:
        stats = rs.core.stats()
        print(
            f"The scene has {stats.instances} instances of {len(stats.meshes)} meshes: "
            f"{stats.placed_triangles:,} triangles, of which {stats.triangles:,} are unique.\n"
            "One ray goes through the middle of the camera's view at each frame."
        )
        with at_frames(_FRAMES) as frames:
            for frame in frames:
                print(f"\nFrame {frame}")
                _print_frame(rs)
        _draw(rs, args.output)
        major, minor, _ = bpy.app.version
        print(f"\nSaved {blend} for Blender {major}.{minor} or later.")
        print("Open it, press N in the 3D view and choose the RayLens tab.")
    _audit(blend, args.output / "report.html")
    return 0


def _audit(blend: Path, page: Path) -> None:
    from ..audit import audit, save_report

    report = audit(frames=_AUDITED_FRAMES)
    report["scenes"][0]["file"] = str(blend)
    save_report(report, page)
    print()
    print_summary(report)
    print(f"Open {page} in a browser for the heat maps and the cost of each frame.")


def _draw(rs: "RayScene", folder: Path) -> None:
    from ..images import write_png
    from ..inspector.heat import HeatMap
    from ..overlay.heat import heat_image
    from ..overlay.picture import heat_picture
    from ..scene import CAMERA

    view, ray_file, heat_file = rs.view(), folder / "ray.png", folder / "heatmap.png"
    heat = HeatMap(view, CAMERA)
    finish(heat.refine(rs))
    try:
        ray = view.rays_through(view.width / 2, view.height / 2)
        draw_ray(ray_file, rs, ray, CAMERA, list(rs.lights))
        write_png(heat_file, heat_picture(heat_image(heat, "TOTAL")))
    except OSError as error:  # the rest of the demo needs no OpenGL
        warn(describe(error))
    else:
        print(f"\nDrew the ray in {ray_file}, and each pixel's cost in {heat_file}.")


def _print_frame(rs: "RayScene") -> None:
    from ..scene import CAMERA

    view = rs.view()
    ray = view.rays_through(view.width / 2, view.height / 2)
    report = describe_ray(rs, ray, CAMERA, list(rs.lights))
    record, names, hit = rs.history[-1], rs.snapshot.mesh_names, report["hit"]
    refit = ", ".join(names[index] for index in record.update.refit) or "none"
    print(
        f"  Trees   top level {record.update.top_level}; meshes refit: {refit}, "
        f"built: {len(record.update.rebuilt)}, kept: {record.kept} ({record.seconds * 1e3:.1f} ms)"
    )
    print(
        f"  Hit     {hit['object']}, face {hit['face']}, at distance {hit['distance']:.3f}", end=""
    )
    print(f" (tests: {tests_text(report)})")
    for shadow in report["shadows"]:
        print(f"  Shadow  {shadow_text(shadow)}")
