"""The Audit panel: its buttons, one undo step for a fix, and Esc."""

import bpy
from user import SCRATCH, addon, settle, until

from support import audit_scenes

results = addon("ui.audit.results")


def rules():
    return [finding["rule"] for finding in results.latest.report["findings"]]


def audited(user, build):
    yield from user.start(build, panels=())
    bpy.context.scene.raylens_audit.rays = 2000
    with user.in_view():
        bpy.ops.ed.undo_push(message="Before")
    yield from user.click("raylens.audit(")
    yield from until(lambda: results.latest)


def case_select_fix_and_undo(user):
    yield from audited(user, audit_scenes.coincident)
    user.screenshot("audit_finding")
    distance = user.space.region_3d.view_distance
    yield from user.click('audit_select(rule="coincident")')
    assert len(bpy.context.view_layer.objects.selected) == 3
    assert user.space.region_3d.view_distance != distance

    yield from user.choose('audit_select(rule="coincident")', 0.7)
    yield from until(lambda: results.latest.before, 30)
    user.screenshot("audit_fixed")
    assert (rules(), sum(obj.hide_render for obj in bpy.data.objects)) == ([], 2)
    yield from user.move(500, 400)
    yield from user.press("Z", ctrl=True)
    yield from until(lambda: results.latest.undone)
    assert not any(obj.hide_render for obj in bpy.data.objects)
    assert len(bpy.context.view_layer.objects.selected) == 3


def case_selecting_faces(user):
    yield from audited(user, audit_scenes.slivers)
    yield from user.choose('audit_select(rule="slivers")', 0.7)
    assert bpy.data.objects["Disc"].data.total_face_sel > 800


def case_esc_restores_the_frame_and_writes_nothing(user):
    yield from user.start(audit_scenes.refit_decay, panels=())
    scene, page = bpy.context.scene, SCRATCH / "stopped.html"
    scene.raylens_audit.frames, scene.raylens_audit.step = "RANGE", 1
    scene.frame_set(200)
    with user.in_view():
        bpy.ops.raylens.audit_save(filepath=str(page))
    yield from until(lambda: 2 < scene.frame_current < 200)
    yield from user.press("ESC")
    yield from settle()
    assert (scene.frame_current, results.latest, page.exists()) == (200, None, False)
    assert not user.window.modal_operators


def case_saving_through_the_file_browser(user):
    yield from user.start(audit_scenes.unreached, panels=())
    bpy.context.scene.raylens_audit.rays = 500
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    with user.in_view():
        bpy.ops.raylens.audit_save("INVOKE_DEFAULT", filepath=str(SCRATCH / "saved.html"))
    yield from settle(6)
    yield from user.move(700, 400)
    yield from user.press("RET")
    yield from until((SCRATCH / "saved.html").exists, 30)
    assert rules() == ["unreached"]
