"""A user at the window: moves the mouse, clicks real buttons, presses keys and reads the screen.

Methods that take time are generators, to be used with `yield from`.
"""

import os
import time
from importlib import import_module
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d

EXTENSION = "bl_ext.user_default.raylens"
SCRATCH = Path(os.environ["RAYLENS_SCRATCH"])

_ROW = 13  # pixels between places where a button is looked for
_ACROSS = (0.25, 0.72, 0.42, 0.56, 0.88, 0.14)  # shares of the sidebar's width


def addon(name):
    """A module of the installed extension."""
    return import_module(f"{EXTENSION}.addon.{name}")


def settle(redraws=3):
    for _ in range(redraws):
        yield


def pause(seconds):
    end = time.monotonic() + seconds
    yield from until(lambda: time.monotonic() > end)


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        yield
    yield from settle()


class HoverLog(bpy.types.Operator):
    """Calls `note` at each press of F19, until its release."""

    bl_idname, bl_label = "wm.hover_log", "Hover Log"

    def invoke(self, context, _event):
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, _context, event):
        if event.type != "F19":
            return {"PASS_THROUGH"}
        if event.value == "RELEASE":
            return {"FINISHED"}
        HoverLog.note()
        return {"RUNNING_MODAL"}


bpy.utils.register_class(HoverLog)


