"""What every panel and list of the tab starts from."""

from typing import Any

from .. import session


class InTab:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = session.CATEGORY


class Sidebar(InTab):
    layout: Any

    def draw(self, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        settings, display = context.scene.raylens, context.window_manager.raylens
        self.lay_out(self.layout, session.current(context), settings, display)

    def lay_out(
        self, layout: Any, state: session.Session | None, settings: Any, display: Any
    ) -> None:
        raise NotImplementedError


class Closed(Sidebar):
    bl_options = {"DEFAULT_CLOSED"}


class Rows:
    """A list whose rows come from the session."""

    # Blender counts the arguments, and passes the row's index only if there are this many.
    def draw_item(
        self,
        context: Any,
        layout: Any,
        display: Any,
        _a: Any,
        _b: Any,
        _c: Any,
        _d: Any,
        index: int,
    ) -> None:
        if state := session.current(context):
            self.draw_row(layout, state, display, index)

    def draw_row(self, layout: Any, state: session.Session, display: Any, index: int) -> None:
        raise NotImplementedError


def full_width(layout: Any) -> Any:
    """A row whose controls have no column of names beside them."""
    row = layout.row(align=True)
    row.use_property_split = False
    return row


def draw_list(layout: Any, name: str, display: Any, most_rows: int) -> None:
    """The list class RAYLENS_UL_<name>, over the display's <name>_rows."""
    rows = min(len(getattr(display, f"{name}_rows")), most_rows)
    layout.template_list(
        f"RAYLENS_UL_{name}", "", display, f"{name}_rows", display, f"{name}_row", rows=rows
    )
