"""What can be done with the ray on show: shadows, selection, a side view, and stepping."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty
from bpy.types import Operator
from mathutils import Matrix, Vector

from ....core.steps import Progress
from ...inspector.ray import RayReport
from ...inspector.views import side_view
from .. import session
from ..regions import Viewport, uncovered
from ..selection import select_objects
from ..stepped import Stepped

_SENSOR_WIDTH = 72.0  # mm. A viewport's lens is measured against twice a camera's sensor
_VIEW_STATE = ("view_perspective", "view_location", "view_rotation", "view_distance")
_ACTIONS = [
    ("FIRST", "First Step", "Go to the first test"),
    ("PREVIOUS", "Previous Step", "Go back by one test"),
    ("PLAY", "Play", "Walk through the tests, or pause"),
    ("NEXT", "Next Step", "Go on by one test"),
    ("LAST", "Last Step", "Go to the last test"),
    ("ALL", "Whole Trace", "Stop stepping, and show every test"),
]


def _report(context: Any) -> RayReport | None:
    state = session.current(context)
    return state.rays.report if state else None


class RAYLENS_OT_shadow(Stepped, Operator):
    bl_idname = "raylens.shadow"
    bl_label = "Shadow"
    bl_description = "Cast shadow rays from the hit to the lights, and name what blocks them"

    show: BoolProperty(
        name="Show", description="Off removes the shadow rays", default=True, options={"SKIP_SAVE"}
    )

    def steps(self, context: Any) -> Progress[None]:
        yield from session.prepare(context)
        state = session.require(context)
        rays = state.rays
        rays.with_shadows = self.show
        state.refresh()
        if not self.show:
            return
        if rays.report is None or rays.report.hit is None:
            self.report({"WARNING"}, rays.problem or "Shadow rays start at a hit: pick a surface")
        elif rays.light_problem:
            self.report({"WARNING"}, rays.light_problem)
        else:
            paths = rays.report.shadows
            verdicts = [f"{path.light.name}: {path.verdict}" for path in paths[:4]]
            self.report({"INFO"}, "; ".join(verdicts + ["..."] * (len(paths) > 4)))


class RAYLENS_OT_select(Operator):
    bl_idname = "raylens.select"
    bl_label = "Select"
    bl_description = "Select the object that was hit, or the one that instances it"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Needs a hit, and Object Mode")
        return (
            context.mode == "OBJECT"
            and (report := _report(context)) is not None
            and bool(report.hit)
        )

    def execute(self, context: Any) -> set[str]:
        report = _report(context)
        assert report is not None and report.hit is not None
        instance = report.hit.instance
        if report.crossings:
            row = context.window_manager.raylens.crossing_row
            instance = report.crossings.instance[min(row, len(report.crossings) - 1)]
        owner = report.snapshot.part(instance).owner
        if select_objects(context, [owner.get()]):
            return {"FINISHED"}
        self.report({"WARNING"}, f"{owner.name} cannot be selected")
        return {"CANCELLED"}


class RAYLENS_OT_side_view(Operator):
    bl_idname = "raylens.side_view"
    bl_label = "Side View"
    bl_description = "Look at the ray from the side. Press again to go back"

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Needs a ray, and a 3D viewport")
        state = session.current(context)
        return bool(state and state.rays.report and state.viewport())

    def execute(self, context: Any) -> set[str]:
        state = session.require(context)
        state.refresh()
        rays, view = state.rays, state.viewport(context.area)
        if view is None or rays.report is None:
            return {"CANCELLED"}
        # In quad view this is the one view that is free to turn.
        free = view.space.region_3d
        if rays.view_to_restore and rays.view_to_restore[0] == free.as_pointer():
            values, rays.view_to_restore = rays.view_to_restore[1], None
        else:
            before = {name: getattr(free, name) for name in _VIEW_STATE}
            copies = {k: v.copy() if hasattr(v, "copy") else v for k, v in before.items()}
            rays.view_to_restore = free.as_pointer(), copies
            values = _beside(state, rays.report, view)
        for name, value in values.items():
            setattr(free, name, value)
        view.area.tag_redraw()
        return {"FINISHED"}


def _beside(state: session.Session, report: RayReport, view: Viewport) -> dict[str, Any]:
    """View settings that fit the ray into the middle, clear of the sidebar and toolbar."""
    region = view.region
    left, bottom, right, top = uncovered(view.area, region)
    width = max(region.width - 2 * max(left, region.width - right), region.width // 3)
    half_width = _SENSOR_WIDTH / view.space.lens / 2 * width / max(region.width, region.height)
    seen = side_view(state.rs.core, report, width, max(top - bottom, 1), half_width)
    matrix = Matrix(seen.matrix.tolist())
    distance = float(abs(seen.depth(report.end)))
    values = "PERSP", matrix @ Vector((0, 0, -distance)), matrix.to_quaternion(), distance
    return dict(zip(_VIEW_STATE, values, strict=True))


class RAYLENS_OT_step(Operator):
    bl_idname = "raylens.step"
    bl_label = "Step"
    bl_description = "Walk through the ray's tests"

    action: EnumProperty(name="Action", items=_ACTIONS, default="NEXT", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return next(about for key, _, about in _ACTIONS if key == properties.action)

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Needs a ray that took tests")
        return (state := session.current(context)) is not None and state.rays.step_count > 0

    def execute(self, context: Any) -> set[str]:
        state = session.require(context)
        rays = state.rays
        if self.action == "ALL":
            rays.show_all()
        elif self.action == "PLAY" and not rays.playing:
            rays.play()
        else:
            last = rays.step_count
            previous = rays.step - 1 if rays.step else last
            places = {"FIRST": 1, "PREVIOUS": previous, "NEXT": rays.step + 1, "LAST": last}
            rays.go_to(places.get(self.action, rays.step))
        state.refresh()
        return {"FINISHED"}


CLASSES = (RAYLENS_OT_shadow, RAYLENS_OT_select, RAYLENS_OT_side_view, RAYLENS_OT_step)
