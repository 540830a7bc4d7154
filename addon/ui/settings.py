"""What is traced is saved with the scene. How it is shown lasts until another file is opened.

Display settings live on the window manager because any change to a scene makes Blender evaluate
it again, and marks the file as modified.
"""

from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
)
from bpy.types import Object, PropertyGroup

from ...core import DEFAULT_BUILDER, DEFAULT_LEAF_SIZE, MAX_LEAF_SIZE, REBUILD_DECAY
from . import session

# A file stores an item's number, so new items go last.
BUILDERS = [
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
_COLORINGS = [
    ("OUTCOME", "Outcome", "Whether each test was entered, missed, cut off or a hit"),
    ("DEPTH", "Depth", "How deep each box is in its own tree"),
    ("LEVEL", "Level", "The top level over instances, or a mesh's own tree"),
    ("ORDER", "Visit Order", "From the first test to the last"),
]
_LEVELS = [
    ("top", "Top", "Boxes around instances, in world axes"),
    ("mesh", "Mesh", "Boxes around triangles, turned with their instance"),
]
_OUTCOMES = [
    ("entered", "Entered", "Boxes that the ray went into"),
    ("missed", "Missed", "Boxes and triangles that the ray passed by"),
    ("cut_off", "Cut Off", "Boxes and triangles on the ray, but behind a nearer hit"),
    ("hit", "Hit", "Triangles that were the nearest hit when they were tested"),
]
_TRACES = [
    ("RAY", "Ray", "Show the tests of the ray itself"),
    ("SHADOW", "Shadow Ray", "Show the tests of the shadow ray that is chosen in the list"),
]
_TREES = [
    ("NONE", "None", "Draw no tree"),
    ("TOP", "Top", "The top-level tree, over all instances"),
    ("OBJECT", "Object", "The tree of the active object's mesh"),
]
MESH_COLUMNS = [
    ("instances", "Instances", "How many times the mesh is placed"),
    ("triangles", "Triangles", "Triangles in the mesh"),
    ("nodes", "Nodes", "Boxes in its tree, leaves included"),
    ("depth", "Depth", "The depth of its deepest leaf"),
    ("leaf_size", "Leaf Size", "The mean number of triangles in a leaf"),
    ("sah_cost", "SAH Cost", "The tests expected of a random ray through its box"),
    ("memory", "Memory", "The size of the mesh and its tree"),
]


def _changed(_self: Any, _context: Any) -> None:
    session.touch()


def _property(kind: Any, name: str, description: str, **options: Any) -> Any:
    defaults = {"options": set(), "update": _changed}  # no options: it cannot be animated
    return kind(name=name, description=description, **defaults | options)


def _switch(name: str, description: str, default: bool = False) -> Any:
    return _property(BoolProperty, name, description, default=default)


def _count(name: str, description: str, default: int, **options: Any) -> Any:
    return _property(IntProperty, name, description, **{"default": default, "min": 0} | options)


def _choice(name: str, description: str, items: list[Any], **options: Any) -> Any:
    return _property(EnumProperty, name, description, items=items, **options)


def _filter(name: str, description: str, items: list[Any]) -> Any:
    every = {item[0] for item in items}
    return _choice(name, description, items, default=every, options={"ENUM_FLAG"})


def _vector(name: str, description: str, default: tuple[float, ...], subtype: str) -> Any:
    return _property(
        FloatVectorProperty, name, description, default=default, subtype=subtype, precision=3
    )


def _source_chosen(self: Any, context: Any) -> None:
    """Typing starts from the picked ray, unless a ray has been typed before."""
    state = session.current(context)
    typed = self.is_property_set("origin") or self.is_property_set("direction")
    if self.source == "TYPED" and not typed and state and (ray := state.rays.picked):
        self.origin, self.direction = ray.origin, ray.direction
    session.touch()


class RayLensSettings(PropertyGroup):
    source: _choice("Ray", "Where the ray comes from", _SOURCES, update=_source_chosen)
    origin: _vector("Origin", "Where the typed ray starts", (0, 0, 10), "TRANSLATION")
    direction: _vector("Direction", "Where the typed ray points, at any length", (0, 0, -1), "XYZ")
    probe: _property(PointerProperty, "Object", "The ray follows its -Z axis", type=Object)
    light: _property(
        PointerProperty,
        "Light",
        "The light that shadow rays go to. Leave it empty for all lights",
        type=Object,
        poll=lambda _self, obj: obj.type == "LIGHT",
    )

    builder: _choice("Builder", "How trees are built", BUILDERS, default=DEFAULT_BUILDER)
    leaf_size: _count(
        "Leaf Size",
        "The most triangles in a leaf",
        DEFAULT_LEAF_SIZE,
        min=1,
        max=MAX_LEAF_SIZE,
        soft_max=16,
    )
    policy: _choice("Update", "What becomes of a tree when its geometry moves", _POLICIES)

    heat_area: _choice("Over", "What the heat map covers", _HEAT_AREAS)
    heat_rays: _choice("Rays", "Which rays the heat map measures", _HEAT_RAYS)
    heat_metric: _choice("Show", "What the heat map's colors stand for", _METRICS)
    heat_auto_range: _switch("Automatic Range", "Fit the colors to the counts in view", True)
    heat_min: _count("Min", "The count that gets the darkest color", 0)
    heat_max: _count("Max", "The count that gets the brightest color", 200, min=1)
    heat_pixel_size: _count(
        "Pixel Size", "Pixels along each side of one ray's square", 2, min=1, max=16
    )


class RayLensRow(PropertyGroup):
    """A list needs a collection to scroll through. What its rows show comes from the session."""


def _get_position(_self: Any) -> float:
    rays = session.active and session.active.rays
    return 100 * rays.step / rays.step_count if rays and rays.step else 100.0


def _set_position(_self: Any, value: float) -> None:
    if session.active:
        rays = session.active.rays
        rays.go_to(round(value / 100 * rays.step_count))


def _shadow_chosen(self: Any, _context: Any) -> None:
    self.trace = "SHADOW"


def _mesh_chosen(_self: Any, context: Any) -> None:
    if state := session.current(context):
        state.trees.select_listed(context)
        session.touch()


class RayLensDisplay(PropertyGroup):
    live: _switch("Live", "While picking, follow the cursor. A click pins the ray")
    crossings: _switch("All Crossings", "List every surface along the ray, not only the first")
    trace: _choice("Trace", "Whose tests to show", _TRACES)
    position: _property(
        FloatProperty,
        "Step",
        "How far through the traversal to go",
        subtype="PERCENTAGE",
        min=0,
        max=100,
        precision=0,
        get=_get_position,
        set=_set_position,
    )
    speed: _count("Speed", "Steps a second while playing", 6, min=1, max=1000, soft_max=60)

    color_by: _choice("Color", "What the colors of boxes and triangles stand for", _COLORINGS)
    levels: _filter("Levels", "The levels whose boxes are drawn", _LEVELS)
    outcomes: _filter("Outcomes", "The tests that are drawn", _OUTCOMES)
    depth_min: _count("Depth From", "The shallowest boxes to draw. A root has depth 0", 0)
    depth_max: _count("To", "The deepest boxes to draw", 99)
    triangles: _switch("Triangles", "Draw the triangles that were tested", True)
    x_ray: _switch("X-Ray", "Draw the overlay through surfaces", True)
    heat_opacity: _property(
        FloatProperty,
        "Opacity",
        "How much of the scene the heat map hides",
        subtype="FACTOR",
        min=0,
        max=1,
        default=0.9,
    )

    tree: _choice("Tree", "The tree to draw", _TREES)
    tree_depth_min: _count("Depth From", "The shallowest boxes to draw. The root has depth 0", 0)
    tree_depth_max: _count("To", "The deepest boxes to draw", 5)
    leaves_only: _switch("Leaves Only", "Draw the leaves, whatever their depth")
    mesh_order: _choice("Sort By", "The order of the list", MESH_COLUMNS, default="triangles")

    shadow_rows: CollectionProperty(type=RayLensRow)
    shadow_row: _count("Shadow Ray", "Click to show its tests", 0, update=_shadow_chosen)
    crossing_rows: CollectionProperty(type=RayLensRow)
    crossing_row: _count("Crossing", "The surface that Select acts on", 0)
    mesh_rows: CollectionProperty(type=RayLensRow)
    mesh_row: _count("Mesh", "Click to select its object", 0, update=_mesh_chosen)


CLASSES = (RayLensRow, RayLensSettings, RayLensDisplay)
