"""Cast one ray and say what it hit.

Prints the object, face and distance, the tests that finding them took and, with --shadows, which
lights reach the spot.
"""

import json
import math
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.sampling import Rays
from ..files import prepare_output
from . import arguments, loading
from .console import printable

if TYPE_CHECKING:
    from ..scene import Light, RayScene, SceneHits


def add_arguments(parser: ArgumentParser) -> None:
    xyz: dict[str, Any] = {"nargs": 3, "type": arguments.finite, "metavar": ("X", "Y", "Z")}
    parser.add_argument("file", type=Path, metavar="FILE", help="a .blend, or a file to import")
    ray = parser.add_mutually_exclusive_group(required=True)
    ray.add_argument("--origin", **xyz, help="where the ray starts, in world space")
    ray.add_argument(
        "--pixel", nargs=2, type=int, metavar=("X", "Y"), help="a camera pixel; 0 0 is top left"
    )
    parser.add_argument("--direction", **xyz, help="with --origin; of any length")
    parser.add_argument("--shadows", action="store_true", help="cast shadow rays from the hit")
    parser.add_argument("--frame", type=arguments.finite, metavar="N", help="may be fractional")
    parser.add_argument("--json", action="store_true", help="print JSON and nothing else")
    parser.add_argument("--image", type=Path, metavar="PNG", help="draw the ray and its tests")
    arguments.add_camera_options(parser)
    arguments.add_light_options(parser)
    arguments.add_scene_options(parser, mode="viewport")


def run(args: Namespace) -> int:
    if (args.origin is None) != (args.direction is None):
        raise ValueError("give both --origin and --direction, or --pixel alone")
    if args.direction is not None and not any(args.direction):
        raise ValueError("--direction must not be zero")
    if args.image is not None:
        if args.image.suffix.lower() != ".png":
            raise ValueError(f"--image must name a .png file, not {args.image}")
        prepare_output(args.image, args.file)
    with loading.open_scene(args.file, args) as rs:
        from ..scene import CAMERA
        from ..scene.frames import Playhead

        if args.frame is not None:
            Playhead(rs.scene).go_to(args.frame)
        ray, mask = (_pixel_ray(rs, args), CAMERA) if args.pixel else (_given_ray(args), None)
        lights = loading.choose_lights(rs, args) if args.shadows or args.light else None
        report = {"file": str(args.file), **describe_ray(rs, ray, mask, lights, args.samples)}
        if args.image is not None:
            draw_ray(args.image, rs, ray, mask, lights or [])
        loading.report_omissions(rs.skipped)
    print(json.dumps(report, indent=2, allow_nan=False) if args.json else as_text(report))
    return 0


def _given_ray(args: Namespace) -> Rays:
    direction = np.array([args.direction])
    return Rays(np.array([args.origin]), direction, np.zeros(1), np.full(1, np.inf))


def _pixel_ray(rs: "RayScene", args: Namespace) -> Rays:
    view, (x, y) = loading.choose_view(rs, args), args.pixel
    if not (0 <= x < view.width and 0 <= y < view.height):
        raise ValueError(f"pixel {x} {y} is outside the {view.width} x {view.height} image")
    return view.rays_through(x + 0.5, y + 0.5)


def draw_ray(
    path: Path, rs: "RayScene", ray: Rays, mask: int | None, lights: list["Light"]
) -> None:
    from ..images import write_png
    from ..inspector.ray import Ray, inspect_ray
    from ..overlay.picture import ray_picture

    write_png(path, ray_picture(rs, inspect_ray(rs, Ray.first_of(ray, mask), lights)))


