"""A Blender camera as the core's `View`, by the rules of Cycles."""

from types import SimpleNamespace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....core.arrays import Array
from ....core.geometry.vectors import unit
from ....core.sampling import View
from ....core.sampling.cameras import check_image_size

_SETTINGS = (
    *("type", "lens", "ortho_scale", "sensor_fit", "sensor_width", "sensor_height"),
    *("shift_x", "shift_y", "clip_start", "clip_end"),
    *("panorama_type", "longitude_min", "longitude_max", "latitude_min", "latitude_max"),
)


class Camera(NamedTuple):
    """A copy that outlasts the depsgraph."""

    name: str
    matrix: Array
    settings: SimpleNamespace


def image_size(scene: Any, width: int | None, height: int | None) -> tuple[int, int]:
    """The scene's output size. One side alone keeps its proportions."""
    render = scene.render
    x, y = render.resolution_x, render.resolution_y
    if width is not None and height is not None:
        size = width, height
    elif width is not None:
        size = width, max(round(width * y / x), 1)
    elif height is not None:
        size = max(round(height * x / y), 1), height
    else:
        percent = render.resolution_percentage
        size = max(x * percent // 100, 1), max(y * percent // 100, 1)
    check_image_size(*size)
    return size


def has_camera(scene: Any) -> bool:
    """Blender also lets a light or an empty be the scene's camera, to look through."""
    return scene.camera is not None and scene.camera.type == "CAMERA"


def read_camera(obj: Any, matrix: Any) -> Camera:
    """An evaluated camera object, placed by `matrix`."""
    settings = SimpleNamespace(**{name: getattr(obj.data, name) for name in _SETTINGS})
    return Camera(obj.name, np.array(matrix, float), settings)


def read_cameras(depsgraph: Any) -> dict[int, Camera]:
    """Those that it has evaluated, by session uid."""
    evaluated = (obj.evaluated_get(depsgraph) for obj in bpy.data.objects if obj.type == "CAMERA")
    return {
        obj.original.session_uid: read_camera(obj, obj.matrix_world)
        for obj in evaluated
        if obj.is_evaluated
    }


def view_through(placed: Camera, render: Any, width: int, height: int) -> View:
    name, matrix, camera = placed.name, placed.matrix.copy(), placed.settings
    if not (np.isfinite(matrix).all() and np.linalg.det(matrix)):
        raise ValueError(f"camera {name!r} has a zero scale or a non-finite transform")
    matrix[:3, :3] = unit(matrix[:3, :3].T).T
    frame = _frame(camera, width * render.pixel_aspect_x, height * render.pixel_aspect_y)

    kind: Any
    if camera.type == "ORTHO":
        kind, window = "orthographic", frame * camera.ortho_scale
    elif camera.type == "PERSP":
        sensor = camera.sensor_height if camera.sensor_fit == "VERTICAL" else camera.sensor_width
        kind, window = "perspective", frame * sensor / camera.lens
    elif camera.type == "PANO" and camera.panorama_type == "EQUIRECTANGULAR":
        kind, window = "equirectangular", _panorama_window(camera)
    else:
        model = camera.panorama_type if camera.type == "PANO" else camera.type
        raise ValueError(
            f"camera {name!r} is of type {model}; only perspective, orthographic and "
            "equirectangular cameras are supported"
        )
    return View(
        kind=kind,
        matrix=matrix,
        width=width,
        height=height,
        window=tuple(window.ravel().tolist()),
        clip_start=camera.clip_start,
        clip_end=camera.clip_end,
    )


def _frame(camera: Any, width: float, height: float) -> Any:
    """[[left, right], [bottom, top]], shifted, where the side that the sensor fits has length 1."""
    fitted = {"HORIZONTAL": width, "VERTICAL": height}.get(camera.sensor_fit, max(width, height))
    half = np.array([[-width, width], [-height, height]]) / (2 * fitted)
    return half + np.array([[camera.shift_x], [camera.shift_y]])


def _panorama_window(camera: Any) -> Any:
    """The longitudes and latitudes. Shift moves each by that share of its range."""
    angles = np.array(
        [[camera.longitude_min, camera.longitude_max], [camera.latitude_min, camera.latitude_max]]
    )
    return angles + np.array([[camera.shift_x], [camera.shift_y]]) * np.diff(angles)
