"""Picking a ray: given by a script, or with the mouse for as long as the tool runs."""

from typing import Any

from bpy.props import FloatVectorProperty
from bpy.types import Operator

from ....core.steps import Progress
from ...inspector.ray import Ray
from .. import session
from ..picking import pick
from ..session import Session
from ..stepped import Stepped
from .tool import Tool
from .trees import EMPTY


class RAYLENS_OT_pick(Stepped, Operator):
    bl_idname = "raylens.pick"
    bl_label = "Pick"
    bl_description = "Click in the viewport to cast a ray and see every test that it takes"

    origin: FloatVectorProperty(
        name="Origin", description="Where the ray starts", subtype="XYZ", options={"SKIP_SAVE"}
    )
    direction: FloatVectorProperty(
        name="Direction",
        description="Where the ray points, at any length",
        subtype="XYZ",
        default=(0, 0, -1),
        options={"SKIP_SAVE"},
    )

    _starts_tool = False

    def steps(self, context: Any) -> Progress[None]:
        ray = Ray.along(self.origin, self.direction)
        yield from session.prepare(context)
        state = session.require(context)
        if self._starts_tool:
            Tool(state)
        elif self._is_given() or context.scene.raylens.source == "PICKED":
            pick(state, context, ray)
        state.refresh()
        if not len(state.snapshot.mesh_index):
            self.report({"INFO"}, EMPTY)
        elif not self._starts_tool:
            self.report({"INFO"}, state.rays.problem or _summary(state))

    def invoke(self, context: Any, event: Any) -> set[str]:
        if not self._is_given():
            if (state := session.current(context)) and state.stop_tool:
                state.stop_tool()
                return {"FINISHED"}
            self._starts_tool = True
        return Stepped.invoke(self, context, event)

    def _is_given(self) -> bool:
        return any(map(self.properties.is_property_set, ("origin", "direction")))


def _summary(state: Session) -> str:
    report = state.rays.report
    assert report is not None
    hit, trace = report.hit, report.trace
    found = f"Hit {hit.object_name}, face {hit.face}, at {hit.t:.6g}" if hit else "No hit"
    return f"{found} (tests: box {trace.box_tests:,}, triangle {trace.triangle_tests:,})"


CLASSES = (RAYLENS_OT_pick,)