def describe_ray(
    rs: "RayScene", ray: Rays, mask: int | None, lights: list["Light"] | None, samples: int = 1
) -> dict[str, Any]:
    """What --json prints, for one ray. With no `lights` there is no "shadows" key."""
    hits: Any = rs.cast(*ray, mask=mask, count=True)
    stats = rs.core.stats()
    report = {
        "mode": hits.mode,
        "frame": hits.frame,
        "origin": ray.origins[0].tolist(),
        "direction": ray.directions[0].tolist(),
        "hit": _describe_hit(hits) if hits.hit[0] else None,
        "box_tests": int(hits.box_tests[0]),
        "triangle_tests": int(hits.triangle_tests[0]),
        "instance_entries": int(hits.instance_entries[0]),
        "totals": {
            "instances": stats.instances,
            "meshes": len(stats.meshes),
            "triangles": stats.triangles,
            "placed_triangles": stats.placed_triangles,
        },
        "skipped": [entry._asdict() for entry in rs.skipped],
    }
    if lights is not None:
        lights = lights if hits.hit[0] else []
        report["shadows"] = [_describe_shadow(rs, hits, light, samples) for light in lights]
    return report


def _describe_hit(hits: "SceneHits") -> dict[str, Any]:
    return {
        "object": hits.object_name[0],
        "instancer": hits.instancer_name[0] or None,
        "material": hits.material_name[0] or None,
        "face": int(hits.face[0]),
        "instance": int(hits.instance[0]),
        "triangle": int(hits.triangle[0]),
        "t": float(hits.t[0]),
        "distance": float(hits.t[0]) * math.hypot(*hits.direction[0]),
        "position": hits.position[0].tolist(),
        "normal": hits.normal[0].tolist(),
        "barycentric": hits.barycentric[0].tolist(),
    }


def _describe_shadow(
    rs: "RayScene", hits: "SceneHits", light: "Light", samples: int
) -> dict[str, Any]:
    shadows = rs.shadows(hits, light, samples)  # names the nearest blocker, as the sidebar does
    counted: Any = rs.shadows(hits, light, samples, count=True)
    return {
        "light": light.name,
        "state": shadows.state[0],
        "lit": float(shadows.lit[0]),
        "blocker": shadows.blocker_name[0] or None,
        "may_pass": bool(shadows.may_pass[0]),
        "box_tests": int(counted.box_tests[0]),
        "triangle_tests": int(counted.triangle_tests[0]),
    }


def as_text(report: dict[str, Any]) -> str:
    hit, totals = report["hit"], report["totals"]
    lines = [("Ray", f"from {_vector(report['origin'])} along {_vector(report['direction'])}")]
    if hit is None:
        lines.append(("Miss", "the ray hits nothing"))
    else:
        lines += [
            ("Hit", f"{hit['object']}, face {hit['face']}"),
            *((key.title(), hit[key]) for key in ("instancer", "material") if hit[key]),
            ("Distance", f"{hit['distance']:.7g}"),
            ("Position", _vector(hit["position"])),
            ("Normal", _vector(np.round(hit["normal"], 4))),
        ]
    lines.append(
        ("Tests", f"{tests_text(report)}, instances entered {report['instance_entries']:,}")
    )
    lines += [("Light", shadow_text(shadow)) for shadow in report.get("shadows", ())]
    if hit is not None and report.get("shadows") == []:
        lines.append(("Light", "the scene has no lights"))
    counts = ", ".join(f"{key.replace('_', ' ')} {count:,}" for key, count in totals.items())
    lines.append(("Scene", f"frame {report['frame']:.8g}, {report['mode']} mode; {counts}"))
    return "\n".join(f"{label:<10}{printable(text)}" for label, text in lines)


def tests_text(entry: dict[str, Any]) -> str:
    return f"box {entry['box_tests']:,}, triangle {entry['triangle_tests']:,}"


def shadow_text(shadow: dict[str, Any]) -> str:
    text = f"{shadow['light']}: {shadow['state'].replace('_', ' ')}"
    if shadow["blocker"]:
        text += f" by {shadow['blocker']}" + (
            ", which may pass light" if shadow["may_pass"] else ""
        )
    if 0 < shadow["lit"] < 1:
        text += f", {shadow['lit']:.0%} lit"
    return f"{text} (tests: {tests_text(shadow)})" if shadow["box_tests"] else text


def _vector(values: Any) -> str:
    return "(" + ", ".join(f"{value + 0.0:.7g}" for value in values) + ")"
