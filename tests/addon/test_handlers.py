"""RayScene among a script's own handlers, and inside its renders."""

from functools import partial

import bpy
import pytest

from raylens.addon import RayScene
from raylens.addon.scene import release_handlers
from raylens.addon.scene.read.depsgraph import Reader
from support import blender as b
from support import blender_cycles as cycles

EVENTS = ["frame_change_post", "depsgraph_update_post"]


def height(rs):
    return rs.cast((0.1, 0.2, 9), b.DOWN).position[0, 2]


@pytest.fixture
def on():
    """Appends handlers to an event's list, for the length of the test."""
    added = []

    def append(event, *functions):
        installed = getattr(bpy.app.handlers, event)
        installed.extend(functions)
        added.extend((installed, function) for function in functions)
        return installed

    yield append
    for installed, function in added:
        if function in installed:
            installed.remove(function)


def fire(event, frame):
    if event == "frame_change_post":
        bpy.context.scene.frame_set(frame)
    else:
        bpy.context.scene.frame_current = frame
        bpy.context.view_layer.update()


@pytest.mark.parametrize("event", EVENTS)
@pytest.mark.parametrize("edited", ["itself", "its parent"])
@pytest.mark.parametrize("leaves", [False, True])
def test_what_a_handler_edits_is_seen(event, edited, leaves, on):
    parent = b.add("Parent")
    obj = b.cube(parent=parent)
    rs = RayScene()

    def lift(scene, _):
        (obj if edited == "itself" else parent).location.z = scene.frame_current
        if leaves:
            installed.remove(lift)

    installed = on(event, lift)
    fire(event, 2)
    assert height(rs) == 3
    fire(event, 3)
    assert height(rs) == (3 if leaves else 4)


def test_a_handler_may_cast_and_then_move_what_has_just_moved(on):
    obj = b.cube()
    b.keyframes(obj, "location", {1: (0, 0, 0), 2: (0, 0, 1)})
    rs = RayScene()
    on("frame_change_post", lambda *_: setattr(obj, "location", (0, 0, height(rs))))
    fire("frame_change_post", 2)
    assert height(rs) == 3


def test_a_handler_may_delete_what_has_just_moved(on):
    obj = b.cube()
    b.keyframes(obj, "location", {1: (0, 0, 0), 2: (0, 0, 1)})
    rs = RayScene()
    on("frame_change_post", lambda *_: bpy.data.objects.remove(obj))
    fire("frame_change_post", 2)
    assert not len(rs.core.transforms)


@pytest.mark.parametrize("event", EVENTS)
def test_a_handler_that_only_looks_costs_no_full_read(event, on, monkeypatch):
    b.keyframes(b.cube(), "location", {1: (0, 0, 0), 2: (0, 0, 1)})
    rs, seen = RayScene(), []
    installed = on(event, lambda *_: seen.append(height(rs)))
    monkeypatch.setattr(Reader, "walk", None)
    fire(event, 2)
    assert (seen, height(rs), len(installed)) == ([2], 2, 2)


@pytest.mark.parametrize("wrap", [lambda function: function, partial])
def test_opening_and_closing_in_a_handler_neither_repeats_nor_skips_one(wrap, on):
    b.keyframes(b.cube(), "location", {2: (0, 0, 0), 3: (0, 0, 1)})
    calls, opened = [], []

    def first(scene, _):
        opened[:] = opened or [RayScene()]
        calls.append(height(opened[0]))
        if scene.frame_current == 3:
            opened[0].close()

    on("frame_change_post", wrap(first), lambda *_: calls.append("next"))
    for frame in (2, 3):
        fire("frame_change_post", frame)
    assert calls == [1, "next", 2, "next"]
    release_handlers()
    assert not b.installed_handlers()


def test_a_script_that_closes_in_a_handler_exits_cleanly():
    done = b.run_python(
        "import bpy; from raylens.addon import RayScene\n"
        "rs, installed = RayScene(), bpy.app.handlers.frame_change_post\n"
        "installed.append(lambda *_: rs.close()); bpy.context.scene.frame_set(2); installed.pop()"
    )
    assert (done.returncode, done.stderr) == (0, "")


def render_three_frames(folder):
    b.camera()
    cycles.set_up(8, 8)
    b.assign(bpy.context.scene, frame_end=3).render.filepath = f"{folder}/"
    bpy.ops.render.render(animation=True)


@pytest.mark.parametrize("event", ["frame_change_post", "render_post"])
def test_queries_follow_an_animation_that_is_being_rendered(event, on, tmp_path):
    b.keyframes(b.cube(), "location", {1: (0, 0, 0), 2: (0, 0, 1), 3: (0, 0, 2)})
    bpy.context.scene.frame_set(1)
    rs, seen = RayScene(), []
    on(event, lambda *_: seen.append(height(rs)))
    render_three_frames(tmp_path)
    assert seen[:3] == [1, 2, 3]
    assert height(rs) == 1


def test_render_mode_is_refused_inside_a_render(on, tmp_path):
    b.cube()
    refused = []

    def read(*_):
        with pytest.raises(RuntimeError, match="while Blender is rendering"):
            RayScene(mode="render")
        refused.append(True)

    on("render_post", read)
    render_three_frames(tmp_path)
    assert len(refused) == len(list(tmp_path.iterdir())) == 3
    assert height(RayScene(mode="render")) == 1
