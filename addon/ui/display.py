"""How results are shown, which lasts until another file is opened.

It lives on the window manager because any change to a scene makes Blender evaluate it again, and
marks the file as modified.
"""

from typing import Any

from bpy.props import CollectionProperty, FloatProperty
from bpy.types import PropertyGroup

from . import session
from .properties import choice, count, declare, flags, switch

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
    live: switch("Live", "While picking, follow the cursor. A click pins the ray")
    crossings: switch("All Crossings", "List every surface along the ray, not only the first")
    trace: choice("Trace", "Whose tests to show", _TRACES)
    position: declare(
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
    speed: count("Speed", "Steps a second while playing", 6, min=1, max=1000, soft_max=60)

    color_by: choice("Color", "What the colors of boxes and triangles stand for", _COLORINGS)
    levels: flags("Levels", "The levels whose boxes are drawn", _LEVELS)
    outcomes: flags("Outcomes", "The tests that are drawn", _OUTCOMES)
    depth_min: count("Depth From", "The shallowest boxes to draw. A root has depth 0", 0)
    depth_max: count("To", "The deepest boxes to draw", 99)
    triangles: switch("Triangles", "Draw the triangles that were tested", True)
    x_ray: switch("X-Ray", "Draw the overlay through surfaces", True)
    heat_opacity: declare(
        FloatProperty,
        "Opacity",
        "How much of the scene the heat map hides",
        subtype="FACTOR",
        min=0,
        max=1,
        default=0.9,
    )

    tree: choice("Tree", "The tree to draw", _TREES)
    tree_depth_min: count("Depth From", "The shallowest boxes to draw. The root has depth 0", 0)
    tree_depth_max: count("To", "The deepest boxes to draw", 5)
    leaves_only: switch("Leaves Only", "Draw the leaves, whatever their depth")
    mesh_order: choice("Sort By", "The order of the list", MESH_COLUMNS, default="triangles")

    shadow_rows: CollectionProperty(type=RayLensRow)
    shadow_row: count("Shadow Ray", "Click to show its tests", 0, update=_shadow_chosen)
    crossing_rows: CollectionProperty(type=RayLensRow)
    crossing_row: count("Crossing", "The surface that Select acts on", 0)
    mesh_rows: CollectionProperty(type=RayLensRow)
    mesh_row: count("Mesh", "Click to select its object", 0, update=_mesh_chosen)


CLASSES = (RayLensRow, RayLensDisplay)
