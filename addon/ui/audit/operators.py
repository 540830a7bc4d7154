"""Running an audit, saving its report, and acting on its findings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Operator

from ....core.audit import RULES, Report, make_report, make_settings
from ....core.audit.wording import findings_text
from ....core.steps import Progress, finish
from ....core.text import counted, sentence, size_text
from ...audit.names import objects_by_name
from ...audit.run import measure_in_steps
from ...audit.saving import kind_of, save_report
from ...files import prepare_output
from ...fixes import FIXES, apply_fix
from ...fixes.faces import select_faces
from ..layers import Layer
from ..selection import select_objects
from ..stepped import Stepped, scene_in_use
from . import results
from .results import Results


def _audit(
    scene: Any, view_layer: Any, *, heat_maps: bool = False, ignore_rules: Sequence[str] = ()
) -> Progress[Report]:
    chosen = scene.raylens_audit
    frames = None
    if chosen.frames == "RANGE":
        frames = range(scene.frame_start, scene.frame_end + 1, chosen.step)
    settings = make_settings(rays=chosen.rays, ignore_rules=ignore_rules)
    measured = yield from measure_in_steps(scene, view_layer, settings, frames, heat_maps)
    return make_report([measured])


def _show(view_layer: Any, report: Report) -> Results:
    shown = Results(Layer(view_layer), report["scenes"][0])
    results.keep(shown)
    return shown


class _WhenSceneIsFree:
    @classmethod
    def poll(cls, _context: Any) -> bool:
        return not scene_in_use()


class RAYLENS_OT_audit(_WhenSceneIsFree, Stepped, Operator):
    """Find what is costly to ray trace in the render, and measure what each fix would gain"""

    bl_idname = "raylens.audit"
    bl_label = "Audit"

    filepath: StringProperty(
        name="Report",
        description="Also save the report to this .html, .json or .csv file",
        subtype="FILE_PATH",
        options={"SKIP_SAVE"},
    )

    def steps(self, context: Any) -> Progress[None]:
        scene, view_layer = context.scene, context.view_layer
        path = Path(bpy.path.abspath(self.filepath)) if self.filepath else None
        if path:
            kind_of(path)
            prepare_output(path)
        report = yield from _audit(scene, view_layer, heat_maps=path is not None)
        found = findings_text(_show(view_layer, report).report["findings"])
        if path:
            save_report(report, path)
        self.report({"INFO"}, f"Audit: {found}" + (f". Saved {path}" if path else ""))


class RAYLENS_OT_audit_save(_WhenSceneIsFree, Operator):
    """Audit again with heat maps, and save the report as a page, or as .json or .csv"""

    bl_idname = "raylens.audit_save"
    bl_label = "Save Report"

    filepath: StringProperty(subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.html;*.json;*.csv", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Any, _event: Any) -> set[str]:
        blend = Path(bpy.data.filepath or "untitled")
        self.filepath = self.filepath or str(blend.with_name(f"{blend.stem}-audit.html"))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, _context: Any) -> bool:
        """Complete the name in the file browser, which can then warn of overwriting."""
        bare = bool(Path(self.filepath).name) and not Path(self.filepath).suffix
        self.filepath += ".html" * bare
        return bare

    def execute(self, _context: Any) -> set[str]:
        try:
            bpy.ops.raylens.audit("INVOKE_DEFAULT", filepath=self.filepath)
        except RuntimeError as error:
            self.report({"ERROR"}, str(error).removeprefix("Error: ").strip())
            return {"CANCELLED"}
        return {"FINISHED"}


class _OnFinding(_WhenSceneIsFree):
    """Acts on the last audit's finding of one rule."""

    bl_options = {"UNDO", "INTERNAL"}
    report: Any

    rule: StringProperty(options={"SKIP_SAVE"})

    def execute(self, context: Any) -> set[str]:
        try:
            shown = results.current(context)
            if shown is None:
                raise ValueError("run an audit first")
            return self.act(context, shown)
        except ValueError as error:
            self.report({"ERROR"}, sentence(error))
            return {"CANCELLED"}

    def act(self, context: Any, shown: Results) -> set[str]:
        raise NotImplementedError


class RAYLENS_OT_audit_select(_OnFinding, Operator):
    """Select these objects and frame them in the view"""

    bl_idname = "raylens.audit_select"
    bl_label = "Select Finding"

    object_name: StringProperty(description="Just this object", options={"SKIP_SAVE"})
    faces: BoolProperty(description="Select the faces too", options={"SKIP_SAVE"})

    def act(self, context: Any, shown: Results) -> set[str]:
        names = [self.object_name] if self.object_name else shown.finding(self.rule)["objects"]
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        known = objects_by_name()
        chosen = select_objects(context, _visible_forms(context, map(known.get, names)))
        if not chosen:
            raise ValueError("these objects are hidden, unselectable or gone")
        if self.faces:
            try:
                self.report(
                    {"INFO"}, f"Selected {counted(select_faces(chosen, self.rule), 'face')}"
                )
            except ValueError as refusal:
                self.report({"WARNING"}, sentence(refusal))
        if not bpy.app.background and context.area and context.area.type == "VIEW_3D":
            view = next(each for each in reversed(context.area.regions) if each.type == "WINDOW")
            with context.temp_override(region=view):
                bpy.ops.view3d.view_selected()
        return {"FINISHED"}


def _visible_forms(context: Any, objects: Any) -> list[Any]:
    """Each object or, for a hidden source of instances, what instances it."""
    objects = [obj for obj in objects if obj]
    hidden = {obj for obj in objects if not obj.visible_get()}
    instances = context.evaluated_depsgraph_get().object_instances if hidden else ()
    parents = [
        each.parent.original for each in instances if each.parent and each.object.original in hidden
    ]
    return list(dict.fromkeys(objects + parents))


class RAYLENS_OT_audit_fix(_OnFinding, Operator):
    """Apply a finding's fix as one undo step, then audit again"""

    bl_idname = "raylens.audit_fix"
    bl_label = "Fix Finding"

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        fix = properties.rule in RULES and FIXES.get(RULES[properties.rule].fix or "")
        return f"{fix.about}. One undo step" if fix else ""

    def act(self, context: Any, shown: Results) -> set[str]:
        scene, view_layer, finding = context.scene, context.view_layer, shown.finding(self.rule)
        # The scene may have been edited since the audit, so "before" is measured now.
        before = finish(_audit(scene, view_layer, ignore_rules=list(RULES)))["scenes"][0]["totals"]
        fixed, refusals = apply_fix(finding)
        if not fixed:
            shown.refusals[self.rule] = refusals
            raise ValueError(f"not fixed: {refusals[0]}")
        shown = _show(view_layer, finish(_audit(scene, view_layer)))
        shown.before, shown.refusals, after = before, {self.rule: refusals}, shown.report["totals"]
        message = f"Cost per ray {before['cost_per_ray']:,.1f} to {after['cost_per_ray']:,.1f}, "
        message += f"memory {size_text(before['bytes'])} to {size_text(after['bytes'])}"
        left = f". {len(refusals):,} left alone: {refusals[0]}" if refusals else ""
        self.report({"WARNING" if refusals else "INFO"}, message + left)
        return {"FINISHED"}


CLASSES = (RAYLENS_OT_audit, RAYLENS_OT_audit_save, RAYLENS_OT_audit_select, RAYLENS_OT_audit_fix)
