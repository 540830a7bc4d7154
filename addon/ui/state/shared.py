"""What the parts of a session have in common."""

from collections.abc import Hashable
from typing import Any

from ....core.sampling import View
from ...inspector.views import from_outside
from ...scene import CAMERA, Light, RayScene
from ...scene.read.cameras import has_camera
from ..regions import Viewport, region_view


class Inputs:
    """Remembers what a result was made from."""

    def __init__(self) -> None:
        self._last: tuple[Any, ...] | None = None

    def differ(self, *inputs: Any) -> bool:
        last, self._last = self._last, inputs
        return inputs != last


def resize(rows: Any, count: int) -> None:
    """Give the collection behind a list this many rows."""
    if len(rows) > count:
        rows.clear()
    for _ in range(count - len(rows)):
        rows.add()


def chosen_lights(rs: RayScene, settings: Any) -> tuple[Light, ...]:
    light = settings.light
    if light is not None and not light.users_scene and not light.users_collection:
        raise ValueError(f"the light {light.name} has been deleted")
    lights = rs.lights if light is None else (rs.light(light),)
    if not lights:
        raise ValueError("the scene has no visible light")
    return lights


def lighting(lights: tuple[Light, ...]) -> Hashable:
    """Equal for as long as these lights send the same shadow rays."""
    return tuple(
        (
            *(vars(light) | {"emitter": None}).values(),
            *(vars(light.emitter) | {"matrix": light.emitter.matrix.tobytes()}).values(),
        )
        for light in lights
    )


def current_view(rs: RayScene, viewport: Viewport | None) -> tuple[View, int | None]:
    """A viewport's view or, with none, the camera's, and the mask of what it sees."""
    if viewport is not None:
        view = region_view(viewport.region)
        return (from_outside(view, rs.core.bounds) if view.clip_start < 0 else view), None
    return (rs.view(), CAMERA) if has_camera(rs.scene) else (rs.framing_view(), None)
