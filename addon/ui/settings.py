"""What is traced, and how. It is saved with the scene, so every later release must read it."""

from typing import Any

from bpy.props import PointerProperty
from bpy.types import Object, PropertyGroup

from ...core import DEFAULT_BUILDER, DEFAULT_LEAF_SIZE, MAX_LEAF_SIZE, REBUILD_DECAY
from . import session
from .properties import choice, count, declare, switch, vector

# A file stores an item's number, so new items go last.
BUILDER_ITEMS = [
    ("cluster", "Cluster", "Merge near neighbors: quick to build, and about as good as SAH"),
    ("sah", "SAH", "Split where the surface area heuristic expects the fewest tests"),
    ("midpoint", "Midpoint", "Split each box in the middle of its longest side"),
]
_POLICIES = [
    ("auto", "Automatic", f"Refit, and rebuild once the SAH cost is {REBUILD_DECAY} times as high"),
    ("refit", "Always Refit", "Keep each tree's shape and renew its boxes, however poor they get"),
    ("rebuild", "Always Rebuild", "Build a new tree for whatever moves or deforms"),
]
_SOURCES = [
    ("PICKED", "Picked", "The ray that was last picked in the viewport"),
    ("TYPED", "Typed", "A ray with a typed origin and direction"),
    ("PROBE", "Probe", "A ray along an object's -Z axis, which follows its animation"),
]
_METRICS = [
    ("TOTAL", "Total Cost", "Box tests and triangle tests together"),
    ("BOXES", "Box Tests", "Boxes tested, at both levels"),
    ("TRIANGLES", "Triangle Tests", "Triangles tested"),
    ("INSTANCES", "Instances Entered", "Instances whose own tree was searched"),
]
_HEAT_RAYS = [
    ("CAMERA", "Camera", "The ray through each pixel"),
    ("SHADOW", "Shadow", "The rays from each pixel's hit to the chosen light, or to all lights"),
]
_HEAT_AREAS = [
    ("VIEW", "View", "Whatever the viewport shows"),
    ("CAMERA", "Camera", "The scene camera's frame, with only what that camera can see"),
]


def _source_chosen(self: Any, context: Any) -> None:
    """Typing starts from the picked ray, unless a ray has been typed before."""
    state = session.current(context)
    typed = self.is_property_set("origin") or self.is_property_set("direction")
    if self.source == "TYPED" and not typed and state and (ray := state.rays.picked):
        self.origin, self.direction = ray.origin, ray.direction
    session.touch()


class RayLensSettings(PropertyGroup):
    source: choice("Ray", "Where the ray comes from", _SOURCES, update=_source_chosen)
    origin: vector("Origin", "Where the typed ray starts", (0, 0, 10), "TRANSLATION")
    direction: vector("Direction", "Where the typed ray points, at any length", (0, 0, -1), "XYZ")
    probe: declare(PointerProperty, "Object", "The ray follows its -Z axis", type=Object)
    light: declare(
        PointerProperty,
        "Light",
        "The light that shadow rays go to. Leave it empty for all lights",
        type=Object,
        poll=lambda _self, obj: obj.type == "LIGHT",
    )

    builder: choice("Builder", "How trees are built", BUILDER_ITEMS, default=DEFAULT_BUILDER)
    leaf_size: count(
        "Leaf Size",
        "The most triangles in a leaf",
        DEFAULT_LEAF_SIZE,
        min=1,
        max=MAX_LEAF_SIZE,
        soft_max=16,
    )
    policy: choice("Update", "What becomes of a tree when its geometry moves", _POLICIES)

    heat_area: choice("Over", "What the heat map covers", _HEAT_AREAS)
    heat_rays: choice("Rays", "Which rays the heat map measures", _HEAT_RAYS)
    heat_metric: choice("Show", "What the heat map's colors stand for", _METRICS)
    heat_auto_range: switch("Automatic Range", "Fit the colors to the counts in view", True)
    heat_min: count("Min", "The count that gets the darkest color", 0)
    heat_max: count("Max", "The count that gets the brightest color", 200, min=1)
    heat_pixel_size: count(
        "Pixel Size", "Pixels along each side of one ray's square", 2, min=1, max=16
    )
