"""The boxes of a whole tree, as a drawing in the tree's own space."""

import numpy as np

from ...core import TreeBoxes
from ...core.geometry.bounds import box_corners
from . import drawing, palette
from .drawing import Drawing

MAX_BOXES = 500_000  # about 100 MB of vertices and indices


def tree_drawing(tree: TreeBoxes, name: str, depths: tuple[int, int] | None) -> Drawing:
    """The boxes within a range of depths or, for None, the leaves. A colour for each depth."""
    if depths is None:
        rows = np.flatnonzero(tree.leaf_size)
    else:
        rows = np.flatnonzero((depths[0] <= tree.depth) & (tree.depth <= depths[1]))
    note = f"{len(rows):,} of {len(tree.depth):,} boxes"
    if len(rows) > MAX_BOXES:
        note = f"The shallowest {MAX_BOXES:,} of {len(rows):,} boxes"
    rows = rows[np.argsort(tree.depth[rows], kind="stable")[:MAX_BOXES]]
    levels, starts = np.unique(tree.depth[rows], return_index=True)
    first, last = (int(levels[0]), int(levels[-1])) if len(rows) else (0, 0)
    colors = palette.line_ramp((levels - first) / max(last - first, 1)).tolist()

    result = Drawing(legends=[palette.line_scale(f"Depth in {name}", first, last, note)])
    alpha = 0.9 if len(rows) < 2000 else 0.5
    for level, color in reversed(list(zip(np.split(rows, starts[1:]), colors, strict=False))):
        low, high = (corner[level].astype(np.float32) for corner in (tree.box_min, tree.box_max))
        result.shapes.append(drawing.edges(box_corners(low, high), tuple(color), alpha))
    return result