class User:
    ALL_PANELS = ("ray", "shadows", "steps", "overlay", "heat", "trees", "meshes", "animation")

    def __init__(self, window=0):
        self._window, self._mouse = window, (0, 0)

    @property
    def window(self):
        return bpy.context.window_manager.windows[self._window]

    @property
    def area(self):
        return next(area for area in self.window.screen.areas if area.type == "VIEW_3D")

    @property
    def space(self):
        return self.area.spaces.active

    @property
    def views(self):
        return [region for region in self.area.regions if region.type == "WINDOW"]

    @property
    def sidebar(self):
        return next(region for region in self.area.regions if region.type == "UI")

    @property
    def state(self):
        return addon("ui.session").active

    @property
    def hit(self):
        return self.state.rays.report.hit

    @property
    def settings(self):
        return self.window.scene.raylens

    @property
    def display(self):
        return bpy.context.window_manager.raylens

    @property
    def has_own_status_bar(self):
        return bpy.types.STATUSBAR_HT_header.draw.__module__.startswith("bl_ui")

    def in_view(self):
        return bpy.context.temp_override(window=self.window, area=self.area, region=self.views[-1])

    def start(self, build=None, *, panels=("ray", "shadows"), whole_window=False):
        """Fill a new file with `build`, by default with the demo, and open the tab on `panels`."""
        bpy.ops.wm.read_homefile(use_empty=True)
        yield from settle()
        with self.in_view():
            (build or addon("cli.demo_scene").build)()
        yield from self.open_tab(panels, whole_window=whole_window)

    def open_tab(self, panels, *, whole_window=False):
        if not whole_window and not self.window.screen.show_fullscreen:
            with self.in_view():
                bpy.ops.screen.screen_full_area()
        self.space.show_region_ui = True
        yield from self.show_panels(*panels)
        self.sidebar.active_panel_category = "RayLens"
        self.sidebar.tag_redraw()
        yield from settle()

    def show_panels(self, *names):
        """Leave only these below the main panel, all open, so that their buttons fit on screen."""
        for panel in addon("ui.panels").CLASSES:
            if issubclass(panel, bpy.types.Panel):
                name = panel.__name__.removeprefix("RAYLENS_PT_")
                _originals.setdefault(name, (panel, getattr(panel, "poll", None)))
        for panel, _ in reversed(_originals.values()):
            bpy.utils.unregister_class(panel)
        for name, (panel, poll) in _originals.items():
            panel.bl_options = set()
            panel.poll = _poll(name in ("main", *names), poll)
            bpy.utils.register_class(panel)
        yield from settle()

    def move(self, x, y):
        self._mouse = int(x), int(y)
        yield from self.send("MOUSEMOVE", "NOTHING")

    def send(self, kind, value, **modifiers):
        self.window.event_simulate(kind, value, x=self._mouse[0], y=self._mouse[1], **modifiers)
        yield

    def press(self, key, **modifiers):
        yield from self.send(key, "PRESS", **modifiers)
        yield from self.send(key, "RELEASE", **modifiers)
        yield from pause(0.04)  # the session looks for changes 60 times a second

    def click_at(self, x, y):
        yield from self.move(x, y)
        yield from self.press("LEFTMOUSE")

    def drag(self, start, end, button="LEFTMOUSE"):
        yield from self.move(*start)
        yield from self.send(button, "PRESS")
        for place in np.linspace(start, end, 5)[1:]:
            yield from self.move(*place)
        yield from self.send(button, "RELEASE")
        yield from pause(0.04)

    def place_of(self, point, region=None):
        """Where a point of the scene is in the window."""
        region = region or self.views[-1]
        x, y = location_3d_to_region_2d(region, region.data, point)
        return region.x + int(x), region.y + int(y)

    def click(self, button):
        yield from self.click_at(*(yield from self.find(button)))

    def start_picking(self):
        yield from self.click("raylens.pick")
        yield from until(lambda: self.state and self.state.stop_tool)

    def choose(self, button, across):
        """Click one of a row of choices, at a share of the sidebar's width."""
        _, y = yield from self.find(button)
        yield from self.click_at(self.sidebar.x + across * (self.sidebar.width - 20), y)

    def choose_from_menu(self, button, key):
        """Open a drop-down, and press the key that chooses an item."""
        yield from self.click(button)
        yield from self.press(key)

    def find(self, button):
        """Search the sidebar by hovering, for an operator's call or a property's name."""
        bar, seen = self.sidebar, []
        columns = [int(bar.x + share * (bar.width - 20)) for share in _ACROSS]
        places = [(x, y) for y in range(bar.y + bar.height - 40, bar.y, -_ROW) for x in columns]
        HoverLog.note = lambda: seen.append(self._hovered())
        with self.in_view():
            bpy.ops.wm.hover_log("INVOKE_DEFAULT")
        # All in one queue, as a redraw for each place would take minutes. The first move leaves
        # the last button, and the second enters the next.
        for x, y in places:
            for kind, value in (("MOUSEMOVE", "NOTHING"),) * 2 + (("F19", "PRESS"),):
                self.window.event_simulate(kind, value, x=x, y=y)
        self._mouse = places[-1]
        yield from self.send("F19", "RELEASE")
        yield
        found = [place for place, name in zip(places, seen, strict=True) if button in name]
        assert found, f"no button {button!r} among {set(seen)}"
        yield from self.move(*found[0])
        return found[0]

    def _hovered(self):
        with bpy.context.temp_override(window=self.window, area=self.area, region=self.sidebar):
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                return bpy.context.window_manager.clipboard
            return bpy.context.property[1] if bpy.context.property else ""

    def screen(self):
        """(height, width, 3) of the window, with row 0 at the bottom as in Blender."""
        data = (SCRATCH / "Xvfb_screen0").read_bytes()
        width, height = np.frombuffer(data, ">u4", 6)[4:].tolist()
        pixels = np.frombuffer(data[-4 * width * height :], np.uint8).reshape(height, width, 4)
        return pixels[::-1, :, 2::-1]

    def viewport(self):
        """The 3D view's pixels, clear of its toolbar, sidebar, headers and legends."""
        region = self.views[-1]
        rows = slice(region.y + 10, region.y + region.height - 70)
        return self.screen()[rows, region.x + 320 : self.sidebar.x - 110].astype(int)

    def screenshot(self, name):
        addon("images").write_png(SCRATCH / f"{name}.png", self.screen()[::-1])


def _poll(wanted, own):
    return classmethod(lambda _, context: wanted and (own is None or own(context)))


_originals = {}  # each panel's class and its own poll, by name
