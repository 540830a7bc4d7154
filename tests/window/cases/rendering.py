"""Scripts that cast rays while a render job runs, whose handlers are called from its thread."""

import bpy
from user import SCRATCH, addon, until

from support import blender as b

FRAMES = 12


def height(rs):
    return rs.cast((0.1, 0.2, 99), b.DOWN).position[0, 2]


def rising():
    obj = b.grid(cuts=60)
    obj.modifiers.new("Wave", "WAVE").height = 1e-6  # so that each frame frees the last one's mesh
    obj.driver_add("location", 2).driver.expression = "frame"
    b.camera()


def render_with(user, query, *, locked):
    """What `query` gives, or the error that it raises, after each frame of an animation."""
    scene, answers = user.window.scene, []

    def ask(*_):
        try:
            answers.append(round(query()))
        except RuntimeError as error:
            answers.append(str(error))

    bpy.context.preferences.view.render_display_type = "NONE"
    b.assign(scene, frame_end=FRAMES)
    b.assign(scene.render, engine="CYCLES", resolution_percentage=1, use_lock_interface=locked)
    b.assign(scene.cycles, samples=1, use_denoising=False)
    scene.render.filepath = f"{SCRATCH}/frames/"
    bpy.app.handlers.render_post.append(ask)
    with user.in_view():
        bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
    yield from until(lambda: not bpy.app.is_job_running("RENDER"))
    bpy.app.handlers.render_post.remove(ask)
    return answers


def case_locked_interface(user):
    yield from user.start(rising, panels=())
    with addon("scene").RayScene() as rs:
        answers = yield from render_with(user, lambda: height(rs), locked=True)
        assert answers == list(range(1, FRAMES + 1)), answers
        assert round(height(rs)) == 1


def case_unlocked_interface(user):
    yield from user.start(rising, panels=())
    with addon("scene").RayScene() as rs:
        answers = yield from render_with(user, lambda: height(rs), locked=False)
        assert len(answers) == FRAMES
        assert all("Lock Interface" in answer for answer in answers), answers
        assert round(height(rs)) == 1


def case_render_mode(user):
    yield from user.start(rising, panels=())
    ray_scene = addon("scene").RayScene
    answers = yield from render_with(user, lambda: height(ray_scene(mode="render")), locked=True)
    assert answers == ["render geometry cannot be read while Blender is rendering"] * FRAMES, (
        answers
    )
    assert round(height(ray_scene(mode="render"))) == 1
