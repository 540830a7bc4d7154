"""The overlay as a finished image: a ray over its scene, or a heat map with its legend."""

import math

import gpu
import numpy as np
from mathutils import Matrix

from ...core.arrays import Array
from ...core.sampling import View
from ..inspector.ray import RayReport
from ..inspector.views import side_view
from ..scene import RayScene
from .backdrop import backdrop
from .heat import COLORS, HeatImage
from .labels import draw_legends, draw_markers
from .offscreen import drawing_on
from .painter import Painter
from .rays import Style, ray_drawing

_HALF_WIDTH = 0.45  # of the side view, on the plane at depth 1: a 40 mm lens
_PLAIN_HEIGHT = 600  # pixels; in a taller picture, lines and text grow in proportion
_LEAST_SIDE = 480  # a smaller heat map is enlarged, to leave room for its legend


def ray_picture(rs: RayScene, report: RayReport, width: int = 1280, height: int = 720) -> Array:
    """(height, width, 3) uint8: the scene from beside a ray, under the viewport's overlay."""
    view = side_view(rs.core, report, width, height, _HALF_WIDTH)
    colors, depth = backdrop(rs, view, report.ray.mask)
    drawing = ray_drawing(report, report.trace, Style())
    reach = math.dist(view.matrix[:3, 3], report.end)
    projection = _projection(view, near=reach / 100, far=reach * 1000)
    # What the GPU would have stored for these surfaces, had it drawn them.
    stored = ((projection[2, 3] / depth - projection[2, 2] + 1) / 2).clip(0, 1)

    to_view, scale = np.linalg.inv(view.matrix), max(height / _PLAIN_HEIGHT, 1.0)
    with drawing_on(colors, stored) as picture:
        with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
            gpu.matrix.load_matrix(Matrix(to_view.tolist()))
            gpu.matrix.load_projection_matrix(Matrix(projection.tolist()))
            Painter(drawing).draw(x_ray=True, scale=scale)
        draw_markers(drawing.markers, projection @ to_view, (width, height), scale)
        draw_legends(drawing.legends, 0, 0, scale)
    return picture


def heat_picture(image: HeatImage) -> Array:
    """(height, width, 3) uint8: a heat map with its legend."""
    zoom = math.ceil(_LEAST_SIDE / max(image.shades.shape))
    colors = COLORS[image.shades.repeat(zoom, axis=0).repeat(zoom, axis=1)]
    with drawing_on(colors, np.ones(colors.shape[:2])) as picture:
        draw_legends([image.legend], 0, 0, max(len(colors) / _PLAIN_HEIGHT, 1.0))
    return picture


def _projection(view: View, near: float, far: float) -> Array:
    _, right, _, top = view.window
    matrix = np.diag([1 / right, 1 / top, (far + near) / (near - far), 0.0])
    matrix[2, 3], matrix[3, 2] = 2 * far * near / (near - far), -1
    return matrix
