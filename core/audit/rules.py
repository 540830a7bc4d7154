"""Every rule: its stable id, what it measures, its threshold, and what to tell the user."""

from dataclasses import dataclass
from typing import Literal

from ..bvh.two_level import REBUILD_DECAY

# Any edit reshuffles the top level, which alone can move the cost by a percent or two.
LEAST_GAIN = 0.03


@dataclass(frozen=True, kw_only=True)
class Rule:
    id: str
    title: str
    unit: str  # of its value; one that starts with "share" is shown as a percentage
    threshold: float  # a value from here up is reported
    advice: str
    fix: str | None = None  # what the panel offers
    tried: str = ""  # the change whose gain is measured
    # What its severity follows: the gain measured by trying the fix, the cost of the objects, the
    # memory that the fix frees, or the triangles handled anew in each frame.
    weighed_by: Literal["gain", "cost", "memory", "triangles", "nothing"]
    flattened: bool = False  # Cycles on a CPU does as much by itself, unless a mesh is instanced
    lowest: bool = False  # judged by its lowest value over the frames, and not its highest


DUPLICATE_MESH = Rule(
    id="duplicate-mesh",
    title="Identical meshes are stored more than once",
    unit="bytes wasted",
    threshold=10_000,
    advice="Select the copies and use Object > Link/Transfer Data > Link Object Data. Objects with "
    "modifiers never share their result: apply the modifiers, or instance one from a collection.",
    fix="link",
    tried="linking",
    weighed_by="memory",
)
COINCIDENT = Rule(
    id="coincident",
    title="The same geometry stands twice in one place",
    unit="copies in one place",
    threshold=2,
    advice="Rays search every copy, and the surfaces may flicker or render black. Delete the extra "
    "ones, or disable them in renders. In a scatter, use Merge by Distance on the points.",
    fix="hide",
    tried="removing the extras",
    weighed_by="gain",
)
SPARSE_BOUNDS = Rule(
    id="sparse-bounds",
    title="Far-apart pieces share one mostly empty box",
    unit="share of the box empty",
    threshold=0.75,
    advice="Rays enter the box and find nothing. In Edit Mode, select each cluster of pieces and "
    "use Mesh > Separate > Selection.",
    fix="split",
    tried="separating",
    weighed_by="gain",
    flattened=True,
)
ROTATED_BOUNDS = Rule(
    id="rotated-bounds",
    title="Geometry lies diagonally in its own axes",
    unit="times its oriented box",
    threshold=1.5,
    advice="Every box in its tree is looser than it need be, as happens after Apply Rotation. Turn "
    "the origin to follow the shape, with Options > Affect Only > Origins.",
    fix="realign",
    tried="realigning",
    weighed_by="gain",
    flattened=True,
)
OVERLAP = Rule(
    id="overlap",
    title="Boxes are piled up, so each ray enters many",
    unit="entered per ray",
    threshold=4,
    advice="One tree over the pile is quicker than many trees in one place. Use Object > Join or, "
    "for Geometry Nodes, a Realize Instances node.",
    fix="join",
    tried="joining",
    weighed_by="gain",
    flattened=True,
)
SLIVERS = Rule(
    id="slivers",
    title="Long thin triangles have loose boxes",
    unit="share of box area in slivers",
    threshold=0.5,
    advice="Rays test many triangles to hit one. Cut long faces across with Loop Cut or Subdivide, "
    "and replace large fans and n-gons with Face > Grid Fill.",
    fix="select-faces",
    weighed_by="cost",
)
OVER_DETAILED = Rule(
    id="over-detailed",
    title="Far more triangles than pixels",
    unit="triangles per pixel",
    threshold=4,
    advice="The camera cannot show this detail, but it takes memory and time to load. Lower the "
    "Subdivision Surface modifier's Render level, or add a Decimate modifier. Apply that one "
    "when it looks right, since Decimate itself is slow.",
    fix="reduce",
    weighed_by="memory",
    lowest=True,
)
UNREACHED = Rule(
    id="unreached",
    title="No sampled ray reached these objects",
    unit="objects",
    threshold=1,
    advice="The rays are a sample, so a small object, or one seen in a mirror or through glass, "
    "can still show in a render. Check each one before you disable it in renders.",
    tried="removing them",
    weighed_by="nothing",
)
ENCLOSING = Rule(
    id="enclosing",
    title="A dome or shell that nearly every ray enters",
    unit="share of rays entering",
    threshold=0.8,
    advice="If it is a sky or a backdrop, move it to the World, or turn off Shadow and Diffuse "
    "under Object Properties > Visibility > Ray Visibility. If it is a room, leave it.",
    weighed_by="cost",
)
DEGENERATE = Rule(
    id="degenerate",
    title="Triangles that no ray can hit",
    unit="triangles",
    threshold=1,
    advice="For faces with no area, use Mesh > Clean Up > Degenerate Dissolve. Delete non-finite "
    "vertices. Disable an object in renders instead of scaling it to zero.",
    fix="select-faces",
    weighed_by="triangles",
)
REFIT_DECAY = Rule(
    id="refit-decay",
    title="Motion spoils a tree that is only refitted",
    unit="times a fresh tree's cost",
    threshold=REBUILD_DECAY,
    advice="This slows renderers that keep trees between frames, such as Cycles with Persistent "
    "Data. Turn that off for this shot, or make the parts that fly apart separate objects.",
    weighed_by="cost",
)
TOPOLOGY_CHURN = Rule(
    id="topology-churn",
    title="Faces change from frame to frame",
    unit="share of frames",
    threshold=0.5,
    advice="Its tree is built anew each time. Put Remesh, Boolean and Decimate modifiers before "
    "the ones that animate, and keep the changing part in an object of its own.",
    weighed_by="triangles",
)
NEEDLESS_UPDATE = Rule(
    id="needless-update",
    title="Evaluated again on every frame, to the same shape",
    unit="share of frames",
    threshold=0.9,
    advice="Look for constant keyframes on its rig or modifiers, a driver, or a Scene Time node. "
    "Unless they animate UVs or attributes, remove them or apply the modifiers.",
    weighed_by="triangles",
)
TREE_HEALTH = Rule(
    id="tree-health",
    title="A tree is too deep or prunes badly",
    unit="times a balanced tree",
    threshold=3,
    advice="Look for faces stacked in one place (Mesh > Clean Up > Merge by Distance), and for "
    "huge faces among tiny ones, which are better off as a separate object.",
    weighed_by="cost",
)

RULES = {
    rule.id: rule
    for rule in (
        DUPLICATE_MESH,
        COINCIDENT,
        SPARSE_BOUNDS,
        ROTATED_BOUNDS,
        OVERLAP,
        SLIVERS,
        OVER_DETAILED,
        UNREACHED,
        ENCLOSING,
        DEGENERATE,
        REFIT_DECAY,
        TOPOLOGY_CHURN,
        NEEDLESS_UPDATE,
        TREE_HEALTH,
    )
}
