"""The Audit panel."""

from typing import Any

from bpy.types import Panel

from ....core.audit.schema import Finding, Totals
from ....core.audit.wording import findings_text, gain_text, notes_of
from ....core.text import listed, percent, size_text
from ...fixes import FIXES
from ..panels.base import InTab
from ..widgets import fact, facts, paragraph
from . import results

_ICONS = {"info": "INFO", "warning": "ERROR", "error": "CANCEL"}
_SHOWN = 3  # cases and refusals of one finding
_COSTLIEST = 8


class RAYLENS_PT_audit(InTab, Panel):
    bl_label = "Audit"
    bl_order = 100

    def draw(self, context: Any) -> None:
        layout, chosen = self.layout, context.scene.raylens_audit
        row = layout.row(align=True)
        row.scale_y = 1.3
        row.operator("raylens.audit", icon="VIEWZOOM")
        row.operator("raylens.audit_save", text="", icon="EXPORT")
        column = layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        column.row().prop(chosen, "frames", expand=True)
        if chosen.frames == "RANGE":
            column.prop(chosen, "step")
        column.prop(chosen, "rays")
        if (shown := results.current(context)) is None:
            return

        report = shown.report
        if shown.undone:
            paragraph(layout, "Undo has changed the scene. Audit it again.", "LOOP_BACK")
        box = facts(layout)
        _draw_totals(box, report["totals"], shown.before)
        fact(box, "Findings", findings_text(report["findings"]).replace("no findings", "None"))
        for note in notes_of(report):
            paragraph(layout, note, "INFO")
        for finding in report["findings"]:
            _draw_finding(layout, finding, shown.refusals.get(finding["rule"], []))
        _draw_objects(layout, report["objects"][:_COSTLIEST])
        if report["skipped"]:
            paragraph(layout, f"Left out: {listed([e['name'] for e in report['skipped']])}", "INFO")


def _draw_totals(box: Any, totals: Totals, before: Totals | None) -> None:
    rows: Any = (
        ("Cost per Ray", "cost_per_ray", "{:,.1f}".format),
        ("Triangles", "triangles", "{:,}".format),
        ("Memory", "bytes", size_text),
    )
    for name, key, text in rows:
        values = [text(dict(each)[key]) for each in (before, totals) if each]
        fact(box, name, " → ".join(dict.fromkeys(values)))


def _draw_finding(layout: Any, finding: Finding, refusals: list[str]) -> None:
    rule, severity = finding["rule"], finding["severity"]
    header, body = layout.panel(f"raylens_audit_{rule}", default_closed=severity == "info")
    header.label(text=rule.replace("-", " ").title(), icon=_ICONS[severity])
    if "gain" in finding:
        gain = header.row()
        gain.alignment = "RIGHT"
        gain.label(text=f"-{percent(finding['gain'])}")
    if body is None:
        return
    paragraph(body, f"{finding['title']}.")
    box = body.box()
    for case in finding["cases"][:_SHOWN]:
        paragraph(box, f"{listed(case['objects'], 2)}: {case['detail']}")
    if len(finding["cases"]) > _SHOWN:
        paragraph(box, f"and {len(finding['cases']) - _SHOWN:,} more")
    if measured := gain_text(finding):
        paragraph(body, f"Measured: {measured}.")
    advice = body.column()
    advice.active = False
    paragraph(advice, finding["advice"])
    for refusal in refusals[:_SHOWN]:
        paragraph(body, f"Not fixed: {refusal}", "LOCKED")

    row = body.split(factor=0.36, align=True) if finding["fix"] else body.row()
    row.operator("raylens.audit_select", text="Select").rule = rule
    if finding["fix"] in FIXES:
        row.operator("raylens.audit_fix", text=FIXES[finding["fix"]].label).rule = rule
    elif finding["fix"]:
        button = row.operator("raylens.audit_select", text="Select Faces")
        button.rule, button.faces = rule, True


def _draw_objects(layout: Any, rows: list[Any]) -> None:
    header, body = layout.panel("raylens_audit_objects", default_closed=False)
    header.label(text="Costliest Objects")
    column = body and body.column(align=True)
    for row in rows if column else ():
        line = column.split(factor=0.7, align=True)
        button = line.operator("raylens.audit_select", text=row["name"], translate=False)
        button.object_name = row["name"]
        line.progress(factor=row["cost_share"], text=percent(row["cost_share"]))
