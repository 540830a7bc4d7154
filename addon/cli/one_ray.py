"""One ray as the commands present it: as JSON, as text and as a picture."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.sampling import Rays
from .console import printable

if TYPE_CHECKING:
    from ..scene import Light, RayScene, SceneHits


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
